//! What a rule asks of a file's hashes, and whether it stores files.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use pass_app::FileFact;
use pass_decode::Direction;

use crate::problem::{Outcome, Shown};
use crate::{Parsed, Position, Problem, read_text};

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct FileTests {
    pub lists: Vec<Listed>,
    pub storing: Option<Storing>,
}

/// `filemd5` and its kind.
#[derive(Clone, Debug)]
pub struct Listed {
    pub hash: FileFact,
    pub name: String,
    pub negated: bool,
    pub at: Position,
    /// Set by [`load_hash_lists`].
    pub list: Option<Arc<HashList>>,
}

impl Listed {
    fn as_written(&self) -> (FileFact, &str, bool) {
        (self.hash, &self.name, self.negated)
    }
}

impl PartialEq for Listed {
    fn eq(&self, other: &Self) -> bool {
        self.as_written() == other.as_written()
    }
}

impl Hash for Listed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_written().hash(state);
    }
}

/// `filestore`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Storing {
    /// `None` for both.
    pub direction: Option<Direction>,
    pub scope: StoreScope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StoreScope {
    File,
    Transaction,
    Flow,
}

/// The shorter hashes are filled up with zeros.
type Entry = [u8; 32];

/// Sorted.
pub struct HashList(Box<[Entry]>);

impl fmt::Debug for HashList {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} hashes", self.0.len())
    }
}

impl HashList {
    pub fn contains(&self, digest: &[u8]) -> bool {
        self.0.binary_search_by(|entry| entry[..digest.len()].cmp(digest)).is_ok()
    }

    /// A hash at the start of each line, as `md5sum` writes them. A message never quotes the file.
    fn parse(text: &str, hash: FileFact) -> Outcome<Self> {
        let (digits, kind) = match hash {
            FileFact::Md5 => (32, "an MD5"),
            FileFact::Sha1 => (40, "a SHA-1"),
            _ => (64, "a SHA-256"),
        };
        let mut entries = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            let word = line.trim_start().split([' ', '\t', ',', ';', '#']).next().unwrap_or("");
            if word.is_empty() {
                continue;
            }
            entries.push(entry(word.as_bytes()).filter(|_| word.len() == digits).ok_or_else(
                || format!("line {number} does not start with {kind} of {digits} hex digits"),
            )?);
        }
        entries.sort_unstable();
        Ok(Self(entries.into()))
    }
}

fn entry(digits: &[u8]) -> Option<Entry> {
    let (mut entry, value) = (Entry::default(), |digit: u8| char::from(digit).to_digit(16));
    for (byte, &[high, low]) in entry.iter_mut().zip(digits.as_chunks().0) {
        *byte = (value(high)? << 4 | value(low)?) as u8;
    }
    Some(entry)
}

/// A rule can name nothing outside the folders that it is given.
pub(crate) fn check_list_name(name: &str) -> Outcome {
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if name.is_empty() || !Path::new(name).components().all(stays_inside) {
        return Err("name a file in the folder of the rules, without a leading / or ..".into());
    }
    Ok(())
}

/// Reads the lists that the rules name, and rejects the rules whose lists cannot be had.
/// `folders` says where to look for those of a rule file.
pub fn load_hash_lists(parsed: &mut Parsed, folders: impl Fn(&str) -> Vec<PathBuf>) {
    let mut known = HashMap::<(PathBuf, FileFact), Outcome<Arc<HashList>>>::default();
    let mut load = |listed: &Listed, rule_file: &str| {
        let mut paths = folders(rule_file).into_iter().map(|folder| folder.join(&listed.name));
        let path = paths.find(|path| path.is_file()).ok_or(
            "it is neither beside a rule file that the engine was started with, nor in its \
             default-rule-path",
        )?;
        let read = |(path, hash): &(PathBuf, _)| {
            HashList::parse(&read_text(path).map_err(|problem| problem.message)?, *hash)
                .map(Arc::new)
        };
        known.entry((path, listed.hash)).or_insert_with_key(read).clone()
    };
    parsed.rules.retain_mut(|rule| {
        let (file, sid) = (&rule.about.file, Some(rule.about.sid));
        rule.file.lists.iter_mut().all(|listed| {
            match load(listed, file) {
                Ok(list) => listed.list = Some(list),
                Err(why) => {
                    let message = format!("the hash list {}: {why}", Shown(&listed.name));
                    parsed.rejected.push(Problem {
                        file: file.clone(),
                        at: listed.at,
                        sid,
                        message,
                    });
                }
            }
            listed.list.is_some()
        })
    });
}
