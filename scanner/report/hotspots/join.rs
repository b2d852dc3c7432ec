//! Joins the profiles of a run's engines, and works out each kernel's figures from the sums.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::causes::Split;
use super::profile::{KernelSums, ProgramSums};
use super::takings::Share;
use super::{Cause, Causes, HotInstruction, Hotspots, KernelHotspots, Profile, Totals, WaitedFor, loops};
use crate::analysis::records::Note;
use crate::run::{GpuKernel, Site, usual_class};
use crate::tables::RecordClass;

/// Tells an instruction from every other, and sorts them: its code object's id, its function's address and hash, and its
/// own address.
pub(super) type Place = (Option<u64>, (u64, u64), u64);

pub(super) fn place_of(site: &Site) -> Place {
    let function = site.listed().map_or((0, 0), |(listing, _)| (listing.addresses().start, listing.hash()));
    (site.code_object(), function, site.address())
}

/// One kernel's sums over the engines so far.
struct Joined {
    sums: KernelSums,
    /// The first instruction that its waves came to.
    entry: Option<Site>,
    has_early_waits: bool,
    instructions: BTreeMap<Place, HotInstruction>,
    /// By a wait and an instruction that it took.
    waits: BTreeMap<(Place, Place), Share>,
}

impl Hotspots {
    /// The hot spots of the run whose engines have these profiles.
    pub fn of(profiles: impl IntoIterator<Item = Profile>) -> Self {
        let mut hotspots = Self::default();
        let mut joined: Vec<Joined> = Vec::new();
        let mut positions: HashMap<GpuKernel, usize> = HashMap::new();
        for profile in profiles {
            let mut join_kernel = |sums: &KernelSums| {
                let position = *positions.entry(sums.kernel.clone()).or_insert(joined.len());
                if position == joined.len() {
                    joined.push(Joined::new(sums.kernel.clone()));
                }
                joined[position].add_kernel(sums);
                position
            };
            let by_number = Vec::from_iter(profile.kernels.iter().map(|sums| sums.as_deref().map(&mut join_kernel)));
            for program in &profile.programs {
                if let Some(&Some(position)) = by_number.get(program.kernel) {
                    joined[position].add_program(program);
                }
            }
            for error in profile.code_errors {
                if !hotspots.code_errors.contains(&error) {
                    hotspots.code_errors.push(error);
                }
            }
        }
        hotspots.kernels.extend(joined.into_iter().map(Joined::finish).filter(|kernel| kernel.totals.hits > 0));
        hotspots.kernels.sort_by_key(|kernel| Reverse(kernel.totals.cost()));
        hotspots
    }
}

impl Joined {
    fn new(kernel: GpuKernel) -> Self {
        Self {
            sums: KernelSums::new(kernel),
            entry: None,
            has_early_waits: false,
            instructions: BTreeMap::new(),
            waits: BTreeMap::new(),
        }
    }

    fn add_kernel(&mut self, other: &KernelSums) {
        let sums = &mut self.sums;
        sums.waves += other.waves;
        sums.per_wave.join(&other.per_wave);
        sums.unplaced.iter_mut().zip(other.unplaced).for_each(|(sum, totals)| *sum += totals);
        sums.corrections.iter_mut().zip(other.corrections).for_each(|(sum, totals)| *sum += totals);
        other.noted.iter().for_each(|&(class, note, totals)| sums.add_unplaced(class, note, totals));

        let fit = &mut sums.fit;
        fit.has_rival |= other.fit.has_rival;
        fit.misfit_waves += other.fit.misfit_waves;
        fit.unfit_records += other.fit.unfit_records;
        fit.records_after_loss += other.fit.records_after_loss;
        fit.first_misfit = fit.first_misfit.take().or_else(|| other.fit.first_misfit.clone());
    }

    fn add_program(&mut self, program: &ProgramSums) {
        self.has_early_waits |= program.has_early_waits;
        let hit = program.instructions.iter().zip(program.totals.iter().skip(1)).filter(|(_, totals)| totals.hits > 0);
        for (sums, &totals) in hit {
            self.entry.get_or_insert_with(|| sums.site.clone());
            let place = place_of(&sums.site);
            let instruction = self.instructions.entry(place).or_insert_with(|| HotInstruction {
                site: sums.site.clone(),
                totals: Totals::default(),
                taken: 0,
                causes: Causes::default(),
                waited_for: Vec::new(),
                in_loop: None,
                split: Split::of(sums.site.meaning()),
            });
            instruction.totals += totals;
            instruction.taken += sums.taken;
            for (number, share) in sums.takings.shares() {
                let taken = place_of(&program.instructions[number as usize - 1].site);
                *self.waits.entry((place, taken)).or_default() += share;
            }
        }
    }

    fn finish(mut self) -> KernelHotspots {
        let mut instructions = self.take_instructions();
        let KernelSums { kernel, waves, per_wave, mut fit, unplaced, noted, corrections } = self.sums;
        let number = |class: RecordClass| usize::from(class.number());
        let mut placed_by_class = corrections;
        for instruction in &instructions {
            placed_by_class[usual_class(instruction.site.meaning()).map_or(0, number)] += instruction.totals;
        }
        let mut by_class = placed_by_class;
        let plain = RecordClass::ALL.iter().map(|&class| (class, Note::Nothing, unplaced[number(class)]));
        let mut causes = Causes::default();
        for (class, note, totals) in plain.chain(noted) {
            by_class[number(class)] += totals;
            causes += Split::of_class(class, note).apply(totals);
        }

        let tried = self.entry.as_ref().or(fit.first_misfit.as_ref().map(|misfit| misfit.site()));
        if let Some(candidate) = tried.and_then(Site::candidate).cloned() {
            fit.origin = Some(candidate.origin());
            fit.path = candidate.path().map(Into::into);
        }
        fit.rejected = fit.unfit_records > placed_by_class.into_iter().sum::<Totals>().hits;
        if fit.rejected {
            instructions.clear();
            for &class in RecordClass::ALL {
                causes += Split::of_class(class, Note::Nothing).apply(placed_by_class[number(class)]);
            }
        }
        assign_causes(&mut instructions, self.has_early_waits);
        causes += instructions.iter().map(|instruction| instruction.causes).sum();

        let name_in_code = self.entry.filter(|_| !fit.rejected).and_then(|entry| entry.listed()?.0.name().cloned());
        let stands_for_many = kernel.is_unknown() || kernel.is_past_limit();
        let classes = RecordClass::ALL.iter().map(|&class| (class, by_class[number(class)]));
        KernelHotspots {
            name: kernel.name().cloned().or(name_in_code.filter(|_| !stands_for_many)),
            kernel,
            waves,
            totals: by_class.into_iter().sum(),
            placed: instructions.iter().map(|instruction| instruction.totals).sum(),
            causes,
            classes: classes.filter(|(_, totals)| totals.hits > 0).collect(),
            loops: loops::find(&mut instructions),
            instructions,
            per_wave,
            code: fit,
        }
    }

    /// The instructions in order, with what each waited for.
    fn take_instructions(&mut self) -> Vec<HotInstruction> {
        let (places, mut instructions): (Vec<Place>, Vec<HotInstruction>) =
            std::mem::take(&mut self.instructions).into_iter().unzip();
        for (&(wait, taken), &Share { times, cycles }) in &self.waits {
            if let (Ok(wait), Ok(instruction)) = (places.binary_search(&wait), places.binary_search(&taken)) {
                instructions[wait].waited_for.push(WaitedFor { instruction, times, cycles });
            }
        }
        instructions
    }
}

fn assign_causes(instructions: &mut [HotInstruction], has_early_waits: bool) {
    let mut wait_before = None;
    for position in 0..instructions.len() {
        let mut split = split_of(instructions, position);
        let instruction = &mut instructions[position];
        split.idle = wait_before.unwrap_or(split.idle);
        instruction.split = split;
        instruction.causes = split.apply(instruction.totals);
        let is_wait = instruction.site.meaning().waits().next().is_some();
        wait_before = (has_early_waits && is_wait).then_some(split.stall);
    }
}

/// A wait on several counters counts as one on those that it found something on.
pub(super) fn split_of(instructions: &[HotInstruction], position: usize) -> Split {
    let HotInstruction { site, waited_for, .. } = &instructions[position];
    let was_raised = |counter: &_| {
        waited_for.iter().any(|waited| instructions[waited.instruction].site.meaning().joins().contains(counter))
    };
    let mut split = Split::of(site.meaning());
    let counters = site.meaning().waits().map(|(counter, _)| counter);
    split.stall = Cause::of_counters(counters.filter(was_raised)).unwrap_or(split.stall);
    split
}
