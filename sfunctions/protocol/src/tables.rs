//! The table document of `protocol/tables.md`.

use std::collections::BTreeMap;

pub use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use crate::applications::ApplicationRule;
use crate::overrides::Override;

pub const FORMAT: u32 = 1;
/// The rule set of an `ids` step that names none.
pub const DEFAULT_RULE_SET: &str = "default";

/// The number of an entry of the global rule table.
pub type Fid = u32;
/// Zero is the operator.
pub type TenantId = u16;
pub type Strings = BTreeMap<String, String>;

/// What state that outlives a packet is filed under. The default is the operator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Owner {
    pub tenant: TenantId,
    pub generation: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Port {
    Inside,
    Outside,
}

impl Port {
    pub fn other(self) -> Self {
        if self == Self::Inside { Self::Outside } else { Self::Inside }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tables {
    pub format: u32,
    #[serde(default)]
    pub device: Device,
    #[serde(default)]
    pub tenants: Vec<Tenant>,
    #[serde(default)]
    pub entries: Vec<Entry>,
}

impl Default for Tables {
    fn default() -> Self {
        let (device, tenants, entries) = Default::default();
        Self { format: FORMAT, device, tenants, entries }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Device {
    pub link_control: Action,
    pub other_frames: Action,
    pub variables: Strings,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overrides: Vec<Override>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Tenant {
    pub id: TenantId,
    pub generation: u32,
    pub name: String,
    #[serde(default = "one")]
    pub weight: u32,
    #[serde(default)]
    pub variables: Strings,
    pub scope: Vec<Scope>,
    /// Its own rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule_set: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overrides: Vec<Override>,
}

fn one() -> u32 {
    1
}

impl Tenant {
    pub fn owner(&self) -> Owner {
        Owner { tenant: self.id, generation: self.generation }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scope {
    pub prefix: IpNet,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vlan: Option<u16>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vni: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Entry {
    pub fid: Fid,
    pub priority: u32,
    #[serde(default)]
    pub tenant: TenantId,
    #[serde(default)]
    pub policy: String,
    #[serde(default, rename = "match")]
    pub pattern: Match,
    #[serde(default)]
    pub chain: Vec<Step>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub applications: Vec<ApplicationRule>,
    #[serde(default)]
    pub on_failure: OnFailure,
    #[serde(default)]
    pub audit: bool,
}

impl Entry {
    /// Its flows are to be identified, by the same stages that run the IDS.
    pub fn identifies(&self) -> bool {
        !self.applications.is_empty()
    }

    /// Whether its packets wait for a verdict, unless it is under `audit`.
    pub fn is_inline(&self) -> bool {
        self.identifies() || self.chain.iter().any(Step::is_inline)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Match {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vlan: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vni: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<IpNet>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<IpNet>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_ports: Option<[u16; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_ports: Option<[u16; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opener: Option<Port>,
}

/// One function of a chain. Which members it may have depends on the function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Step {
    pub function: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loose: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule_set: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub categories: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drop_from: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<Strings>,
}

impl Step {
    pub fn is_outside(&self) -> bool {
        !["pfw", "sfw", "ids"].contains(&&*self.function)
    }

    pub fn has_payload_half(&self) -> bool {
        self.function == "ids" || self.is_outside()
    }

    /// Whether its verdicts count. Under `audit` they are only logged.
    pub fn is_inline(&self) -> bool {
        self.has_payload_half() && self.mode.unwrap_or_default() == Mode::Inline
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    #[default]
    Allow,
    Deny,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Inline,
    Mirror,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    Open,
    #[default]
    Closed,
}
