//! What our backends are timed beside: AMD's scanners, the plain walk, and just reading the bytes.

use std::ffi::{CString, c_char};
use std::hint::black_box;

use libloading::Library;
use sqtt::Arch;

use crate::race::Contender;
use crate::workloads::Reference;

type Walk = unsafe extern "C" fn(*const c_char, *const u8, usize, *mut [u64; 4], usize) -> usize;
type Quick = unsafe extern "C" fn(*const u8, usize, *mut [u64; 2], usize) -> usize;

pub struct Peers(Library);

impl Peers {
    pub fn load(reference: &Reference) -> Self {
        // SAFETY: the library was just built from the reference's source, and has no initialiser with demands.
        Self(unsafe { Library::new(reference.built.join("libsqttref.so")) }.expect("the reference library loads"))
    }

    /// The plain walk for `job`, `scan` or `decode`, if it knows the generation. It writes to a ring of `room` tokens.
    pub fn walk<'a>(&'a self, job: &str, arch: Arch, bytes: &'a [u8], room: usize) -> Option<Contender<'a>> {
        // SAFETY: `Walk` is the function's declared type.
        let walk = unsafe { self.0.get::<Walk>(format!("walk_{job}").as_bytes()) }.ok()?;
        let (name, mut ring) = (CString::new(arch.name()).ok()?, vec![[0; 4]; room]);
        // SAFETY: each pointer comes with the length of what it points to, and the caller knows the generation's name.
        let run = move || unsafe { walk(name.as_ptr(), bytes.as_ptr(), bytes.len(), ring.as_mut_ptr(), ring.len()) };
        Some(Contender::new("walk", run))
    }

    /// AMD's scanner for one instruction set, if there is one and this CPU can run it.
    pub fn amd<'a>(&'a self, arch: Arch, kernel: &str, bytes: &'a [u8]) -> Option<Contender<'a>> {
        // SAFETY: `Quick` is the function's declared type.
        let scan = unsafe { self.0.get::<Quick>(format!("amd_{arch}_{kernel}").as_bytes()) }.ok()?;
        let mut found = vec![[0; 2]; bytes.len()];
        // SAFETY: each pointer comes with the length of what it points to.
        let mut run = move || unsafe { scan(bytes.as_ptr(), bytes.len(), found.as_mut_ptr(), found.len()) };
        (run() != usize::MAX).then(|| Contender::new(format!("AMD {kernel}"), run))
    }
}

/// Reads every byte with the widest loads that the CPU has.
pub fn plain_read(bytes: &[u8]) -> Contender<'_> {
    #[inline(always)]
    fn read(bytes: &[u8]) -> usize {
        let mut lanes = [0; 128];
        for block in black_box(bytes).as_chunks::<128>().0 {
            lanes = std::array::from_fn(|lane| lanes[lane] | block[lane]);
        }
        black_box(lanes).len()
    }
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn read_wide(bytes: &[u8]) -> usize {
            read(bytes)
        }
        // SAFETY: AVX2 was detected just above.
        return Contender::new("read", move || unsafe { read_wide(bytes) });
    }
    Contender::new("read", move || read(bytes))
}
