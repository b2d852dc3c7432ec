//! The timeline as Perfetto's track events. Packets are written as they arise, and Perfetto sorts them by time.

mod messages;

use std::collections::HashMap;
use std::io::{self, Write};

use super::marks::{DispatchMark, EventMark, InstructionMark, InstructionName, Mark, WaveMark};
use super::{Aligned, Timeline};
use crate::run::{KernelId, KernelTable};
use crate::tables::Location;
use messages::*;

const BUFFER: usize = 1 << 16;
/// Perfetto reads a timestamp as a signed number.
const LAST_TIMESTAMP: u64 = i64::MAX as u64;

/// Where an engine's own tracks stand among its units.
const COUNTER_RANK: i32 = -3;
const DISPATCH_RANK: i32 = -2;
const EVENT_RANK: i32 = -1;
/// The most tracks for the instructions of one slot, which overlap where one issues before another is done.
const INSTRUCTION_LANES: usize = 8;

pub(super) fn write(timeline: &Timeline, output: impl Write + Send) -> io::Result<()> {
    let mut packets = Packets { output, buffer: Vec::new(), tracks: 0 };
    let event_names =
        timeline.kernels.iter().map(|(id, kernel)| EventName { iid: iid(id), name: kernel.label().into() });
    let interned_data = Some(InternedData { event_names: event_names.collect(), ..Default::default() });
    packets.add(TracePacket { interned_data, sequence_flags: SEQ_INCREMENTAL_STATE_CLEARED, ..Default::default() });
    for (number, name) in timeline.instruction_names().iter().enumerate() {
        packets.intern(instruction_iid(number), name)?;
    }

    for (number, run) in timeline.engines.runs.iter().enumerate() {
        let Aligned { engines, clock, .. } = Aligned::new(run);
        let (scale, note) = if clock.is_shared() { (1e3, "") } else { (1.0, "; 1 ns stands for 1 cycle") };
        let group = packets.group(None, number as i32, format!("{} ({clock}{note})", run.run));
        for (index, engine) in engines.iter().enumerate() {
            let timestamp = |cycle| ((clock.time(index, cycle) * scale).round() as u64).min(LAST_TIMESTAMP);
            let is_astray = clock.leaves_out(index) && !engine.marks.is_empty();
            let name = engine.name() + if is_astray { " (not aligned: too few real-time samples)" } else { "" };
            let mut tracks = Tracks::new(&mut packets, timeline, group, index, name, timestamp);
            timeline.marks.read(engine.marks.clone(), |mark| tracks.add(mark))?;
            tracks.write_count();
        }
    }
    packets.write_out()?;
    packets.output.flush()
}

/// Perfetto keeps 0 for no name.
fn iid(kernel: KernelId) -> u64 {
    kernel.index() as u64 + 1
}

/// These follow the kernels' names. An instruction's source line has the same number.
fn instruction_iid(number: usize) -> u64 {
    (2 * KernelTable::LIMIT + number) as u64
}

struct Packets<W> {
    output: W,
    buffer: Vec<u8>,
    tracks: u64,
}

impl<W: Write> Packets<W> {
    fn add(&mut self, packet: TracePacket) {
        let packet = TracePacket { trusted_packet_sequence_id: 1, ..packet };
        prost::encoding::message::encode(TRACE_PACKET, &packet, &mut self.buffer);
    }

    fn intern(&mut self, iid: u64, name: &InstructionName) -> io::Result<()> {
        let location = |(file_name, line_number)| SourceLocation { iid, file_name, line_number };
        let interned_data = Some(InternedData {
            event_names: vec![EventName { iid, name: name.text.clone() }],
            source_locations: name.source.clone().map(location).into_iter().collect(),
        });
        self.add(TracePacket { interned_data, ..Default::default() });
        self.write_out_if_full()
    }

    fn describe(&mut self, parent_uuid: Option<u64>, rank: i32, name: String, kind: TrackDescriptor) -> u64 {
        self.tracks += 1;
        let track = TrackDescriptor { uuid: self.tracks, parent_uuid, sibling_order_rank: rank, name, ..kind };
        self.add(TracePacket { track_descriptor: Some(track), ..Default::default() });
        self.tracks
    }

    fn group(&mut self, parent: Option<u64>, rank: i32, name: String) -> u64 {
        self.describe(parent, rank, name, TrackDescriptor { child_ordering: Some(EXPLICIT), ..Default::default() })
    }

    fn track(&mut self, parent: u64, rank: i32, name: impl Into<String>) -> u64 {
        self.describe(Some(parent), rank, name.into(), TrackDescriptor::default())
    }

    fn event(&mut self, track_uuid: u64, timestamp: u64, r#type: u32, details: TrackEvent) {
        let sequence_flags = if details.name_iid.is_some() { SEQ_NEEDS_INCREMENTAL_STATE } else { 0 };
        let track_event = Some(TrackEvent { track_uuid, r#type, ..details });
        self.add(TracePacket { timestamp: Some(timestamp), track_event, sequence_flags, ..Default::default() });
    }

    fn write_out_if_full(&mut self) -> io::Result<()> {
        if self.buffer.len() < BUFFER { Ok(()) } else { self.write_out() }
    }

    fn write_out(&mut self) -> io::Result<()> {
        self.output.write_all(&self.buffer).map(|()| self.buffer.clear())
    }
}

/// A track of slices, and the cycle at which its latest one ended.
#[derive(Clone, Copy)]
struct Lane {
    uuid: u64,
    free_from: u64,
}

/// One engine's tracks. Each is described when it is first needed.
struct Tracks<'a, W, T> {
    packets: &'a mut Packets<W>,
    timeline: &'a Timeline,
    timestamp: T,
    engine: u64,
    counter: u64,
    events: Option<u64>,
    dispatches: Vec<Lane>,
    units: HashMap<(u8, u8), u64>,
    slots: HashMap<Location, Lane>,
    instructions: HashMap<Location, Vec<Lane>>,
    resident: i64,
    /// When `resident` changed, if that is still to be written. More changes may come at the same time.
    changed_at: Option<u64>,
}

impl<'a, W: Write, T: Fn(u64) -> u64> Tracks<'a, W, T> {
    fn new(
        packets: &'a mut Packets<W>,
        timeline: &'a Timeline,
        run: u64,
        rank: usize,
        name: String,
        timestamp: T,
    ) -> Self {
        let engine = packets.group(Some(run), rank as i32, name);
        let counter =
            TrackDescriptor { counter: Some(CounterDescriptor { unit_name: "waves".into() }), ..Default::default() };
        let counter = packets.describe(Some(engine), COUNTER_RANK, "occupancy".into(), counter);
        Self {
            packets,
            timeline,
            timestamp,
            engine,
            counter,
            events: None,
            dispatches: Vec::new(),
            units: HashMap::new(),
            slots: HashMap::new(),
            instructions: HashMap::new(),
            resident: 0,
            changed_at: None,
        }
    }

    fn add(&mut self, mark: Mark) -> io::Result<()> {
        match mark {
            Mark::Started { wave, dispatch } => {
                self.begin_wave(wave, dispatch.map(|index| number("dispatch", index)));
                self.count(wave.time, 1);
            }
            Mark::Ended { wave, has_start, has_end } => self.end_wave(wave, has_start, has_end),
            Mark::Dispatch(launch) => self.dispatch(&launch),
            Mark::Event(event) => self.instant(&event),
            Mark::Instruction(instruction) => self.instruction(&instruction),
        }
        self.packets.write_out_if_full()
    }

    /// A track for a slot's waves or, just below that, for their instructions.
    fn describe_slot(&mut self, location: Location, of_instructions: bool) -> Lane {
        let array = location.array();
        let unit = location.unit();
        let simd = location.simd();
        let slot = location.slot();
        let rank = |major, minor| i32::from(u16::from_be_bytes([major, minor]));
        let describe =
            || self.packets.group(Some(self.engine), rank(array, unit), format!("array {array}, unit {unit}"));
        let group = *self.units.entry((array, unit)).or_insert_with(describe);
        let name = format!("SIMD {simd}, slot {slot}{}", if of_instructions { ": instructions" } else { "" });
        Lane { uuid: self.packets.track(group, 2 * rank(simd, slot) + i32::from(of_instructions), name), free_from: 0 }
    }

    fn slot(&mut self, location: Location) -> &mut Lane {
        let known = self.slots.get(&location).copied();
        let lane = known.unwrap_or_else(|| self.describe_slot(location, false));
        self.slots.entry(location).or_insert(lane)
    }

    fn instruction(&mut self, mark: &InstructionMark) {
        let mut lanes = self.instructions.remove(&mark.location).unwrap_or_default();
        let free = lanes.iter().position(|lane| lane.free_from <= mark.start);
        if free.is_none() && lanes.len() < INSTRUCTION_LANES {
            lanes.push(self.describe_slot(mark.location, true));
        }
        let position = free.unwrap_or(lanes.len() - 1);
        let lane = &mut lanes[position];
        // With no lane left, a slice starts late.
        let start = mark.start.max(lane.free_from);
        lane.free_from = mark.end.max(start);

        let name = &self.timeline.instruction_names()[mark.name as usize];
        let iid = instruction_iid(mark.name as usize);
        let address =
            |address| DebugAnnotation { name: "address".into(), pointer_value: Some(address), ..Default::default() };
        let stall = (mark.stall > 0).then(|| number("stall", mark.stall));
        let details = TrackEvent {
            name_iid: Some(iid),
            source_location_iid: name.source.as_ref().map(|_| iid),
            categories: Some("instruction".into()),
            debug_annotations: name.address.map(address).into_iter().chain(stall).collect(),
            ..Default::default()
        };
        self.packets.event(lane.uuid, (self.timestamp)(start), TYPE_SLICE_BEGIN, details);
        self.packets.event(lane.uuid, (self.timestamp)(lane.free_from), TYPE_SLICE_END, TrackEvent::default());
        self.instructions.insert(mark.location, lanes);
    }

    fn begin_wave(&mut self, wave: WaveMark, annotation: Option<DebugAnnotation>) {
        let details = TrackEvent {
            name_iid: Some(iid(wave.kernel)),
            categories: Some("wave".into()),
            debug_annotations: annotation.into_iter().collect(),
            ..Default::default()
        };
        let track = self.slot(wave.location).uuid;
        self.packets.event(track, (self.timestamp)(wave.time), TYPE_SLICE_BEGIN, details);
    }

    fn end_wave(&mut self, wave: WaveMark, has_start: bool, has_end: bool) {
        let slot = self.slot(wave.location);
        let track = slot.uuid;
        let earliest_start = std::mem::replace(&mut slot.free_from, wave.time);
        if has_start {
            self.count(wave.time, -1);
        } else {
            self.begin_wave(WaveMark { time: earliest_start, ..wave }, Some(text("start", "not in the trace")));
        }
        let debug_annotations = (!has_end).then(|| text("end", "not in the trace")).into_iter().collect();
        let details = TrackEvent { debug_annotations, ..Default::default() };
        self.packets.event(track, (self.timestamp)(wave.time), TYPE_SLICE_END, details);
    }

    fn count(&mut self, time: u64, change: i64) {
        let timestamp = (self.timestamp)(time);
        if self.changed_at != Some(timestamp) {
            self.write_count();
        }
        self.resident += change;
        self.changed_at = Some(timestamp);
    }

    fn write_count(&mut self) {
        if let Some(timestamp) = self.changed_at.take() {
            let details = TrackEvent { counter_value: Some(self.resident), ..Default::default() };
            self.packets.event(self.counter, timestamp, TYPE_COUNTER, details);
        }
    }

    /// Dispatches that overlap go on tracks of their own.
    fn dispatch(&mut self, launch: &DispatchMark) {
        let lane = self.dispatches.iter().position(|lane| lane.free_from <= launch.start).unwrap_or_else(|| {
            self.dispatches
                .push(Lane { uuid: self.packets.track(self.engine, DISPATCH_RANK, "dispatches"), free_from: 0 });
            self.dispatches.len() - 1
        });
        self.dispatches[lane].free_from = launch.end;

        let track = self.dispatches[lane].uuid;
        let [x, y, z] = launch.size;
        let mut debug_annotations = vec![
            number("dispatch", launch.index),
            number("waves", launch.waves),
            text("entry", format!("{:#x}", launch.entry)),
            text("workgroup", format!("{x}x{y}x{z}")),
        ];
        let resources = ["vgprs", "sgprs", "lds_bytes"].into_iter().zip(launch.resources);
        debug_annotations.extend(resources.filter_map(|(name, value)| Some(number(name, value?.into()))));
        debug_annotations.extend(launch.is_assumed.then(|| text("assumed", "the units of vgprs and lds_bytes")));
        let details = named("dispatch", self.timeline.kernels.get(launch.kernel).label(), debug_annotations);
        self.packets.event(track, (self.timestamp)(launch.start), TYPE_SLICE_BEGIN, details);
        self.packets.event(track, (self.timestamp)(launch.end), TYPE_SLICE_END, TrackEvent::default());
    }

    fn instant(&mut self, event: &EventMark) {
        let track = *self.events.get_or_insert_with(|| self.packets.track(self.engine, EVENT_RANK, "events"));
        let mut annotations = Vec::from_iter(event.code_object.map(|id| number("code_object", id)));
        annotations.extend(event.value.map(|value| number("value", value)));
        if let Some(at) = event.location {
            let parts = [("array", at.array()), ("unit", at.unit()), ("simd", at.simd()), ("slot", at.slot())];
            annotations.extend(parts.map(|(name, value)| number(name, value.into())));
        }
        self.packets.event(track, (self.timestamp)(event.time), TYPE_INSTANT, named("event", event.name, annotations));
    }
}

fn named(category: &str, name: &str, debug_annotations: Vec<DebugAnnotation>) -> TrackEvent {
    TrackEvent { categories: Some(category.into()), name: Some(name.into()), debug_annotations, ..Default::default() }
}

fn number(name: &str, value: u64) -> DebugAnnotation {
    DebugAnnotation { name: name.into(), uint_value: Some(value), ..Default::default() }
}

fn text(name: &str, value: impl Into<String>) -> DebugAnnotation {
    DebugAnnotation { name: name.into(), string_value: Some(value.into()), ..Default::default() }
}
