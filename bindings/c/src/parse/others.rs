//! Every record of a stream but its traced waves.

use std::collections::{HashMap, VecDeque};
use std::slice;

use sqtt::{Activity, Chip, EventKind, GpuAddress, Header, Launch, Location, OtherSimdOps, Step, Token, Wave};

use super::details::{Details, Launched};
use crate::callbacks::{Callback, TraceCallback};
use crate::records::{Dispatch, Event, Occupancy, OtherSimd, Pc, PerfEvent, RealTime, Record, ShaderData};
use crate::{Status, convert};

/// Records that come in arrays are sent this many at a time.
const BATCH: usize = 1 << 16;

/// Dispatches and events wait in a queue, since they must be sent in stream order with the traced waves.
enum Queued {
    Dispatch(Dispatch),
    Event(Event),
    /// The walk reports the same starts and ends in the same order, which tells how far it has come.
    WaveStart(Wave, Launched),
    WaveEnd,
}

pub(super) struct OtherRecords {
    activity: Activity,
    other_simd_ops: OtherSimdOps,
    unsent: Unsent,
    /// By location: the latest two launches that the walk has passed, with their waves' indexes. The walk gives a wave
    /// at the latest when the next one has started in its slot.
    launches: HashMap<Location, [(u64, Launched); 2]>,
    sends_occupancy_early: bool,
}

/// The records that have not been sent.
struct Unsent {
    details: Details,
    events: convert::Events,
    queue: VecDeque<Queued>,
    /// By location: the entry of the wave that runs there.
    entries: HashMap<Location, Pc>,
    has_lost_data: bool,
    /// The starts that are made up for waves that have only an end. They go before the rest.
    missing_starts: Vec<Occupancy>,
    occupancy: Vec<Occupancy>,
    real_time: Vec<RealTime>,
    shader_data: Vec<ShaderData>,
    other_simd: Vec<OtherSimd>,
    counters: Vec<PerfEvent>,
}

impl OtherRecords {
    pub(super) fn new(header: Header, chip: Option<Chip>) -> Self {
        let arch = header.arch();
        let unsent = Unsent {
            details: Details::new(arch),
            events: convert::Events::new(arch),
            queue: VecDeque::new(),
            entries: HashMap::new(),
            has_lost_data: false,
            missing_starts: Vec::new(),
            occupancy: Vec::new(),
            real_time: Vec::new(),
            shader_data: Vec::new(),
            other_simd: Vec::new(),
            counters: Vec::new(),
        };
        Self {
            activity: Activity::new(arch, Some(header), chip).with_every_stage(),
            other_simd_ops: OtherSimdOps::new(header),
            unsent,
            launches: HashMap::new(),
            sends_occupancy_early: header.field("double_buffer") == Some(1),
        }
    }

    /// Takes in the stream's next tokens, before the walk does.
    pub(super) fn read(&mut self, tokens: &[Token]) {
        let unsent = &mut self.unsent;
        for token in tokens {
            self.activity.push(slice::from_ref(token), |_, step| unsent.take_step(step, token));
            unsent.details.follow_clusters(token);
            unsent.counters.extend(unsent.details.counters(token));
            for event in unsent.details.flagged_events(token) {
                unsent.queue.push_back(Queued::Event(convert::plain_event(event, token.time(), token.bit_offset())));
            }
            if let Some((class, cycles)) = self.other_simd_ops.of(token) {
                unsent.other_simd.push(OtherSimd {
                    size: size_of::<OtherSimd>() as u64,
                    time: token.time() as i64,
                    cycles: cycles.try_into().unwrap_or(u16::MAX),
                    cu: unsent.details.cu(self.other_simd_ops.unit()),
                    class: class.number(),
                    padding: 0,
                });
            }
        }
    }

    /// An address as a record has it. The marker of a code object can come after the first waves that run it.
    #[inline]
    pub(super) fn pc(&self, address: GpuAddress) -> Pc {
        Pc::new(address.absolute(), address.marked().or_else(|| self.activity.locate(address.absolute())))
    }

    pub(super) fn cu(&self, location: Location) -> u8 {
        self.unsent.details.cu(location)
    }

    /// The launch of the wave with this index, which the walk is giving.
    pub(super) fn launch_of(&self, location: Location, index: u64) -> Option<Launched> {
        self.launches.get(&location)?.iter().find(|(known, _)| *known == index).map(|&(_, launched)| launched)
    }

    pub(super) fn realtime_hz(&self) -> Option<u64> {
        self.activity.realtime_hz()
    }

    /// Sends what came before the start or the end of a wave that the walk has come to.
    pub(super) fn send_past_next_wave(&mut self, client: Callback<TraceCallback>) -> Result<(), Status> {
        self.send_up_to_next_wave(client)?;
        if let Some(Queued::WaveStart(wave, launched)) = self.unsent.queue.pop_front() {
            let latest = (wave.index(), launched);
            self.launches.entry(wave.location()).and_modify(|two| *two = [two[1], latest]).or_insert([latest; 2]);
        }
        Ok(())
    }

    /// Sends the queue up to the next start or end of a wave, and the batches that are full.
    pub(super) fn send_up_to_next_wave(&mut self, client: Callback<TraceCallback>) -> Result<(), Status> {
        loop {
            match self.unsent.queue.front() {
                Some(&Queued::Dispatch(dispatch)) => client.send(&mut [dispatch])?,
                Some(&Queued::Event(event)) => client.send(&mut [event])?,
                _ => break,
            }
            self.unsent.queue.pop_front();
        }
        if self.sends_occupancy_early && self.unsent.occupancy.len() + self.unsent.missing_starts.len() >= BATCH {
            self.settle_occupancy();
            send_full_batches(&mut self.unsent.occupancy, client)?;
        }
        send_full_batches(&mut self.unsent.real_time, client)?;
        send_full_batches(&mut self.unsent.shader_data, client)?;
        send_full_batches(&mut self.unsent.other_simd, client)
    }

    /// Sends all that is left, but for the counters.
    pub(super) fn send_the_rest(&mut self, client: Callback<TraceCallback>) -> Result<(), Status> {
        while !self.unsent.queue.is_empty() {
            self.send_past_next_wave(client)?;
        }
        self.settle_occupancy();
        client.send_all(&mut self.unsent.occupancy)?;
        client.send_all(&mut self.unsent.real_time)?;
        client.send_all(&mut self.unsent.shader_data)?;
        client.send_all(&mut self.unsent.other_simd)
    }

    pub(super) fn send_counters(&mut self, client: Callback<TraceCallback>) -> Result<(), Status> {
        client.send_all(&mut self.unsent.counters)
    }

    /// Puts the made-up starts first, and looks again for the code objects of entries that had none.
    fn settle_occupancy(&mut self) {
        let Unsent { occupancy, missing_starts, .. } = &mut self.unsent;
        occupancy.splice(..0, missing_starts.drain(..));
        for Occupancy { pc, .. } in occupancy.iter_mut().filter(|record| record.pc.code_object_id == 0) {
            *pc = Pc::new(pc.address, self.activity.locate(pc.address));
        }
    }
}

impl Unsent {
    #[inline(never)]
    fn take_step(&mut self, step: Step, token: &Token) {
        match step {
            Step::Dispatched(launch) => self.queue.push_back(Queued::Dispatch(convert::dispatch(launch.dispatch()))),
            Step::WaveStarted(wave, launch) => self.start_wave(wave, launch, token),
            Step::WaveEnded(wave, _) => self.end_wave(wave, token),
            Step::ClockSample(sample) => {
                let shader_clock = sample.cycle() as i64;
                self.real_time.push(RealTime { shader_clock, real_time_clock: sample.ticks(), reserved: 0 });
            }
            Step::Event(event) => {
                self.has_lost_data |= event.kind() == EventKind::Loss;
                self.queue.extend(self.events.any(event).map(Queued::Event));
                if let (EventKind::ShaderData { value, .. }, Some(location)) = (event.kind(), event.location()) {
                    let Occupancy { cu, simd, slot, .. } = self.occupancy_at(location, 0);
                    let flags = self.details.shader_data_flags(token);
                    let time = token.time() as i64;
                    self.shader_data.push(ShaderData { time, value, cu, simd, slot, flags, reserved: 0 });
                }
            }
            _ => {}
        }
    }

    fn start_wave(&mut self, wave: Wave, launch: Option<&Launch>, token: &Token) {
        let entry = launch.map(Launch::dispatch).map(|dispatch| Pc::new(dispatch.entry(), dispatch.marked()));
        let pc = entry.unwrap_or_default();
        let launched = self.details.launch(token);
        let bit_fields = start_bits(launched);
        self.occupancy.push(Occupancy { pc, bit_fields, ..self.occupancy_at(wave.location(), token.time()) });
        self.entries.insert(wave.location(), pc);
        self.queue.push_back(Queued::WaveStart(wave, launched));
    }

    fn end_wave(&mut self, wave: Wave, token: &Token) {
        let location = wave.location();
        let pc = self.entries.remove(&location).unwrap_or_default();
        if wave.start().is_none() {
            let bit_fields = start_bits(Launched::default());
            self.missing_starts.push(Occupancy { bit_fields, ..self.occupancy_at(location, 0) });
        }
        let end = match wave.end() {
            Some(end) => {
                self.queue.push_back(Queued::WaveEnd);
                end
            }
            // Another wave takes the slot, so the end was among what was lost.
            None if self.has_lost_data => token.time().saturating_sub(1),
            None => return,
        };
        self.occupancy.push(Occupancy { pc, ..self.occupancy_at(location, end) });
    }

    fn occupancy_at(&self, location: Location, time: u64) -> Occupancy {
        let cu = self.details.cu(location);
        Occupancy { time, cu, simd: location.simd(), slot: location.slot(), ..Occupancy::default() }
    }
}

/// The bit fields of a start's occupancy record.
fn start_bits(Launched { me, pipe, is_extended, workgroup, cluster }: Launched) -> u32 {
    let field = |value: u8, first: u32, width: u32| (u32::from(value) % (1 << width)) << first;
    let is_start = field(1, 0, 1);
    let dispatcher = field(me, 1, 3) | field(pipe, 4, 4);
    is_start | dispatcher | field(is_extended.into(), 8, 1) | field(workgroup, 9, 7) | field(cluster, 16, 5)
}

fn send_full_batches<R: Record>(records: &mut Vec<R>, client: Callback<TraceCallback>) -> Result<(), Status> {
    while records.len() >= BATCH {
        client.send(&mut records[..BATCH])?;
        records.drain(..BATCH);
    }
    Ok(())
}
