//! Keywords about a file, in whichever protocol carries it.

use pass_app::{Body, FileFact};
use pass_datasets::Kind;
use pass_decode::Direction;

use super::fields::text;
use super::{Keyword, flag, optional, valued};
use crate::draft::Draft;
use crate::problem::Outcome;
use crate::value::{arguments, choose, comparison, maybe_quoted, negation, number, once};
use crate::{Ask, Buffer, Content, Listed, Lookup, StoreScope, Storing, Test};

const NAME: Buffer = Buffer::File(FileFact::Name);
const MAGIC: Buffer = Buffer::File(FileFact::Magic);

#[rustfmt::skip]
pub(super) const KEYWORDS: &[Keyword] = &[
    flag(&["file.name"], "Sticky: the file's name.", |draft| select(draft, NAME)),
    flag(&["file.magic"], "Sticky: its type, as libmagic words it.", |draft| select(draft, MAGIC)),
    valued(&["filename"], "[!]\"TEXT\"", "Its name holds this, in any case.", |draft, value| {
        add(draft, NAME, Test::Content(Content { nocase: true, ..text(value)? }))
    }),
    valued(&["fileext"], "[!]\"TEXT\"", "Its name ends in a dot and this, in any case.", extension),
    valued(&["filemagic"], "[!]\"TEXT\"", "Its type holds this, in any case.", |draft, value| {
        add(draft, MAGIC, Test::Content(Content { nocase: true, ..text(value)? }))
    }),
    valued(&["filesize"], "COMPARISON", "Its size. Numbers may end in `KB`, `MB` or `GB`.", size),
    valued(&["filemd5"], "[!]FILE", "Its MD5 is in this list, which is a [dataset](datasets.md) of that name.", |draft, value| {
        listed(draft, (FileFact::Md5, Kind::Md5), value)
    }),
    valued(&["filesha1"], "[!]FILE", "Its SHA-1 is.", |draft, value| {
        listed(draft, (FileFact::Sha1, Kind::Sha1), value)
    }),
    valued(&["filesha256"], "[!]FILE", "Its SHA-256 is.", |draft, value| {
        listed(draft, (FileFact::Sha256, Kind::Sha256), value)
    }),
    optional(
        &["filestore"],
        "request|response|both[, file|tx|flow]",
        "Stores the file, or all of a transaction or a flow, if the file store is enabled.",
        store,
    ),
];

fn select(draft: &mut Draft, buffer: Buffer) -> Outcome {
    draft.imply(buffer)?;
    draft.parts.select(buffer, Vec::new())
}

fn add(draft: &mut Draft, buffer: Buffer, test: Test) -> Outcome {
    draft.parts.push_aside(buffer, test);
    draft.imply(buffer)
}

fn extension(draft: &mut Draft, value: &str) -> Outcome {
    let mut content = Content { nocase: true, ends_with: true, ..text(value)? };
    content.bytes.insert(0, b'.');
    add(draft, NAME, Test::Content(content))
}

fn size(draft: &mut Draft, value: &str) -> Outcome {
    const UNITS: &[(&str, u32)] = &[("", 0), ("kb", 10), ("mb", 20), ("gb", 30)];
    let mut in_bytes = String::new();
    for word in value.split_inclusive(['<', '>', '=', '!', '-']) {
        let (amount, sign) = word.split_at(word.trim_end_matches(['<', '>', '=', '!', '-']).len());
        let digits = amount.trim().trim_end_matches(char::is_alphabetic);
        if !amount.trim().is_empty() {
            let shift = choose(&amount.trim()[digits.len()..].to_ascii_lowercase(), UNITS)?;
            let bytes = number::<u64>(digits.trim())?.checked_mul(1 << shift);
            in_bytes += &bytes.ok_or("the size is too large")?.to_string();
        }
        in_bytes += sign;
    }
    add(draft, Buffer::File(FileFact::Size), Test::Number(comparison::<u64>(&in_bytes)?))
}

fn listed(draft: &mut Draft, (hash, kind): (FileFact, Kind), value: &str) -> Outcome {
    let (negated, name) = negation(value);
    let file = Some(maybe_quoted(name)).filter(|file| !file.is_empty()).ok_or("name a file")?;
    let (name, ask) =
        (file.replace('/', "_").into(), if negated { Ask::IsNotSet } else { Ask::IsSet });
    let lookup =
        Lookup { name, ask, kind: Some(kind), load: Some(file.into()), ..Lookup::default() };
    draft.rule.file.lists.push(Listed { hash, lookup });
    draft.imply(Buffer::File(hash))
}

fn store(draft: &mut Draft, value: &str) -> Outcome {
    const DIRECTIONS: &[(&str, Option<Direction>)] = &[
        ("request", Some(Direction::ToServer)),
        ("to_server", Some(Direction::ToServer)),
        ("response", Some(Direction::ToClient)),
        ("to_client", Some(Direction::ToClient)),
        ("both", None),
    ];
    const SCOPES: &[(&str, StoreScope)] = &[
        ("file", StoreScope::File),
        ("tx", StoreScope::Transaction),
        ("flow", StoreScope::Flow),
        ("ssn", StoreScope::Flow),
    ];
    let (direction, scope) = match arguments(value).collect::<Vec<_>>()[..] {
        [] | [""] => (None, StoreScope::File),
        [direction] => (choose(direction, DIRECTIONS)?, StoreScope::File),
        [direction, scope] => (choose(direction, DIRECTIONS)?, choose(scope, SCOPES)?),
        _ => return Err("expected a direction and a scope, and no more".into()),
    };
    once(&mut draft.rule.file.storing, "filestore", Storing { direction, scope })?;
    draft.imply(Buffer::Body(Body::File))?;
    direction.filter(|_| scope == StoreScope::File).map_or(Ok(()), |only| draft.direct(only))
}
