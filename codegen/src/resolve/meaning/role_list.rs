//! The roles that a token can play, and the fields that each reads. The library's `Role` has a variant for each.

#[derive(Debug)]
pub(super) struct Role {
    pub key: &'static str,
    pub reads: &'static [Reads],
}

/// One thing that a role reads. Numbers are the widest that the library has room for, in bits.
#[derive(Clone, Copy, Debug)]
pub(super) enum Reads {
    Required(&'static str, u32),
    Optional(&'static str, u32),
    /// A field of any width, anywhere in the token.
    Payload(&'static str),
    /// A field that is read only where `[role_fields]` names it, and the row has it.
    IfNamed(&'static str),
    /// `me` or `inverted_me`, and `pipe`.
    Pipe,
    /// The fields of [`LOCATION`].
    Location,
    /// `wave`, which the token of `[recent_waves]` may lack.
    Wave,
    /// `op`, if the row has the ops that the generation's classes are about.
    Op,
    /// `slot0`, `slot1` and so on.
    Slots,
}

pub(super) const WAVE_BITS: u32 = 7;
const SIMD_BITS: u32 = 3;
pub(super) const OP_BITS: u32 = 10;
const SIMD: Reads = Reads::Optional("simd", SIMD_BITS);
const WRITE: &[Reads] = &[Reads::Pipe, Reads::Required("addr", 32), Reads::Payload("data")];
pub(super) const LOCATION: [Reads; 4] = [
    Reads::Optional("array", 3),
    Reads::Required("unit", 7),
    Reads::Required("simd", SIMD_BITS),
    Reads::Required("wave", WAVE_BITS),
];
const WAVE_START: &[Reads] =
    &[Reads::Location, Reads::Pipe, Reads::Optional("count", 31), Reads::IfNamed("graphics"), Reads::IfNamed("stage")];
pub(super) const OPENING: &str = "opening";
pub(super) const INSTRUCTION: &str = "instruction";

/// A token that plays several roles plays them in this order.
pub(super) const ROLES: &[Role] = &[
    Role { key: "compute_write", reads: WRITE },
    Role { key: "register_write", reads: WRITE },
    Role { key: "initiator", reads: &[Reads::Pipe, Reads::Payload("data")] },
    Role { key: "event", reads: &[Reads::Pipe, Reads::Required("id", 32), Reads::Optional("bop", 1)] },
    Role { key: "wave_start", reads: WAVE_START },
    Role { key: "wave_end", reads: &[Reads::Location] },
    Role { key: "shader_data", reads: &[Reads::Location, Reads::Payload("data")] },
    Role { key: "real_time", reads: &[Reads::Payload("value")] },
    Role { key: INSTRUCTION, reads: &[SIMD, Reads::Wave, Reads::Op] },
    Role { key: "vector_alu", reads: &[SIMD, Reads::Wave] },
    Role { key: "immediate", reads: &[SIMD, Reads::Wave] },
    Role { key: "immediates", reads: &[SIMD, Reads::Required("waves", 32)] },
    Role { key: "issue", reads: &[SIMD, Reads::Slots] },
    Role { key: "ready", reads: &[SIMD, Reads::Required("waves", 32)] },
    Role { key: "program_counter", reads: &[SIMD, Reads::Required("wave", WAVE_BITS), Reads::Payload("pc")] },
    Role { key: "loss", reads: &[] },
    Role { key: "stall_begin", reads: &[] },
    Role { key: "stall_end", reads: &[] },
    Role { key: "throttle_begin", reads: &[] },
    Role { key: "throttle_end", reads: &[] },
    Role { key: "context_save", reads: &[] },
    Role { key: "damage", reads: &[] },
    Role { key: OPENING, reads: &[] },
];
