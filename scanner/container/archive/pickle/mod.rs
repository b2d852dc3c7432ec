//! Reads a Python pickle as plain data. Nothing is imported or called.
//!
//! The caller names the classes and attributes it wants, and all else is dropped as it is read. Values hold no other
//! values, only indices and file offsets, so nothing recurses and a shared value costs 8 bytes however large it is.

mod opcode;

use super::Fault;
use crate::bytes::Span;
use opcode::{Operation, Operations};

const MAX_STACK: usize = 1 << 22;
const MAX_NESTING: usize = 1 << 16;
const MAX_MEMO: usize = 1 << 24;
const MAX_ITEMS: usize = 1 << 23;
const MAX_OBJECTS: usize = 1 << 20;

/// An index into the caller's names.
type Name = u8;

/// An index into [`Pickle::items`].
#[derive(Clone, Copy)]
pub(super) struct Dict(u32);

#[derive(Clone, Copy)]
enum Value {
    Opaque,
    SmallInteger(i32),
    /// A larger integer, text or bytes, by the low bytes of its opcode's offset.
    Literal([u8; 7]),
    /// Text that is a wanted name.
    Name(Name),
    Class(Name),
    Instance(Name),
    Dict(Dict),
}

/// A link in a dictionary's chain. The first has no key, and a chain has each name at most once.
struct Item {
    key: Option<Name>,
    value: Value,
    /// 0 ends the chain.
    next: u32,
}

/// An instance of a wanted class.
#[derive(Clone, Copy)]
pub(super) struct Object {
    pub(super) class: &'static str,
    pub(super) attributes: Dict,
    /// Where in the file it was completed.
    pub(super) offset: u64,
}

/// The value of an attribute.
pub(super) enum Attribute {
    Integer(i64),
    Text(Span),
    Name(&'static str),
    Bytes(Span),
    Dict(Dict),
    /// Missing, or of another type.
    Other,
}

pub(super) struct Pickle {
    file: Span,
    names: &'static [&'static str],
    items: Vec<Item>,
    /// In file order.
    pub(super) objects: Vec<Object>,
}

impl Pickle {
    /// Keeps the classes and dictionary keys in `names`. After a fault, it has the objects completed before it.
    pub(super) fn load(file: &Span, names: &'static [&'static str]) -> (Self, Option<Fault>) {
        let pickle = Self { file: file.clone(), names, items: Vec::new(), objects: Vec::new() };
        let operations = Operations::new(file, 0, 16 << 10);
        let mut machine = Machine { pickle, operations, stack: Vec::new(), marks: Vec::new(), memo: Vec::new() };
        let fault = machine.run().err();
        (machine.pickle, fault)
    }

    pub(super) fn get(&self, dict: Dict, key: &str) -> Result<Attribute, Fault> {
        let has_key = |&index: &usize| self.items[index].key.is_some_and(|name| self.names[usize::from(name)] == key);
        Ok(match self.chain(dict).find(has_key).map(|index| self.items[index].value) {
            Some(Value::SmallInteger(value)) => Attribute::Integer(value.into()),
            Some(Value::Literal(offset)) => self.literal(offset)?,
            Some(Value::Name(name)) => Attribute::Name(self.names[usize::from(name)]),
            Some(Value::Dict(dict)) => Attribute::Dict(dict),
            _ => Attribute::Other,
        })
    }

    fn literal(&self, low_bytes: [u8; 7]) -> Result<Attribute, Fault> {
        let offset = low_bytes.iter().rev().fold(0, |offset, &byte| offset << 8 | u64::from(byte));
        let span = |range: std::ops::Range<u64>| self.file.part(range.start, range.end - range.start);
        let attribute = match Operations::new(&self.file, offset, 64).next()? {
            Operation::Integer(value) => Some(Attribute::Integer(value)),
            Operation::Text(range) => span(range).map(Attribute::Text),
            Operation::Bytes(range) => span(range).map(Attribute::Bytes),
            _ => None,
        };
        Ok(attribute.unwrap_or(Attribute::Other))
    }

    fn chain(&self, dict: Dict) -> impl Iterator<Item = usize> {
        let next = |&index: &usize| Some(self.items[index].next as usize).filter(|&next| next != 0);
        std::iter::successors(Some(dict.0 as usize), next)
    }
}

struct Machine {
    pickle: Pickle,
    operations: Operations,
    stack: Vec<Value>,
    /// The stack's height at each open mark.
    marks: Vec<usize>,
    memo: Vec<Value>,
}

impl Machine {
    fn run(&mut self) -> Result<(), Fault> {
        loop {
            match self.operations.next()? {
                Operation::Stop if self.operations.start + 1 == self.pickle.file.len() => return Ok(()),
                Operation::Stop => {
                    return Err(Fault::damaged(self.operations.start, "the pickle ends before the file does"));
                }
                operation => self.step(operation)?,
            }
        }
    }

    fn step(&mut self, operation: Operation) -> Result<(), Fault> {
        let at = self.operations.start;
        let literal = Value::Literal(std::array::from_fn(|index| at.to_le_bytes()[index]));
        let result = match operation {
            Operation::Integer(value) => value.try_into().map_or(literal, Value::SmallInteger),
            Operation::Bytes(_) => literal,
            Operation::Text(_) => {
                let name = self.pickle.names.iter().position(|name| name.as_bytes() == self.operations.text);
                name.map_or(literal, |name| Value::Name(name as Name))
            }
            Operation::Opaque(count) => self.drop(count).map(|()| Value::Opaque)?,
            Operation::OpaqueFromMark => self.drop_to_mark().map(|()| Value::Opaque)?,
            Operation::Duplicate => self.top()?,
            Operation::Get(index) => {
                *self.memo.get(index as usize).ok_or_else(|| self.damaged("an unset memo entry"))?
            }
            Operation::EmptyDict => Value::Dict(Dict(self.add_item(None, Value::Opaque, 0)?)),
            Operation::Class => match (self.pop()?, self.pop()?) {
                (Value::Name(name), _module) => Value::Class(name),
                _ => Value::Opaque,
            },
            Operation::NewObject(arguments) => match self.drop(arguments).and_then(|()| self.pop())? {
                Value::Class(name) => Value::Instance(name),
                _ => Value::Opaque,
            },
            Operation::Mark => return push(&mut self.marks, self.stack.len(), at, MAX_NESTING, "levels of nesting"),
            Operation::Drop => return self.drop(1),
            Operation::DropToMark => return self.drop_to_mark(),
            Operation::Put(index) => return self.put(index.map_or(self.memo.len(), |index| index as usize)),
            Operation::SetItem => return self.set_items(self.stack.len().saturating_sub(2)),
            Operation::SetItems => return self.pop_mark().and_then(|mark| self.set_items(mark)),
            Operation::Build => return self.build(),
            Operation::Nothing | Operation::Stop => return Ok(()),
        };
        push(&mut self.stack, result, at, MAX_STACK, "values on a pickle's stack")
    }

    fn damaged(&self, needed: &str) -> Fault {
        Fault::damaged(self.operations.start, format!("the pickle is corrupt: this opcode uses {needed}"))
    }

    fn top(&self) -> Result<Value, Fault> {
        let above_mark = &self.stack[self.marks.last().copied().unwrap_or(0)..];
        above_mark.last().copied().ok_or_else(|| self.damaged("a value that is not there"))
    }

    fn pop(&mut self) -> Result<Value, Fault> {
        self.top().inspect(|_| self.stack.truncate(self.stack.len() - 1))
    }

    fn drop(&mut self, count: usize) -> Result<(), Fault> {
        (0..count).try_for_each(|_| self.pop().map(drop))
    }

    fn pop_mark(&mut self) -> Result<usize, Fault> {
        self.marks.pop().ok_or_else(|| self.damaged("a mark that is not there"))
    }

    fn drop_to_mark(&mut self) -> Result<(), Fault> {
        self.pop_mark().map(|mark| self.stack.truncate(mark))
    }

    fn put(&mut self, index: usize) -> Result<(), Fault> {
        if index >= MAX_MEMO {
            return Err(Fault::over_limit(self.operations.start, MAX_MEMO, "entries in a pickle's memo"));
        }
        if index >= self.memo.len() {
            // Growing by powers of two keeps the capacity within the limit too.
            self.memo.reserve_exact((index + 1).next_power_of_two() - self.memo.len());
            self.memo.resize(index + 1, Value::Opaque);
        }
        self.memo[index] = self.top()?;
        Ok(())
    }

    /// Moves the keys and values from `first` on into the dictionary below them.
    fn set_items(&mut self, first: usize) -> Result<(), Fault> {
        if first <= self.marks.last().copied().unwrap_or(0) || !(self.stack.len() - first).is_multiple_of(2) {
            return Err(self.damaged("a dictionary, key or value that is not there"));
        }
        for index in (first..self.stack.len()).step_by(2) {
            if let (Value::Dict(dict), Value::Name(key)) = (self.stack[first - 1], self.stack[index]) {
                self.set_item(dict, key, self.stack[index + 1])?;
            }
        }
        self.stack.truncate(first);
        Ok(())
    }

    fn set_item(&mut self, dict: Dict, key: Name, value: Value) -> Result<(), Fault> {
        let existing = self.pickle.chain(dict).find(|&index| self.pickle.items[index].key == Some(key));
        let head = dict.0 as usize;
        match existing {
            Some(index) => self.pickle.items[index].value = value,
            None => self.pickle.items[head].next = self.add_item(Some(key), value, self.pickle.items[head].next)?,
        }
        Ok(())
    }

    fn add_item(&mut self, key: Option<Name>, value: Value, next: u32) -> Result<u32, Fault> {
        let items = &mut self.pickle.items;
        let at = self.operations.start;
        push(items, Item { key, value, next }, at, MAX_ITEMS, "dictionaries and attributes in a pickle")?;
        Ok(items.len() as u32 - 1)
    }

    fn build(&mut self) -> Result<(), Fault> {
        let (Value::Dict(attributes), Value::Instance(class)) = (self.pop()?, self.top()?) else { return Ok(()) };
        let class = self.pickle.names[usize::from(class)];
        let offset = self.operations.start;
        let object = Object { class, attributes, offset };
        push(&mut self.pickle.objects, object, offset, MAX_OBJECTS, "events of streams, programs and devices")
    }
}

fn push<T>(list: &mut Vec<T>, value: T, offset: u64, limit: usize, what: &str) -> Result<(), Fault> {
    if list.len() == limit {
        return Err(Fault::over_limit(offset, limit, what));
    }
    list.push(value);
    Ok(())
}
