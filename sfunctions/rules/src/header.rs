//! The part of a rule before its options: action, protocol, addresses and ports.

use pass_app::{Protocol, Protocols};

use crate::dialect::Dialect;
use crate::keywords::unsupported;
use crate::lines::Line;
use crate::problem::{Outcome, Shown, unknown};
use crate::value::{find, split_word};
use crate::{Action, Carrier, Expr, Header, RejectTo, group};

/// A slice of the rule's text, and what is wrong with it.
pub(crate) type Fault<'a> = (&'a str, String);

pub(crate) const ACTIONS: &[(&str, Action)] = &[
    ("alert", Action::Alert),
    ("pass", Action::Pass),
    ("drop", Action::Drop),
    ("reject", Action::Reject(RejectTo::Source)),
    ("rejectsrc", Action::Reject(RejectTo::Source)),
    ("rejectdst", Action::Reject(RejectTo::Destination)),
    ("rejectboth", Action::Reject(RejectTo::Both)),
];

const SNORT_ACTIONS: &[(&str, Action)] = &[
    ("alert", Action::Alert),
    ("pass", Action::Pass),
    ("drop", Action::Drop),
    ("block", Action::Drop),
    ("reject", Action::Reject(RejectTo::Source)),
];

/// Snort's names for protocols, where they are not Suricata's.
const SERVICES: &[(&str, &str)] = &[("ssl", "tls"), ("netbios-ssn", "smb"), ("kerberos", "krb5")];

/// With what the name says of [`crate::FlowCheck::stream`].
pub(crate) const CARRIERS: &[(&str, (Carrier, Option<bool>))] = &[
    ("tcp", (Carrier::Tcp, None)),
    ("tcp-pkt", (Carrier::Tcp, Some(false))),
    ("tcp-stream", (Carrier::Tcp, Some(true))),
    ("udp", (Carrier::Udp, None)),
    ("icmp", (Carrier::Icmp, None)),
    ("icmpv4", (Carrier::Number(1), None)),
    ("icmpv6", (Carrier::Number(58), None)),
    ("sctp", (Carrier::Number(132), None)),
    ("ip", (Carrier::Any, None)),
    ("pkthdr", (Carrier::Any, None)),
    ("ipv4", (Carrier::Ipv4, None)),
    ("ip4", (Carrier::Ipv4, None)),
    ("ipv6", (Carrier::Ipv6, None)),
    ("ip6", (Carrier::Ipv6, None)),
];

pub(crate) struct Head {
    pub action: Action,
    pub header: Header,
    pub stream: Option<bool>,
    pub is_for_files: bool,
}

/// Also those that are refused, since they too start a rule.
pub(crate) fn is_action(word: &str) -> bool {
    find(word, ACTIONS).or(find(word, SNORT_ACTIONS)).is_some()
        || unsupported::ACTIONS.contains(&word)
}

pub(crate) fn parse<'a>(text: &'a str, line: &Line, dialect: Dialect) -> Result<Head, Fault<'a>> {
    let (word, rest) = split_word(text);
    let action = action(word, dialect).map_err(|message| (word, message))?;
    let mut fields = Fields { rest: if rest.is_empty() { &text[text.len()..] } else { rest } };
    let is_for_files = dialect == Dialect::Snort3 && split_word(rest).0 == "file";
    let ((carrier, stream), app) = fields.next("protocol", |name| protocol(name, dialect))?;
    let at = [line.position(word); 2];
    let anywhere = Header {
        carrier,
        app,
        services: Protocols::NONE,
        addresses: [Expr::Any, Expr::Any],
        ports: [Expr::Any, Expr::Any],
        addresses_at: at,
        ports_at: at,
        bidirectional: false,
    };
    if dialect == Dialect::Snort3 && fields.rest.trim().is_empty() {
        return Ok(Head { action, header: anywhere, stream, is_for_files });
    }
    let here = |fields: &Fields| line.position(fields.rest.trim_start());
    let (source_at, source) = (here(&fields), fields.next("source address", group::addresses)?);
    let (from_at, source_ports) = (here(&fields), fields.next("source port", group::ports)?);
    let bidirectional = fields.next("direction", |arrow| match arrow {
        "->" => Ok(false),
        "<>" => Ok(true),
        _ => Err(format!("expected \"->\" or \"<>\", found {}", Shown(arrow))),
    })?;
    let addresses_at = [source_at, here(&fields)];
    let addresses = [source, fields.next("destination address", group::addresses)?];
    let ports_at = [from_at, here(&fields)];
    let ports = [source_ports, fields.next("destination port", group::ports)?];
    match fields.rest.trim() {
        "" => {
            let header =
                Header { addresses, ports, addresses_at, ports_at, bidirectional, ..anywhere };
            Ok(Head { action, header, stream, is_for_files })
        }
        rest => Err((rest, format!("expected \"(\" after the ports, found {}", Shown(rest)))),
    }
}

struct Fields<'a> {
    rest: &'a str,
}

impl<'a> Fields<'a> {
    /// A field ends at white space outside brackets.
    fn next<T>(&mut self, what: &str, parse: impl Fn(&str) -> Outcome<T>) -> Result<T, Fault<'a>> {
        let text = self.rest.trim_start();
        let mut depth = 0;
        let end = text.find(|c: char| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth <= 0 && c.is_whitespace()
        });
        let (field, rest) = text.split_at(end.unwrap_or(text.len()));
        self.rest = rest;
        if field.is_empty() {
            return Err((field, format!("the header lacks its {what}")));
        }
        parse(field).map_err(|message| (field, message))
    }
}

fn action(word: &str, dialect: Dialect) -> Outcome<Action> {
    let actions = if dialect == Dialect::Suricata { ACTIONS } else { SNORT_ACTIONS };
    find(word, actions).ok_or_else(|| match unsupported::ACTIONS.contains(&word) {
        true => format!("the action {} is not supported", Shown(word)),
        false => unknown("action", word, actions.iter().map(|entry| entry.0)),
    })
}

type Layers = ((Carrier, Option<bool>), Option<Protocols>);

fn protocol(name: &str, dialect: Dialect) -> Outcome<Layers> {
    let is_known = dialect == Dialect::Suricata || matches!(name, "ip" | "icmp" | "tcp" | "udp");
    let app = match (find(name, CARRIERS).filter(|_| is_known), dialect) {
        (Some(carrier), _) => return Ok((carrier, None)),
        (None, Dialect::Suricata) => Some(application(name)?),
        (None, Dialect::Snort2) => return Err("Snort 2 has only ip, icmp, tcp and udp".into()),
        (None, Dialect::Snort3) => (name != "file").then(|| service(name)).transpose()?,
    };
    Ok(((Carrier::Any, None), app))
}

pub(crate) fn service(name: &str) -> Outcome<Protocols> {
    application(find(name, SERVICES).unwrap_or(name))
}

pub(crate) fn application(name: &str) -> Outcome<Protocols> {
    let is = |known: &str| known.eq_ignore_ascii_case(name);
    if let Some(protocols) = Protocols::named(name) {
        return Ok(protocols);
    }
    if unsupported::PROTOCOLS.iter().copied().any(is) {
        return Err(format!("the protocol {} is not supported", Shown(name)));
    }
    let known = Protocol::ALL.map(Protocol::name).into_iter();
    Err(unknown("protocol", name, known.chain(CARRIERS.iter().map(|entry| entry.0))))
}
