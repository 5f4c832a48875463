//! The members of an EVE record that the engine reads back.

use serde::Deserialize;

/// A record's `alert`.
#[derive(Deserialize)]
pub struct LoggedAlert {
    action: String,
    pub gid: u32,
    pub signature_id: u32,
    pub rev: u32,
    pub signature: String,
    pub category: String,
    pub severity: u8,
}

impl LoggedAlert {
    pub fn is_blocked(&self) -> bool {
        self.action == "blocked"
    }
}

/// A record's `pass`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LoggedPass {
    pub would_block: bool,
}
