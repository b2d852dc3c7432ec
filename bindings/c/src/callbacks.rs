//! The client's callbacks, behind safe methods that take no answer on trust.

use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

use crate::Status;
use crate::records::{Pc, Record, RecordType};

/// Points its first two arguments at the client's next stream, or returns 0.
pub type DataCallback = unsafe extern "C" fn(*mut *mut u8, *mut u64, *mut c_void) -> u64;
/// Gives the text, the length in bytes and the length of the text of the instruction at an address.
pub type IsaCallback = unsafe extern "C" fn(*mut c_char, *mut u64, *mut u64, Pc, *mut c_void) -> Status;
/// Takes an array of records.
pub type TraceCallback = unsafe extern "C" fn(RecordType, *mut c_void, u64, *mut c_void) -> Status;
/// Takes a token's time, kind and fields.
pub type DebugCallback = unsafe extern "C" fn(i64, *const c_char, *const c_char, *mut c_void);

/// The room that an instruction's text has at first, and the most that it is given.
const FIRST_ROOM: usize = 64;
const MOST_ROOM: u64 = 1 << 20;

/// A function of the client, with the pointer that it gets back.
#[derive(Clone, Copy)]
pub(crate) struct Callback<F> {
    function: F,
    user: *mut c_void,
}

// SAFETY: `user` is only handed back to the client, on whichever threads the client itself calls from.
unsafe impl<F: Send> Send for Callback<F> {}

impl<F> Callback<F> {
    /// # Safety
    ///
    /// While the result lives, `function` may be called with `user` as the C header describes.
    pub(crate) unsafe fn new(function: Option<F>, user: *mut c_void) -> Option<Self> {
        function.map(|function| Self { function, user })
    }
}

/// The client's bytes, unless the pointer is null or no memory can have that size.
///
/// # Safety
///
/// Any other pointer leads to `size` bytes that do not change during `'a`.
pub(crate) unsafe fn bytes<'a>(data: *const c_void, size: u64) -> Result<&'a [u8], Status> {
    let len = isize::try_from(size).ok().filter(|_| !data.is_null()).ok_or(Status::INVALID_ARGUMENT)?;
    // SAFETY: the pointer is not null, the length is in range, and the caller promises the rest.
    Ok(unsafe { slice::from_raw_parts(data.cast(), len as usize) })
}

impl Callback<DataCallback> {
    /// The next stream. It is valid until the next call, which the borrow enforces.
    pub(crate) fn next_stream(&mut self) -> Result<Option<&[u8]>, Status> {
        let mut buffer = ptr::null_mut();
        let mut size = 0;
        // SAFETY: by the promise made to `new`. Both pointers lead to local variables.
        let remaining = unsafe { (self.function)(&mut buffer, &mut size, self.user) };
        if remaining == 0 || buffer.is_null() || size == 0 {
            return Ok(None);
        }
        // SAFETY: the header asks of the callback that the buffer stays until it is called again.
        unsafe { bytes(buffer.cast(), size) }.map(Some)
    }
}

impl Callback<IsaCallback> {
    /// The length in bytes and the text of the instruction at `pc`, if the client gives a usable answer.
    pub(crate) fn instruction(&self, pc: Pc) -> Option<(u32, String)> {
        let mut room = FIRST_ROOM;
        for _ in 0..2 {
            // One byte more, for clients that write a terminator after a text that fills the room.
            let mut text = vec![0_u8; room + 1];
            let mut length = 0;
            let mut size = room as u64;
            // SAFETY: by the promise made to `new`. `text` has the room that `size` states.
            match unsafe { (self.function)(text.as_mut_ptr().cast(), &mut length, &mut size, pc, self.user) } {
                Status::SUCCESS => {
                    let written = &text[..size.min(room as u64) as usize];
                    let line = written.split(|&byte| byte == 0).next().unwrap_or(written);
                    return Some((length.try_into().ok()?, String::from_utf8_lossy(line).into_owned()));
                }
                Status::OUT_OF_RESOURCES if size <= MOST_ROOM => room = room.max(size as usize),
                _ => break,
            }
        }
        None
    }
}

impl Callback<TraceCallback> {
    /// Hands over `records`, if there are any. The client may write to them.
    #[inline]
    pub(crate) fn send<R: Record>(&self, records: &mut [R]) -> Result<(), Status> {
        if records.is_empty() {
            return Ok(());
        }
        // SAFETY: by the promise made to `new`. The array is of the type and the length that are stated.
        unsafe { (self.function)(R::TYPE, records.as_mut_ptr().cast(), records.len() as u64, self.user) }.check()
    }

    /// Hands over `records`, and empties the vector.
    pub(crate) fn send_all<R: Record>(&self, records: &mut Vec<R>) -> Result<(), Status> {
        self.send(records)?;
        records.clear();
        Ok(())
    }

    /// In this one record, the pointer is the value.
    pub(crate) fn send_gfxip(&self, major: usize) -> Result<(), Status> {
        // SAFETY: by the promise made to `new`. With a count of 0, nothing is read through the pointer.
        unsafe { (self.function)(RecordType::Gfxip, ptr::without_provenance_mut(major), 0, self.user) }.check()
    }
}

impl Callback<DebugCallback> {
    pub(crate) fn send(&self, time: u64, kind: &CStr, fields: &CStr) {
        // SAFETY: by the promise made to `new`. Both strings have terminators.
        unsafe { (self.function)(time as i64, kind.as_ptr(), fields.as_ptr(), self.user) }
    }
}
