//! What the judge has reached by itself, so that it cannot pass by leaving everything to its host.

use std::collections::BTreeMap;

use pass_protocol::DropReason;
use pass_protocol::wire::{Claim, Metadata, Verdict};

use crate::Result;
use crate::layer::{Layer, Role};

const WANTED: &[(&str, &str)] = &[
    ("action", "ToPort ToCpu Drop"),
    ("answer", "flow pinhole"),
    ("drop", "Policy State Flow Spoofed NoEntry NotIp"),
    ("flag", "audited resumed to_client tunnel user"),
    ("method", "Get Head Post Put Delete Connect Options Trace Patch"),
    ("role", "Datagram Segment Request Reply Quote Error Discovery Ruled"),
    ("state", "None SynSent SynReceived Established HalfClosed Closing TimeWait Reset"),
    ("verdict", "Pass DropFlow BypassFlow Expect"),
];

#[derive(Default)]
pub struct Tally {
    frames: u64,
    unclassified: u64,
    /// Unclassified, though plain, never claimed and no SYN: it has found no room, or shares a mark.
    strays: u64,
    reached: BTreeMap<(&'static str, String), u64>,
}

impl Tally {
    fn reach(&mut self, topic: &'static str, name: String) {
        *self.reached.entry((topic, name)).or_default() += 1;
    }

    pub fn frame(&mut self, it: &Metadata, layers: &[Layer], is_targets: bool) {
        self.frames += 1;
        if it.unclassified {
            let is_syn = layers.iter().any(|it| it.tcp.flags[0] && !it.tcp.flags[1]);
            self.unclassified += 1;
            self.strays += u64::from(is_targets && !is_syn);
            return;
        }
        self.reach("action", format!("{:?}", it.action));
        self.reach("state", format!("{:?}", it.tcp_state));
        self.reach("method", format!("{:?}", it.http_method));
        layers.iter().for_each(|layer| self.reach("role", format!("{:?}", layer.role)));
        if let Some(reason) = DropReason::from_number(it.drop_reason) {
            self.reach("drop", format!("{reason:?}"));
        }
        let flags = [
            ("audited", it.audited),
            ("resumed", it.resumed),
            ("to_client", it.to_client),
            ("tunnel", layers.len() > 1 && layers[0].role != Role::Quote),
            ("user", it.user != 0),
        ];
        flags.iter().filter(|it| it.1).for_each(|it| self.reach("flag", it.0.into()));
    }

    pub fn answer(&mut self, answer: &Claim) {
        if answer.has_flow {
            self.reach("answer", if answer.pinhole { "pinhole" } else { "flow" }.into());
        }
    }

    pub fn verdict(&mut self, verdict: &Verdict) {
        if verdict.flow != 0 {
            self.reach("verdict", format!("{:?}", verdict.verdict_kind));
        }
    }

    pub fn report(&self, is_cramped: bool) -> Result {
        let Self { frames, unclassified, strays, reached } = self;
        let share = 100.0 - 100.0 * *unclassified as f64 / *frames as f64;
        println!("{frames} frames with no difference, {share:.1}% classified by the judge");
        println!("{strays} went to the host for want of room or by a shared mark");
        let wanted = WANTED.iter().flat_map(|&(topic, names)| {
            names.split(' ').map(move |name| (topic, name.to_string()))
        });
        let missed: Vec<_> = wanted.filter(|it| !reached.contains_key(it)).collect();
        if !missed.is_empty() {
            Err(format!("the judge has never reached {missed:?}"))
        } else if is_cramped == (*strays <= frames / 1000) {
            Err(format!("that is too {} for this table", if is_cramped { "few" } else { "many" }))
        } else {
            Ok(())
        }
    }
}
