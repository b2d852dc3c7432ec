//! Writes code objects.

pub fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn longs(longs: &[u64]) -> Vec<u8> {
    longs.iter().flat_map(|long| long.to_le_bytes()).collect()
}

/// A code object with these functions, each a name, an address and a size. Its string table comes last.
pub fn elf(functions: &[(&str, u64, u64)]) -> Vec<u8> {
    let (mut symbols, mut strings) = (vec![0; 24], vec![0]);
    for &(name, address, size) in functions {
        let global_function_in_section_1 = 0x12 | 1 << 16;
        symbols
            .extend([words(&[strings.len() as u32, global_function_in_section_1]), longs(&[address, size])].concat());
        strings.extend(name.bytes().chain([0]));
    }
    let (symbols_at, symbols_len) = (4 * 64, symbols.len() as u64);
    let header = [&b"\x7FELF\x02\x01\x01\x40\0\0\0\0\0\0\0\0"[..], &words(&[3 | 224 << 16, 1]), &longs(&[0, 0, 64])];
    let header = [header.concat(), words(&[0, 64, 64 << 16, 3])].concat();
    let symtab = longs(&[2 << 32, 0, 0, symbols_at, symbols_len, 2, 8, 24]);
    let strtab = longs(&[3 << 32, 0, 0, symbols_at + symbols_len, strings.len() as u64, 0, 1, 0]);
    [header, vec![0; 64], symtab, strtab, symbols, strings].concat()
}
