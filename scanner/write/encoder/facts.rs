//! Turns facts back into tokens.

use super::{Draft, EncodeError, Encoder};
use crate::tables::meaning::{LocationFields, PipeFields, Register, Role, Rule, WriteFields};
use crate::tables::{Kind, Location, Pipe};
use crate::token::{Fact, Index, Stage};

impl Encoder {
    /// Writes a token that states `fact`, if the generation has one.
    pub(crate) fn state(&mut self, fact: Fact) -> Result<(), EncodeError> {
        let way = self.ways_to_state(fact).next();
        way.map_or(Ok(()), |(_, draft)| self.put(draft))
    }

    /// The tokens that state `fact`, by kind, and the generation's own before those left over from its parents.
    pub(crate) fn ways_to_state(&self, fact: Fact) -> impl Iterator<Item = (Kind, Draft)> {
        let index = self.arch.meaning();
        let drafts = index.meaning.rules.iter().filter_map(move |rule| draft(index, rule, fact));
        drafts.filter(|&draft| self.complete(draft, 0).is_some()).map(|draft| (self.kind_of_row(draft.row), draft))
    }

    /// A write to a compute register that no report reads: the first such from `addr` on.
    pub(crate) fn unread_write(&self, pipe: Pipe, addr: u8, data: u32) -> Option<Draft> {
        let index = self.arch.meaning();
        index.meaning.rules.iter().find_map(|rule| {
            let Role::ComputeWrite(fields) = &rule.role else { return None };
            let mut addrs = (0..=u8::MAX).map(|step| u32::from(addr.wrapping_add(step)) & fields.addr.mask);
            let is_unread =
                |&addr: &u32| matches!(index.register(addr), None | Some(Register::PacketLow | Register::PacketHigh));
            write(rule, fields, pipe, addrs.find(is_unread), data)
        })
    }
}

fn write(rule: &Rule, fields: &WriteFields, pipe: Pipe, addr: Option<u32>, data: u32) -> Option<Draft> {
    let addr = addr.filter(|&addr| addr <= fields.addr.mask)?;
    let draft = on_pipe(Draft::new(rule.row).meeting(rule.when), fields.pipe, pipe);
    Some(draft.with_narrow(fields.addr, addr).with(fields.data, data.into()))
}

/// The inverse of `Fact::of`.
fn draft(index: &Index, rule: &Rule, fact: Fact) -> Option<Draft> {
    let blank = || Draft::new(rule.row).meeting(rule.when);
    let addr_of = |register| index.register_index(register).map(u32::from);
    let switches = &index.meaning.switch_counts;
    Some(match (&rule.role, fact) {
        (Role::ComputeWrite(fields), Fact::Setting { pipe, register, data }) => {
            write(rule, fields, pipe, addr_of(register), data)?
        }
        (Role::ComputeWrite(fields), Fact::Trigger { pipe, initiator }) => {
            write(rule, fields, pipe, addr_of(Register::Initiator), initiator)?
        }
        (Role::ComputeWrite(fields), Fact::Event { pipe, id, stage: Stage::Written }) => {
            write(rule, fields, pipe, addr_of(Register::Event), id)?
        }
        (Role::RegisterWrite(fields), Fact::Marker { pipe, word }) => {
            write(rule, fields, pipe, index.meaning.marker, word)?
        }
        (Role::RegisterWrite(fields), Fact::SecondMarker { pipe, word }) => {
            write(rule, fields, pipe, index.meaning.second_marker(), word)?
        }
        (Role::RegisterWrite(fields), Fact::ClockMarker { word }) => {
            write(rule, fields, Pipe::default(), index.meaning.clock_marker, word)?
        }
        (&Role::Initiator { pipe: fields, data }, Fact::Trigger { pipe, initiator }) => {
            on_pipe(blank(), fields, pipe).with(data, initiator.into())
        }
        (&Role::Event { pipe: fields, id: id_field, bop }, Fact::Event { pipe, id, stage }) => {
            let at_bottom = match stage {
                Stage::TopOfPipe => false,
                Stage::BottomOfPipe if bop.mask != 0 => true,
                _ => return None,
            };
            on_pipe(blank(), fields, pipe).with_narrow(id_field, id).with_narrow(bop, at_bottom)
        }
        (&Role::WaveStart { location: fields, pipe: pipe_fields, count, .. }, Fact::Launch { location, pipe }) => {
            let full = if switches.contains(&count.mask) { switches.start.saturating_sub(1) } else { count.mask };
            on_pipe(at(blank(), fields, location), pipe_fields, pipe).with_narrow(count, full)
        }
        (&Role::WaveEnd { location: fields }, Fact::WaveEnd { location }) => at(blank(), fields, location),
        (&Role::ShaderData { location: fields, data: field }, Fact::ShaderData { location, data }) => {
            at(blank(), fields, location).with(field, data)
        }
        (&Role::RealTime { value }, Fact::RealTime { ticks, .. }) => blank().with(value, ticks),
        _ => return None,
    })
}

fn on_pipe(draft: Draft, fields: PipeFields, pipe: Pipe) -> Draft {
    draft.with_narrow(fields.me, pipe.me() ^ u8::from(fields.me_inverted)).with_narrow(fields.pipe, pipe.number())
}

fn at(draft: Draft, fields: LocationFields, location: Location) -> Draft {
    fields.into_iter().zip(location.parts()).fold(draft, |draft, (field, part)| draft.with_narrow(field, part))
}
