//! Settings under which the engine inspects more. If a rule gets further with one, that is the cause.

use pass_counters::Counter;
use pass_protocol::DropReason;
use pass_runtime::{Config, Report};

/// How much wider a limit or the window becomes.
const WIDER: u32 = 16;
const WIDEST_WINDOW: u64 = 16 << 20;

/// In the order in which they are tried, each on top of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Relief {
    Checksums,
    /// The stateful firewall is taken out of the chains.
    Firewall,
    Midstream,
    OneSided,
    Encrypted,
    RegexLimit,
    StepLimit,
    Window,
}

impl Relief {
    pub const ALL: [Self; 8] = [
        Self::Checksums,
        Self::Firewall,
        Self::Midstream,
        Self::OneSided,
        Self::Encrypted,
        Self::RegexLimit,
        Self::StepLimit,
        Self::Window,
    ];

    /// Whether a run with this report has met what the relief lifts.
    pub fn may_help(self, report: &Report, config: &Config) -> bool {
        use pass_matching::Skip::{RegexLimit, StepLimit};
        use pass_track::Skip::{BadChecksum, Encrypted, HalfHandshake, NoHandshake};
        let has = |counter| report.not_inspected.iter().any(|&(raised, _)| raised == counter);
        match self {
            Self::Checksums => has(BadChecksum.description()),
            Self::Firewall => report.total.dropped.get(DropReason::State) > 0,
            Self::Midstream => has(NoHandshake.description()),
            Self::OneSided => has(HalfHandshake.description()),
            Self::Encrypted => has(Encrypted.description()),
            Self::RegexLimit => has(RegexLimit.description()),
            Self::StepLimit => has(StepLimit.description()),
            Self::Window => report.total.bytes > config.track.window,
        }
    }

    pub fn apply(self, Config { track, limits, .. }: &mut Config) {
        match self {
            Self::Checksums => track.verify_checksums = false,
            Self::Firewall => {}
            Self::Midstream => track.pickup.midstream = true,
            Self::OneSided => track.pickup.one_sided = true,
            Self::Encrypted => track.app.inspect_encrypted = true,
            Self::RegexLimit => {
                limits.regex_matches = limits.regex_matches.saturating_mul(WIDER * WIDER);
            }
            Self::StepLimit => limits.steps = limits.steps.saturating_mul(WIDER * WIDER),
            Self::Window => track.window = WIDEST_WINDOW.min(track.window * u64::from(WIDER)),
        }
    }

    /// How a user gets it, from `config`.
    pub fn flag(self, config: &Config) -> String {
        let mut config = config.clone();
        self.apply(&mut config);
        let Config { track, limits, .. } = config;
        match self {
            Self::Checksums => "-k none".into(),
            Self::Firewall => "no sfw in the policy's chain".into(),
            Self::Midstream => "--set stream.midstream=true".into(),
            Self::OneSided => "--set stream.async-oneside=true".into(),
            Self::Encrypted => "--set app-layer.protocols.tls.encryption-handling=full".into(),
            Self::RegexLimit => format!("--set pcre.match-limit={}", limits.regex_matches),
            Self::StepLimit => format!("--set detect.inspection-recursion-limit={}", limits.steps),
            Self::Window => format!("--set stream.window={}kb", track.window.div_ceil(1 << 10)),
        }
    }
}
