//! A table as another library reads it, through Arrow's C stream: from any thread, with or without the interpreter's lock.

use std::ffi::{c_int, c_void};
use std::sync::Arc;
use std::thread::{self, ThreadId};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use pyo3::prelude::*;

use crate::job::{Item, Job};
use crate::outlet::Message;
use crate::table::{Reader, Source};

pub struct Stream {
    source: Arc<Source>,
    /// It is made at the first batch, since some libraries open a stream only for its schema.
    reader: Option<Reader>,
    /// The Python thread that opened the stream. Any other is a library's own, and takes the lock only to report.
    opener: ThreadId,
}

impl Stream {
    pub fn new(source: Arc<Source>) -> Self {
        Self { source, reader: None, opener: thread::current().id() }
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>, String> {
        let reader = match &mut self.reader {
            Some(reader) => reader,
            none => none.insert(self.source.reader().map_err(|_| "cannot start a thread")?),
        };
        if let Some(batch) = reader.ready.pop_front() {
            return Ok(Some(batch));
        }
        let Some(job) = &mut reader.job else { return Ok(None) };
        loop {
            let is_opener = thread::current().id() == self.opener;
            match if is_opener { attached(|py| receive_unless_interrupted(py, job))? } else { job.receive() } {
                Some(Message::Item(Item::Batch(batch))) => return Ok(Some(batch)),
                Some(Message::Done) => return Ok(None),
                Some(Message::Item(_)) | None => {}
                Some(other) => attached(|py| job.report(py, other, 0))?,
            }
        }
    }
}

impl Iterator for Stream {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().map_err(|cause| ArrowError::ExternalError(cause.into())).transpose()
    }
}

impl RecordBatchReader for Stream {
    fn schema(&self) -> SchemaRef {
        self.source.schema.clone()
    }
}

/// Runs `work` with the interpreter's lock. A stream can carry only the text of an exception.
fn attached<T>(work: impl FnOnce(Python) -> PyResult<T>) -> Result<T, String> {
    let result = Python::try_attach(|py| work(py).map_err(|error| error.to_string()));
    result.unwrap_or_else(|| Err("Python is shutting down".into()))
}

/// A library would turn Ctrl-C's exception into one of its own, which `except Exception` swallows. So the stream ends
/// instead, and the interpreter raises the exception as soon as the library returns, before its result can be used.
fn receive_unless_interrupted(py: Python, job: &mut Job) -> PyResult<Option<Message>> {
    let Err(interruption) = py.check_signals() else { return Ok(py.detach(|| job.receive())) };
    job.stop();
    let held = Box::into_raw(Box::new(interruption));
    // SAFETY: `raise` is given the box that it expects. Only the main thread gets signals, and it runs pending calls.
    if unsafe { pyo3::ffi::Py_AddPendingCall(Some(raise), held.cast()) } == 0 {
        return Ok(Some(Message::Done));
    }
    // SAFETY: the call was refused, so nothing else has the box.
    Err(*unsafe { Box::from_raw(held) })
}

/// `held` is a boxed `PyErr`.
extern "C" fn raise(held: *mut c_void) -> c_int {
    // SAFETY: the interpreter makes each pending call once, with the pointer from `Box::into_raw` above.
    let error = unsafe { Box::from_raw(held.cast::<PyErr>()) };
    Python::attach(|py| error.restore(py));
    -1
}
