//! The classes that Python sees, with Arrow's protocol of capsules.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{Array, RecordBatch, StructArray};
use arrow_schema::{Schema, SchemaRef};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::PyCapsule;

use crate::job::{Error, Item, Job, Request};
use crate::outlet::lock;
use crate::stream::Stream;

/// A call reads this many bytes of batches before it returns. What is wrong up to there is raised by the call itself,
/// and not through another library.
const READ_AT_ONCE: usize = 32 << 20;

/// The rows of a command, as an Arrow stream that can be read any number of times.
#[pyclass(frozen, module = "sqtt")]
pub struct Table(Arc<Source>);

pub struct Source {
    request: Request,
    pub schema: SchemaRef,
    /// What the call has read. It is kept if it is the whole table, and otherwise goes to the first reader.
    first: Mutex<Option<Reader>>,
}

/// One pass over a table.
pub struct Reader {
    pub ready: VecDeque<RecordBatch>,
    pub job: Option<Job>,
}

impl Source {
    pub fn reader(&self) -> PyResult<Reader> {
        let mut first = lock(&self.first);
        if let Some(Reader { ready, job: None }) = &*first {
            return Ok(Reader { ready: ready.clone(), job: None });
        }
        first.take().map_or_else(|| Ok(Reader { ready: VecDeque::new(), job: Some(Job::start(&self.request)?) }), Ok)
    }
}

impl Table {
    pub fn start(py: Python, request: Request, own_frames: i32) -> PyResult<Self> {
        let mut job = Job::start(&request)?;
        let mut schema = Arc::new(Schema::empty());
        let mut ready = VecDeque::new();
        let mut bytes = 0;
        let job = loop {
            match job.next(py, own_frames)? {
                None => break None,
                Some(Item::Schema(stated)) => schema = stated,
                Some(Item::Batch(batch)) => {
                    // The columns share one allocation, so each counts only its own part.
                    let sizes = batch.columns().iter().map(|column| column.to_data().get_slice_memory_size());
                    bytes += sizes.flatten().sum::<usize>();
                    ready.push_back(batch);
                }
                Some(Item::Text(_)) => {}
            }
            if bytes >= READ_AT_ONCE {
                break Some(job);
            }
        };
        Ok(Self(Arc::new(Source { request, schema, first: Mutex::new(Some(Reader { ready, job })) })))
    }
}

#[pymethods]
impl Table {
    /// The names of the columns.
    #[getter]
    fn column_names(&self) -> Vec<&str> {
        self.0.schema.fields().iter().map(|field| field.name().as_str()).collect()
    }

    /// Reads the rows a batch at a time.
    fn batches(&self) -> PyResult<Batches> {
        Ok(Batches(Mutex::new(self.0.reader()?)))
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        schema_capsule(py, &self.0.schema)
    }

    /// The protocol lets a producer ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let stream = FFI_ArrowArrayStream::new(Box::new(Stream::new(self.0.clone())));
        PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
    }

    fn __repr__(&self) -> String {
        format!("<sqtt.Table of {}>", self.column_names().join(", "))
    }
}

/// An iterator over a table's batches.
#[pyclass(frozen, module = "sqtt")]
pub struct Batches(Mutex<Reader>);

#[pymethods]
impl Batches {
    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    fn __next__(&self, py: Python) -> PyResult<Option<Batch>> {
        let mut reader = self.0.lock_py_attached(py).map_err(|cause| Error::new_err(cause.to_string()))?;
        if let Some(batch) = reader.ready.pop_front() {
            return Ok(Some(Batch(batch)));
        }
        let Some(job) = &mut reader.job else { return Ok(None) };
        while let Some(item) = job.next(py, 0)? {
            if let Item::Batch(batch) = item {
                return Ok(Some(Batch(batch)));
            }
        }
        Ok(None)
    }
}

/// Some rows of a table, as an Arrow record batch.
#[pyclass(frozen, module = "sqtt")]
pub struct Batch(RecordBatch);

#[pymethods]
impl Batch {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Py<PyAny>>,
    ) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
        drop(requested_schema);
        let array = FFI_ArrowArray::new(&StructArray::from(self.0.clone()).into_data());
        Ok((schema_capsule(py, self.0.schema_ref())?, PyCapsule::new_with_value(py, array, c"arrow_array")?))
    }

    fn __len__(&self) -> usize {
        self.0.num_rows()
    }
}

fn schema_capsule<'py>(py: Python<'py>, schema: &Schema) -> PyResult<Bound<'py, PyCapsule>> {
    let exported = FFI_ArrowSchema::try_from(schema).map_err(|cause| Error::new_err(cause.to_string()))?;
    PyCapsule::new_with_value(py, exported, c"arrow_schema")
}
