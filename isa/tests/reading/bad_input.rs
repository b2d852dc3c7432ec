//! Words that are no instructions, and text that is none.

use fastrand::Rng;
use sqtt_isa::{Class, Target};

use crate::{decode, target};

#[test]
fn an_unknown_word_is_data() {
    // An opcode that no target has, one that only other targets have, and a reserved source.
    for (name, word) in [("gfx942", 0xbfff_0000), ("gfx1030", 0xbf87_0001 | 0x40 << 16), ("gfx1100", 0x7e00_02d1)] {
        let data = decode(name, &[word, 0]);
        assert!(data.is_data(), "{data}");
        assert_eq!((data.size(), data.name(), data.meaning().class()), (4, None, Class::Unknown));
        assert_eq!(data.to_string(), format!(".long {word:#010x}"));
    }
}

#[test]
fn an_instruction_that_is_cut_off_is_data() {
    let code = [0xff, 0x02, 0x00, 0x7e, 0x78, 0x56, 0x34, 0x12];
    let texts = |code| Vec::from_iter(target("gfx942").instructions(code, 0).map(|each| each.to_string()));
    assert_eq!(texts(&code), ["v_mov_b32_e32 v0, 0x12345678"]);
    assert_eq!(texts(&code[..6]), [".long 0x7e0002ff", ".byte 0x78", ".byte 0x56"]);
    assert!(texts(&[]).is_empty());
}

#[test]
fn random_bytes_are_read_whole() {
    let mut rng = Rng::with_seed(7);
    let mut code = [0; 4001];
    for target in Target::all() {
        rng.fill(&mut code);
        let mut read = Vec::new();
        // The addresses wrap around.
        for instruction in target.instructions(&code, u64::MAX - 2000) {
            read.extend_from_slice(instruction.bytes());
            let text = instruction.to_string();
            assert!(text.bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{text:?}");
            assert!(text.starts_with(instruction.name().unwrap_or(".")), "{text}");
            assert_eq!(instruction.meaning(), target.meaning(&text, instruction.address()), "{target}: {text}");
        }
        assert_eq!(read, code);
    }
}

#[test]
fn odd_text_means_nothing_more_than_it_says() {
    let meaning = |text| target("gfx942").meaning(text, 0);
    for text in ["", "   ", "; a_function", "é", "nothing v0"] {
        assert_eq!(meaning(text).class(), Class::Unknown);
    }
    for text in ["s_branch", "s_branch .LBB0_2", "s_branch 99999999999999999999999"] {
        assert_eq!((meaning(text).class(), meaning(text).branch_target()), (Class::Branch, None));
    }
    assert_eq!(meaning("s_waitcnt vmcnt(").waits().count(), 0);
    assert_eq!(meaning("\ts_branch\t2  // 000000001600: BF820002\r\n"), meaning("s_branch 2"));
}
