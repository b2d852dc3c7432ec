use std::{fmt, str::FromStr};

use super::Error;

/// The dimensions (0 is X, 1 is Y, 2 is Z) from the one that varies fastest to the slowest.
///
/// As text it is three digits: `"120"` steps through Y first, then Z, then X.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Order([u8; 3]);

impl Order {
    /// X fastest, then Y, then Z: the default.
    pub const XYZ: Self = Self([0, 1, 2]);

    /// Checks that `dimensions` is a permutation of 0, 1 and 2.
    pub fn new(dimensions: [u8; 3]) -> Result<Self, Error> {
        let complete = (0..3).all(|dimension| dimensions.contains(&dimension));
        complete.then_some(Self(dimensions)).ok_or(Error::Order)
    }

    /// The dimensions, fastest first.
    #[inline]
    pub fn dimensions(self) -> [u8; 3] {
        self.0
    }
}

impl Default for Order {
    fn default() -> Self {
        Self::XYZ
    }
}

impl FromStr for Order {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let digits: [u8; 3] = text.as_bytes().try_into().map_err(|_| Error::Order)?;
        Self::new(digits.map(|digit| digit.wrapping_sub(b'0')))
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [fast, middle, slow] = self.0;
        write!(f, "{fast}{middle}{slow}")
    }
}
