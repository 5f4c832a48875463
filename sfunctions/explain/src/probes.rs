//! Rules that are derived from the one in question, by taking conditions away.

use pass_app::{Body, Field, Protocols};
use pass_matching::Kind;
use pass_rules::{
    Action, Buffer, Carrier, Comparison, Content, Expr, FlowCheck, Operand, PacketCheck,
    PacketNumber, Part, Rule, Test,
};

use crate::conditions::{self, Condition, IS_THERE, protocols_of};

/// So many contents, the longest, get clues.
const CLUED_CONTENTS: usize = 8;
const SHORTEST_CLUE: usize = 3;
/// Where bytes tend to be that a rule writer looks for in the wrong place.
const USUAL_PLACES: [Buffer; 4] = [
    Buffer::Payload,
    Buffer::Body(Body::File),
    Buffer::Field(Field::HttpUri),
    Buffer::Field(Field::DnsQuery),
];

/// What it says of a way that a probe matches there.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    /// So many conditions hold together, from the first.
    Rung(u8),
    /// The conditions on bytes before this place hold, whatever the header says.
    Bytes(u8),
    /// The condition at this place holds by itself.
    Alone(u8),
    /// A content is there in some form. It has this place among the clues.
    Clue(u8),
}

/// A sign that the content of a condition nearly matches. It only ranks flows.
pub(crate) struct Clue {
    pub condition: usize,
    pub weight: usize,
}

pub(crate) struct Probes {
    /// As [`conditions::without_state`] leaves it.
    pub rule: Rule,
    pub kind: Kind,
    pub conditions: Vec<Condition>,
    pub clues: Vec<Clue>,
    /// By sid, like the next.
    pub roles: Vec<Role>,
    pub rules: Vec<Rule>,
}

impl Probes {
    pub fn new(rule: Rule, kind: Kind) -> Self {
        let (conditions, (clues, roles, rules)) = (conditions::of(&rule), Default::default());
        let mut probes = Self { rule, kind, conditions: conditions.clone(), clues, roles, rules };
        probes.add(Role::Rung(0), probes.derive(&[]));
        let mut on_bytes = Vec::new();
        for (place, &condition) in (0..).zip(&conditions) {
            probes.add(Role::Rung(place + 1), probes.derive(&conditions[..=place.into()]));
            if condition.is_on_bytes() {
                on_bytes.push(condition);
                probes.add(Role::Bytes(place + 1), probes.derive(&on_bytes));
            } else if condition != Condition::Whole {
                probes.add(Role::Alone(place), probes.derive(&[condition]));
            }
        }
        probes.add_clues();
        probes
    }

    /// How much it says of a flow that the condition at `place` holds: four for each byte.
    pub fn weight(&self, place: usize) -> usize {
        let Condition::Test(part, test) = self.conditions[place] else { return 0 };
        4 * match &self.rule.parts[part].tests[test] {
            Test::Content(Content { negated: true, .. }) | Test::Pcre { negated: true, .. } => 0,
            Test::Content(content) => content.bytes.len(),
            Test::Pcre { .. } | Test::Base64 { .. } => 4,
            Test::ByteTest(_) | Test::Number(_) | Test::Predicate(_) => 1,
            _ => 0,
        }
    }

    /// Whether a match may be longer than any window.
    pub fn may_span(&self) -> bool {
        let mut texts = self
            .rule
            .parts
            .iter()
            .filter(|it| matches!(it.buffer, Buffer::Payload | Buffer::Body(_)));
        self.kind != Kind::Packet && texts.any(|part| !matches!(part.tests[..], [Test::Content(_)]))
    }

    fn add(&mut self, role: Role, mut probe: Rule) {
        (probe.action, probe.alerts, probe.noalert) = (Action::Alert, false, true);
        (probe.bypasses, probe.about.sid) = (false, self.rules.len() as u32);
        probe.about.tags.clear();
        self.roles.push(role);
        self.rules.push(probe);
    }

    /// It matches every packet.
    fn blank(&self) -> Rule {
        let mut probe = self.rule.clone();
        let header = &mut probe.header;
        (header.carrier, header.app) = (Carrier::Any, None);
        (header.addresses, header.ports) = ([Expr::Any, Expr::Any], [Expr::Any, Expr::Any]);
        probe.flow = FlowCheck { written: true, ..FlowCheck::default() };
        (probe.checks, probe.reputations, probe.parts, probe.file) = Default::default();
        probe
    }

    fn derive(&self, conditions: &[Condition]) -> Rule {
        let (rule, mut probe) = (&self.rule, self.blank());
        for &condition in conditions {
            let (header, part) = (&mut probe.header, probe.parts.last_mut());
            match condition {
                Condition::Carrier => header.carrier = rule.header.carrier,
                Condition::App => header.app = rule.header.app,
                Condition::Direction => probe.flow.direction = rule.flow.direction,
                Condition::Address(end) => {
                    header.addresses[end] = rule.header.addresses[end].clone();
                }
                Condition::Port(end) => header.ports[end] = rule.header.ports[end].clone(),
                Condition::Reputation(it) => probe.reputations.push(rule.reputations[it].clone()),
                Condition::Buffer(part) => probe.parts.push(bare(rule.parts[part].buffer)),
                Condition::Test(index, test) => {
                    let (part, own) = (part.expect("it follows its buffer"), &rule.parts[index]);
                    (part.transforms, part.tests) =
                        (own.transforms.clone(), own.tests[..=test].into());
                }
                Condition::Lookup(index, lookup) => {
                    let (part, own) = (part.expect("it follows its buffer"), &rule.parts[index]);
                    *part = Part { lookups: own.lookups[..=lookup].into(), ..own.clone() };
                }
                Condition::FileHash(list) => probe.file.lists.push(rule.file.lists[list].clone()),
                Condition::File => probe.file.storing = rule.file.storing,
                Condition::Established => probe.flow.established = rule.flow.established,
                Condition::Fragments => probe.flow.rebuilt = rule.flow.rebuilt,
                Condition::Check(check) => probe.checks.push(rule.checks[check].clone()),
                Condition::Whole => return rule.clone(),
            }
        }
        // A packet rule must not become one on the stream for lack of the condition that made it so.
        let stream = if self.kind == Kind::Packet { Some(false) } else { rule.flow.stream };
        probe.flow.stream = stream.filter(|_| !probe.parts.is_empty());
        settle(probe)
    }

    fn add_clues(&mut self) {
        let contents = self.conditions.iter().enumerate().filter_map(|(place, condition)| {
            let (part, content) = condition.content(&self.rule)?;
            (!content.negated).then(|| (place, part.clone(), content.bytes.clone()))
        });
        let mut contents: Vec<_> = contents.collect();
        contents.sort_by_key(|(_, _, bytes)| std::cmp::Reverse(bytes.len()));
        for (condition, own, bytes) in contents.into_iter().take(CLUED_CONTENTS) {
            let others = USUAL_PLACES.into_iter().filter(|&buffer| buffer != own.buffer);
            let (front, back) = bytes.split_at(bytes.len() / 2);
            let in_own = [(&bytes[..], 3), (front, 1), (back, 1)].map(|it| (own.clone(), it));
            let elsewhere = others.map(|buffer| (bare(buffer), (&bytes[..], 2)));
            for (part, (bytes, worth)) in in_own.into_iter().chain(elsewhere) {
                if bytes.len() < SHORTEST_CLUE {
                    continue;
                }
                let content = Content { bytes: bytes.into(), nocase: true, ..Content::default() };
                let (tests, lookups) = (vec![Test::Content(content)], Vec::new());
                let probe = Rule { parts: vec![Part { tests, lookups, ..part }], ..self.blank() };
                self.add(Role::Clue(self.clues.len() as u8), settle(probe));
                self.clues.push(Clue { condition, weight: worth * bytes.len() });
            }
        }
    }
}

/// It matches if the buffer is there.
fn bare(buffer: Buffer) -> Part {
    let has_a_byte =
        Test::IsDataAt { at: Operand::Number(0), relative: false, negated: false, from_zero: true };
    let test =
        if matches!(buffer, Buffer::Payload | Buffer::Body(_)) { has_a_byte } else { IS_THERE };
    Part { buffer, transforms: Vec::new(), tests: vec![test], lookups: Vec::new() }
}

/// Gives a probe what the parser would have: the protocols in which its buffers exist.
fn settle(mut probe: Rule) -> Rule {
    let of_files = (probe.file != Default::default()).then(|| Body::File.protocols());
    let implied = probe.parts.iter().filter_map(|part| protocols_of(part.buffer)).chain(of_files);
    let implied = implied.reduce(|all, own| all.shared_with(own).unwrap_or(Protocols::NONE));
    if implied.is_none() && probe.parts.is_empty() {
        // Without these two, a rule that names a protocol is tried once, or only after a whole request.
        let any = Comparison { min: 0, max: u64::MAX, negated: false };
        probe.checks.push(PacketCheck::Number(PacketNumber::IpProtocol, any));
        let named = probe.header.app.take();
        probe.checks.extend(named.map(|_| PacketCheck::App { protocol: named, negated: false }));
    }
    probe.header.app = probe.header.app.or(implied);
    probe
}
