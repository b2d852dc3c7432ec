//! Gathers a command's rows into Arrow's columns.

use std::ops::Range;
use std::sync::Arc;
use std::{io, mem};

use arrow_array::builder::StringBuilder;
use arrow_array::{ArrayRef, BooleanArray, DictionaryArray, Int32Array, Int64Array, RecordBatch, UInt64Array};
use arrow_buffer::{Buffer, NullBufferBuilder};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use memmap2::MmapMut;
use sqtt_cli::host::CellType;

use crate::blocks::Blocks;

/// The most rows in a batch.
const ROWS: usize = 1 << 16;
/// Rows are taken apart this many at a time, so that they stay in the cache from one column to the next.
const ROWS_AT_ONCE: usize = 256;

type Word = [u8; 8];

pub struct BatchBuilder {
    schema: SchemaRef,
    columns: Vec<Column>,
    /// All the columns of the batch.
    memory: MmapMut,
    /// A table that fills no batch needs none.
    blocks: Option<Blocks>,
    rows: usize,
}

struct Column {
    cell_type: CellType,
    /// Where its values start in the batch's memory. A column of text has keys there.
    start: usize,
    dictionary: Dictionary,
    nulls: NullBufferBuilder,
}

/// The texts that one column has in one batch.
#[derive(Default)]
struct Dictionary {
    /// By key: the text's number.
    numbers: Vec<usize>,
    /// By a text's number: its key.
    keys: Vec<Option<i32>>,
}

impl BatchBuilder {
    pub fn new(stated: &[(&'static str, CellType)]) -> io::Result<Self> {
        let fields =
            Vec::from_iter(stated.iter().map(|&(name, cell_type)| Field::new(name, data_type(cell_type), true)));
        let mut columns = Vec::new();
        let mut start = 0;
        for &(_, cell_type) in stated {
            let column =
                Column { cell_type, start, dictionary: Dictionary::default(), nulls: NullBufferBuilder::new(ROWS) };
            start = column.bytes(0..ROWS).end;
            columns.push(column);
        }
        Ok(Self {
            schema: Arc::new(Schema::new(fields)),
            columns,
            memory: MmapMut::map_anon(start)?,
            blocks: None,
            rows: 0,
        })
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    pub fn is_full(&self) -> bool {
        self.rows == ROWS
    }

    /// Takes some of the first rows in `bytes`, and gives the rest. A full batch must be finished first.
    pub fn take_rows<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let width = self.columns.len() + 1;
        let most_rows = ROWS_AT_ONCE.min(ROWS - self.rows);
        let (taken, rest) = bytes.split_at(bytes.len().min(most_rows * width * size_of::<Word>()));
        let rows = taken.as_chunks().0.chunks_exact(width);
        let positions = self.rows..self.rows + rows.len();
        let word = |row: &[Word], index: usize| u64::from_ne_bytes(row[index]);
        let empty_somewhere = rows.clone().fold(0, |bits, row| bits | word(row, width - 1));
        for (index, column) in self.columns.iter_mut().enumerate() {
            let room = &mut self.memory[column.bytes(positions.clone())];
            if (empty_somewhere >> index) & 1 == 0 {
                column.nulls.append_n_non_nulls(rows.len());
                column.write(room, rows.clone().map(|row| Some(word(row, index))));
            } else {
                let has_value = |row: &[Word]| (word(row, width - 1) >> index) & 1 == 0;
                rows.clone().for_each(|row| column.nulls.append(has_value(row)));
                column.write(room, rows.clone().map(|row| has_value(row).then(|| word(row, index))));
            }
        }
        self.rows = positions.end;
        rest
    }

    /// The rows so far, if there are any. `texts` are by their numbers.
    pub fn finish(&mut self, texts: &[Arc<str>]) -> io::Result<Option<RecordBatch>> {
        let rows = mem::take(&mut self.rows);
        let ranges = self.columns.iter().map(|column| column.bytes(0..rows));
        let buffers: Vec<Buffer> = match rows {
            0 => return Ok(None),
            ROWS => {
                let blocks = match &mut self.blocks {
                    Some(blocks) => blocks,
                    none => none.insert(Blocks::start(self.memory.len())?),
                };
                let whole = blocks.lend(mem::replace(&mut self.memory, blocks.take()?));
                ranges.map(|range| whole.slice_with_length(range.start, range.len())).collect()
            }
            // A short batch should not hold on to the room for a whole one.
            _ => ranges.map(|range| Buffer::from(&self.memory[range])).collect(),
        };
        let arrays =
            self.columns.iter_mut().zip(buffers).map(|(column, values)| column.finish(values, texts)).collect();
        RecordBatch::try_new(self.schema(), arrays).map(Some).map_err(io::Error::other)
    }
}

fn data_type(cell_type: CellType) -> DataType {
    match cell_type {
        CellType::Integer => DataType::Int64,
        CellType::Bits => DataType::UInt64,
        CellType::Flag => DataType::Boolean,
        CellType::Text => DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into()),
    }
}

impl Column {
    /// Where these rows lie in the batch's memory.
    fn bytes(&self, rows: Range<usize>) -> Range<usize> {
        let size = if self.cell_type == CellType::Text { size_of::<i32>() } else { size_of::<u64>() };
        self.start + size * rows.start..self.start + size * rows.end
    }

    #[inline]
    fn write(&mut self, room: &mut [u8], cells: impl Iterator<Item = Option<u64>>) {
        if self.cell_type == CellType::Text {
            for (place, cell) in room.as_chunks_mut().0.iter_mut().zip(cells) {
                *place = cell.map_or(0, |number| self.dictionary.key(number)).to_ne_bytes();
            }
        } else {
            for (place, cell) in room.as_chunks_mut().0.iter_mut().zip(cells) {
                *place = cell.unwrap_or(0).to_ne_bytes();
            }
        }
    }

    fn finish(&mut self, values: Buffer, texts: &[Arc<str>]) -> ArrayRef {
        let nulls = self.nulls.finish();
        match self.cell_type {
            CellType::Integer => Arc::new(Int64Array::new(values.into(), nulls)),
            CellType::Bits => Arc::new(UInt64Array::new(values.into(), nulls)),
            CellType::Flag => {
                let flags = values.typed_data::<u64>().iter().map(|&flag| flag != 0).collect();
                Arc::new(BooleanArray::new(flags, nulls))
            }
            CellType::Text => {
                let keys = Int32Array::new(values.into(), nulls);
                let dictionary = self.dictionary.finish(texts);
                // SAFETY: each key that is not null came from `Dictionary::key` since the dictionary was last finished.
                Arc::new(unsafe { DictionaryArray::new_unchecked(keys, dictionary) })
            }
        }
    }
}

impl Dictionary {
    #[inline]
    fn key(&mut self, number: u64) -> i32 {
        match self.keys.get(number as usize) {
            Some(&Some(key)) => key,
            _ => self.add(number as usize),
        }
    }

    #[cold]
    fn add(&mut self, number: usize) -> i32 {
        let key = self.numbers.len() as i32;
        self.numbers.push(number);
        self.keys.resize(self.keys.len().max(number + 1), None);
        self.keys[number] = Some(key);
        key
    }

    /// The texts by key. The next batch starts afresh, so that no batch carries texts that it does not use.
    fn finish(&mut self, texts: &[Arc<str>]) -> ArrayRef {
        let mut strings = StringBuilder::new();
        for number in self.numbers.drain(..) {
            strings.append_value(&texts[number]);
            self.keys[number] = None;
        }
        Arc::new(strings.finish())
    }
}
