//! Which wave is in each slot.

use std::num::NonZeroU32;

use super::launch::Handle;
use crate::analysis::Wave;
use crate::tables::Location;
use crate::token::Index;

/// A running wave, and its dispatch.
#[derive(Clone, Copy)]
pub(super) struct Resident {
    pub(super) wave: Wave,
    pub(super) launch: Option<Handle>,
}

/// Tokens can name thousands of slots, of which a short stream uses few. So a slot holds only a small number.
#[derive(Clone)]
pub(super) struct Slots {
    index: &'static Index,
    /// By the number of a location: its place in `residents`, from 1, once it has had a wave.
    places: Vec<Option<NonZeroU32>>,
    residents: Vec<Option<Resident>>,
    pub(super) waves: u64,
}

impl Slots {
    pub(super) fn new(index: &'static Index) -> Self {
        Self { index, places: vec![None; index.locations()], residents: Vec::new(), waves: 0 }
    }

    /// The stream's next wave, with nothing known but its location.
    #[inline(always)]
    pub(super) fn next_wave(&mut self, location: Location) -> Wave {
        self.waves += 1;
        Wave::at(self.waves - 1, location)
    }

    /// A wave that is ending, and whose start is not in the stream.
    pub(super) fn unseen(&mut self, location: Location) -> Resident {
        Resident { wave: self.next_wave(location), launch: None }
    }

    pub(super) fn is_taken(&mut self, location: Location) -> bool {
        self.slot(location).is_some()
    }

    #[inline(always)]
    pub(super) fn occupy(&mut self, resident: Resident) {
        *self.slot(resident.wave.location()) = Some(resident);
    }

    #[inline(always)]
    pub(super) fn vacate(&mut self, location: Location) -> Option<Resident> {
        self.slot(location).take()
    }

    /// Empties every slot, and gives the waves oldest first.
    pub(super) fn take_all(&mut self) -> Vec<Resident> {
        let mut running: Vec<Resident> = self.residents.iter_mut().filter_map(Option::take).collect();
        running.sort_unstable_by_key(|resident| resident.wave.index());
        running
    }

    #[inline(always)]
    fn slot(&mut self, location: Location) -> &mut Option<Resident> {
        let number = self.index.location_number(location);
        let place = self.places[number].unwrap_or_else(|| self.add_place(number));
        &mut self.residents[place.get() as usize - 1]
    }

    #[cold]
    fn add_place(&mut self, number: usize) -> NonZeroU32 {
        let place = NonZeroU32::MIN.saturating_add(self.residents.len() as u32);
        self.residents.push(None);
        *self.places[number].insert(place)
    }
}
