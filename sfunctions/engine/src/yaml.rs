//! A suricata.yaml as dotted keys and their values, the way `--set` spells them.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::str::Chars;

use anyhow::{Result, anyhow, bail, ensure};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::Marker;

use crate::warn;

const MOST_NESTING: usize = 64;
const MOST_FILES: usize = 64;
/// Aliases of aliases can make a small file stand for billions of values.
const MOST_NODES: usize = 1 << 18;
const BARE_NEGATION: &str = "YAML takes a bare ! for a tag; put the value in quotes";

#[derive(Clone, Default)]
pub struct Entry {
    pub key: String,
    pub value: String,
    /// File and line.
    pub place: String,
    /// The same for the entries within one member of an outermost list, and zero outside lists.
    pub member: usize,
}

/// In the order of the file, with each `include` in its place.
pub fn read(path: &Path) -> Result<Vec<Entry>> {
    let mut document = Document::default();
    document.include(path, "", 0)?;
    Ok(document.entries)
}

enum Node {
    Text(String),
    Include(String),
    List(Vec<Rc<Node>>),
    /// Each key with its line.
    Mapping(Vec<(String, usize, Rc<Node>)>),
}

/// One file, being parsed into nodes.
struct Source<'a> {
    path: &'a Path,
    text: &'a str,
    parser: Parser<Chars<'a>>,
    anchors: HashMap<usize, Rc<Node>>,
}

impl Source<'_> {
    fn fault(&self, line: usize, column: usize, message: &str) -> anyhow::Error {
        anyhow!("{}:{line}:{}: {message}", self.path.display(), column + 1)
    }

    /// The parser marks what follows a tag, which may be lines later.
    fn bare_negation(&self, at: Marker) -> anyhow::Error {
        let lines = (1..=at.line()).zip(self.text.lines());
        let marks = lines.filter_map(|(line, text)| {
            let column = text.chars().take_while(|&c| c != '#').position(|c| c == '!')?;
            (line < at.line() || column <= at.col()).then_some((line, column))
        });
        let (line, column) = marks.last().unwrap_or((at.line(), at.col()));
        self.fault(line, column, BARE_NEGATION)
    }

    /// The next node with its line, or `None` at the end of a list, a mapping or the file.
    fn node(&mut self, depth: usize) -> Result<Option<(Rc<Node>, usize)>> {
        let (event, at) = loop {
            match self.parser.next_token() {
                Ok((Event::StreamStart | Event::DocumentStart | Event::DocumentEnd, _)) => {}
                Ok(token) => break token,
                Err(error) if error.info().contains("scanning a tag") => {
                    return Err(self.bare_negation(*error.marker()));
                }
                Err(error) => {
                    let at = error.marker();
                    return Err(self.fault(at.line(), at.col(), error.info()));
                }
            }
        };
        ensure!(depth < MOST_NESTING, self.fault(at.line(), at.col(), "nested too deeply"));
        let (node, anchor) = match event {
            Event::Scalar(file, _, anchor, Some(tag)) if tag.suffix == "include" => {
                (Node::Include(file), anchor)
            }
            Event::Scalar(.., Some(tag)) | Event::SequenceStart(_, Some(tag))
                if ["", "!"].contains(&&*tag.handle) =>
            {
                return Err(self.bare_negation(at));
            }
            Event::Scalar(text, _, anchor, _) => (Node::Text(text), anchor),
            Event::SequenceStart(anchor, _) => {
                let mut members = Vec::new();
                while let Some((member, _)) = self.node(depth + 1)? {
                    members.push(member);
                }
                (Node::List(members), anchor)
            }
            Event::MappingStart(anchor, _) => (self.mapping(depth + 1)?, anchor),
            Event::Alias(anchor) => {
                let circular = || self.fault(at.line(), at.col(), "this alias is part of itself");
                let node = self.anchors.get(&anchor).ok_or_else(circular)?;
                return Ok(Some((node.clone(), at.line())));
            }
            _ => return Ok(None),
        };
        let node = Rc::new(node);
        self.anchors.insert(anchor, node.clone());
        Ok(Some((node, at.line())))
    }

    fn mapping(&mut self, depth: usize) -> Result<Node> {
        let (mut pairs, mut texts) = (Vec::new(), HashMap::new());
        while let Some((key, line)) = self.node(depth)? {
            let (Node::Text(key), Some((value, _))) = (&*key, self.node(depth)?) else {
                bail!(self.fault(line, 0, "expected a key and its value"));
            };
            if let Node::Text(text) = &*value
                && let Some((first, other)) = texts.insert(key.clone(), (line, text.clone()))
                && other != *text
                && key != "include"
            {
                let path = self.path.display();
                warn(format_args!("{path}:{line}: this {key} replaces the one on line {first}"));
            }
            pairs.push((key.clone(), line, value));
        }
        // Later entries win, and a mapping's own keys must beat those that it merges.
        pairs.sort_by_key(|(key, ..)| key != "<<");
        Ok(Node::Mapping(pairs))
    }
}

#[derive(Default)]
struct Document {
    entries: Vec<Entry>,
    files: usize,
    nodes: usize,
}

/// Where a node stands: its file, the line of its key, and how many nodes are around it.
#[derive(Clone, Copy)]
struct At<'a> {
    path: &'a Path,
    line: usize,
    depth: usize,
    /// See [`Entry::member`].
    member: usize,
}

impl At<'_> {
    fn place(self) -> String {
        format!("{}:{}", self.path.display(), self.line)
    }
}

impl Document {
    fn include(&mut self, path: &Path, prefix: &str, member: usize) -> Result<()> {
        self.files += 1;
        // Text copied from a web page is spaced with no-break spaces, and files that were
        // concatenated bring their byte order marks along. YAML allows the tab, but the parser does not.
        let text = pass_rules::read_text(path)?.replace('\u{a0}', " ");
        let text = text.replace("\n\u{feff}", "\n").replace(":\t", ": ");
        let parser = Parser::new_from_str(&text);
        let mut source = Source { path, text: &text, parser, anchors: HashMap::new() };
        while let Some((root, line)) = source.node(0)? {
            match &*root {
                Node::Text(text) if text.is_empty() => {}
                Node::Text(_) | Node::List(_) if prefix.is_empty() => {
                    bail!(source.fault(line, 0, "expected keys and values, as in a suricata.yaml"))
                }
                root => self.add(prefix, root, At { path, line, depth: 0, member })?,
            }
        }
        Ok(())
    }

    fn enter<'a>(&mut self, at: At<'a>) -> Result<At<'a>> {
        self.nodes += 1;
        let is_bounded = self.nodes <= MOST_NODES && at.depth < MOST_NESTING;
        ensure!(is_bounded, "{}: too many values, once aliases are expanded", at.place());
        Ok(At { depth: at.depth + 1, ..at })
    }

    fn add(&mut self, key: &str, node: &Node, at: At) -> Result<()> {
        let at = self.enter(at)?;
        let value = match node {
            Node::Include(file) => return self.include_beside(file, key, at),
            Node::Text(file) if key == "include" => return self.include_beside(file, "", at),
            Node::Text(text) => text.clone(),
            Node::List(_) if key.starts_with("vars.") => self.group(node, at)?,
            Node::List(members) => {
                return members.iter().try_for_each(|node| {
                    let member = if at.member == 0 { self.nodes } else { at.member };
                    self.add(key, node, At { member, ..at })
                });
            }
            Node::Mapping(pairs) => {
                return pairs.iter().try_for_each(|(name, line, value)| {
                    self.add(&dotted(key, name), value, At { line: *line, ..at })
                });
            }
        };
        self.entries.push(Entry { key: key.into(), value, place: at.place(), member: at.member });
        Ok(())
    }

    fn include_beside(&mut self, file: &str, prefix: &str, at: At) -> Result<()> {
        ensure!(self.files < MOST_FILES, "{}: too many includes; is there a loop?", at.place());
        self.include(&at.path.with_file_name("").join(file), prefix, at.member)
    }

    /// A variable written as a YAML list is the group of its members.
    fn group(&mut self, node: &Node, at: At) -> Result<String> {
        let at = self.enter(at)?;
        match node {
            Node::Text(text) => Ok(text.clone()),
            Node::List(members) => {
                let members = members.iter().map(|member| self.group(member, at));
                Ok(format!("[{}]", members.collect::<Result<Vec<_>>>()?.join(",")))
            }
            _ => bail!("{}: put this group in quotes", at.place()),
        }
    }
}

fn dotted(prefix: &str, name: &str) -> String {
    // Suricata's older files spell keys with underscores. Those of a variable are its own.
    let is_variable = prefix.ends_with("-groups") || !name.contains(char::is_lowercase);
    let name = if is_variable { name.into() } else { name.replace('_', "-") };
    match (prefix, &*name) {
        (_, "<<") => prefix.into(),
        ("", _) => name,
        _ => format!("{prefix}.{name}"),
    }
}
