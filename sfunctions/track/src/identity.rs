//! Which application a flow is of, and which host it is for.
//!
//! The parsers give host names, and name the protocols that they know. nDPI reads the openings of the
//! rest. Both get reassembled bytes, so no way of cutting them hides anything.

use pass_app::{Field, Protocol};
use pass_decode::Direction;
use pass_flow::Side;
use pass_identify::{Application, LONGEST_TURN, Opening};

use crate::conversation::Roles;
use crate::{App, Work};

/// After so many turns, or bytes, a flow is judged by what is known of it.
const MOST_TURNS: usize = 12;
const MOST_BYTES: usize = 16 << 10;
/// While the parsers have yet to decide, fewer bytes are too few for nDPI.
const FEWEST_BYTES: usize = 16;
/// DNS allows no more. Of a longer name the end is kept, since that says whose it is.
const LONGEST_HOST: usize = 255;
/// Their flows are identified by the host that they name.
const WEB: [&str; 5] = ["tls", "quic", "http", "http_connect", "http_proxy"];

pub const HOST_FIELDS: &[Field] =
    &[Field::TlsSni, Field::QuicSni, Field::HttpHost, Field::HttpHostRaw];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub protocol: Application,
    /// What the protocol carries, or else itself.
    pub application: Application,
    /// In lower case, with no port and no final dot.
    pub host: Option<Box<str>>,
}

/// A flow has one from its first packet under an entry, or an output, that wants it.
#[derive(Default)]
pub(crate) struct Identifier {
    /// Emptied once the flow is identified.
    opening: Opening,
    last_speaker: Option<Side>,
    turns: usize,
    bytes: usize,
    /// The opening has grown since nDPI has read it.
    has_grown: bool,
    /// The requests of this step, each with the host that it names.
    requests: Vec<(Protocol, Option<Box<str>>)>,
    identity: Option<Identity>,
    /// What the parsers took the flow for, and its route's stamp, after the last step.
    app: App,
    stamp: u64,
}

fn application_of(protocol: Protocol, roles: &Roles) -> Option<Application> {
    Application::named(match protocol.name() {
        "dns" if roles.ports.contains(&5353) => "mdns",
        "dns" if roles.ports.contains(&5355) => "llmnr",
        "http2" => "http",
        "krb5" => "kerberos",
        "ike" => "ipsec",
        "ftp-data" => "ftp_data",
        name => name,
    })
}

fn is_web(protocol: Application) -> bool {
    WEB.contains(&protocol.name())
}

/// As a lenient server would read it.
fn host_in(value: &[u8]) -> Option<Box<str>> {
    let value = value.rsplit(|&byte| byte == b'@').next()?.trim_ascii();
    let is_end = |byte: &u8| byte.is_ascii_whitespace() || b":\0".contains(byte);
    let name = if value.starts_with(b"[") { value } else { value.split(is_end).next()? };
    let name = String::from_utf8_lossy(&name[name.len().saturating_sub(LONGEST_HOST)..]);
    let name = name.trim_end_matches('.').to_ascii_lowercase();
    (!name.is_empty()).then(|| name.into())
}

impl Identity {
    fn of(protocol: Application) -> Self {
        Self { protocol, application: protocol, host: None }
    }
}

impl Identifier {
    pub fn new(is_tcp: bool) -> Box<Self> {
        Box::new(Self { opening: Opening { is_tcp, ..Opening::default() }, ..Self::default() })
    }

    pub fn memory(&self) -> usize {
        let turns = self.opening.turns.iter().map(|turn| turn.1.capacity());
        size_of::<Self>() + LONGEST_HOST + turns.sum::<usize>()
    }

    /// A datagram, or the next bytes of a stream.
    pub fn hear(&mut self, roles: &Roles, side: Side, bytes: &[u8]) {
        if self.identity.is_some() {
            return;
        }
        let is_new_turn = self.last_speaker.replace(side) != Some(side) || !self.opening.is_tcp;
        self.turns += usize::from(is_new_turn);
        self.bytes += bytes.len();
        if is_new_turn {
            self.opening.turns.push((roles.direction_of(side), Vec::new()));
        }
        if let Some((_, turn)) = self.opening.turns.last_mut() {
            let kept = &bytes[..bytes.len().min(LONGEST_TURN - turn.len())];
            turn.extend_from_slice(kept);
            self.has_grown |= !kept.is_empty();
        }
    }

    pub fn note_field(&mut self, protocol: Protocol, field: Field, value: &[u8]) {
        if HOST_FIELDS.contains(&field) {
            // A header that is repeated has its values joined.
            let hosts = value.split(|&byte| byte == b',');
            self.requests.extend(hosts.map(|host| (protocol, host_in(host))));
        } else if field == Field::QuicExtensions
            && self.identity.is_none()
            && self.requests.is_empty()
        {
            // The hello is whole, and has named no host.
            self.requests.push((protocol, None));
        }
    }

    /// A message has published fields for the `count`th time, and may have named no host by now.
    /// In HTTP/2 only that of a stream is a request.
    pub fn note_publication(
        &mut self,
        protocol: Protocol,
        direction: Direction,
        (count, is_stream): (u8, bool),
        names_host: bool,
    ) {
        let is_nameless = match (protocol, direction) {
            // It publishes its first line ahead of the rest of the head.
            (Protocol::Http, Direction::ToServer) => count == 2 && !names_host,
            (Protocol::Http2, Direction::ToServer) => count == 1 && is_stream && !names_host,
            (Protocol::Tls, _) => {
                let is_told = self.identity.as_ref().is_some_and(|it| it.protocol.name() == "tls");
                !is_told && self.requests.iter().all(|request| request.0 != protocol)
            }
            _ => false,
        };
        self.requests.extend(is_nameless.then_some((protocol, None)));
    }

    /// Adds what the step has shown to `work`, or what is known if the flow has another entry now.
    pub fn conclude(&mut self, roles: &Roles, stamp: u64, work: &mut Work) {
        let (step, told) = (work.steps.len() as u32, work.identities.len());
        let mut tell = |own: &mut Self, identity: Identity| {
            if own.identity.as_ref() != Some(&identity) {
                work.identities.push((step, identity.clone()));
                (own.identity, own.opening.turns) = (Some(identity), Vec::new());
            }
        };
        for (protocol, host) in std::mem::take(&mut self.requests) {
            let protocol = application_of(protocol, roles).unwrap_or(Application::UNKNOWN);
            // After STARTTLS it is still mail.
            let before = self.identity.as_ref().map(|it| it.application);
            let before = before.filter(|it| it.category() == "email" || it.name() == "ftp");
            let application = host.as_deref().and_then(pass_identify::by_host).or(before);
            let application = application.unwrap_or(protocol);
            tell(self, Identity { protocol, application, host });
        }
        if let Some(identity) = self.without_host(roles) {
            tell(self, identity);
        }
        if std::mem::replace(&mut self.stamp, stamp) != stamp && work.identities.len() == told {
            work.identities.extend(self.identity.clone().map(|identity| (step, identity)));
        }
    }

    fn without_host(&mut self, roles: &Roles) -> Option<Identity> {
        if self.turns == 0 {
            return None;
        }
        let is_news = std::mem::replace(&mut self.app, roles.app) != roles.app;
        let parsed = roles.app.protocol().and_then(|protocol| application_of(protocol, roles));
        match parsed {
            Some(protocol) if !is_web(protocol) => return is_news.then(|| Identity::of(protocol)),
            _ if self.identity.is_some() => return None,
            _ => {}
        }
        let is_over = self.turns >= MOST_TURNS || self.bytes >= MOST_BYTES;
        let is_parsers_turn = roles.app == App::Undecided && !is_over;
        let is_worth_reading = parsed.is_none() && (self.bytes >= FEWEST_BYTES || !is_parsers_turn);
        if is_worth_reading && (std::mem::take(&mut self.has_grown) || is_news) {
            self.opening.ports = [roles.ports[roles.client], roles.ports[1 - roles.client]];
            if let Some((protocol, carried)) = pass_identify::by_opening(&self.opening)
                && !(is_web(protocol) && is_parsers_turn)
            {
                let application = carried.unwrap_or(protocol);
                return Some(Identity { protocol, application, host: None });
            }
        }
        is_over.then(|| Identity::of(parsed.unwrap_or(Application::UNKNOWN)))
    }
}
