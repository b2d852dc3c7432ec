//! Lists a stream's tokens as text.

use std::ffi::CString;

use crate::Status;
use crate::callbacks::{Callback, DebugCallback};
use crate::parse::{check_health, reading};

pub(crate) fn dump(stream: &[u8], client: Callback<DebugCallback>) -> Result<(), Status> {
    let terminated = |text: &str| CString::new(text).map_err(|_| Status::ERROR);
    let (_, reading) = reading(stream)?;
    let mut batches = reading.batches();
    while let Some(tokens) = batches.next_batch() {
        for token in tokens {
            let fields: Vec<String> = token.fields().map(|field| field.to_string()).collect();
            client.send(token.time(), &terminated(token.kind().name())?, &terminated(&fields.join(" "))?);
        }
    }
    check_health(&batches.finish())
}
