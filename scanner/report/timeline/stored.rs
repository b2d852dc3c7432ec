//! The bytes that stand for the parts of a mark in the temporary file. Only the process that wrote them reads them.

use std::io::{self, Read};

use super::marks::WaveMark;
use crate::run::KernelId;
use crate::tables::Location;

pub(super) trait Stored: Sized {
    fn put(self, out: &mut Vec<u8>);
    fn get(input: &mut impl Read) -> io::Result<Self>;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Stored for $number {
            #[inline]
            fn put(self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_ne_bytes());
            }

            #[inline]
            fn get(input: &mut impl Read) -> io::Result<Self> {
                let mut bytes = [0; size_of::<Self>()];
                input.read_exact(&mut bytes)?;
                Ok(Self::from_ne_bytes(bytes))
            }
        }
    )*};
}

numbers!(u8, u32, u64);

/// A type that is stored as another, with the conversions to that and back.
macro_rules! stored_as {
    ($own:ty, $other:ty, $to:expr, $back:expr) => {
        impl Stored for $own {
            #[inline]
            fn put(self, out: &mut Vec<u8>) {
                <$other>::put($to(self), out);
            }

            #[inline]
            fn get(input: &mut impl Read) -> io::Result<Self> {
                <$other>::get(input).map($back)
            }
        }
    };
}

stored_as!(bool, u8, u8::from, |byte| byte != 0);
stored_as!(KernelId, u32, |id: KernelId| id.0, KernelId);
stored_as!(Location, u32, |at: Location| u32::from_ne_bytes(at.parts()), |word| Location::new(word.to_ne_bytes()));
stored_as!(
    WaveMark,
    (u64, (Location, KernelId)),
    |WaveMark { time, location, kernel }| (time, (location, kernel)),
    |(time, (location, kernel))| WaveMark { time, location, kernel }
);

impl<T: Stored> Stored for Option<T> {
    #[inline]
    fn put(self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.into_iter().for_each(|value| value.put(out));
    }

    #[inline]
    fn get(input: &mut impl Read) -> io::Result<Self> {
        bool::get(input)?.then(|| T::get(input)).transpose()
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    #[inline]
    fn put(self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }

    #[inline]
    fn get(input: &mut impl Read) -> io::Result<Self> {
        Ok((A::get(input)?, B::get(input)?))
    }
}

impl<T: Stored + Copy + Default, const N: usize> Stored for [T; N] {
    #[inline]
    fn put(self, out: &mut Vec<u8>) {
        self.into_iter().for_each(|value| value.put(out));
    }

    #[inline]
    fn get(input: &mut impl Read) -> io::Result<Self> {
        let mut values = [T::default(); N];
        for value in &mut values {
            *value = T::get(input)?;
        }
        Ok(values)
    }
}
