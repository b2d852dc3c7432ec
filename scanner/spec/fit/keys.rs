//! Sets of keys, and the patterns that stand for them.

/// Some of the 256 keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Keys([u64; 4]);

impl Keys {
    pub(super) fn matching(wanted: impl Fn(u8) -> bool) -> Self {
        let mut keys = Self::default();
        (0..=u8::MAX).filter(|&key| wanted(key)).for_each(|key| keys.insert(key));
        keys
    }

    #[inline]
    pub(super) fn insert(&mut self, key: u8) {
        self.0[usize::from(key / 64)] |= 1 << (key % 64);
    }

    pub(super) fn contains(self, key: u8) -> bool {
        self.0[usize::from(key / 64)] >> (key % 64) & 1 == 1
    }

    pub(super) fn iter(self) -> impl Iterator<Item = u8> {
        (0..=u8::MAX).filter(move |&key| self.contains(key))
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub(super) fn shared_with(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    pub(super) fn meets(self, other: Self) -> bool {
        self.shared_with(other) != Self::default()
    }

    pub(super) fn is_within(self, other: Self) -> bool {
        self.shared_with(other) == self
    }

    /// The longest pattern that they all match, unless there are none.
    pub(super) fn pattern(self) -> Option<Pattern> {
        let first = self.iter().next()?;
        let prefix = self.iter().map(|key| (key ^ first).trailing_zeros()).min()?;
        Some(Pattern::of_key(first, prefix))
    }
}

/// The low bits that identify a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pattern {
    pub(super) value: u8,
    pub(super) prefix: u32,
}

impl Pattern {
    /// The first `prefix` bits of `key`.
    pub(super) fn of_key(key: u8, prefix: u32) -> Self {
        Self { value: (u32::from(key) % (1 << prefix)) as u8, prefix }
    }

    pub(super) fn keys(self) -> Keys {
        Keys::matching(|key| Self::of_key(key, self.prefix) == self)
    }

    /// As many binary digits as the prefix has.
    pub(super) fn digits(self) -> String {
        format!("{:0width$b}", self.value, width = self.prefix as usize)
    }
}
