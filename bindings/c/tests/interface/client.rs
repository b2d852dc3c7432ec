//! Safe wrappers for the exported functions, which copy what the callbacks are given.

use std::ffi::{c_char, c_void};
use std::{ptr, slice};

use sqtt_rocprof::records::*;
use sqtt_rocprof::*;

/// All that a trace callback was given.
#[derive(Debug, Default, PartialEq)]
pub struct Received {
    /// Each call's type and count.
    pub calls: Vec<(RecordType, u64)>,
    pub gfxip: Vec<usize>,
    pub occupancy: Vec<Occupancy>,
    pub counters: Vec<PerfEvent>,
    pub waves: Vec<(Wave, Vec<WaveState>, Vec<Instruction>)>,
    pub notices: Vec<Info>,
    pub events: Vec<Event>,
    pub shader_data: Vec<ShaderData>,
    pub real_time: Vec<RealTime>,
    pub frequencies: Vec<u64>,
    pub other_simd: Vec<OtherSimd>,
    pub dispatches: Vec<Dispatch>,
    /// The call with this number, from 1, returns [`REFUSAL`].
    pub refused_call: usize,
}

// SAFETY: the pointers in its waves are null.
unsafe impl Send for Received {}

pub const REFUSAL: Status = Status(77);

/// `records` leads to `count` values of `T`.
unsafe fn copied<T: Copy>(records: *mut c_void, count: u64) -> Vec<T> {
    // SAFETY: by the caller's promise.
    unsafe { slice::from_raw_parts(records.cast(), count as usize) }.to_vec()
}

/// `user` leads to a [`Received`].
pub unsafe extern "C" fn receive(kind: RecordType, records: *mut c_void, count: u64, user: *mut c_void) -> Status {
    // SAFETY: `user` is as promised, and the library passes `count` records of the type that it names.
    unsafe {
        let received = &mut *user.cast::<Received>();
        received.calls.push((kind, count));
        match kind {
            RecordType::Gfxip => received.gfxip.push(records.addr()),
            RecordType::Occupancy => received.occupancy.extend(copied::<Occupancy>(records, count)),
            RecordType::PerfEvent => received.counters.extend(copied::<PerfEvent>(records, count)),
            RecordType::Info => received.notices.extend(copied::<Info>(records, count)),
            RecordType::Event => received.events.extend(copied::<Event>(records, count)),
            RecordType::ShaderData => received.shader_data.extend(copied::<ShaderData>(records, count)),
            RecordType::RealTime => received.real_time.extend(copied::<RealTime>(records, count)),
            RecordType::RealTimeFrequency => received.frequencies.extend(copied::<u64>(records, count)),
            RecordType::OtherSimd => received.other_simd.extend(copied::<OtherSimd>(records, count)),
            RecordType::Dispatch => received.dispatches.extend(copied::<Dispatch>(records, count)),
            RecordType::Wave => received.waves.extend(copied::<Wave>(records, count).into_iter().map(|wave| {
                let states = copied(wave.states.cast(), wave.state_count);
                let instructions = copied(wave.instructions.cast(), wave.instruction_count);
                (Wave { states: ptr::null_mut(), instructions: ptr::null_mut(), ..wave }, states, instructions)
            })),
        }
        if received.calls.len() == received.refused_call { REFUSAL } else { Status::SUCCESS }
    }
}

/// Answers for the code: it fills the room for the text, sets the length and the size, and gives the status.
pub type Answer<'a> = &'a mut dyn FnMut(Pc, &mut [u8], &mut u64, &mut u64) -> Status;

/// `user` leads to an [`Answer`].
unsafe extern "C" fn answer(text: *mut c_char, length: *mut u64, size: *mut u64, pc: Pc, user: *mut c_void) -> Status {
    // SAFETY: `user` is as promised, and the library passes two numbers and a text with the room that `size` states.
    unsafe {
        (*user.cast::<Answer>())(pc, slice::from_raw_parts_mut(text.cast(), *size as usize), &mut *length, &mut *size)
    }
}

/// `user` leads to an iterator over streams.
unsafe extern "C" fn give(buffer: *mut *mut u8, size: *mut u64, user: *mut c_void) -> u64 {
    // SAFETY: `user` is as promised, and the library passes room for a pointer and a number.
    unsafe {
        let stream = (*user.cast::<slice::Iter<&[u8]>>()).next().copied().unwrap_or_default();
        *buffer = stream.as_ptr().cast_mut();
        *size = stream.len() as u64;
        *size
    }
}

pub fn address_of<T>(value: &mut T) -> *mut c_void {
    ptr::from_mut(value).cast()
}

/// An open handle.
pub struct Decoder(pub Handle);

impl Decoder {
    pub fn new() -> Self {
        let mut handle = Handle(0);
        // SAFETY: the pointer leads to a local variable.
        assert_eq!(unsafe { rocprof_trace_decoder_create_handle(&mut handle) }, Status::SUCCESS);
        Self(handle)
    }

    pub fn load(&self, id: u64, address: u64, elf: &[u8]) -> Status {
        let size = elf.len() as u64;
        // SAFETY: the pointer comes with its slice's length.
        unsafe { rocprof_trace_decoder_codeobj_load(self.0, id, address, 2 * size, elf.as_ptr().cast(), size) }
    }

    pub fn parse_into(&self, stream: &[u8], received: &mut Received) -> Status {
        let (data, size) = (stream.as_ptr().cast(), stream.len() as u64);
        // SAFETY: the pointer comes with its slice's length, and `receive` with a `Received`.
        unsafe { rocprof_trace_decoder_parse(self.0, data, size, Some(receive), address_of(received)) }
    }

    pub fn scan_into(&self, chunk: u64, bytes: &[u8], received: &mut Received) -> Status {
        let (data, size) = (bytes.as_ptr().cast(), bytes.len() as u64);
        // SAFETY: the pointer comes with its slice's length, and `receive` with a `Received`.
        unsafe { rocprof_trace_decoder_quick_scan(self.0, chunk, data, size, Some(receive), address_of(received)) }
    }

    pub fn scan(&self, chunk: u64, bytes: &[u8]) -> Received {
        let mut received = Received::default();
        assert_eq!(self.scan_into(chunk, bytes, &mut received), Status::SUCCESS, "chunk {chunk}");
        received
    }

    /// Asks first with no room, as clients do, and then with just enough.
    pub fn cut(&self, chunk: u64, bytes: &[u8], begin: u64, end: u64) -> Result<Vec<u8>, Status> {
        let (data, len) = (bytes.as_ptr().cast(), bytes.len() as u64);
        let build = |out: &mut [u8]| {
            let mut size = out.len() as u64;
            let out = out.as_mut_ptr().cast();
            // SAFETY: both pointers come with their slices' lengths.
            (
                unsafe { rocprof_trace_decoder_build_standalone(self.0, chunk, data, len, begin, end, out, &mut size) },
                size,
            )
        };
        let needed = match build(&mut []) {
            (Status::OUT_OF_RESOURCES, needed) => needed,
            (status, _) => return Err(status),
        };
        let mut trace = vec![0; needed as usize];
        assert_eq!(build(&mut trace), (Status::SUCCESS, needed));
        Ok(trace)
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        rocprof_trace_decoder_destroy_handle(self.0);
    }
}

/// One parse of `streams`, through both callbacks.
pub fn parse_with(streams: &[&[u8]], mut code: Answer, received: &mut Received) -> Status {
    let decoder = Decoder::new();
    let mut streams = streams.iter();
    // SAFETY: each callback comes with what it expects, and those values are dropped after the handle's last use.
    unsafe {
        rocprof_trace_decoder_set_isa_callback(decoder.0, Some(answer), address_of(&mut code));
        rocprof_trace_decoder_set_se_data_callback(decoder.0, Some(give), address_of(&mut streams));
    }
    decoder.parse_into(&[], received)
}

pub fn no_code(_: Pc, _: &mut [u8], _: &mut u64, _: &mut u64) -> Status {
    Status::INVALID_ARGUMENT
}

/// The records of a sound stream, with no addresses.
pub fn parse(stream: &[u8]) -> Received {
    let mut received = Received::default();
    assert_eq!(parse_with(&[stream], &mut no_code, &mut received), Status::SUCCESS);
    received
}
