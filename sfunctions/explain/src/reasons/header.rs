//! Conditions on a flow's addresses, protocols and state, and on one packet's headers.

use std::sync::Arc;

use pass_decode::{Direction, protocol};
use pass_rules::{Expr, PacketCheck};
use pass_track::App;

use super::{Case, at, listed};
use crate::conditions::Condition;
use crate::spelling::{self, ENDS};
use crate::{Cause, Reason};

/// So many variables are spelled out.
const MOST_VARIABLES: usize = 4;

fn variables_in<T>(expr: &Expr<T>, names: &mut Vec<Arc<str>>) {
    match expr {
        Expr::Variable(name) if !names.contains(name) => names.push(name.clone()),
        Expr::Not(inner) => variables_in(inner, names),
        Expr::List(members) => members.iter().for_each(|member| variables_in(member, names)),
        _ => {}
    }
}

/// The variables behind a group, outermost first, and a sentence that gives their values.
fn values<'a, T: 'a>(
    group: &Expr<T>,
    definition: impl Fn(&str) -> Option<&'a Expr<T>>,
    spell: fn(&Expr<T>) -> String,
) -> (Vec<Arc<str>>, String) {
    let (mut names, mut clauses) = (Vec::new(), Vec::new());
    variables_in(group, &mut names);
    while let Some(name) = names.get(clauses.len()).filter(|_| clauses.len() < MOST_VARIABLES) {
        let value = definition(name);
        clauses.push(format!("${name} is {}", value.map_or("not defined".into(), spell)));
        value.inspect(|value| variables_in(value, &mut names));
    }
    let sentence = (!clauses.is_empty()).then(|| format!(" {}.", listed(&clauses, "and")));
    (names, sentence.unwrap_or_default())
}

impl Case<'_> {
    pub(super) fn in_header(&self, failing: Condition) -> Reason {
        let (rule, tuple) = (&self.probes.rule, &self.evidence.way.tuple);
        match failing {
            Condition::Carrier => {
                let version = if tuple.ipv6 { "IPv6" } else { "IPv4" };
                let (has, wanted) = (spelling::protocol(tuple.protocol), self.spelled(failing));
                Reason::new(
                    Cause::Protocol,
                    format!("The flow is {has} over {version}, not {wanted}."),
                )
                .advise(format!("Write the rule for {has}, or for ip."))
            }
            Condition::App => self.app(),
            Condition::Direction => self.direction(),
            Condition::Address(end) => self.address(end),
            Condition::Port(end) => self.port(end),
            Condition::Reputation(index) => {
                let category = &rule.reputations[index].category;
                let why =
                    format!("The addresses lack the score in {category} that iprep asks for.");
                Reason::new(Cause::Dataset, why)
            }
            Condition::Established => self.established(),
            Condition::Fragments => {
                let is = if rule.flow.rebuilt == Some(true) { "is not" } else { "is" };
                Reason::new(Cause::PacketCheck, format!("The packet {is} made of fragments."))
            }
            Condition::Check(index) => self.check(&rule.checks[index]),
            _ => Reason::new(
                Cause::Apart,
                "Each condition holds, but not at the moment when this kind of rule is tried. A rule \
                 that names only a protocol, for one, waits for the end of the first request's head.",
            ),
        }
    }

    fn app(&self) -> Reason {
        let (wanted, facts) =
            (self.probes.rule.header.app.unwrap_or_default(), &self.evidence.facts);
        let why = match facts.app {
            App::Is(app) if wanted.contains(app) => {
                format!("The flow is {wanted}, but this side sends nothing once that is known.")
            }
            App::Is(app) => format!("The flow is {}, not {wanted}.", app.name()),
            App::Unknown => {
                format!("The flow's first bytes are not {wanted}, nor any known protocol.")
            }
            App::Undecided => {
                format!("The flow has too few bytes in order to be known for {wanted}.")
            }
        };
        let bytes = self.evidence.nearest.as_ref().map(|nearest| nearest.excerpt.clone());
        Reason { bytes, ..Reason::new(Cause::Protocol, why) }
            .advise("A tcp or udp rule on the payload matches whatever the application protocol.")
    }

    fn direction(&self) -> Reason {
        let Some(direction) = self.evidence.facts.direction else {
            return Reason::new(
                Cause::Direction,
                "The packet is in no flow, so it has no direction.",
            );
        };
        let (sender, receiver) = match direction {
            Direction::ToServer => ("client", "server"),
            Direction::ToClient => ("server", "client"),
        };
        let why = format!(
            "This goes from the {sender} to the {receiver}, and the rule is for the other direction."
        );
        let flow = spelling::direction(direction);
        Reason::new(Cause::Direction, why).advise(format!(
            "Write flow:{flow}, with the header's two sides to match. A buffer such as http.uri \
             implies its own direction."
        ))
    }

    /// For `<>`, where an end may fit by itself, though not with the others.
    fn neither_way(&self, cause: Cause, values: &str) -> Reason {
        Reason::new(cause, format!("The flow's ends fit the header in neither order.{values}"))
    }

    fn address(&self, end: usize) -> Reason {
        let (header, tuple) = (&self.probes.rule.header, &self.evidence.way.tuple);
        let (group, address) = (&header.addresses[end], tuple.address(end));
        let variables = self.policies.variables(self.evidence.standing.fid);
        let (names, values) =
            values(group, |name| variables.address_definition(name), spelling::addresses);
        if header.bidirectional {
            return self.neither_way(Cause::Address, &values);
        }
        let group_text = spelling::addresses(group);
        let why = format!("The {} {address} lies outside {group_text}.{values}", ENDS[end]);
        let mut reason = Reason::new(Cause::Address, why);
        let set = |end: usize| variables.addresses(&header.addresses[end]).ok();
        let fits = |end: usize| {
            set(end).is_some_and(|it| it.contains(tuple.addresses[1 - end], tuple.ipv6))
        };
        if set(end).is_some_and(|set| set.ranges(tuple.ipv6).is_empty()) {
            let version = if tuple.ipv6 { "IPv6" } else { "IPv4" };
            reason.why += &format!(" That holds no {version} address at all.");
        }
        let is_tenants = self.policies.entry(self.evidence.standing.fid).tenant != 0;
        reason = match (names.first(), names.last()) {
            (Some(name), _) if is_tenants => {
                reason.advise(format!("Change the tenant's scope, or its variable {name}."))
            }
            (Some(name), _) if variables.negates(group) => {
                reason.advise(format!("Widen ${name}, as with --set {name}=any."))
            }
            (_, Some(name)) => {
                reason.advise(format!("Add {address} to ${name}, with --set '{name}=[...]' or -c."))
            }
            _ => reason.advise(format!("Add {address} to the rule's header.")),
        };
        match fits(0) && fits(1) {
            true => reason.advise("The addresses fit the other way round: swap them, or write <>."),
            false => reason,
        }
    }

    fn port(&self, end: usize) -> Reason {
        let (header, way) = (&self.probes.rule.header, &self.evidence.way);
        if !way.has_ports() {
            let why = format!("{} has no ports.", spelling::protocol(way.tuple.protocol));
            return Reason::new(Cause::Port, why).advise("Write any for both ports.");
        }
        let (group, port) = (&header.ports[end], way.tuple.ports[end]);
        let variables = self.policies.variables(self.evidence.standing.fid);
        let (names, values) =
            values(group, |name| variables.port_definition(name), spelling::ports);
        if header.bidirectional {
            return self.neither_way(Cause::Port, &values);
        }
        let why =
            format!("The {} port is {port}, not {}.{values}", ENDS[end], spelling::ports(group));
        Reason::new(Cause::Port, why).advise(match names.first() {
            Some(name) => format!("Add {port} to ${name}, or write any."),
            None => format!("Add {port} to the rule's header, or write any."),
        })
    }

    fn established(&self) -> Reason {
        let (facts, standing) = (&self.evidence.facts, &self.evidence.standing);
        if self.probes.rule.flow.established == Some(false) {
            let why = format!("The flow is already established {}.", at(standing.number));
            return Reason::new(Cause::Established, why).advise("Take out not_established.");
        }
        let why = match (self.evidence.way.tuple.protocol == protocol::TCP, facts.was_established) {
            (_, true) => format!("The flow is not yet established {}.", at(standing.number)),
            (true, false) => {
                "The flow is not established: its handshake is never completed.".into()
            }
            (false, false) => "The flow is not established: that takes a packet each way.".into(),
        };
        Reason::new(Cause::NotEstablished, why).advise("Take established out of flow.")
    }

    fn check(&self, check: &PacketCheck) -> Reason {
        let (values, standing) = (&self.evidence.facts.values, &self.evidence.standing);
        let what = match *check {
            PacketCheck::Number(number, _) => spelling::number_keyword(number),
            PacketCheck::TcpFlags(_) => "flags",
            PacketCheck::StreamSize(..) => "stream_size",
            _ => "the protocol",
        };
        let reads_bytes = !self.probes.rule.parts.is_empty();
        let why = match (reads_bytes, values.is_empty()) {
            (true, true) => format!("The bytes match {}, and this does not.", at(standing.number)),
            (true, false) => {
                format!("The bytes match {}, where {what} is {}.", at(standing.number), values[0])
            }
            (false, true) => "No packet has this together with the conditions before it.".into(),
            (false, false) => format!(
                "No packet has this together with the conditions before it. In the first, {what} is {}.",
                listed(values, "or")
            ),
        };
        Reason::new(Cause::PacketCheck, why)
    }
}
