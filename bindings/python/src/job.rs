//! Python's side of a job: a command that runs on threads of its own, a few batches ahead of its reader.

use std::any::Any;
use std::ffi::{CString, OsString};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::Duration;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use pyo3::import_exception;
use pyo3::prelude::*;

use crate::outlet::{Message, Outlet};

import_exception!(sqtt, Error);
import_exception!(sqtt, OptionError);
import_exception!(sqtt, TraceWarning);

/// The messages that a command can be ahead of its reader.
const AHEAD: usize = 4;
/// How long Ctrl-C can go unnoticed.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// A command, which can be run any number of times.
#[derive(Clone)]
pub struct Request {
    pub arguments: Vec<OsString>,
    /// A bad input gives a warning in place of an exception.
    pub goes_on: bool,
}

/// A part of a command's output.
pub enum Item {
    Schema(SchemaRef),
    Batch(RecordBatch),
    Text(Vec<u8>),
}

/// Dropping it ends the command.
pub struct Job {
    /// `None` once the command has ended or failed.
    receiver: Option<Receiver<Message>>,
    is_abandoned: Arc<AtomicBool>,
    goes_on: bool,
}

impl Job {
    pub fn start(request: &Request) -> PyResult<Self> {
        let (sender, receiver) = sync_channel(AHEAD);
        let is_abandoned = Arc::new(AtomicBool::new(false));
        let outlet = Arc::new(Outlet::new(sender, is_abandoned.clone()));
        let arguments = request.arguments.clone();
        thread::Builder::new().name("sqtt".into()).spawn(move || {
            let run = || {
                let ending =
                    sqtt_cli::host::run(arguments, outlet.clone()).map_or_else(Message::Refused, |()| Message::Done);
                outlet.send_after_rows(ending);
            };
            if let Err(panic) = catch_unwind(AssertUnwindSafe(run)) {
                let _ = outlet.send(Message::Panicked(cause_of(&*panic).to_owned()));
            }
        })?;
        Ok(Self { receiver: Some(receiver), is_abandoned, goes_on: request.goes_on })
    }

    /// The next output. Warnings are given to the caller that is `own_frames` above the current one.
    pub fn next(&mut self, py: Python, own_frames: i32) -> PyResult<Option<Item>> {
        loop {
            py.check_signals().inspect_err(|_| self.stop())?;
            match py.detach(|| self.receive()) {
                None => {}
                Some(Message::Item(item)) => return Ok(Some(item)),
                Some(Message::Done) => return Ok(None),
                Some(other) => self.report(py, other, own_frames)?,
            }
        }
    }

    /// Waits a short while for the next message.
    pub fn receive(&mut self) -> Option<Message> {
        let Some(receiver) = &self.receiver else { return Some(Message::Done) };
        let message = match receiver.recv_timeout(SIGNAL_INTERVAL) {
            Ok(message) => message,
            Err(RecvTimeoutError::Timeout) => return None,
            Err(RecvTimeoutError::Disconnected) => Message::Panicked("the command ended without a word".into()),
        };
        if matches!(message, Message::Done) {
            self.stop();
        }
        Some(message)
    }

    /// Turns a message that is no output into a warning or an exception. An exception ends the command.
    pub fn report(&mut self, py: Python, message: Message, own_frames: i32) -> PyResult<()> {
        let warn = |text: String| PyErr::warn(py, &py.get_type::<TraceWarning>(), &CString::new(text)?, own_frames + 1);
        let reported = match message {
            Message::Item(_) | Message::Done => Ok(()),
            Message::Warning(text) => warn(text),
            Message::Error(text) if self.goes_on => warn(text),
            Message::Error(text) => Err(Error::new_err(text)),
            Message::Refused(text) => Err(OptionError::new_err(text)),
            Message::Panicked(cause) => Err(Error::new_err(format!("a fault in sqtt itself: {cause}"))),
        };
        reported.inspect_err(|_| self.stop())
    }

    pub fn stop(&mut self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
        self.receiver = None;
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.stop();
    }
}

fn cause_of(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}
