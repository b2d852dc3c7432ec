//! Times a quick scan through the C interface, with its state and its callbacks, beside AMD's bare scanning kernels.

#[path = "../../../benches/throughput/peers.rs"]
#[allow(dead_code)]
mod peers;
#[path = "../../../benches/throughput/race.rs"]
#[allow(dead_code)]
mod race;
#[path = "../../../benches/support/workloads.rs"]
#[allow(dead_code)]
mod workloads;

use std::ffi::c_void;
use std::process::ExitCode;

use race::Contender;
use sqtt_rocprof::records::RecordType;
use sqtt_rocprof::{Handle, Status, rocprof_trace_decoder_create_handle, rocprof_trace_decoder_quick_scan};

const OURS: &str = "quick_scan";

/// `user` leads to a count of records.
unsafe extern "C" fn count(_: RecordType, _: *mut c_void, records: u64, user: *mut c_void) -> Status {
    // SAFETY: by the caller's promise.
    unsafe { *user.cast::<u64>() += records };
    Status::SUCCESS
}

fn quick_scan(stream: &[u8]) -> Contender<'_> {
    let mut handle = Handle(0);
    // SAFETY: the pointer leads to a local variable.
    assert_eq!(unsafe { rocprof_trace_decoder_create_handle(&mut handle) }, Status::SUCCESS);
    // Through pointers that the compiler cannot see behind, as from a client.
    let callback = std::hint::black_box(Some(count as sqtt_rocprof::TraceCallback));
    Contender::new(OURS, move || {
        let mut records = 0_u64;
        let user = (&raw mut records).cast();
        let size = stream.len() as u64;
        // SAFETY: the pointer comes with its slice's length, and `count` with a number.
        let status =
            unsafe { rocprof_trace_decoder_quick_scan(handle, 0, stream.as_ptr().cast(), size, callback, user) };
        assert_eq!(status, Status::SUCCESS);
        records as usize
    })
}

fn main() -> ExitCode {
    let (workloads, reference) = workloads::prepare();
    let peers = reference.as_ref().map(peers::Peers::load);
    println!("| Workload | Records | GB/s | AMD's fastest kernel | GB/s | Ratio |\n|---|--:|--:|---|--:|--:|");
    let mut is_faster = true;
    for workload in workloads {
        let stream = std::fs::read(&workload.path).expect("the workload was just made");
        let tokens = workload.tokens();
        let amd =
            ["avx2", "avx512"].into_iter().filter_map(|kernel| peers.as_ref()?.amd(workload.arch, kernel, &tokens));
        let results = race::race(stream.len(), amd.chain([quick_scan(&stream)]));
        let (ours, rivals) = results.0.split_last().expect("ours is the last contender");
        let comparison = match rivals.iter().max_by(|a, b| a.speed.total_cmp(&b.speed)) {
            Some(rival) => format!("{} | {:.2} | {:.2}", rival.name, rival.speed, ours.speed / rival.speed),
            None => "none | |".into(),
        };
        is_faster &= rivals.iter().all(|rival| ours.speed > rival.speed);
        println!("| {} {} | {} | {:.2} | {comparison} |", workload.arch, workload.mix, ours.found, ours.speed);
    }
    println!("\nFaster than AMD's kernels on each workload that they cover: {}", if is_faster { "yes" } else { "NO" });
    ExitCode::from(u8::from(!is_faster))
}
