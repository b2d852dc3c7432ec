//! One idea of how long each key's token is, and of what it means.

use super::keys::Keys;
use super::score::Checks;
use crate::tables::layout::{CONTINUES, Delta, Row};
use crate::tables::meaning::{Role, Rule};
use crate::token::Arch;

/// A step of the clock that is this long, about a second, is taken for misread bits.
pub(super) const ABSURD_STEP: u64 = 1 << 31;

/// A row of some generation.
#[derive(Clone, Copy)]
pub(super) struct Model {
    pub(super) arch: Arch,
    pub(super) row: &'static Row,
    /// One of its keys.
    pub(super) key: u8,
}

impl Model {
    /// The row that has `key`, unless none claims it.
    pub(super) fn of_key(arch: Arch, key: u8) -> Option<Self> {
        let layout = arch.layout();
        let row = layout.row_of(key);
        (!std::ptr::eq(row, &layout.rows[0])).then_some(Self { arch, row, key })
    }

    /// Every row of `arch`.
    pub(super) fn all(arch: Arch) -> impl Iterator<Item = Self> {
        let layout = arch.layout();
        let first_key = move |row| (0..=u8::MAX).find(|&key| std::ptr::eq(layout.row_of(key), row));
        layout.rows.iter().filter_map(move |row| Self::of_key(arch, first_key(row)?))
    }

    pub(super) fn keys(self) -> Keys {
        Keys::matching(|key| std::ptr::eq(self.arch.layout().row_of(key), self.row))
    }

    pub(super) fn rules(self) -> &'static [Rule] {
        self.arch.meaning().rules(self.key)
    }

    /// One past the last bit that its fields and its time use.
    pub(super) fn bits_used(self) -> u32 {
        let ends = self.row.fields.iter().map(|field| field.bits).chain(self.row.time.map(|time| time.field));
        ends.map(|bits| u32::from(bits.end)).max().unwrap_or(0)
    }
}

/// How the tokens of one key are read.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) bits: u32,
    /// The row that gives it a meaning. A token that is new has none.
    pub(super) model: Option<Model>,
    pub(super) is_unknown: bool,
    pub(super) is_padding: bool,
    pub(super) continues: bool,
    pub(super) is_anchor: bool,
    pub(super) rules: &'static [Rule],
    /// Its time rule, if that can give an absurd step.
    pub(super) long_time: Option<Delta>,
}

impl Shape {
    /// A token of which only the length is known.
    pub(super) fn bare(bits: u32) -> Self {
        Self {
            bits,
            model: None,
            is_unknown: false,
            is_padding: false,
            continues: false,
            is_anchor: false,
            rules: &[],
            long_time: None,
        }
    }

    pub(super) fn like(model: Model, bits: u32) -> Self {
        let layout = model.arch.layout();
        Self {
            bits,
            model: Some(model),
            is_unknown: false,
            is_padding: model.row.padding,
            continues: layout.info_of(model.key) & CONTINUES != 0,
            is_anchor: layout.is_anchor(model.key),
            rules: model.rules(),
            long_time: model.row.time.filter(|time| time.field.of(u128::MAX) >= ABSURD_STEP),
        }
    }
}

/// Gives some keys another shape.
#[derive(Clone, Copy)]
pub(super) struct Change {
    pub(super) keys: Keys,
    pub(super) shape: Shape,
}

#[derive(Clone)]
pub(super) struct Guess {
    pub(super) arch: Arch,
    pub(super) shapes: [Shape; 256],
    /// Instructions name their SIMD.
    pub(super) names_simds: bool,
}

impl Guess {
    /// What the spec says.
    pub(super) fn of(arch: Arch) -> Self {
        let unknown = Shape { is_unknown: true, ..Shape::bare(arch.layout().unit) };
        let shape = |key| Model::of_key(arch, key as u8).map_or(unknown, |model| Shape::like(model, model.row.bits));
        let names_simd = |rule: &Rule| matches!(rule.role, Role::Instruction { simd, .. } | Role::Issue { simd, .. } if simd.mask != 0);
        Self {
            arch,
            shapes: std::array::from_fn(shape),
            names_simds: arch.meaning().meaning.rules.iter().any(names_simd),
        }
    }

    pub(super) fn with(&self, change: &Change) -> Self {
        let mut changed = self.clone();
        change.keys.iter().for_each(|key| changed.shapes[usize::from(key)] = change.shape);
        changed
    }

    /// What can be held against it, given the roles that its tokens play.
    pub(super) fn checks(&self) -> Checks {
        let has =
            |wanted: fn(&Role) -> bool| self.shapes.iter().flat_map(|shape| shape.rules).any(|rule| wanted(&rule.role));
        Checks {
            knows_starts: has(|role| matches!(role, Role::WaveStart { .. })),
            knows_ends: has(|role| matches!(role, Role::WaveEnd { .. })),
            knows_issues: has(|role| matches!(role, Role::Issue { .. }))
                && has(|role| matches!(role, Role::Instruction { .. })),
        }
    }
}
