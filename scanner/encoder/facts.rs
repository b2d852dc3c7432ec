//! Turns facts back into tokens.

use super::{Draft, EncodeError, Encoder};
use crate::meaning::tables::{LocationFields, PipeFields, Rule, WriteFields};
use crate::meaning::{Fact, Index, Register, Role, Stage};
use crate::{Location, Pipe};

impl Encoder {
    /// Writes a token that states `fact`. Returns whether the generation has one.
    pub(crate) fn state(&mut self, fact: Fact) -> Result<bool, EncodeError> {
        let draft = self.ways_to_state(fact).next();
        draft.map_or(Ok(false), |draft| self.put(draft).map(|()| true))
    }

    /// The tokens that state `fact`, the generation's own before those left over from its parents.
    pub(crate) fn ways_to_state(&self, fact: Fact) -> impl Iterator<Item = Draft> {
        let index = self.arch.meaning();
        let drafts = index.meaning.rules.iter().filter_map(move |rule| draft(index, rule, fact));
        drafts.filter(|&draft| self.complete(draft, 0).is_some())
    }
}

/// The inverse of `Fact::of`.
fn draft(index: &Index, rule: &Rule, fact: Fact) -> Option<Draft> {
    let blank = || Draft::new(rule.row).meeting(rule.when);
    let write = |fields: &WriteFields, pipe, addr: Option<u32>, data: u32| {
        let addr = addr.filter(|&addr| addr <= fields.addr.mask)?;
        Some(on_pipe(blank(), fields.pipe, pipe).with_narrow(fields.addr, addr).with(fields.data, data.into()))
    };
    let addr_of = |register| index.register_index(register).map(u32::from);
    let switches = &index.meaning.switch_counts;
    Some(match (&rule.role, fact) {
        (Role::ComputeWrite(fields), Fact::Setting { pipe, register, data }) => {
            write(fields, pipe, addr_of(register), data)?
        }
        (Role::ComputeWrite(fields), Fact::Trigger { pipe, initiator }) => {
            write(fields, pipe, addr_of(Register::Initiator), initiator)?
        }
        (Role::ComputeWrite(fields), Fact::Event { pipe, id, stage: Stage::Written }) => {
            write(fields, pipe, addr_of(Register::Event), id)?
        }
        (Role::RegisterWrite(fields), Fact::Marker { pipe, word }) => write(fields, pipe, index.meaning.marker, word)?,
        (Role::RegisterWrite(fields), Fact::ClockMarker { word }) => {
            write(fields, Pipe::default(), index.meaning.clock_marker, word)?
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
        (&Role::WaveStart { location: fields, pipe: pipe_fields, count }, Fact::Launch { location, pipe }) => {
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

fn at(draft: Draft, fields: LocationFields, Location(parts): Location) -> Draft {
    fields.into_iter().zip(parts).fold(draft, |draft, (field, part)| draft.with_narrow(field, part))
}
