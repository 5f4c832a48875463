//! What the handshakes of TLS, QUIC and SSH tell of their peers.

use pass_app::Field;
use pass_decode::Direction;

use super::buffers::field;
use super::fields::add;
use super::{Keyword, flag, valued};
use crate::draft::Draft;
use crate::problem::{Outcome, Shown};
use crate::value::{choose, maybe_quoted, negation, strip_relation};
use crate::{Comparison, Predicate, Relation, Test};

#[rustfmt::skip]
pub(super) const KEYWORDS: &[Keyword] = &[
    field!(Ja4Hash, ["ja4.hash", "ja4_hash"], "Sticky: the client's JA4, in TLS or QUIC."),
    field!(TlsAlpn, ["tls.alpn"], "Sticky: a protocol that a hello offers or picks, in TLS or QUIC. Repeats."),
    valued(
        &["ssl_state"],
        "[!]STATE, ...",
        "The sender has come to any, or any but, of `client_hello`, `server_hello`, `client_keyx` and \
         `server_keyx`. Raw contents may lie anywhere in its handshake.",
        ssl_state,
    ),
    valued(&["tls_cert_notbefore"], "DATES", "When the server's certificate starts to hold.", |draft, value| {
        dates(draft, Field::TlsCertNotBefore, value)
    }),
    valued(&["tls_cert_notafter"], "DATES", "When it ends.", |draft, value| {
        dates(draft, Field::TlsCertNotAfter, value)
    }),
    flag(&["tls_cert_valid"], "The packet's time lies between the two.", |draft| {
        is_given(draft, Field::TlsCertValid)
    }),
    flag(&["tls_cert_expired"], "It lies after both.", |draft| is_given(draft, Field::TlsCertExpired)),
    field!(QuicVersion, ["quic.version"], "Sticky: the four bytes of the version."),
    field!(QuicSni, ["quic.sni"], "Sticky: the server name that the client asks for."),
    field!(QuicUserAgent, ["quic.ua"], "Sticky: the user agent that Google's clients send."),
    field!(QuicCyuHash, ["quic.cyu.hash"], "Sticky: the CYU hash of a hello in Google's QUIC."),
    field!(QuicCyuString, ["quic.cyu.string"], "Sticky: its CYU string."),
    field!(SshHassh, ["ssh.hassh", "ssh-hassh"], "Sticky: the client's HASSH."),
    field!(SshHasshString, ["ssh.hassh.string", "ssh-hassh-string"], "Sticky: the algorithms that it is the MD5 of."),
    field!(SshHasshServer, ["ssh.hassh.server", "ssh-hassh-server"], "Sticky: the server's HASSH."),
    field!(SshHasshServerString, ["ssh.hassh.server.string", "ssh-hassh-server-string"], "Sticky: its algorithms."),
];

fn is_given(draft: &mut Draft, field: Field) -> Outcome {
    add(draft, field, Test::Size(Comparison { min: 0, max: u64::MAX, negated: false }))
}

fn ssl_state(draft: &mut Draft, value: &str) -> Outcome {
    const STATES: &[(&str, usize)] =
        &[("client_hello", 0), ("client_keyx", 1), ("server_hello", 2), ("server_keyx", 3)];
    let none_of = value.starts_with('!');
    let mut holds = [none_of; 4];
    for (negated, name) in value.split([',', '|']).map(str::trim).map(negation) {
        if negated != none_of {
            return Err("either all states are negated, or none".into());
        }
        holds[choose(name, STATES)?] = !none_of;
    }
    // A side's hello comes before its key exchange, so its first state decides.
    let first = |states: &[bool]| states.iter().position(|&holds| holds);
    let stages = match (first(&holds[..2]), first(&holds[2..])) {
        (Some(client), Some(server)) => (client, server),
        (Some(client), None) => draft.direct(Direction::ToServer).map(|()| (client, client))?,
        (None, Some(server)) => draft.direct(Direction::ToClient).map(|()| (server, server))?,
        (None, None) => return Err("no state is left".into()),
    };
    is_given(
        draft,
        match stages {
            (0, 0) => Field::TlsHello,
            (0, _) => Field::TlsClientHelloOrServerKeys,
            (_, 0) => Field::TlsClientKeysOrServerHello,
            _ => Field::TlsKeys,
        },
    )
}

/// The field is text that sorts as its date does.
fn dates(draft: &mut Draft, field: Field, value: &str) -> Outcome {
    let value = maybe_quoted(value);
    let bounds = match value.split_once("<>") {
        Some((from, to)) => vec![(Relation::Greater, date(from)?), (Relation::Less, date(to)?)],
        None => {
            let (relation, text) = strip_relation(value).unwrap_or((Relation::Equal, value));
            vec![(relation, date(text)?)]
        }
    };
    if matches!(&bounds[..], [(_, from), (_, to)] if from >= to) {
        return Err("the range ends before it starts".into());
    }
    let holds = move |found: &[u8]| {
        let order = |date: &String| (found.cmp(date.as_bytes()) as i8 + 1) as u64;
        bounds.iter().all(|(relation, date)| relation.holds(order(date), 1))
    };
    draft.direct(Direction::ToClient)?;
    add(draft, field, Test::Predicate(Predicate::new(value.into(), holds)))
}

/// Completes `2015` or `2015-02-12 18:07` to the first second that it names.
fn date(text: &str) -> Outcome<String> {
    const FIRST: &str = "0000-01-01T00:00:00";
    const LAST: &str = "9999-12-31T23:59:60";
    let given = text.trim().replacen(' ', "T", 1);
    let date = format!("{given}{}", FIRST.get(given.len()..).unwrap_or_default());
    let has_shape = matches!(given.len(), 4 | 7 | 10 | 13 | 16 | 19)
        && date
            .bytes()
            .zip(FIRST.bytes())
            .all(|(byte, model)| byte == model || byte.is_ascii_digit() && model.is_ascii_digit());
    let in_range =
        |at: usize| (&FIRST[at..at + 2]..=&LAST[at..at + 2]).contains(&&date[at..at + 2]);
    if has_shape && [5, 8, 11, 14, 17].into_iter().all(in_range) {
        return Ok(date);
    }
    Err(format!(
        "expected a date such as 2015, 2015-02-12 or 2015-02-12T18:07:27, found {}",
        Shown(text)
    ))
}
