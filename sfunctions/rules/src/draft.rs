//! A rule while its options are being read.

use std::sync::Arc;

use pass_app::{Body, Protocol, Protocols};
use pass_decode::Direction;

use crate::classes::Class;
use crate::dialect::Dialect;
use crate::header::Head;
use crate::lines::Line;
use crate::parts::Parts;
use crate::problem::Outcome;
use crate::{About, Action, Buffer, Carrier, Classifications, FlowCheck, Rule};

const DEFAULT_PRIORITY: u8 = 3;

pub(crate) struct Draft<'a> {
    /// Lacks what the other fields hold.
    pub rule: Rule,
    pub dialect: Dialect,
    pub parts: Parts<'a>,
    pub msg: Option<String>,
    pub gid: Option<u32>,
    pub sid: Option<u32>,
    pub rev: Option<u32>,
    pub priority: Option<u8>,
    pub class: Option<Class>,
    pub has_fast_pattern: bool,
    /// It matches an MQTT acknowledgement, which Suricata 7 shows under its request's addresses.
    pub reads_answer: Option<bool>,
    /// `flow` names a direction, and so says which way the header is meant.
    pub states_direction: bool,
    /// The header is Snort 3's `file`.
    is_for_files: bool,
    /// A remark on the option that is being read.
    pub notice: Option<String>,
    pub line: &'a Line<'a>,
    pub classes: &'a Classifications,
}

impl<'a> Draft<'a> {
    pub fn new(head: Head, dialect: Dialect, line: &'a Line, classes: &'a Classifications) -> Self {
        let rule = Rule {
            action: head.action,
            header: head.header,
            flow: FlowCheck { stream: head.stream, ..FlowCheck::default() },
            checks: Vec::new(),
            reputations: Vec::new(),
            parts: Vec::new(),
            file: Default::default(),
            gates: Vec::new(),
            effects: Vec::new(),
            threshold: None,
            alerts: head.action != Action::Pass,
            noalert: false,
            bypasses: false,
            about: About::default(),
        };
        Self {
            rule,
            dialect,
            is_for_files: head.is_for_files,
            parts: Parts::default(),
            msg: None,
            gid: None,
            sid: None,
            rev: None,
            priority: None,
            class: None,
            has_fast_pattern: false,
            reads_answer: None,
            states_direction: false,
            notice: None,
            line,
            classes,
        }
    }

    /// Takes on the protocol and the direction in which `buffer` exists.
    pub fn imply(&mut self, buffer: Buffer) -> Outcome {
        let (own, directions) = match buffer {
            Buffer::Payload | Buffer::Header(_) => return Ok(()),
            Buffer::Field(field) => (field.protocols(), field.directions()),
            Buffer::Body(Body::Request) => (Body::Request.protocols(), &[Direction::ToServer][..]),
            Buffer::Body(Body::File | Body::Script) | Buffer::File(_) => {
                (Body::File.protocols(), &Direction::BOTH[..])
            }
        };
        self.narrow(own).map_err(|conflict| match (buffer, self.rule.header.app) {
            (Buffer::Body(Body::File) | Buffer::File(_), Some(app)) => {
                format!("files are supported in {own} only, not {app}")
            }
            _ => conflict,
        })?;
        match *directions {
            [direction] => self.direct(direction),
            _ => Ok(()),
        }
    }

    /// The rule is for none but these protocols.
    pub fn narrow(&mut self, own: Protocols) -> Outcome {
        let app = self.rule.header.app.unwrap_or(own);
        let shared = app.shared_with(own);
        let conflict = || format!("this belongs to {own}, but the rule is for {app}");
        self.rule.header.app = Some(shared.ok_or_else(conflict)?);
        Ok(())
    }

    pub fn direct(&mut self, direction: Direction) -> Outcome {
        if *self.rule.flow.direction.get_or_insert(direction) == direction {
            return Ok(());
        }
        let (this, other) = match direction {
            Direction::ToServer => ("server", "client"),
            Direction::ToClient => ("client", "server"),
        };
        Err(format!(
            "conflicting directions: this needs traffic to the {this}, an earlier option to the \
             {other}"
        ))
    }

    pub fn finish(self) -> Outcome<Rule> {
        let mut rule = self.rule;
        rule.parts = self.parts.finish(self.dialect)?;
        let reads_files = rule
            .parts
            .iter()
            .any(|part| matches!(part.buffer, Buffer::Body(Body::File | Body::Script)));
        let reads_scripts = rule.parts.iter().any(|part| part.buffer == Buffer::Body(Body::Script));
        if let (true, Some(app), Some(way)) = (reads_scripts, rule.header.app, rule.flow.direction)
            && !app.iter().any(|protocol| Body::has_scripts(protocol, way))
        {
            return Err("js_data is not filled from HTTP requests".into());
        }
        if self.is_for_files && !reads_files {
            return Err("a file rule needs file_data, and a test after that".into());
        }
        rule.header.bidirectional |= self.reads_answer == Some(true) && !self.states_direction;
        let about = &mut rule.about;
        about.sid = self.sid.ok_or("the rule has no sid")?;
        about.gid = self.gid.unwrap_or(1);
        about.rev = self.rev.unwrap_or(0);
        about.msg = self.msg.unwrap_or_default();
        let class_priority = self.class.as_ref().map(|class| class.priority);
        about.severity = self.priority.or(class_priority).unwrap_or(DEFAULT_PRIORITY);
        about.class = self.class.map_or_else(Arc::default, |class| class.description);
        if let Some(app) = rule.header.app {
            rule.header.carrier = carrier_of(app, rule.header.carrier)?;
        }
        Ok(rule)
    }

    /// What a rule gets for a `classtype` that is not defined.
    pub fn unknown_class() -> Class {
        Class { description: "Unknown Classtype".into(), priority: DEFAULT_PRIORITY }
    }
}

fn carrier_of(app: Protocols, written: Carrier) -> Outcome<Carrier> {
    let tcp = app.iter().any(Protocol::runs_over_tcp);
    let udp = app.iter().any(Protocol::runs_over_udp);
    match written {
        Carrier::Any if !udp => Ok(Carrier::Tcp),
        Carrier::Any if !tcp => Ok(Carrier::Udp),
        Carrier::Any | Carrier::Ipv4 | Carrier::Ipv6 => Ok(written),
        Carrier::Tcp if tcp => Ok(written),
        Carrier::Udp if udp => Ok(written),
        _ => Err(format!("{app} does not run over the header's protocol")),
    }
}
