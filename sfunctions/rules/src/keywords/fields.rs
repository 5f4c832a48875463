//! Keywords that are a whole test of one application field, whichever buffer is sticky.

use pass_app::Field;

use super::{Keyword, valued};
use crate::draft::Draft;
use crate::problem::Outcome;
use crate::value::{arguments, choose, comparison, maybe_quoted, negation, number};
use crate::{Buffer, Comparison, Content, Operand, Regex, Test};

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(&["urilen"], "COMPARISON[, norm|raw]", "The length of the URI.", uri_length),
    valued(&["dns.opcode"], "COMPARISON", "The opcode in the DNS header.", |draft, value| {
        add(draft, Field::DnsOpcode, Test::Number(comparison::<u8>(value)?))
    }),
    valued(&["tls.version"], "1.0|1.1|1.2|1.3|0xHHHH", "The TLS version.", tls_version),
    valued(
        &["ssl_version"],
        "[!]VERSION, ...",
        "Any, or none, of `sslv2`, `sslv3` and `tls1.0` to `tls1.3`.",
        ssl_version,
    ),
    valued(
        &["tls.subject"],
        "[!]\"TEXT\"",
        "The certificate's subject holds this.",
        |draft, value| add(draft, Field::TlsCertSubject, Test::Content(text(value)?)),
    ),
    valued(&["tls.issuerdn"], "[!]\"TEXT\"", "Its issuer holds this.", |draft, value| {
        add(draft, Field::TlsCertIssuer, Test::Content(text(value)?))
    }),
    valued(
        &["tls.fingerprint"],
        "[!]\"HH:HH:...\"",
        "Its SHA-1, in either case.",
        |draft, value| {
            let fingerprint = Content { nocase: true, ..text(value)? };
            add(draft, Field::TlsCertFingerprint, Test::Content(fingerprint))
        },
    ),
    valued(&["tls.cert_chain_len"], "COMPARISON", "The number of certificates.", |draft, value| {
        add(draft, Field::TlsCertChainLen, Test::Number(comparison::<u32>(value)?))
    }),
    valued(
        &["ssh.protoversion"],
        "VERSION|2_compat",
        "The protocol version in the banner. `2_compat` is 2.x or 1.99.",
        ssh_version,
    ),
    valued(&["ssh.softwareversion"], "TEXT", "The banner's software starts so.", |draft, value| {
        add(draft, Field::SshSoftware, Test::Content(prefix(value)?))
    }),
];

/// Tests a field, whichever buffer is sticky.
pub(super) fn add(draft: &mut Draft, field: Field, test: Test) -> Outcome {
    draft.parts.push_aside(Buffer::Field(field), test);
    draft.imply(Buffer::Field(field))
}

pub(super) fn text(value: &str) -> Outcome<Content> {
    let (negated, value) = negation(value);
    let value = format!("\"{}\"", maybe_quoted(value));
    Ok(Content { negated, ..super::content::content(&value)? })
}

fn prefix(value: &str) -> Outcome<Content> {
    let content = text(value)?;
    Ok(Content { reach: Some(Operand::Number(content.bytes.len() as i64)), ..content })
}

fn uri_length(draft: &mut Draft, value: &str) -> Outcome {
    let (length, form) = value.split_once(',').unwrap_or((value, "norm"));
    let field = choose(form.trim(), &[("norm", Field::HttpUri), ("raw", Field::HttpUriRaw)])?;
    add(draft, field, Test::Size(comparison::<u32>(length)?))
}

fn add_versions(draft: &mut Draft, min: u16, max: u16, negated: bool) -> Outcome {
    let versions = Comparison { min: min.into(), max: max.into(), negated };
    add(draft, Field::TlsVersion, Test::Number(versions))
}

fn tls_version(draft: &mut Draft, value: &str) -> Outcome {
    const VERSIONS: &[(&str, u16)] =
        &[("1.0", 0x301), ("1.1", 0x302), ("1.2", 0x303), ("1.3", 0x304)];
    let value = maybe_quoted(value);
    let version = if value.starts_with("0x") { number(value)? } else { choose(value, VERSIONS)? };
    add_versions(draft, version, version, false)
}

fn ssl_version(draft: &mut Draft, value: &str) -> Outcome {
    const VERSIONS: &[(&str, u16)] = &[
        ("sslv2", 0x002),
        ("sslv3", 0x300),
        ("tls1.0", 0x301),
        ("tls1.1", 0x302),
        ("tls1.2", 0x303),
        ("tls1.3", 0x304),
    ];
    let none_of = value.starts_with('!');
    let mut versions = Vec::new();
    for (negated, name) in arguments(value).map(negation) {
        if negated != none_of {
            return Err("either all versions are negated, or none".into());
        }
        versions.push(choose(name, VERSIONS)?);
    }
    if none_of {
        return versions.into_iter().try_for_each(|only| add_versions(draft, only, only, true));
    }
    // Tests must all hold, so "any of" is the whole span less its gaps.
    versions.sort_unstable();
    add_versions(draft, versions[0], versions[versions.len() - 1], false)?;
    let mut gaps = versions.windows(2).filter(|pair| pair[1] - pair[0] > 1);
    gaps.try_for_each(|pair| add_versions(draft, pair[0] + 1, pair[1] - 1, true))
}

fn ssh_version(draft: &mut Draft, value: &str) -> Outcome {
    let test = if maybe_quoted(value) == "2_compat" {
        let (pattern, at) = (r"^(?:2\.|2$|1\.99$)".into(), draft.line.position(value));
        let regex = Regex { pattern, at, ..Regex::default() };
        Test::Pcre { regex, relative: false, negated: false }
    } else {
        Test::Content(Content { ends_with: true, ..prefix(value)? })
    };
    add(draft, Field::SshProto, test)
}
