//! A run: the engines that were traced together.

mod clock;
mod numbers;

pub use clock::CaptureClock;
pub use numbers::CaptureNumbers;
