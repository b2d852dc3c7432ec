//! One stream's tokens to their meaning. Nothing here knows of files.

mod census;
pub(crate) mod dispatch;
mod event;
mod health;
mod instruction;
mod occupancy;
mod realtime;
mod recent_waves;
mod wave;

pub use census::Census;
pub use dispatch::{Dispatch, Dispatches};
pub use event::{Event, EventKind, Events};
pub use health::{Damage, Health};
pub use instruction::{Instruction, Instructions};
pub use occupancy::Occupancy;
pub use realtime::{RealTime, Sample};
pub use recent_waves::RecentWaves;
pub use wave::{Wave, WaveChange, WaveTracker, Waves};
