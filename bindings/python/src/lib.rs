//! The native part of the Python package: it runs `sqtt`'s own commands, and turns their rows into Arrow.
//!
//! `python/sqtt/__init__.py` turns keywords into a command's arguments, and `_native.pyi` describes this module.

mod batch;
mod blocks;
mod job;
mod outlet;
mod stream;
mod table;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    use crate::job::{Item, Job, Request};
    #[pymodule_export]
    use crate::table::{Batch, Batches, Table};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The frames between a warning and the user's call: the package's function, and its helper.
    const OWN_FRAMES: i32 = 2;

    /// Starts a command that prints CSV.
    #[pyfunction]
    fn table(py: Python, arguments: Vec<OsString>, goes_on: bool) -> PyResult<Table> {
        Table::start(py, Request { arguments, goes_on }, OWN_FRAMES)
    }

    /// Runs a command, and gives what it prints.
    #[pyfunction]
    fn text(py: Python, arguments: Vec<OsString>, goes_on: bool) -> PyResult<Vec<u8>> {
        let mut job = Job::start(&Request { arguments, goes_on })?;
        let mut text = Vec::new();
        while let Some(item) = job.next(py, OWN_FRAMES)? {
            if let Item::Text(lines) = item {
                text.extend(lines);
            }
        }
        Ok(text)
    }

    /// Is the `sqtt` command, and gives its exit status.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| sqtt_cli::main(arguments))
    }
}
