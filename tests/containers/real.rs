//! Real containers, against the `.att` files that were taken out of them by other means.

use std::fs;
use std::path::Path;

use super::pack::{Chunk, rdf};
use super::support::shared;
use super::*;

struct Blob {
    kernel: u32,
    engine: u32,
    position: u32,
    bytes: Vec<u8>,
}

/// The files `<gpu>/<run>_k<kernel>_se<engine>_<position>.att` for the container `<gpu>_<run>`.
fn blobs(traces: &Path, container: &str) -> Vec<Blob> {
    let (gpu, run) = container.split_once('_').unwrap();
    let blob = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().unwrap();
        let numbers = name.strip_prefix(run)?.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok());
        let [kernel, engine, position] = numbers.collect::<Vec<u32>>().try_into().unwrap();
        Some(Blob { kernel, engine, position, bytes: fs::read(entry.path()).unwrap() })
    };
    traces.join("tinygrad").join(gpu).read_dir().unwrap().flatten().filter_map(blob).collect()
}

/// `kernels` has each kernel's entry address and name.
fn assert_holds(streams: Streams, blobs: &[Blob], kernels: &[(u64, Option<&str>)]) {
    let streams: Vec<Stream> = streams.map(Result::unwrap).collect();
    assert_eq!(streams.len(), blobs.len());
    for (index, (stream, blob)) in streams.iter().zip(blobs).enumerate() {
        assert!(tokens(stream) == blob.bytes[stream.first_token() as usize..], "{stream}");
        assert_eq!(stream.header(), sqtt::Header::detect(&blob.bytes).ok());
        assert_eq!((stream.index(), stream.engine()), (Some(index), Some(blob.engine)));
        assert_eq!(stream.run() == streams[0].run(), blob.kernel == 0, "{stream}");
        let (entry, name) = kernels[blob.kernel as usize];
        assert_eq!(stream.kernel_names().get(entry, None).as_deref(), name, "{stream}");
    }
}

const GEMM: (u64, Option<&str>) = (0x2000_0100_7700, Some("r_32_32_16_2"));
const SYNC_ENTRY: u64 = 0x2000_0100_6100;
const AFTER_SYNC: (u64, Option<&str>) = (0x2000_0100_9600, Some("E_32_4"));

#[test]
fn rgp_files_hold_their_streams_and_names() {
    let Some(traces) = shared().map(|shared| shared.join("traces")) else { return };
    for gpu in ["gfx1100", "gfx1200"] {
        // The first kernel of `sync0` has no symbols.
        for (run, kernels) in [("gemm0", &[GEMM][..]), ("sync0", &[(SYNC_ENTRY, None), AFTER_SYNC])] {
            let mut blobs = blobs(&traces, &format!("{gpu}_{run}"));
            blobs.sort_by_key(|blob| (blob.engine, blob.kernel));
            assert_holds(Opener::new().open(traces.join(format!("rgp/{gpu}_{run}.rgp"))), &blobs, kernels);
        }
    }
}

#[test]
fn profiles_hold_their_streams_and_names() {
    let Some(traces) = shared().map(|shared| shared.join("traces")) else { return };
    let profiles = [
        ("gfx950_empty1", &[(0x2000_0200_7600, Some("E"))][..]),
        ("gfx1100_empty0", &[(0x2000_0100_7600, Some("E"))]),
        ("gfx1200_sync0", &[(SYNC_ENTRY, Some("custom_lds_sync")), AFTER_SYNC]),
    ];
    for (profile, kernels) in profiles {
        let mut blobs = blobs(&traces, profile);
        blobs.sort_by_key(|blob| blob.position);
        assert_holds(Opener::new().open(traces.join(format!("pkl/{profile}.pkl"))), &blobs, kernels);
    }
}

#[test]
fn real_streams_come_back_out_of_rdf() {
    let Some(traces) = shared().map(|shared| shared.join("traces")) else { return };
    for (container, version) in [("gfx950_gemm0", 6), ("gfx1100_gemm0", 11), ("gfx1200_gemm0", 12)] {
        let mut blobs = blobs(&traces, container);
        blobs.retain(|blob| blob.kernel == 0);
        let chunks: Vec<Chunk> =
            blobs.iter().map(|blob| Chunk::stream(blob.engine, version, &blob.bytes).compressed()).collect();
        assert_holds(open(&rdf(&chunks)), &blobs, &[(0, None)]);
    }
}

#[test]
fn amds_own_rdf_files_are_read() {
    let Some(traces) = shared().map(|shared| shared.join("traces")) else { return };
    for name in ["test.rdf", "empty-header.rdf"] {
        assert_has(
            &lines(Opener::new().open(traces.join("rdf").join(name))).concat(),
            &[name, "holds no thread trace"],
        );
    }

    // Renamed, its chunks pass for streams, which shows what AMD's compressor and index hold.
    let mut file = fs::read(traces.join("rdf/test.rdf")).unwrap();
    let index = file.len() - 4 * 64;
    file[index..].chunks_mut(64).for_each(|entry| entry[..8].copy_from_slice(b"SqttData"));
    let opener = Opener::new().force_arch(sqtt::Arch::all()[0]);
    let chunks: Vec<Vec<u8>> = open_with(&opener, &file).map(|stream| tokens(&stream.unwrap())).collect();
    assert_eq!(chunks, [&b"some data"[..], b"some data", b"third"]);
}
