//! Two jobs about the lanes of a GPU thread, each behind a feature that is on by default.
//!
//! | Feature | Module | Job |
//! |---|---|---|
//! | `local-ids` | `local_ids` | Fills the block that tells each lane of an Intel GPU its x, y and z. No dependencies. |
//! | `ballot` | `ballot` | Masks `subgroupBallot` by the subgroup size, which Metal needs. Builds on naga. |
//!
//! A third default feature, `cli`, builds the `gpu-lanes` command.

#[cfg(feature = "ballot")]
pub mod ballot;
#[cfg(feature = "local-ids")]
pub mod local_ids;
