//! The decoder of machine code, and the reader of instructions' text.

#![no_main]

use sqtt_isa::Target;

libfuzzer_sys::fuzz_target!(|input: (u8, u64, &[u8])| {
    let (choice, start, code) = input;
    let target = Target::all().cycle().nth(choice.into()).unwrap();
    let mut offset = 0;
    for instruction in target.instructions(code, start) {
        let address = instruction.address();
        assert_eq!(address, start.wrapping_add(offset as u64));
        assert_eq!(instruction.bytes(), &code[offset..][..instruction.size()]);
        offset += instruction.size();

        let text = instruction.to_string();
        assert!(text.starts_with(instruction.name().unwrap_or(".")), "{text}");
        assert!(text.len() < 400 && text.bytes().all(|byte| (b' '..=b'~').contains(&byte)), "{text:?}");
        assert_eq!(instruction.meaning(), target.meaning(&text, address), "{text}");
        if !instruction.is_data() {
            let alone = target.decode(instruction.bytes(), address).unwrap();
            assert_eq!(alone.to_string(), text, "the bytes after an instruction changed it");
        }
    }
    assert_eq!(offset, code.len());
    target.meaning(&String::from_utf8_lossy(code), start).waits().for_each(drop);
});
