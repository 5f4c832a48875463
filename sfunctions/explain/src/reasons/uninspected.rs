//! Traffic that the engine has kept from the rule, as a replay with other settings shows.

use super::{Case, listed};
use crate::relief::Relief;
use crate::spelling::counted;
use crate::{Cause, Reason};

impl Case<'_> {
    pub(super) fn uninspected(&self, first: Relief) -> Reason {
        let config = self.setup.config;
        let (cause, why) = match first {
            Relief::Checksums => (
                Cause::BadChecksum,
                format!(
                    "The TCP checksum is bad in {} of this flow, and those join no stream. That is \
                     usual in a capture from a host with checksum offload.",
                    counted(self.evidence.facts.bad_checksums, "packet")
                ),
            ),
            Relief::Firewall => (
                Cause::Firewall,
                "The stateful firewall drops packets of this flow before any rule sees them, since \
                 they fit no state of their connection."
                    .into(),
            ),
            Relief::Midstream => (
                Cause::NotEstablished,
                "The flow is not established: its handshake is not in the capture. So it has no \
                 stream and no application protocol."
                    .into(),
            ),
            Relief::OneSided => (
                Cause::NotEstablished,
                "The flow is not established: the capture has only part of its handshake.".into(),
            ),
            Relief::Encrypted => (
                Cause::Encrypted,
                "The bytes come after encryption has begun, where rules are not tried.".into(),
            ),
            Relief::RegexLimit => {
                (Cause::Limit, "A regex reaches its match limit, which counts as no match.".into())
            }
            Relief::StepLimit => {
                (Cause::Limit, "The rule backtracks too far, which counts as no match.".into())
            }
            Relief::Window => (
                Cause::Window,
                format!("The match spans more than the window of {} bytes.", config.track.window),
            ),
        };
        let flags: Vec<_> = self.reliefs.iter().map(|relief| relief.flag(config)).collect();
        let outlook = self.outlook(self.evidence.standing.reached);
        Reason::new(cause, why).advise(format!("With {}, {outlook}.", listed(&flags, "and")))
    }
}
