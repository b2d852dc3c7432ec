//! The library's dispatches and events as AMD's records, for a parse and for a quick scan.

use sqtt::{Arch, EventKind, Pipe, PipelineStage};

use crate::records::{Dispatch, Event, EventType, Pc};

#[inline]
pub(crate) fn dispatch(dispatch: &sqtt::Dispatch) -> Dispatch {
    // From bit 0 up.
    let flags = [
        dispatch.invalidates_scalar_cache(),
        dispatch.invalidates_vector_cache(),
        dispatch.is_restore(),
        dispatch.scratch() == Some(true),
    ];
    Dispatch {
        size: size_of::<Dispatch>() as u64,
        time: dispatch.time().unwrap_or(0) as i64,
        me: dispatch.pipe().me(),
        pipe: dispatch.pipe().number(),
        user_sgprs: dispatch.user_sgprs().unwrap_or(0) as u16,
        flags: (0..).zip(flags).map(|(bit, is_set)| i32::from(is_set) << bit).sum(),
        vgprs: dispatch.vgprs().unwrap_or(0),
        sgprs: dispatch.sgprs().unwrap_or(0),
        lds_bytes: dispatch.lds_bytes().unwrap_or(0),
        workgroup_size: dispatch.size(),
        packet_address: dispatch.packet_address(),
        byte_offset: dispatch.bit_offset() / 8,
        entry: Pc::new(dispatch.entry(), dispatch.marked()),
    }
}

/// Chooses the events that AMD's decoder reports of one generation.
#[derive(Clone, Copy)]
pub(crate) struct Events {
    /// Event tokens say which end of the pipe an event has reached. The write that starts one is then not reported.
    has_stages: bool,
}

impl Events {
    pub(crate) fn new(arch: Arch) -> Self {
        Self { has_stages: arch.field("bop").is_some() }
    }

    /// The record of a flush or of another event in a pipe.
    #[inline]
    pub(crate) fn in_pipe(self, event: &sqtt::Event) -> Option<Event> {
        let EventKind::Pipeline { name, stage, .. } = event.kind() else { return None };
        let event_type = match name {
            "CS_PARTIAL_FLUSH" => EventType::CsPartialFlush,
            "BOTTOM_OF_PIPE_TS" => EventType::BottomOfPipe,
            "CACHE_FLUSH" => EventType::CacheFlush,
            "THREAD_TRACE_FLUSH" => EventType::TraceFlush,
            _ => return None,
        };
        let flags = match stage {
            PipelineStage::TopOfPipe => Event::PER_PIPE,
            PipelineStage::BottomOfPipe => Event::PER_PIPE | Event::BOTTOM_OF_PIPE,
            _ if !self.has_stages && event_type == EventType::CsPartialFlush => 0,
            _ => return None,
        };
        Some(Event { flags, ..record(event, event_type) })
    }

    /// The record of any event that has one.
    pub(crate) fn any(self, event: &sqtt::Event) -> Option<Event> {
        let (event_type, payload) = match event.kind() {
            EventKind::Load { id, .. } => (EventType::CodeObjectLoad, id),
            EventKind::Unload { id, .. } => (EventType::CodeObjectUnload, id),
            EventKind::Loss => (EventType::PacketLoss, 0),
            EventKind::StallBegin => (EventType::StallBegin, 0),
            EventKind::StallEnd => (EventType::StallEnd, 0),
            EventKind::ThrottleBegin => (EventType::ThrottleBegin, 0),
            EventKind::ThrottleEnd => (EventType::ThrottleEnd, 0),
            EventKind::ContextSave => (EventType::SaveContext, 0),
            _ => return self.in_pipe(event),
        };
        Some(Event { payload, ..record(event, event_type) })
    }
}

#[inline]
fn record(event: &sqtt::Event, event_type: EventType) -> Event {
    let on_no_pipe = plain_event(event_type, event.time().unwrap_or(0), event.bit_offset());
    Event { me: event.pipe().map_or(0, Pipe::me), pipe: event.pipe().map_or(0, Pipe::number), ..on_no_pipe }
}

#[inline]
pub(crate) fn plain_event(event: EventType, time: u64, bit_offset: u64) -> Event {
    let size = size_of::<Event>() as u64;
    Event { size, time: time as i64, event, me: 0, pipe: 0, flags: 0, payload: 0, byte_offset: bit_offset / 8 }
}
