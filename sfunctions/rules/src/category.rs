//! The category by which a policy picks a rule.

use std::sync::Arc;

use foldhash::HashMap;

use crate::value::split_word;

/// Names the categories of one file's rules.
pub(crate) struct Categories {
    stem: Arc<str>,
    by_prefix: Option<HashMap<String, Arc<str>>>,
}

impl Categories {
    /// A set that is `alone` in one file has had its categories merged: the stem says little.
    pub fn new(file: &str, alone: bool) -> Self {
        let mut stem = file.rsplit('/').next().unwrap_or(file);
        for suffix in [".gz", ".xz", ".rules"] {
            stem = stem.strip_suffix(suffix).unwrap_or(stem);
        }
        let stem = stem.strip_prefix("emerging-").unwrap_or(stem);
        Self { stem: stem.into(), by_prefix: (alone || stem.is_empty()).then(HashMap::default) }
    }

    pub fn of(&mut self, msg: &str) -> Arc<str> {
        let (Some(known), Some(prefix)) = (&mut self.by_prefix, prefix(msg)) else {
            return self.stem.clone();
        };
        if let Some(category) = known.get(prefix) {
            return category.clone();
        }
        known.entry(prefix.into()).or_insert(prefix.to_ascii_lowercase().into()).clone()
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
