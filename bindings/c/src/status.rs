//! Statuses and notices, with their texts.

use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a function or a callback returns. It is no enum, since a callback can return any number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(pub u32);

impl Status {
    /// All went well.
    pub const SUCCESS: Self = Self(0);
    /// A fault of this library.
    pub const ERROR: Self = Self(1);
    /// A buffer is too small, or the chunk before did not come.
    pub const OUT_OF_RESOURCES: Self = Self(2);
    /// A pointer, a handle, a range or a code object is not valid.
    pub const INVALID_ARGUMENT: Self = Self(3);
    /// The data is no trace, or a damaged one.
    pub const INVALID_SHADER_DATA: Self = Self(4);
    /// A parse has no source of code.
    pub const NOT_IMPLEMENTED: Self = Self(5);

    /// Runs the body of an exported function. A panic must not unwind into C.
    pub(crate) fn of(body: impl FnOnce() -> Result<(), Self>) -> Self {
        match catch_unwind(AssertUnwindSafe(body)) {
            Ok(Ok(())) => Self::SUCCESS,
            Ok(Err(status)) => status,
            Err(_panic) => Self::ERROR,
        }
    }

    pub(crate) fn check(self) -> Result<(), Self> {
        if self == Self::SUCCESS { Ok(()) } else { Err(self) }
    }

    pub(crate) fn name(self) -> &'static CStr {
        match self {
            Self::SUCCESS => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS",
            Self::ERROR => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR",
            Self::OUT_OF_RESOURCES => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES",
            Self::INVALID_ARGUMENT => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT",
            Self::INVALID_SHADER_DATA => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA",
            Self::NOT_IMPLEMENTED => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED",
            _ => c"unknown status",
        }
    }
}

/// A notice that the records are not the whole story.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Info(pub u32);

impl Info {
    /// The hardware dropped tokens.
    pub const DATA_LOST: Self = Self(1);
    /// Some of a wave's instructions have no address.
    pub const STITCH_INCOMPLETE: Self = Self(2);
    /// A wave has no end.
    pub const WAVE_INCOMPLETE: Self = Self(3);

    pub(crate) fn description(self) -> &'static CStr {
        match self {
            Self(0) => c"Nothing to report",
            Self::DATA_LOST => c"Data lost: the hardware dropped tokens",
            Self::STITCH_INCOMPLETE => c"Stitch incomplete: some instructions do not fit the code, and have no address",
            Self::WAVE_INCOMPLETE => c"Wave incomplete: the trace does not have the end of a wave",
            _ => c"unknown info",
        }
    }
}
