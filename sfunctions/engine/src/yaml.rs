//! A suricata.yaml as dotted keys and their values, the way `--set` spells them.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use yaml_rust2::parser::{Event, Parser};

const MOST_NESTING: usize = 64;
const MOST_FILES: usize = 64;

/// In the order of the file, with each `include` in its place.
pub fn read(path: &Path) -> Result<Vec<(String, String)>> {
    let mut document = Document::default();
    document.include(path, "")?;
    Ok(document.values)
}

#[derive(Default)]
struct Document {
    values: Vec<(String, String)>,
    files: usize,
}

/// An open mapping, with the key whose value comes next, or an open list with its length.
enum Level {
    Mapping(Option<String>),
    List(usize),
}

impl Document {
    fn include(&mut self, path: &Path, prefix: &str) -> Result<()> {
        self.files += 1;
        ensure!(
            self.files <= MOST_FILES,
            "{}: more than {MOST_FILES} includes; is there a loop?",
            path.display()
        );
        let text = pass_rules::read_text(path)?;
        let (mut parser, mut levels) = (Parser::new_from_str(&text), Vec::new());
        let mut anchors = std::collections::HashMap::new();
        loop {
            let place = |at: &yaml_rust2::scanner::Marker| {
                format!("{}:{}:{}", path.display(), at.line(), at.col() + 1)
            };
            let (event, at) = match parser.next_token() {
                Ok(token) => token,
                Err(error) => bail!("{}: {}", place(error.marker()), error.info()),
            };
            let (value, is_include) = match event {
                Event::StreamEnd => return Ok(()),
                Event::MappingStart(..) | Event::SequenceStart(..) => {
                    ensure!(levels.len() < MOST_NESTING, "{}: nested too deeply", place(&at));
                    let is_list = matches!(event, Event::SequenceStart(..));
                    levels.push(if is_list { Level::List(0) } else { Level::Mapping(None) });
                    continue;
                }
                Event::MappingEnd | Event::SequenceEnd => {
                    levels.pop();
                    advance(&mut levels);
                    continue;
                }
                Event::Scalar(value, _, anchor, tag) => {
                    anchors.insert(anchor, value.clone());
                    match tag {
                        Some(tag) if tag.handle == "!" && tag.suffix != "include" => {
                            bail!(
                                "{}: YAML takes a bare ! for a tag; put the value in quotes",
                                place(&at)
                            )
                        }
                        tag => (value, tag.is_some_and(|tag| tag.suffix == "include")),
                    }
                }
                Event::Alias(anchor) => (anchors.get(&anchor).cloned().unwrap_or_default(), false),
                _ => continue,
            };
            match levels.last_mut() {
                Some(Level::Mapping(key @ None)) => *key = Some(value),
                None => ensure!(
                    value.is_empty(),
                    "{}: expected keys and values, as in a suricata.yaml",
                    place(&at)
                ),
                _ => {
                    self.add(path, dotted(prefix, &levels), value, is_include)?;
                    advance(&mut levels);
                }
            }
        }
    }

    fn add(&mut self, path: &Path, key: String, value: String, is_include: bool) -> Result<()> {
        let beside = || path.parent().unwrap_or(path).join(&value);
        let in_list = key.rsplit_once('.').filter(|(_, last)| last.parse::<usize>().is_ok());
        let name = in_list.map_or(&*key, |(name, _)| name);
        if is_include {
            self.include(&beside(), &key)?;
        } else if name == "include" {
            self.include(&beside(), "")?;
        } else if in_list.is_some() && name.starts_with("vars.") {
            // A group written as a YAML list is the group of its members.
            let earlier = self.values.pop_if(|(last, _)| last == name && !key.ends_with(".0"));
            let members = earlier
                .map_or(String::new(), |(_, group)| format!("{},", &group[1..group.len() - 1]));
            self.values.push((name.into(), format!("[{members}{value}]")));
        } else {
            self.values.push((key, value));
        }
        Ok(())
    }
}

fn advance(levels: &mut [Level]) {
    match levels.last_mut() {
        Some(Level::Mapping(key)) => *key = None,
        Some(Level::List(length)) => *length += 1,
        None => {}
    }
}

fn dotted(prefix: &str, levels: &[Level]) -> String {
    let names = levels.iter().map(|level| match level {
        Level::Mapping(key) => key.clone().unwrap_or_default(),
        Level::List(index) => index.to_string(),
    });
    let names: Vec<String> =
        [prefix.into()].into_iter().chain(names).filter(|name| !name.is_empty()).collect();
    names.join(".")
}
