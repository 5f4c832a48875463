//! An entry's `applications`, and the names that they may use.

use serde::{Deserialize, Serialize};

pub use crate::application_names::APPLICATIONS;

/// Stands for a flow that could not be identified, as an application and as a category.
pub const UNKNOWN: &str = "unknown";
pub const MOST_RULES: usize = 256;
const LONGEST_HOST: usize = 253;

/// A flow matches if it does in each list that is not empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ApplicationRule {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub application: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub category: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub host: Vec<String>,
    pub action: Treatment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Treatment {
    Allow,
    Deny,
    Bypass,
}

/// One of [`APPLICATIONS`], or [`UNKNOWN`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Application(&'static (&'static str, &'static str));

impl Application {
    pub const UNKNOWN: Self = Self(&(UNKNOWN, UNKNOWN));

    pub fn named(name: &str) -> Option<Self> {
        let at = APPLICATIONS.binary_search_by_key(&name, |known| known.0).ok();
        at.map(|at| Self(&APPLICATIONS[at])).or((name == UNKNOWN).then_some(Self::UNKNOWN))
    }

    pub fn name(self) -> &'static str {
        self.0.0
    }

    pub fn category(self) -> &'static str {
        self.0.1
    }
}

fn is_category(name: &str) -> bool {
    name == UNKNOWN || APPLICATIONS.iter().any(|known| known.1 == name)
}

fn is_host_pattern(pattern: &str) -> bool {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
    let is_label = |label: &str| !label.is_empty() && label.bytes().all(is_allowed);
    let name = pattern.strip_prefix("*.").unwrap_or(pattern);
    pattern == "*" || (name.len() <= LONGEST_HOST && name.split('.').all(is_label))
}

impl ApplicationRule {
    pub(crate) fn check(&self) -> Result<(), String> {
        if let Some(name) = self.application.iter().find(|it| Application::named(it).is_none()) {
            return Err(format!("there is no application {name:?}"));
        }
        if let Some(name) = self.category.iter().find(|it| !is_category(it)) {
            return Err(format!("there is no category {name:?}"));
        }
        match self.host.iter().find(|it| !is_host_pattern(it)) {
            Some(host) => Err(format!("{host:?} is not a lower-case host name, *.NAME or *")),
            None => Ok(()),
        }
    }
}
