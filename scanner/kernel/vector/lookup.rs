//! A 256-entry table, in the forms that the instruction sets can index.

/// A table by key, with its factors.
///
/// Byte shuffles index 16 entries, but few low nibbles depend on the high one. So the table is written as
/// `base[low] ^ (terms[0].low[low] & terms[0].high[high]) ^ ...`, with as few terms as it allows.
#[derive(Clone)]
pub(in crate::kernel) struct Lookup {
    pub(super) flat: Flat,
    pub(super) base: [u8; 16],
    pub(super) terms: [Term; 15],
    pub(super) term_count: usize,
}

/// One product of two 16-entry tables.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub(super) low: [u8; 16],
    pub(super) high: [u8; 16],
}

/// A table by key, for permutes of 64 entries.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Flat {
    pub(super) entries: [u8; 256],
    /// The entries repeat after this many: 64, 128 or 256.
    pub(super) period: usize,
    /// The key that alone keeps the entries from repeating after 128. A comparison costs less than a second permute.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only AVX-512 reads it"))]
    pub(super) exception: Option<u8>,
}

impl Flat {
    pub(super) const fn new(entries: [u8; 256]) -> Self {
        let mut period = 64;
        let mut key = 0;
        while key < entries.len() {
            if entries[key] != entries[key % period] {
                period = (key + 1).next_power_of_two();
            }
            key += 1;
        }
        let mut exceptions = 0;
        let mut exception = None;
        key = 128;
        while key < entries.len() {
            if entries[key] != entries[key - 128] {
                exceptions += 1;
                exception = if exceptions == 1 { Some(key as u8) } else { None };
            }
            key += 1;
        }
        Self { entries, period, exception }
    }
}

impl Lookup {
    /// Factors each bit of the table by Gaussian elimination over GF(2); the eight bits share the terms.
    pub(in crate::kernel) const fn new(entries: [u8; 256]) -> Self {
        let mut base = [0; 16];
        // What the terms must still account for, as 16 rows by high nibble.
        let mut rest = entries;
        let mut key = 0;
        while key < rest.len() {
            base[key % 16] = entries[key % 16];
            rest[key] ^= base[key % 16];
            key += 1;
        }
        // The first of the 16 rows is now zero, so 15 terms are enough for any table.
        let mut terms = [Term { low: [0; 16], high: [0; 16] }; 15];
        let mut term_count = 0;
        while let Some(term) = eliminate(&mut rest) {
            terms[term_count] = term;
            term_count += 1;
        }
        Self { flat: Flat::new(entries), base, terms, term_count }
    }
}

/// One round of elimination: takes a term out of `rest`, or returns `None` once `rest` is zero.
///
/// Each of the eight bits forms a 16×16 matrix of its own. A matrix's first 1 is its pivot, and the term holds the
/// pivot's row and column. Their product, XORed into the matrix, clears both and lowers its rank by one.
const fn eliminate(rest: &mut [u8; 256]) -> Option<Term> {
    let mut term = Term { low: [0; 16], high: [0; 16] };
    // The bits whose matrix has its pivot.
    let mut pivoted = 0;
    let mut key = 0;
    while key < rest.len() {
        let bits = rest[key] & !pivoted;
        let mut nibble = 0;
        while bits != 0 && nibble < 16 {
            term.low[nibble] |= rest[key / 16 * 16 + nibble] & bits;
            term.high[nibble] |= rest[nibble * 16 + key % 16] & bits;
            nibble += 1;
        }
        pivoted |= bits;
        key += 1;
    }
    key = 0;
    while key < rest.len() {
        rest[key] ^= term.low[key % 16] & term.high[key / 16];
        key += 1;
    }
    if pivoted == 0 { None } else { Some(term) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(entries: [u8; 256]) -> Lookup {
        let lookup = Lookup::new(entries);
        for (key, &entry) in entries.iter().enumerate() {
            let terms = lookup.terms[..lookup.term_count].iter().map(|term| term.low[key % 16] & term.high[key / 16]);
            assert_eq!(terms.fold(lookup.base[key % 16], |sum, term| sum ^ term), entry, "key {key:#04x}");
        }
        let flat = Flat::new(entries);
        assert!((0..256).all(|key| entries[key] == flat.entries[key % flat.period]));
        assert!(
            flat.exception
                .is_none_or(|odd| (0..256).all(|key| key == usize::from(odd) || entries[key] == entries[key % 128]))
        );
        lookup
    }

    #[test]
    fn only_a_lone_key_is_an_exception() {
        assert_eq!(check(std::array::from_fn(|key| u8::from(key == 200))).flat.exception, Some(200));
        assert_eq!(check(std::array::from_fn(|key| u8::from(key > 200))).flat.exception, None);
    }

    #[test]
    fn a_table_of_the_low_nibble_needs_no_term() {
        assert_eq!(check(std::array::from_fn(|key| (key % 16 * 7) as u8)).term_count, 0);
    }

    #[test]
    fn one_irregular_low_nibble_needs_one_term() {
        assert_eq!(check(std::array::from_fn(|key| if key % 16 == 1 { key as u8 } else { 3 })).term_count, 1);
    }

    #[test]
    fn a_table_of_full_rank_is_factored_too() {
        assert_eq!(check(std::array::from_fn(|key| u8::from(key % 17 == 0))).term_count, 15);
        check(std::array::from_fn(|key| ((key * key * 2_654_435_761) >> 13) as u8));
    }
}
