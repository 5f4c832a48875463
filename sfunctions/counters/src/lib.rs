//! Counters declared as one table: each row gives a counter its id, its name and its help.

mod budget;
mod holdings;

use std::marker::PhantomData;

pub use budget::{Budget, FREE_BYTES, Grant};
pub use holdings::Holdings;

/// What a counter is called and what the operator can do about it.
#[derive(Debug, PartialEq, Eq)]
pub struct Description {
    /// Stable, dotted and lower case: the key in machine-readable output.
    pub name: &'static str,
    /// Reads on from the count: "packets with a bad checksum were not reassembled".
    pub text: &'static str,
    /// The flag or setting that helps, or empty.
    pub advice: &'static str,
}

/// An enum made by [`counters!`].
pub trait Counter: Copy {
    const DESCRIPTIONS: &'static [Description];
    fn index(self) -> usize;

    fn description(self) -> &'static Description {
        &Self::DESCRIPTIONS[self.index()]
    }
}

/// Declares an enum of counters: `Variant => "name", "text", "advice";`.
#[macro_export]
macro_rules! counters {
    ($(#[$doc:meta])* $vis:vis enum $id:ident {
        $($variant:ident => $name:literal, $text:literal, $advice:literal;)+
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $vis enum $id {
            $(#[doc = $text] $variant,)+
        }

        impl $crate::Counter for $id {
            const DESCRIPTIONS: &'static [$crate::Description] = &[
                $($crate::Description { name: $name, text: $text, advice: $advice },)+
            ];

            fn index(self) -> usize {
                self as usize
            }
        }
    };
}

/// One owner's counts. Nothing is shared: owners are merged when a run ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally<C> {
    counts: Box<[u64]>,
    counter: PhantomData<C>,
}

impl<C: Counter> Default for Tally<C> {
    fn default() -> Self {
        Self { counts: vec![0; C::DESCRIPTIONS.len()].into(), counter: PhantomData }
    }
}

impl<C: Counter> Tally<C> {
    pub fn add(&mut self, counter: C, amount: u64) {
        self.counts[counter.index()] += amount;
    }

    pub fn get(&self, counter: C) -> u64 {
        self.counts[counter.index()]
    }

    /// `clone_from`, without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        self.counts.copy_from_slice(&other.counts);
    }

    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    pub fn merge(&mut self, other: &Self) {
        for (mine, theirs) in self.counts.iter_mut().zip(&other.counts) {
            *mine += theirs;
        }
    }

    /// The counters that are not zero, in table order.
    pub fn raised(&self) -> impl Iterator<Item = (&'static Description, u64)> + '_ {
        C::DESCRIPTIONS.iter().zip(self.counts.iter().copied()).filter(|&(_, count)| count > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    counters! {
        enum Fruit {
            Apples => "fruit.apples", "apples fell", "";
            Pears => "fruit.pears", "pears fell", "";
        }
    }

    #[test]
    fn merged_tallies_show_only_what_was_raised() {
        let (mut first, mut second) = (Tally::default(), Tally::default());
        first.add(Fruit::Pears, 2);
        second.add(Fruit::Pears, 3);
        first.merge(&second);
        assert_eq!(first.get(Fruit::Apples), 0);
        assert_eq!(first.raised().collect::<Vec<_>>(), [(Fruit::Pears.description(), 5)]);
    }
}
