//! The category by which a policy picks a rule.

use std::sync::Arc;

use foldhash::HashMap;

use crate::value::split_word;

/// A file with this many prefixes has had its categories merged.
const MERGED_PREFIXES: usize = 10;

/// Names the categories of one file's rules.
pub(crate) struct Categories {
    stem: Arc<str>,
    by_prefix: HashMap<String, Arc<str>>,
}

impl Categories {
    pub fn new(file: &str) -> Self {
        let mut stem = file.rsplit('/').next().unwrap_or(file);
        for suffix in [".gz", ".xz", ".rules"] {
            stem = stem.strip_suffix(suffix).unwrap_or(stem);
        }
        let stem = stem.strip_prefix("emerging-").unwrap_or(stem);
        Self { stem: stem.into(), by_prefix: HashMap::default() }
    }

    /// What a rule's category is if the file is a merged one.
    pub fn of(&mut self, msg: &str) -> Arc<str> {
        let Some(prefix) = prefix(msg) else { return self.stem.clone() };
        if let Some(category) = self.by_prefix.get(prefix) {
            return category.clone();
        }
        self.by_prefix.entry(prefix.into()).or_insert(prefix.to_ascii_lowercase().into()).clone()
    }

    /// The category of all the rules, unless the file is merged, as one `alone` in its set is.
    pub fn only_one(self, alone: bool) -> Option<Arc<str>> {
        let is_a_prefix =
            self.by_prefix.values().any(|prefix| prefix.eq_ignore_ascii_case(&self.stem));
        let is_merged = alone || (self.by_prefix.len() >= MERGED_PREFIXES && !is_a_prefix);
        (!is_merged && !self.stem.is_empty()).then_some(self.stem)
    }
}

/// `WEB_SERVER` in "ET WEB_SERVER ...", and `MALWARE-CNC` in Snort's "MALWARE-CNC ...".
fn prefix(msg: &str) -> Option<&str> {
    let word = match split_word(msg) {
        ("ET" | "ETPRO" | "GPL", rest) => split_word(rest).0,
        (word, _) if word.contains('-') => word,
        _ => return None,
    };
    let is_capital = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_' || c == '-';
    (!word.is_empty() && word.chars().all(is_capital)).then_some(word)
}
