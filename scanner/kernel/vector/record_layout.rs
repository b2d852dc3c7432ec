//! The layout of a [`Token`], which the AVX2 and AVX-512 code writes as whole vectors.
//!
//! ```text
//! byte 0                16        24        32
//!      | window         | place   | time    |
//! ```
//!
//! The three fields are integers and leave no padding, so any 32 bytes are a valid `Token`.

use std::mem::offset_of;

use crate::token::record::Place;
use crate::token::{Capture, Token};

const _: () = {
    assert!(offset_of!(Capture, window) == 0);
    assert!(offset_of!(Capture, place) == 16);
    assert!(size_of::<Capture>() == 24);
    assert!(offset_of!(Token, capture) == 0);
    assert!(offset_of!(Token, time) == 24);
    assert!(size_of::<Token>() == 32);

    // This stops compiling if a field is added, or changes its type.
    let _ = Token { capture: Capture { window: [0_u8; 16], place: Place(0_u64) }, time: 0_u64 };
};
