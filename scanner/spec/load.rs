//! Turns the generator's plain data into the constants that it would otherwise have emitted as Rust.
//!
//! Both come from one [`Constant`], and the two crates have one version. So a value of the wrong shape is a bug, and
//! panics. What is loaded is never freed, as if it had been compiled in.

use std::ops::{Range, RangeInclusive};

use sqtt_codegen::Constant;

use crate::tables::layout::*;
use crate::tables::meaning::*;

pub(super) trait Load: Sized {
    /// `constant` has no name of its own.
    fn from_value(constant: &Constant) -> Option<Self>;

    fn load(constant: &Constant) -> Self {
        Self::from_value(constant.value())
            .unwrap_or_else(|| panic!("the generator gave {constant:?} for a {}", std::any::type_name::<Self>()))
    }
}

/// The path and the arguments of a call, or of a variant with no fields.
fn call(constant: &Constant) -> Option<(&str, &[Constant])> {
    let Constant::Call(path, arguments) = constant else { return None };
    Some((path, arguments))
}

/// The field `name` of a struct.
fn field<T: Load>(constant: &Constant, name: &str) -> Option<T> {
    let Constant::Struct(_, fields) = constant else { return None };
    fields.iter().find(|(known, _)| *known == name).map(|(_, value)| T::load(value))
}

macro_rules! numbers {
    ($($integer:ty),*) => {$(
        impl Load for $integer {
            fn from_value(constant: &Constant) -> Option<Self> {
                let (Constant::Number(number) | Constant::Hex(number)) = *constant else { return None };
                number.try_into().ok()
            }
        }
    )*};
}

macro_rules! structs {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Load for $name {
            fn from_value(constant: &Constant) -> Option<Self> {
                Some(Self { $($field: field(constant, stringify!($field))?),* })
            }
        }
    )*};
}

/// A variant is `Plain`, `Tuple(name)` with one value, or `Struct { names }`.
macro_rules! enums {
    ($($name:ident { $($variant:ident $(($only:ident))? $({ $($field:ident),* })?),* })*) => {$(
        impl Load for $name {
            fn from_value(constant: &Constant) -> Option<Self> {
                // Stops the build if a variant is missing from the list.
                let _ = |value: Self| match value { $(Self::$variant { .. } => {})* };
                let (Constant::Call(path, _) | Constant::Struct(path, _)) = constant else { return None };
                Some(match path.strip_prefix(concat!(stringify!($name), "::"))? {
                    $(stringify!($variant) => Self::$variant
                        $(({
                            let [$only] = call(constant)?.1 else { return None };
                            Load::load($only)
                        }))?
                        $({ $($field: field(constant, stringify!($field))?),* })?,
                    )*
                    _ => return None,
                })
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64);

structs! {
    Layout {
        name, spec, unit, info, row_of_key, rows, kinds, continues_past_padding, time_scale, anchoring, recent_waves,
        header, containers, meaning
    }
    Row { name, origin, kind, bits, padding, time, fields }
    Delta { field, table, bias, only_if }
    Test { bits, equals }
    Anchoring { reset_kind, reset_if, anchor_kind, value }
    RecentWavesLayout { kind, field, positions, touch_kind, touch_wave, touch_field, touch_values }
    HeaderLayout { software, signature, signatures, version, versions, fields }
    ContainerLayout { sqtt_versions, ip_levels }
    Meaning {
        rules, registers, register_fields, addresses, marker, clock_marker, resources, lds_granule_by_version, chips,
        events, switch_counts, switch, stages, traced_unit, ops, records
    }
    Rule { row, when, role }
    PipeFields { me, me_inverted, pipe }
    WriteFields { pipe, addr, data }
    RegisterFields {
        size, vgprs, sgprs, lds, scratch, enable, wave32, unused, user_sgprs, scalar_invalidate, vector_invalidate,
        restore
    }
    Addresses { bits, entry_shift, pc_shift }
    Resources {
        vgpr_granule, wave64_vgpr_granule, sgpr_granule, sgprs, lds_granule, wave_size, vgpr_step, lds_step,
        vgprs_per_simd, wave_slots, simds_per_unit, lds_per_unit, realtime_hz
    }
    ChipLayout { name, elf_machine, header_versions, resources }
    SwitchCounts { saves, restores }
    OpRun { ops, class, record, effect, cycles, scale }
    RecordRules {
        family, ready_lead, target, early_wait_token, global_is_flat, omits_barrier_wait, double_precision, derate,
        halved
    }
}

enums! {
    Role {
        ComputeWrite(fields), RegisterWrite(fields), Initiator { pipe, data }, Event { pipe, id, bop },
        WaveStart { location, pipe, count, graphics, stage }, WaveEnd { location }, ShaderData { location, data },
        RealTime { value }, Instruction { simd, wave, op }, VectorAlu { simd, wave }, Immediate { simd, wave },
        Immediates { simd, waves }, Issue { simd, slots, issued, immediate, stalled }, Ready { simd, waves },
        ProgramCounter { simd, wave, pc }, Signal(signal)
    }
    Signal { Loss, StallBegin, StallEnd, ThrottleBegin, ThrottleEnd, ContextSave, Damage, Opening, Unknown }
    Register { SizeX, SizeY, SizeZ, EntryLow, EntryHigh, Resources1, Resources2, PacketLow, PacketHigh, Initiator, Event }
    ShaderStage { Vertex, Hull, Geometry, Pixel, Compute, Other }
    InstructionClass {
        ScalarAlu, VectorAlu, Transcendental, Matrix, Interpolation, ScalarMemory, VectorMemory, Flat, Lds, Export,
        Branch, Message, Barrier, Immediate, OtherSimd, Other
    }
    RecordClass { Smem, Salu, Vmem, Flat, Lds, Valu, Jump, Next, Immediate, Trap, Message, Bvh }
    OpEffect { Plain, SetsPc, Barrier, EntersTrap, LeavesTrap, OtherSimd, Prefix, Replay, ReplayOf(op) }
    CycleScale { DoublePrecision, Derated, Halved }
    RecordFamily { IssueSlots, ReadyMarks }
}

impl Load for Bits {
    fn from_value(constant: &Constant) -> Option<Self> {
        let ("Bits::new", [bits]) = call(constant)? else { return None };
        Some(Self::new(Load::load(bits)))
    }
}

impl Load for KindLayout {
    fn from_value(constant: &Constant) -> Option<Self> {
        let ("KindLayout::new", [index, name]) = call(constant)? else { return None };
        Some(Self::new(Load::load(index), Load::load(name)))
    }
}

impl Load for FieldLayout {
    fn from_value(constant: &Constant) -> Option<Self> {
        match call(constant)? {
            ("FieldLayout::new", [name, bits]) => Some(Self::new(Load::load(name), Load::load(bits))),
            ("FieldLayout::named", [name, bits, names]) => {
                Some(Self::named(Load::load(name), Load::load(bits), Load::load(names)))
            }
            _ => None,
        }
    }
}

impl Load for Narrow {
    fn from_value(constant: &Constant) -> Option<Self> {
        match call(constant)? {
            ("Narrow::ABSENT", []) => Some(Self::ABSENT),
            ("Narrow::at", [bits]) => Some(Self::at(Load::load(bits))),
            _ => None,
        }
    }
}

impl Load for Condition {
    fn from_value(constant: &Constant) -> Option<Self> {
        match call(constant)? {
            ("Condition::ALWAYS", []) => Some(Self::ALWAYS),
            ("Condition::equal", [mask, value]) => Some(Self::equal(Load::load(mask), Load::load(value))),
            ("Condition::unequal", [mask, value]) => Some(Self::unequal(Load::load(mask), Load::load(value))),
            _ => None,
        }
    }
}

impl Load for bool {
    fn from_value(constant: &Constant) -> Option<Self> {
        let Constant::Bool(flag) = *constant else { return None };
        Some(flag)
    }
}

impl Load for &'static str {
    fn from_value(constant: &Constant) -> Option<Self> {
        let (Constant::Text(text) | Constant::File { text, .. }) = constant else { return None };
        Some(text.clone().leak())
    }
}

impl<T: Load> Load for Option<T> {
    fn from_value(constant: &Constant) -> Option<Self> {
        match call(constant)? {
            ("None", []) => Some(None),
            ("Some", [value]) => Some(Some(T::load(value))),
            _ => None,
        }
    }
}

impl<T: Load> Load for &'static [T] {
    fn from_value(constant: &Constant) -> Option<Self> {
        let (Constant::Slice(items) | Constant::ByKey(items)) = constant else { return None };
        Some(items.iter().map(T::load).collect::<Vec<T>>().leak())
    }
}

impl<T: Load, const N: usize> Load for [T; N] {
    fn from_value(constant: &Constant) -> Option<Self> {
        let Constant::Array(items) = constant else { return None };
        items.iter().map(T::load).collect::<Vec<T>>().try_into().ok()
    }
}

impl<A: Load, B: Load> Load for (A, B) {
    fn from_value(constant: &Constant) -> Option<Self> {
        let Constant::Tuple(items) = constant else { return None };
        let [first, second] = items.as_slice() else { return None };
        Some((A::load(first), B::load(second)))
    }
}

impl<T: Load> Load for Range<T> {
    fn from_value(constant: &Constant) -> Option<Self> {
        let Constant::Range(ends) = constant else { return None };
        Some(T::load(&ends[0])..T::load(&ends[1]))
    }
}

impl<T: Load> Load for RangeInclusive<T> {
    fn from_value(constant: &Constant) -> Option<Self> {
        let Constant::Inclusive(ends) = constant else { return None };
        Some(T::load(&ends[0])..=T::load(&ends[1]))
    }
}
