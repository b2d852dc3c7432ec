//! The end of a build script.

use std::path::Path;
use std::process::ExitCode;
use std::{env, io};

use super::diagnostic::Report;

/// Has `write` put what was compiled into `OUT_DIR`, or prints why the build must stop.
pub(crate) fn finish_build<T>(compiled: Result<T, Report>, write: impl FnOnce(T, &Path) -> io::Result<()>) -> ExitCode {
    let message = match (compiled, env::var_os("OUT_DIR")) {
        (Err(errors), _) => errors.to_string(),
        (Ok(_), None) => "error: OUT_DIR is not set; call this from a build script".to_owned(),
        (Ok(compiled), Some(out)) => match write(compiled, out.as_ref()) {
            Ok(()) => return ExitCode::SUCCESS,
            Err(cause) => format!("error: {}: {cause}", out.display()),
        },
    };
    eprintln!("{message}");
    ExitCode::FAILURE
}
