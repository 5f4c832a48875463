//! What rules do with flowbits, as far as inspect has to know.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::FixedState;
use pass_decode::Direction;
use pass_rules::{BitChange, Effect, Gate, Rule};

use super::{Compiled, Kind};

/// A set of flowbits, in which some names share a place. That costs time, and no match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bits([u64; 2]);

/// The digest of a flowbit's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Name(u64);

impl Name {
    fn of(name: &str) -> Self {
        // Fixed, so that the same work is spared on every run.
        Self(FixedState::default().hash_one(name))
    }

    pub fn place(self) -> u8 {
        self.0 as u8 % 128
    }

    /// A bit without which the rule cannot fire.
    pub fn needed_by(rule: &Rule) -> Option<Self> {
        rule.gates.iter().find_map(|gate| match gate {
            Gate::Flowbit { names, set: true } if names.len() == 1 => Some(Self::of(&names[0])),
            _ => None,
        })
    }
}

fn names_set_by(rule: &Rule) -> impl Iterator<Item = Name> {
    rule.effects.iter().filter_map(|effect| match effect {
        Effect::Flowbit { name, change } if *change != BitChange::Unset => Some(Name::of(name)),
        _ => None,
    })
}

impl Bits {
    pub fn set_by(rule: &Rule) -> Self {
        let mut bits = Self::default();
        for place in names_set_by(rule).map(Name::place) {
            bits.0[usize::from(place / 64)] |= 1 << (place % 64);
        }
        bits
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    pub fn has(self, place: u8) -> bool {
        self.0[usize::from(place / 64)] >> (place % 64) & 1 == 1
    }

    pub fn add(&mut self, other: Self) {
        self.0 = [self.0[0] | other.0[0], self.0[1] | other.0[1]];
    }
}

/// The bits that a set's rules can set by surprise.
#[derive(Default)]
pub(crate) struct Setters {
    /// By a rule on files, which has no trigger.
    pub untriggered: Bits,
    /// By a rule on the messages of a direction, for which a match in the same message waits.
    in_messages: HashSet<(Name, Direction)>,
}

impl Setters {
    pub fn of(rules: &[Compiled]) -> Self {
        let mut setters = Self::default();
        for Compiled { rule, file, sets, .. } in rules.iter().filter(|it| it.kind == Kind::Message)
        {
            if file.is_some() {
                setters.untriggered.add(*sets);
            }
            let ways = Direction::BOTH.into_iter();
            for way in ways.filter(|&way| rule.flow.direction.is_none_or(|only| only == way)) {
                setters.in_messages.extend(names_set_by(rule).map(|name| (name, way)));
            }
        }
        setters
    }

    pub fn set_in_messages(&self, name: Name, direction: Direction) -> bool {
        self.in_messages.contains(&(name, direction))
    }
}
