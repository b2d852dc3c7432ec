//! One stream's tokens to their meaning. Nothing here knows of files.

mod activity;
mod census;
pub(crate) mod dispatch;
mod event;
mod health;
pub(crate) mod in_order;
pub(crate) mod instruction;
mod occupancy;
mod other_simd;
pub(crate) mod plain;
mod realtime;
pub(crate) mod recent_waves;
#[cfg(feature = "disasm")]
pub(crate) mod records;
pub(crate) mod traced;
mod wave;

pub use activity::{Activity, Launch, Skimmer, Step};
pub use census::Census;
pub use dispatch::{Dispatch, Dispatches};
pub use event::{Event, EventKind, Events};
pub use health::{Damage, Health};
pub use instruction::{Instruction, Instructions};
pub use occupancy::Occupancy;
pub use other_simd::OtherSimdOps;
pub(crate) use realtime::Samples;
pub use realtime::{RealTime, Sample};
pub use recent_waves::RecentWaves;
#[cfg(feature = "disasm")]
pub use records::{GpuAddress, InstructionRecord, TracedWave, WaveState};
pub(crate) use traced::TracedSlots;
pub(crate) use wave::WaveOrder;
pub use wave::{Wave, WaveChange, WaveTracker, Waves};
