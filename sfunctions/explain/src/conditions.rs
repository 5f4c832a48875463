//! A rule as a list of conditions, in the order in which they are blamed.
//!
//! Those on one packet come after those on bytes. Some packet of nearly any flow passes `dsize:<10`,
//! so the useful question is whether the packet with the content does.

use pass_app::{Body, Protocols};
use pass_rules::{
    Buffer, Carrier, Comparison, Content, Expr, Lookup, Part, Rule, StoreScope, Test,
};

/// A survey keeps a bit for each.
pub(crate) const MOST: usize = u128::BITS as usize;

/// Holds of any whole buffer that is there.
pub(crate) const IS_THERE: Test = Test::Size(Comparison { min: 0, max: u64::MAX, negated: false });

/// Numbers are places in the rule's lists. An end is 0 for the source and 1 for the destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Carrier,
    App,
    Direction,
    Address(usize),
    Port(usize),
    Reputation(usize),
    /// The part's buffer is there.
    Buffer(usize),
    Test(usize, usize),
    Lookup(usize, usize),
    FileHash(usize),
    /// `filestore` waits for a file.
    File,
    Established,
    Fragments,
    Check(usize),
    /// The rule as it is written, less its state.
    Whole,
}

impl Condition {
    pub fn is_on_bytes(self) -> bool {
        use Condition::{Buffer, File, FileHash, Lookup, Test};
        matches!(self, Buffer(_) | Test(..) | Lookup(..) | FileHash(_) | File)
    }

    pub fn content(self, rule: &Rule) -> Option<(&Part, &Content)> {
        let Self::Test(part, test) = self else { return None };
        let Test::Content(content) = &rule.parts[part].tests[test] else { return None };
        Some((&rule.parts[part], content))
    }
}

/// Those that a buffer exists in. `None` for one that needs no parser.
pub(crate) fn protocols_of(buffer: Buffer) -> Option<Protocols> {
    match buffer {
        Buffer::Payload | Buffer::Header(_) => None,
        Buffer::Field(field) => Some(field.protocols()),
        Buffer::Body(body) => Some(body.protocols()),
        Buffer::File(_) => Some(Body::File.protocols()),
    }
}

/// Leaves the rule without what only commit decides, and with its parts in the order of blame.
pub(crate) fn without_state(rule: &Rule, is_learned: impl Fn(&Lookup) -> bool) -> Rule {
    let mut rule = rule.clone();
    // A rule with a gate is tried on every packet, as one with `flow` is.
    rule.flow.written |= !rule.gates.is_empty();
    (rule.gates, rule.effects, rule.threshold) = Default::default();
    rule.parts.iter_mut().for_each(|part| part.lookups.retain(|lookup| !is_learned(lookup)));
    let names_result = |test: &Test| matches!(test, Test::ByteExtract(_) | Test::ByteMath(_));
    let is_chained = rule.parts.iter().flat_map(|part| &part.tests).any(names_result);
    // Raw bytes mean something else in a message, so a probe must not have them without its buffers.
    rule.parts.sort_by_key(|part| {
        (part.tests != [IS_THERE], !is_chained && protocols_of(part.buffer).is_none())
    });
    rule
}

pub(crate) fn of(rule: &Rule) -> Vec<Condition> {
    let (header, flow, mut all) = (&rule.header, &rule.flow, Vec::new());
    all.extend((header.carrier != Carrier::Any).then_some(Condition::Carrier));
    all.extend(header.app.map(|_| Condition::App));
    all.extend(flow.direction.map(|_| Condition::Direction));
    // The destination is what a rule is aimed at, so it is named first.
    let ends = [1, 0].into_iter();
    all.extend(
        ends.clone().filter(|&it| header.addresses[it] != Expr::Any).map(Condition::Address),
    );
    all.extend(ends.filter(|&end| header.ports[end] != Expr::Any).map(Condition::Port));
    all.extend((0..rule.reputations.len()).map(Condition::Reputation));
    for (index, part) in rule.parts.iter().enumerate() {
        let tests = (0..part.tests.len()).filter(|&test| part.tests[test] != IS_THERE);
        all.push(Condition::Buffer(index));
        all.extend(tests.map(|test| Condition::Test(index, test)));
        all.extend((0..part.lookups.len()).map(|lookup| Condition::Lookup(index, lookup)));
    }
    all.extend((0..rule.file.lists.len()).map(Condition::FileHash));
    all.extend(
        rule.file.storing.filter(|it| it.scope == StoreScope::File).map(|_| Condition::File),
    );
    all.extend(flow.established.map(|_| Condition::Established));
    all.extend(flow.rebuilt.map(|_| Condition::Fragments));
    all.extend((0..rule.checks.len()).map(Condition::Check));
    all.push(Condition::Whole);
    all
}
