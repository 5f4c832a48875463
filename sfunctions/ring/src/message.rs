//! The messages and their limits. `protocol/functions.md` explains each member.

use crate::codec::{messages, records};

pub const VERSION: u32 = 1;

pub const LONGEST_GREETING: usize = 64 << 10;
pub const LONGEST_ANSWER: usize = 4 << 20;
pub const MOST_FINDINGS: usize = 256;
pub const MOST_DETAILS: usize = 16;
pub const MOST_COUNTERS: usize = 64;
pub const LONGEST_NAME: usize = 64;
pub const LONGEST_TEXT: usize = 512;

/// Bits, so that a hello can name several.
pub mod kind {
    pub const STREAM: u32 = 1;
    pub const DATAGRAM: u32 = 2;
    pub const MESSAGE: u32 = 4;
    pub const BODY: u32 = 8;
    pub const ALL: u32 = STREAM | DATAGRAM | MESSAGE | BODY;
}

/// Of a counter or of an alert's detail.
pub fn is_name(name: &str) -> bool {
    (1..=LONGEST_NAME).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

messages! {
    /// On the socket.
    pub enum Greeting {
        Hello(Hello) = 1,
        /// With the version that both will speak.
        Welcome(u32) = 2,
        Refused(String) = 3,
    }

    /// From the host.
    pub enum Request {
        AddRule(Rule) = 4,
        DeleteRule(u64) = 5,
        Job(Job) = 6,
        EndFlow(u64) = 7,
    }

    /// From the function: one for each rule added and each job, in their order.
    pub enum Answer {
        /// With the reason, if it is refused.
        Rule(Option<String>) = 8,
        Job(Report) = 9,
    }
}

records! {
    pub struct Hello {
        /// The highest that the function speaks.
        pub version: u32,
        pub name: String,
        /// To the server, and to the client.
        pub kinds: [u32; 2],
        pub fields: Vec<String>,
    }

    pub struct Rule {
        pub id: u64,
        /// Zero for none.
        pub replaces: u64,
        pub fid: u32,
        pub config: Vec<(String, String)>,
    }

    /// Bytes of the arena.
    #[derive(Copy)]
    pub struct Span {
        pub offset: u64,
        pub length: u32,
    }

    pub struct Job {
        pub rule: u64,
        pub kind: u32,
        pub to_client: bool,
        pub inline: bool,
        pub closed: bool,
        pub bytes: Span,
        /// How many of the bytes are window.
        pub fresh: u32,
        pub offset: u64,
        pub origin: u64,
        pub time: u64,
        pub tenant: u32,
        pub generation: u32,
        pub flow: Option<u64>,
        pub transaction: Option<u64>,
        pub protocol: u8,
        pub ipv6: bool,
        /// Of the sender, and of the receiver.
        pub addresses: [u128; 2],
        pub ports: [u16; 2],
        pub fields: Vec<Field>,
    }

    pub struct Field {
        /// In [`Hello::fields`].
        pub index: u16,
        pub fresh: bool,
        pub value: Span,
    }

    pub struct Report {
        /// The function wants to hear when the flow ends.
        pub keeps_slot: bool,
        pub findings: Vec<Finding>,
        /// Findings beyond [`MOST_FINDINGS`].
        pub left_out: u32,
        pub counts: Vec<(String, u64)>,
    }

    pub struct Finding {
        /// Counted from the start of [`Job::bytes`].
        pub end: u32,
        pub drops: bool,
        pub alert: Alert,
    }

    pub struct Alert {
        pub sid: u32,
        pub severity: u8,
        pub msg: String,
        pub category: String,
        pub details: Vec<(String, String)>,
    }
}

impl Report {
    /// Whether it keeps the limits, as the answer to a job of `length` bytes.
    pub fn check(&self, length: u32) -> Result<(), &'static str> {
        if self.findings.len() > MOST_FINDINGS {
            return Err("an answer has too many findings");
        }
        if self.counts.len() > MOST_COUNTERS || !self.counts.iter().all(|(name, _)| is_name(name)) {
            return Err("an answer has too many counters, or one with a bad name");
        }
        if self.findings.iter().any(|finding| finding.end > length) {
            return Err("a finding ends outside its job");
        }
        if !self.findings.iter().all(|finding| finding.alert.is_within_limits()) {
            return Err("an alert is too large, or has a detail with a bad name");
        }
        Ok(())
    }
}

impl Alert {
    fn is_within_limits(&self) -> bool {
        let values = self.details.iter().map(|(_, value)| value);
        self.details.len() <= MOST_DETAILS
            && self.details.iter().all(|(name, _)| is_name(name))
            && values.chain([&self.msg, &self.category]).all(|text| text.len() <= LONGEST_TEXT)
    }
}
