//! The command's side of a job: takes what the command would print, and sends it on as messages.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sqtt_cli::host::{CellType, Host};

use crate::batch::BatchBuilder;
use crate::job::Item;

pub enum Message {
    Item(Item),
    Warning(String),
    Error(String),
    /// The command has ended, in one of these three ways.
    Done,
    Refused(String),
    Panicked(String),
}

pub struct Outlet {
    sender: SyncSender<Message>,
    /// Set when nobody wants the results any more.
    is_abandoned: Arc<AtomicBool>,
    builder: Mutex<Option<BatchBuilder>>,
    texts: Mutex<Texts>,
}

#[derive(Default)]
struct Texts {
    by_number: Vec<Arc<str>>,
    numbers: HashMap<Arc<str>, u64>,
}

impl Outlet {
    pub fn new(sender: SyncSender<Message>, is_abandoned: Arc<AtomicBool>) -> Self {
        Self { sender, is_abandoned, builder: Mutex::default(), texts: Mutex::default() }
    }

    /// Sends the rows so far, and then `message`. If nobody is listening, nobody needs to know.
    pub fn send_after_rows(&self, message: Message) {
        let flushed = lock(&self.builder).as_mut().map_or(Ok(()), |builder| self.flush(builder));
        let _ = self.send(flushed.map_or_else(|cause| Message::Error(cause.to_string()), |()| message));
    }

    /// Waits while the reader is behind.
    pub fn send(&self, message: Message) -> io::Result<()> {
        self.sender.send(message).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&self, builder: &mut BatchBuilder) -> io::Result<()> {
        let batch = builder.finish(&lock(&self.texts).by_number)?;
        batch.map_or(Ok(()), |batch| self.send(Message::Item(Item::Batch(batch))))
    }
}

impl Host for Outlet {
    fn columns(&self, columns: &[(&'static str, CellType)]) -> io::Result<()> {
        let schema = lock(&self.builder).insert(BatchBuilder::new(columns)?).schema();
        self.send(Message::Item(Item::Schema(schema)))
    }

    fn output(&self, mut bytes: &[u8]) -> io::Result<()> {
        let mut builder = lock(&self.builder);
        let Some(builder) = builder.as_mut() else { return self.send(Message::Item(Item::Text(bytes.to_vec()))) };
        while !bytes.is_empty() {
            bytes = builder.take_rows(bytes);
            if builder.is_full() {
                self.flush(builder)?;
            }
        }
        Ok(())
    }

    fn text_number(&self, text: &str) -> u64 {
        let Texts { by_number, numbers } = &mut *lock(&self.texts);
        *numbers.entry(text.into()).or_insert_with_key(|text| {
            by_number.push(text.clone());
            by_number.len() as u64 - 1
        })
    }

    fn warning(&self, message: String) {
        let _ = self.send(Message::Warning(message));
    }

    fn error(&self, message: String) {
        self.send_after_rows(Message::Error(message));
    }

    fn check(&self) -> io::Result<()> {
        if self.is_abandoned.load(Ordering::Relaxed) { Err(io::ErrorKind::BrokenPipe.into()) } else { Ok(()) }
    }
}

/// A panic is reported as the job's result, so the threads that are still running need not panic too.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
