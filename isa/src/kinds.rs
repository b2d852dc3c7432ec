//! The closed sets that a spec chooses from when it says what a name means.

/// How an instruction shows in a thread trace of its target.
///
/// That differs between targets: `global_load_dword` is `Flat` on gfx9 and `Vmem` later, and `s_barrier` is `Message`
/// on gfx9 and `Immediate` later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Class {
    /// Scalar memory.
    Smem,
    /// Scalar arithmetic, and calls and jumps through registers.
    Salu,
    /// Vector memory.
    Vmem,
    /// Vector memory with a flat address.
    Flat,
    /// The local data share.
    Lds,
    /// Vector arithmetic.
    Valu,
    /// `s_branch` and `s_cbranch_*`.
    Branch,
    /// Done without being issued to a unit, as waits are.
    Immediate,
    /// A message to other hardware.
    Message,
    /// Ray tracing.
    Bvh,
    /// Leaves no record in a trace.
    Silent,
    /// Data, or a name that no rule covers.
    Unknown,
}

/// What sets an instruction apart from the rest of its [`Class`], for a program that follows a wave through its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Role {
    /// Arrives at the workgroup's barrier and waits there: `s_barrier`.
    Barrier,
    /// Waits at a [numbered](crate::Meaning::barrier) barrier: `s_barrier_wait`.
    BarrierWait,
    /// Ends the wave.
    End,
    /// A branch that is always taken: `s_branch`.
    Goto,
    /// Calls, returns, or jumps to an address that is in registers.
    Jump,
    /// A wait that can add a register to its count, and is then issued as scalar arithmetic.
    RegisterWait,
    /// A matrix instruction that is joined to a prefix which loads its scales.
    ScaledMatrix,
    /// A 64-bit move that is traced as if it took one cycle, and takes two.
    WideMove,
    /// Fills the space after a program, and is never run.
    Padding,
}

/// A count of a wave's outstanding operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Counter {
    /// Vector memory; from gfx10, only operations that return data.
    Vm,
    /// Vector memory stores, on gfx10 and gfx11.
    Vs,
    /// The data shares, scalar memory and messages.
    Lgkm,
    /// Exports.
    Exp,
    /// Vector memory loads.
    Load,
    /// Vector memory stores.
    Store,
    /// The local data share.
    Ds,
    /// Scalar memory and messages.
    Km,
    /// Image samples.
    Sample,
    /// Ray tracing.
    Bvh,
    /// Address translations.
    X,
    /// Asynchronous copies.
    Async,
    /// Tensor copies.
    Tensor,
}

impl Counter {
    /// One more than the greatest `counter as usize`.
    pub const COUNT: usize = Self::Tensor as usize + 1;

    /// The name that listings give it, such as `vmcnt`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vm => "vmcnt",
            Self::Vs => "vscnt",
            Self::Lgkm => "lgkmcnt",
            Self::Exp => "expcnt",
            Self::Load => "loadcnt",
            Self::Store => "storecnt",
            Self::Ds => "dscnt",
            Self::Km => "kmcnt",
            Self::Sample => "samplecnt",
            Self::Bvh => "bvhcnt",
            Self::X => "xcnt",
            Self::Async => "asynccnt",
            Self::Tensor => "tensorcnt",
        }
    }
}
