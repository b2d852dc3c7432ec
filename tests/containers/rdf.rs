//! RDF `.rgp` files.

use super::pack::{Chunk, elf, longs, rdf, words, zstd};
use super::*;

fn gfx12(fill: u8) -> Chunk {
    Chunk::stream(fill.into(), 12, &stream(GFX12, fill))
}

#[test]
fn streams_come_plain_or_compressed_among_other_chunks() {
    let other = Chunk { name: "SqttDataButOther", ..gfx12(9) };
    let file = rdf(&[gfx12(1), other, Chunk::stream(0, 12, &[]), gfx12(2).compressed()]);
    assert_eq!(lines(open(&file)), ["file#0 gfx12 se1 64x1", "file#1 gfx12 se2 64x2"]);
    assert_eq!(runs(open(&file)), ["file, run 0 on PCI device 0x744c"; 2]);
}

#[test]
fn a_software_header_may_be_there_or_not() {
    let chunks = [GFX9, GFX9_RESET].map(|first| Chunk::stream(0, 6, &stream(first, 1)).compressed());
    assert_eq!(lines(open(&rdf(&chunks))), ["file#0 gfx9 se0 56x1", "file#1 gfx9 se0 64x1"]);
}

#[test]
fn a_chunk_may_have_several_frames() {
    let bytes = stream(GFX12, 1);
    let skippable = words(&[0x184D_2A50, 4, 0]);
    let data = [zstd(&bytes[..3]), skippable, zstd(&bytes[3..])].concat();
    assert_eq!(lines(open(&rdf(&[Chunk { data, ..gfx12(1).compressed() }]))), ["file#0 gfx12 se1 64x1"]);
}

#[test]
fn a_bad_stream_costs_only_itself() {
    let good = gfx12(2).compressed();
    let mut wrong_checksum = good.data.clone();
    *wrong_checksum.last_mut().unwrap() ^= 1;
    let cases = [
        (Chunk { decompressed_len: 63, ..good.clone() }, "more than the stated 63"),
        (Chunk { decompressed_len: 65, ..good.clone() }, "holds 64 bytes, not the stated 65"),
        (Chunk { data: wrong_checksum, ..good.clone() }, "checksum"),
        (Chunk { data: good.data[..10].into(), ..good.clone() }, "Zstandard data at byte 176"),
        (Chunk { data: good.data[..5].into(), ..good.clone() }, "cut off"),
        (Chunk { data: [good.data.clone(), words(&[0x184D_2A50, 8, 0])].concat(), ..good.clone() }, "cut off"),
        (Chunk { data: words(&[1, 2]), ..good.clone() }, "0x00000001 is not how a frame starts"),
        (Chunk { compression: 2, ..good.clone() }, "compression method 2"),
        (Chunk::stream(0, 5, &stream(GFX9_RESET, 0)), "SQTT version 5"),
    ];
    for (bad, cause) in cases {
        let found = lines(open(&rdf(&[gfx12(1), bad, gfx12(3)])));
        assert_eq!(found.len(), 3);
        assert_has(&found[0], &["se1 64x1"]);
        assert_has(&found[1], &["at byte ", cause]);
        assert_has(&found[2], &["se3 64x3"]);
    }
}

#[test]
fn a_file_cut_anywhere_gives_the_streams_still_in_its_index() {
    let file = rdf(&[gfx12(1), gfx12(2)]);
    for len in 8..file.len() {
        let mut found = lines(open(&file[..len]));
        assert_has(&found.pop().unwrap(), &["file: at byte "]);
        assert_eq!(found, ["file#0 gfx12 se1 64x1"][..usize::from(len >= file.len() - 64)]);
    }
}

#[test]
fn the_frequency_and_the_code_come_from_their_own_chunks() {
    let object = |hash, name| Chunk::new("CodeObject", longs(&[0x744C, hash, 0]), elf(&[(name, 0x100, 4)]));
    let event = |unload: u64, base, hash| longs(&[0x744C | unload << 32, base, hash, 0, 0]);
    let events = [event(0, 0x1000, 8), event(0, 0x2000, 7), event(1, 0x3000, 7)].concat();
    let loads = Chunk::new("COLoadEvent", words(&[3]), events).compressed();
    let asic = Chunk::new("AsicInfo", Vec::new(), longs(&[0x744C, 1, 2, 100_000_000])).compressed();
    let file = rdf(&[gfx12(1), loads, object(7, "seven"), object(8, "eight").compressed(), asic]);
    let stream = open(&file).next().unwrap().unwrap();
    assert_eq!(stream.realtime_hz(), Some(100_000_000));
    let names = [0x1100, 0x2100, 0x3100].map(|entry| stream.kernel_names().get(entry, None));
    assert_eq!(names, [Some("eight".into()), Some("seven".into()), None]);
}

#[test]
fn a_compressed_code_object_is_used_only_if_it_is_whole() {
    let small = elf(&[("kernel", 0, 4)]);
    // Too large to stay in memory.
    let large = [small.clone(), vec![0; 16 << 20]].concat();
    for image in [small, large] {
        let good = Chunk::new("CodeObject", longs(&[0, 7, 0]), image).compressed();
        let mut wrong_checksum = good.clone();
        *wrong_checksum.data.last_mut().unwrap() ^= 1;
        let names = [good, wrong_checksum].map(|object| {
            let loads = Chunk::new("COLoadEvent", Vec::new(), longs(&[0, 0x1000, 7, 0, 0]));
            open(&rdf(&[gfx12(1), loads, object])).next().unwrap().unwrap().kernel_names().get(0x1000, None)
        });
        assert_eq!(names, [Some("kernel".into()), None]);
    }
}

#[test]
fn a_shader_is_named_after_the_pipeline_that_its_code_belongs_to() {
    use pack::{elf, longs};

    let (code, pipeline) = ([7, 8], [0xAB, 0xCD]);
    let chunk = |name, data| Chunk::new(name, Vec::new(), data);
    let mut chunks = vec![
        Chunk::stream(0, 12, &stream(GFX12, 0)),
        Chunk::new("CodeObject", longs(&[0, code[0], code[1]]), elf(&[("_amdgpu_cs_main", 0, 4)])).compressed(),
        chunk("COLoadEvent", longs(&[0, 0x1000, code[0], code[1], 0])),
        chunk("COCorrelation", longs(&[pipeline[0], pipeline[1], code[0], code[1], 0])),
    ];
    let name = |chunks: &[Chunk]| open(&rdf(chunks)).next().unwrap().unwrap().kernel_names().get(0x1000, None).unwrap();
    assert_eq!(&*name(&chunks), "pipeline 0x00000000000000cd00000000000000ab [cs]");
    chunks.push(chunk(
        "PsoCorrelation",
        [longs(&[0, 1, pipeline[0], pipeline[1]]), format!("{:\0<64}", "blur").into()].concat(),
    ));
    assert_eq!(&*name(&chunks), "blur [cs]");
}
