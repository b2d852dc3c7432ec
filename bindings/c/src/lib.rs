//! The C interface of AMD's `librocprof-trace-decoder.so`, on top of `sqtt`.
//!
//! `include/sqtt_rocprof.h` declares it for C, and `docs/c-interface.md` is its manual. This file checks pointers and
//! catches panics. The other modules do the work.
//!
//! # Safety
//!
//! Every function asks the same of its caller. A pointer is null or leads to as much memory as its type or its size
//! says, which nothing else changes during the call. A callback is null or keeps the contract in the header.
#![expect(clippy::missing_safety_doc, reason = "the crate's documentation states it once for all functions")]

mod callbacks;
mod chunks;
mod code;
mod convert;
mod dump;
mod handle;
mod parse;
pub mod records;
mod status;

use std::ffi::{c_char, c_void};
use std::ptr::NonNull;
use std::sync::Arc;

use callbacks::{Callback, bytes};
pub use callbacks::{DataCallback, DebugCallback, IsaCallback, TraceCallback};
use code::{Code, Loaded};
pub use handle::Handle;
use parse::Parse;
use records::Version;
pub use status::{Info, Status};

/// The bytes of a stream's header. No chunk is shorter, and a cut is longer.
const HEADER_BYTES: u64 = 8;

fn required<T>(argument: Option<T>) -> Result<T, Status> {
    argument.ok_or(Status::INVALID_ARGUMENT)
}

/// Sends every record of each stream that `data_callback` gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_parse_data(
    data_callback: Option<DataCallback>,
    trace_callback: Option<TraceCallback>,
    isa_callback: Option<IsaCallback>,
    user: *mut c_void,
) -> Status {
    Status::of(|| {
        // SAFETY: the caller promises that the data callback keeps its contract.
        let data = required(unsafe { Callback::new(data_callback, user) })?;
        // SAFETY: the caller promises that the trace callback keeps its contract.
        let trace = required(unsafe { Callback::new(trace_callback, user) })?;
        // SAFETY: the caller promises that the ISA callback keeps its contract.
        let isa = required(unsafe { Callback::new(isa_callback, user) })?;
        Parse::new(trace, Code::asking(isa)).all_streams(data)
    })
}

/// What a notice means, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_get_info_string(info: Info) -> *const c_char {
    info.description().as_ptr()
}

/// A status's name in C, as static text.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_get_status_string(status: Status) -> *const c_char {
    status.name().as_ptr()
}

/// Sends each token of a stream as text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_dump_data(
    data: *const c_char,
    size: u64,
    callback: Option<DebugCallback>,
    user: *mut c_void,
) -> Status {
    Status::of(|| {
        // SAFETY: the caller promises `size` bytes at `data`.
        let stream = unsafe { bytes(data.cast(), size) }?;
        // SAFETY: the caller promises that the callback keeps its contract.
        let client = required(unsafe { Callback::new(callback, user) })?;
        dump::dump(stream, client)
    })
}

/// Writes the release of AMD's interface that this library has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_get_version(version: *mut Version) -> Status {
    Status::of(|| {
        let version = required(NonNull::new(version))?;
        // SAFETY: the pointer is not null, so the caller promises room for one value.
        unsafe { version.write(Version { size: size_of::<Version>() as u64, major: 0, minor: 2, patch: 2 }) };
        Ok(())
    })
}

/// Writes a handle to a decoder with no callbacks, code objects or chunks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_create_handle(handle: *mut Handle) -> Status {
    Status::of(|| {
        let handle = required(NonNull::new(handle))?;
        // SAFETY: the pointer is not null, so the caller promises room for one value.
        unsafe { handle.write(Handle::create()) };
        Ok(())
    })
}

/// Frees a decoder, once the calls that use it have returned.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_destroy_handle(handle: Handle) -> Status {
    Status::of(|| handle.destroy())
}

/// Sets the source of code that takes the place of loaded code objects. Null clears it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_set_isa_callback(
    handle: Handle,
    callback: Option<IsaCallback>,
    user: *mut c_void,
) -> Status {
    Status::of(|| {
        // SAFETY: the caller promises that the callback keeps its contract for as long as it is set.
        handle.decoder()?.sources().isa = unsafe { Callback::new(callback, user) };
        Ok(())
    })
}

/// Sets the source of streams that takes the place of a parse's `data`. Null clears it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_set_se_data_callback(
    handle: Handle,
    callback: Option<DataCallback>,
    user: *mut c_void,
) -> Status {
    Status::of(|| {
        // SAFETY: the caller promises that the callback keeps its contract for as long as it is set.
        handle.decoder()?.sources().data = unsafe { Callback::new(callback, user) };
        Ok(())
    })
}

/// Keeps a copy of the code object that the GPU had at `address`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_codeobj_load(
    handle: Handle,
    id: u64,
    address: u64,
    size: u64,
    elf: *const c_void,
    elf_size: u64,
) -> Status {
    Status::of(|| {
        let decoder = handle.decoder()?;
        // SAFETY: the caller promises `elf_size` bytes at `elf`.
        let object = Loaded::read(address, size, unsafe { bytes(elf, elf_size) }?)?;
        Arc::make_mut(&mut decoder.sources().objects).load(id, object);
        Ok(())
    })
}

/// Forgets a code object.
#[unsafe(no_mangle)]
pub extern "C" fn rocprof_trace_decoder_codeobj_unload(handle: Handle, id: u64) -> Status {
    Status::of(|| Arc::make_mut(&mut handle.decoder()?.sources().objects).unload(id))
}

/// Sends every record of one stream, or of those that the handle's data callback gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_parse(
    handle: Handle,
    data: *const c_void,
    size: u64,
    callback: Option<TraceCallback>,
    user: *mut c_void,
) -> Status {
    Status::of(|| {
        let sources = handle.decoder()?.sources().clone();
        // SAFETY: the caller promises that the callback keeps its contract.
        let client = required(unsafe { Callback::new(callback, user) })?;
        let parse = || match sources.isa {
            Some(isa) => Ok(Parse::new(client, Code::asking(isa))),
            None if sources.objects.is_empty() => Err(Status::NOT_IMPLEMENTED),
            None => Ok(Parse::new(client, Code::in_objects(sources.objects.clone()))),
        };
        match sources.data {
            Some(source) => parse()?.all_streams(source),
            None if size == 0 => Err(Status::INVALID_ARGUMENT),
            // SAFETY: the caller promises `size` bytes at `data`.
            None => unsafe { bytes(data, size) }.and_then(|stream| parse()?.one_stream(stream)),
        }
    })
}

/// Sends the dispatches and the pipeline events of one chunk of a stream, without times.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_quick_scan(
    handle: Handle,
    chunk: u64,
    data: *const c_void,
    size: u64,
    callback: Option<TraceCallback>,
    user: *mut c_void,
) -> Status {
    Status::of(|| match size {
        // This is how clients ask whether the CPU is supported, with any handle.
        0 => Ok(()),
        1..HEADER_BYTES => Err(Status::INVALID_ARGUMENT),
        _ => {
            // SAFETY: the caller promises `size` bytes at `data`.
            let data = unsafe { bytes(data, size) }?;
            // SAFETY: the caller promises that the callback keeps its contract.
            let client = required(unsafe { Callback::new(callback, user) })?;
            handle.decoder()?.chunks.scan(chunk, data, client)
        }
    })
}

/// Writes bytes `begin..end` of one chunk to `out`, as a trace that decodes by itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rocprof_trace_decoder_build_standalone(
    handle: Handle,
    chunk: u64,
    data: *const c_void,
    size: u64,
    begin: u64,
    end: u64,
    out: *mut c_void,
    out_size: *mut u64,
) -> Status {
    Status::of(|| {
        let out = required(NonNull::new(out.cast::<u8>()))?;
        let out_size = required(NonNull::new(out_size))?;
        if begin.saturating_add(HEADER_BYTES) >= end || end > size {
            return Err(Status::INVALID_ARGUMENT);
        }
        // SAFETY: the caller promises `size` bytes at `data`.
        let data = unsafe { bytes(data, size) }?;
        let trace = handle.decoder()?.chunks.cut(chunk, data, begin as usize..end as usize)?;
        // SAFETY: the pointer is not null, so the caller promises that it leads to a number.
        let room = unsafe { out_size.replace(trace.len() as u64) };
        if room < trace.len() as u64 {
            return Err(Status::OUT_OF_RESOURCES);
        }
        // SAFETY: the caller promises `room` bytes at `out`, which was just found to be enough.
        unsafe { out.as_ptr().copy_from_nonoverlapping(trace.as_ptr(), trace.len()) };
        Ok(())
    })
}
