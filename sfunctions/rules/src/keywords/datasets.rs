//! Values that are kept outside the rules.

use std::sync::Arc;

use pass_datasets::Kind;

use super::{Keyword, valued};
use crate::draft::Draft;
use crate::problem::{Outcome, Shown};
use crate::value::{
    RELATIONS, Unsigned, arguments, choose, compare, find, number, once, required, split_word,
};
use crate::{Ask, Ends, Lookup, Reputation};

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(
        &["dataset"],
        "isset|isnotset|set|unset, NAME[, type TYPE][, load|save|state FILE][, memcap SIZE]",
        "Looks the sticky buffer up in a [dataset](datasets.md). `set` adds it and matches if it is \
         new, and `unset` removes it and matches if it was there. `hashsize` is accepted.",
        dataset,
    ),
    valued(
        &["datarep"],
        "NAME, OPERATOR, N[, type TYPE][, load FILE][, memcap SIZE]",
        "Compares the score that a dataset gives the sticky buffer.",
        datarep,
    ),
    valued(
        &["iprep"],
        "src|dst|any|both, CATEGORY, OPERATOR, N",
        "Compares the score that a category gives the packet's addresses. `isset` or `isnotset` may \
         stand for the last two.",
        iprep,
    ),
];

const ASKS: &[(&str, Ask)] =
    &[("isset", Ask::IsSet), ("isnotset", Ask::IsNotSet), ("set", Ask::Set), ("unset", Ask::Unset)];
const ENDS: &[(&str, Ends)] = &[
    ("src", Ends::Source),
    ("dst", Ends::Destination),
    ("any", Ends::Either),
    ("both", Ends::Both),
];
const LONGEST_NAME: usize = 64;

fn dataset(draft: &mut Draft, value: &str) -> Outcome {
    let mut words = arguments(value);
    let ask = choose(words.next().unwrap_or_default(), ASKS)?;
    let lookup = with_options(name(words.next())?, ask, words)?;
    draft.parts.look_up(lookup)
}

fn datarep(draft: &mut Draft, value: &str) -> Outcome {
    let mut words = arguments(value);
    let (name, ask) = (name(words.next())?, score::<u16>(words.next(), words.next())?);
    draft.parts.look_up(with_options(name, ask, words)?)
}

fn iprep(draft: &mut Draft, value: &str) -> Outcome {
    let mut words = arguments(value);
    let ends = choose(words.next().unwrap_or_default(), ENDS)?;
    let (category, operator) = (name(words.next())?, words.next());
    let membership = operator.and_then(|word| find(word, &ASKS[..2]));
    let ask = membership.map_or_else(|| score::<u8>(operator, words.next()), Ok)?;
    draft.rule.reputations.push(Reputation { category, ends, ask });
    words.next().map_or(Ok(()), |more| Err(format!("{} is one argument too many", Shown(more))))
}

fn name(word: Option<&str>) -> Outcome<Arc<str>> {
    let name = required(word.filter(|word| !word.is_empty()), "the name")?;
    if name.len() > LONGEST_NAME || name.contains(['/', ' ']) {
        return Err(format!("a name has at most {LONGEST_NAME} bytes, and no space or slash"));
    }
    Ok(name.into())
}

fn score<T: Unsigned + Into<u64>>(operator: Option<&str>, value: Option<&str>) -> Outcome<Ask> {
    let relation = choose(required(operator, "the operator")?, RELATIONS)?;
    compare::<T>(relation, required(value, "the score")?).map(Ask::Score)
}

fn with_options<'a>(
    name: Arc<str>,
    ask: Ask,
    options: impl Iterator<Item = &'a str>,
) -> Outcome<Lookup> {
    let mut lookup = Lookup { name, ask, ..Lookup::default() };
    for (option, value) in options.map(split_word) {
        let file = || required((!value.is_empty()).then(|| value.to_owned()), "the file's name");
        match &*option.to_ascii_lowercase() {
            "type" => once(&mut lookup.kind, "type", choose(value, Kind::NAMES)?)?,
            "load" => once(&mut lookup.load, "load", file()?)?,
            word @ ("save" | "state") => {
                once(&mut lookup.save, "save or state", file()?)?;
                lookup.is_state = word == "state";
            }
            "memcap" => once(&mut lookup.memcap, "memcap", size(value)?)?,
            // The table grows as it needs to.
            "hashsize" => _ = number::<u32>(value)?,
            _ => {
                let option = Shown(option);
                return Err(format!(
                    "expected type, load, save, state, memcap or hashsize; found {option}"
                ));
            }
        }
    }
    if lookup.is_state && lookup.load.is_some() {
        return Err("state both loads and saves: leave out load".into());
    }
    Ok(lookup)
}

fn size(text: &str) -> Outcome<usize> {
    const UNITS: &[(&str, u32)] = &[
        ("", 0),
        ("b", 0),
        ("kb", 10),
        ("kib", 10),
        ("mb", 20),
        ("mib", 20),
        ("gb", 30),
        ("gib", 30),
    ];
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let size = digits.parse::<u32>().ok().zip(find(unit.trim(), UNITS));
    let size = size.ok_or_else(|| format!("expected a size such as 10mb, found {}", Shown(text)));
    size.map(|(count, shift)| (count as usize) << shift)
}
