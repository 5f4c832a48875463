//! An entry's `applications`: what becomes of a flow once track has identified it.

use foldhash::HashSet;
use pass_protocol::applications::{ApplicationRule, Treatment};
use pass_track::Identity;

use crate::eve::Object;

#[derive(Default)]
pub(crate) struct Applications {
    rules: Vec<Rule>,
    pub digest: u64,
}

/// An empty set matches all.
struct Rule {
    applications: HashSet<String>,
    categories: HashSet<String>,
    /// A wildcard is kept without its `*`.
    hosts: HashSet<String>,
    treatment: Treatment,
}

impl Rule {
    fn new(rule: &ApplicationRule) -> Self {
        Self {
            applications: rule.application.iter().cloned().collect(),
            categories: rule.category.iter().cloned().collect(),
            hosts: rule.host.iter().map(|host| host.trim_start_matches('*').into()).collect(),
            treatment: rule.action,
        }
    }

    fn matches(&self, Identity { protocol, application, host }: &Identity) -> bool {
        let has = |set: &HashSet<String>, name: &str| set.is_empty() || set.contains(name);
        let is_listed = |host: &str| {
            let parents = host.match_indices('.').map(|(at, _)| &host[at..]);
            parents.chain([host, ""]).any(|name| self.hosts.contains(name))
        };
        [protocol, application].iter().any(|it| has(&self.applications, it.name()))
            && has(&self.categories, application.category())
            && (self.hosts.is_empty() || host.as_deref().is_some_and(is_listed))
    }
}

impl Applications {
    pub fn new(rules: &[ApplicationRule]) -> Self {
        let digest = if rules.is_empty() { 0 } else { pass_matching::digest(rules) };
        Self { rules: rules.iter().map(Rule::new).collect(), digest }
    }

    pub fn treatment(&self, identity: &Identity) -> Treatment {
        let rule = self.rules.iter().find(|rule| rule.matches(identity));
        rule.map_or(Treatment::Allow, |rule| rule.treatment)
    }
}

/// The members of an `application` record.
pub(crate) fn describe(identity: &Identity, action: &str) -> Object {
    let described = Object::new()
        .with("name", identity.application.name())
        .with("category", identity.application.category())
        .with("protocol", identity.protocol.name())
        .with("host", identity.host.as_deref())
        .with("action", action);
    Object::new().with("application", described)
}
