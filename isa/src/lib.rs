//! Reads AMD GPU machine code, from gfx900 to gfx1251, and prints it as LLVM 22 does.
//!
//! ```
//! use sqtt_isa::{Class, Counter, Target};
//!
//! let target = Target::by_name("gfx942").unwrap();
//! let code = [0xbf8c0f70_u32, 0xbf85fffe].map(u32::to_le_bytes).concat();
//! let [wait, branch] = Vec::from_iter(target.instructions(&code, 0x1600))[..] else { panic!() };
//!
//! assert_eq!(wait.to_string(), "s_waitcnt vmcnt(0)");
//! assert!(wait.meaning().waits().eq([(Counter::Vm, 0)]));
//! assert_eq!(branch.name(), Some("s_cbranch_scc1"));
//! assert_eq!(branch.meaning().class(), Class::Branch);
//! assert_eq!(branch.branch_target(), Some(0x1600));
//!
//! // A listing's text says as much as the bytes do.
//! assert_eq!(target.meaning("s_cbranch_scc1 65534", 0x1604).branch_target(), Some(0x1600));
//! ```
//!
//! Nothing here allocates, and no input panics. As in LLVM, code from gfx10 on is printed as if for waves of 32 lanes.

mod instruction;
mod kinds;
mod listed;
mod meaning;
mod tables;
mod target;
#[cfg(test)]
mod tests;
mod text;

/// The tables that the build script makes of the specs.
mod generated {
    include!(concat!(env!("OUT_DIR"), "/instruction-sets.rs"));
}

pub use instruction::{Instruction, Instructions};
pub use kinds::{Class, Counter, Role};
pub use meaning::{Meaning, Waits};
pub use target::Target;
