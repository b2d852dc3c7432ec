//! Reads the fields that AMD's records have and no analysis of the library needs, by their names in the specs.

use sqtt::{Arch, Field, Location, Token};

use crate::records::{EventType, PerfEvent, ShaderData};

/// Each compute unit's counters reach the stream this many cycles after those of the unit before.
const COUNTER_DELAY: i64 = 4;

/// A field that a generation may lack.
struct Named(Option<Field>);

impl Named {
    #[inline]
    fn get(&self, token: &Token) -> Option<u64> {
        self.0.as_ref()?.get(token)
    }

    #[inline]
    fn is_set(&self, token: &Token) -> bool {
        self.get(token).is_some_and(|value| value != 0)
    }

    fn byte(&self, token: &Token) -> u8 {
        self.get(token).unwrap_or(0) as u8
    }
}

/// What a wave's first token says of its launch.
#[derive(Clone, Copy, Default)]
pub(super) struct Launched {
    pub(super) me: u8,
    pub(super) pipe: u8,
    pub(super) is_extended: bool,
    pub(super) workgroup: u8,
    pub(super) cluster: u8,
}

pub(super) struct Details {
    /// Units are workgroup processors, whose number in a record includes the array's.
    has_workgroup_processors: bool,
    me: Named,
    pipe: Named,
    workgroup: Named,
    from_trap_handler: Named,
    flags: [(Named, EventType); 2],
    bank: Named,
    counter_unit: Named,
    counters: [Named; 4],
    cluster_id: Named,
    cluster_first: Named,
    cluster_last: Named,
    /// The cluster of the waves that are being launched, and whether the next is its last.
    cluster: u8,
    cluster_is_ending: bool,
}

impl Details {
    pub(super) fn new(arch: Arch) -> Self {
        let named = |name| Named(arch.field(name));
        Self {
            has_workgroup_processors: arch.field("wgp").is_some(),
            me: named("me"),
            pipe: named("pipe"),
            workgroup: named("workgroup"),
            from_trap_handler: named("sdt"),
            flags: [(named("gc_rinse"), EventType::CacheRinse), (named("spm"), EventType::CounterSample)],
            bank: named("bank"),
            counter_unit: named("cu"),
            counters: ["counter0", "counter1", "counter2", "counter3"].map(named),
            cluster_id: named("cluster_id"),
            cluster_first: named("cluster_first"),
            cluster_last: named("cluster_last"),
            cluster: 0,
            cluster_is_ending: false,
        }
    }

    /// A record's `cu`.
    pub(super) fn cu(&self, location: Location) -> u8 {
        if self.has_workgroup_processors { (location.array() << 7) | location.unit() } else { location.unit() }
    }

    /// Takes note of a token that opens or closes a cluster.
    #[inline]
    pub(super) fn follow_clusters(&mut self, token: &Token) {
        let is_last = self.cluster_last.is_set(token);
        if is_last || self.cluster_first.is_set(token) {
            self.cluster = self.cluster_id.byte(token);
            self.cluster_is_ending = is_last;
        }
    }

    /// Reads a token that starts a wave.
    pub(super) fn launch(&mut self, token: &Token) -> Launched {
        let cluster = self.cluster;
        if std::mem::take(&mut self.cluster_is_ending) {
            self.cluster = 0;
        }
        Launched {
            me: self.me.byte(token),
            pipe: self.pipe.byte(token),
            is_extended: token.kind() == "WAVE_START_EXT",
            workgroup: self.workgroup.byte(token),
            cluster,
        }
    }

    pub(super) fn shader_data_flags(&self, token: &Token) -> u8 {
        let short = if token.kind() == "SHADER_DATA_SHORT" { ShaderData::SHORT } else { 0 };
        short | if self.from_trap_handler.is_set(token) { ShaderData::FROM_TRAP_HANDLER } else { 0 }
    }

    /// The events that flags of `token` stand for.
    #[inline]
    pub(super) fn flagged_events(&self, token: &Token) -> impl Iterator<Item = EventType> {
        self.flags.iter().filter(|(flag, _)| flag.is_set(token)).map(|&(_, event)| event)
    }

    #[inline]
    pub(super) fn counters(&self, token: &Token) -> Option<PerfEvent> {
        let bank = self.bank.get(token)? as u8;
        let cu = self.counter_unit.byte(token);
        let time = (token.time() as i64).wrapping_sub(COUNTER_DELAY * i64::from(cu));
        let counters = self.counters.each_ref().map(|counter| counter.get(token).unwrap_or(0) as u16);
        Some(PerfEvent { time, counters, cu, bank, ..PerfEvent::default() })
    }
}
