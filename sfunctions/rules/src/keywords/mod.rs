//! The keywords. Each is one entry in its family's table, which also gives its row in the manual.

mod about;
mod asn1;
mod buffers;
mod bytes;
mod content;
mod datasets;
mod events;
mod fields;
mod files;
mod flow;
mod ftp;
mod handshakes;
mod http2;
mod ike;
mod industrial;
mod mail;
mod management;
#[cfg(test)]
mod manual;
mod modbus;
mod modifiers;
mod mqtt;
mod nfs;
mod numbers;
mod packet;
mod pcre;
pub(crate) mod requires;
mod sip;
mod snort;
mod state;
pub(crate) mod tag;
pub(crate) mod threshold;
mod transforms;
pub(crate) mod unsupported;
mod windows;

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::dialect::Dialect;
use crate::draft::Draft;
use crate::problem::{Outcome, Shown, unknown};

/// Each with its heading in the manual.
const FAMILIES: &[(&str, &[Keyword])] = &[
    ("Describing the rule", about::KEYWORDS),
    ("Requirements", requires::KEYWORDS),
    ("Content", content::KEYWORDS),
    ("Regular expressions", pcre::KEYWORDS),
    ("Numbers in the data", bytes::KEYWORDS),
    ("ASN.1", asn1::KEYWORDS),
    ("Sticky buffers", buffers::KEYWORDS),
    ("Transforms", transforms::KEYWORDS),
    ("Buffer modifiers", modifiers::KEYWORDS),
    ("Application fields", fields::KEYWORDS),
    ("Files", files::KEYWORDS),
    ("HTTP/2", http2::KEYWORDS),
    ("SIP", sip::KEYWORDS),
    ("MQTT", mqtt::KEYWORDS),
    ("SNMP, DHCP and RFB", management::KEYWORDS),
    ("IKE", ike::KEYWORDS),
    ("Modbus, DNP3 and EtherNet/IP", industrial::KEYWORDS),
    ("Events and frames", events::KEYWORDS),
    ("DCERPC, SMB and Kerberos", windows::KEYWORDS),
    ("NFS and ONC RPC", nfs::KEYWORDS),
    ("SMTP", mail::KEYWORDS),
    ("FTP", ftp::KEYWORDS),
    ("Handshakes", handshakes::KEYWORDS),
    ("Packet headers", packet::KEYWORDS),
    ("Flows", flow::KEYWORDS),
    ("State", state::KEYWORDS),
    ("Datasets", datasets::KEYWORDS),
    ("Rates", threshold::KEYWORDS),
];

type ParseValue = for<'a> fn(&mut Draft<'a>, &'a str) -> Outcome;

pub(crate) struct Keyword {
    /// The name, then its aliases.
    names: &'static [&'static str],
    /// How the value is written; empty if there is none.
    syntax: &'static str,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the manual prints it"))]
    help: &'static str,
    parse: Parse,
}

enum Parse {
    Flag(fn(&mut Draft) -> Outcome),
    Valued(ParseValue),
    /// Gets an empty text if there is no value.
    Optional(ParseValue),
}

type Names = &'static [&'static str];
type Text = &'static str;

const fn flag(names: Names, help: Text, parse: fn(&mut Draft) -> Outcome) -> Keyword {
    Keyword { names, syntax: "", help, parse: Parse::Flag(parse) }
}

const fn valued(names: Names, syntax: Text, help: Text, parse: ParseValue) -> Keyword {
    Keyword { names, syntax, help, parse: Parse::Valued(parse) }
}

const fn optional(names: Names, syntax: Text, help: Text, parse: ParseValue) -> Keyword {
    Keyword { names, syntax, help, parse: Parse::Optional(parse) }
}

impl Keyword {
    pub fn takes_value(&self) -> bool {
        !matches!(self.parse, Parse::Flag(_))
    }

    pub fn apply<'a>(&self, draft: &mut Draft<'a>, value: Option<&'a str>) -> Outcome {
        match (&self.parse, value) {
            (Parse::Flag(parse), None) => parse(draft),
            (Parse::Flag(_), Some(_)) => Err("this keyword takes no value".into()),
            (Parse::Valued(_), None | Some("")) => Err(format!("expected {}", self.syntax)),
            (Parse::Valued(parse) | Parse::Optional(parse), value) => {
                parse(draft, value.unwrap_or_default())
            }
        }
    }
}

/// The first name of each keyword that takes no value.
pub(crate) fn flags() -> impl Iterator<Item = &'static str> {
    let keywords = FAMILIES.iter().flat_map(|(_, keywords)| *keywords);
    keywords.filter(|keyword| !keyword.takes_value()).map(|keyword| keyword.names[0])
}

static BY_NAME: LazyLock<HashMap<&str, &Keyword>> = LazyLock::new(|| {
    let keywords = FAMILIES.iter().flat_map(|(_, keywords)| *keywords);
    keywords.flat_map(|keyword| keyword.names.iter().map(move |&name| (name, keyword))).collect()
});

fn of(dialect: Dialect) -> &'static HashMap<&'static str, &'static Keyword> {
    match dialect {
        Dialect::Suricata => &BY_NAME,
        Dialect::Snort2 => &snort::SNORT2,
        Dialect::Snort3 => &snort::SNORT3,
    }
}

pub(crate) fn find(name: &str, dialect: Dialect) -> Outcome<&'static Keyword> {
    let known = of(dialect);
    if let Some(keyword) = known.get(name) {
        return Ok(keyword);
    }
    let lower = name.to_ascii_lowercase();
    known.get(lower.as_str()).copied().ok_or_else(|| {
        let mut dialects = [Dialect::Suricata, Dialect::Snort3, Dialect::Snort2].into_iter();
        let owner = dialects.find(|&other| of(other).contains_key(lower.as_str()));
        let (shown, own) = (Shown(name), dialect.name());
        match (unsupported::reason(&lower), owner) {
            (Some(reason), _) => format!("the keyword {shown} is not supported: {reason}"),
            (_, Some(other)) => {
                format!("the keyword {shown} is {}'s, but the rule is {own}'s", other.name())
            }
            _ if name.is_empty() => "expected a keyword".into(),
            _ => unknown("keyword", name, known.keys().copied()),
        }
    })
}
