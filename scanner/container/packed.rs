//! Files that are compressed as a whole, with gzip or Zstandard.

use std::io::Read;
use std::path::Path;

use super::format::Format;
use super::stream::Data;
use super::{Error, ErrorKind, Opener, Streams, archive, head_of};
use crate::bytes::{Packing, Span};

impl Opener {
    /// A bare stream is decompressed as it is read. A container is read out of order, so it is copied first.
    pub(super) fn open_packed(&self, path: &Path, packing: Packing, packed: Data) -> Result<Streams, ErrorKind> {
        let mut input = packing.reader(packed.reader(0)?);
        let head = head_of(&mut input)?;
        let file = if let Data::Stored(file) = packed { Some(file) } else { None };
        match Format::of(&head)? {
            Format::Bare => {
                let data = file.map_or_else(|| Data::piped(head.clone(), input), |file| Data::Packed { file, packing });
                self.bare(path, &head, data)
            }
            Format::Container(container) => {
                let (copy, error) = Span::salvage(head.chain(input), file.map_or(0, |file| file.len()))?;
                let error = error.map(|error| Err(Error::new(path, error.into()).of_every_run(None)));
                Ok(Streams(Box::new(archive::open(self.clone(), path, container, copy).chain(error))))
            }
            Format::Packed(_) => Err(ErrorKind::OtherFormat("this is compressed twice; decompress it once".into())),
        }
    }
}
