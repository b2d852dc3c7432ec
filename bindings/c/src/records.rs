//! The records, laid out as in `include/sqtt_rocprof.h`, which describes their fields.
//!
//! Padding is spelled out, so that a client reads zeros there.
#![expect(missing_docs, reason = "the C header describes each field")]

use crate::Info;

/// Which record a callback is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum RecordType {
    Gfxip,
    Occupancy,
    PerfEvent,
    Wave,
    Info,
    Event,
    ShaderData,
    RealTime,
    RealTimeFrequency,
    OtherSimd,
    Dispatch,
}

/// A type that the trace callback is given an array of.
pub(crate) trait Record {
    const TYPE: RecordType;
}

/// Names each record's type, and checks its size against AMD's.
macro_rules! records {
    ($($record:ident: $size:literal,)*) => {$(
        impl Record for $record {
            const TYPE: RecordType = RecordType::$record;
        }
        const _: () = assert!(size_of::<$record>() == $size);
    )*};
}

records! {
    Occupancy: 32,
    PerfEvent: 24,
    Wave: 64,
    Info: 4,
    Event: 40,
    ShaderData: 24,
    RealTime: 24,
    RealTimeFrequency: 8,
    OtherSimd: 24,
    Dispatch: 80,
}

/// An ELF address in a code object or, with id 0, an absolute address. The default is no address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Pc {
    pub address: u64,
    pub code_object_id: u64,
}

impl Pc {
    /// `marked` is the id of the code object at `absolute`, and the offset in it.
    pub(crate) fn new(absolute: u64, marked: Option<(u64, u64)>) -> Self {
        match marked {
            Some((code_object_id @ 1.., address)) => Self { address, code_object_id },
            _ => Self { address: absolute, code_object_id: 0 },
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Occupancy {
    pub pc: Pc,
    pub time: u64,
    pub reserved: u8,
    pub cu: u8,
    pub simd: u8,
    pub slot: u8,
    pub bit_fields: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct PerfEvent {
    pub time: i64,
    pub counters: [u16; 4],
    pub cu: u8,
    pub bank: u8,
    pub padding: [u8; 6],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Wave {
    pub cu: u8,
    pub simd: u8,
    pub slot: u8,
    pub context_switches: u8,
    pub dispatcher: u8,
    pub workgroup: u8,
    pub cluster: u8,
    pub reserved: u8,
    pub size: u64,
    pub begin: i64,
    pub end: i64,
    pub state_count: u64,
    pub instruction_count: u64,
    pub states: *mut WaveState,
    pub instructions: *mut Instruction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct WaveState {
    pub state: i32,
    pub cycles: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Instruction {
    /// The class in the low 8 bits, under the stall.
    pub class_and_stall: u32,
    pub duration: i32,
    pub time: i64,
    pub pc: Pc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum EventType {
    CsPartialFlush = 1,
    BottomOfPipe = 2,
    SaveContext = 3,
    CacheFlush = 5,
    PacketLoss = 6,
    CodeObjectLoad = 7,
    CodeObjectUnload = 8,
    StallBegin = 9,
    StallEnd = 10,
    TraceFlush = 11,
    ThrottleBegin = 12,
    ThrottleEnd = 13,
    CacheRinse = 16,
    CounterSample = 17,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Event {
    pub size: u64,
    pub time: i64,
    pub event: EventType,
    pub me: u8,
    pub pipe: u8,
    pub flags: u16,
    pub payload: u64,
    pub byte_offset: u64,
}

impl Event {
    pub const PER_PIPE: u16 = 1;
    pub const BOTTOM_OF_PIPE: u16 = 2;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct ShaderData {
    pub time: i64,
    pub value: u64,
    pub cu: u8,
    pub simd: u8,
    pub slot: u8,
    pub flags: u8,
    pub reserved: u32,
}

impl ShaderData {
    pub const SHORT: u8 = 1;
    pub const FROM_TRAP_HANDLER: u8 = 2;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RealTime {
    pub shader_clock: i64,
    pub real_time_clock: u64,
    pub reserved: u64,
}

/// In Hz.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct RealTimeFrequency(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct OtherSimd {
    pub size: u64,
    pub time: i64,
    pub cycles: u16,
    pub cu: u8,
    pub class: u8,
    pub padding: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Dispatch {
    pub size: u64,
    pub time: i64,
    pub me: u8,
    pub pipe: u8,
    pub user_sgprs: u16,
    pub flags: i32,
    pub vgprs: u32,
    pub sgprs: u32,
    pub lds_bytes: u32,
    pub workgroup_size: [u32; 3],
    pub packet_address: u64,
    pub byte_offset: u64,
    pub entry: Pc,
}

/// The release of AMD's interface that this library has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Version {
    pub size: u64,
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}
