//! `alert` records, of rules and of outside functions.

use std::collections::BTreeMap;

use pass_matching::{Finding, Found, Matched};
use pass_rules::Rule;
use pass_track::{App, Payload, Work};
use serde::Serialize;

use super::record::{FLUSH, Host, Record, app_name};
use super::{Eve, Event, Evidence, Exchange, Object, protocols};
use crate::flow_state::FlowState;

/// Keeps the sids of outside functions apart from those of rules, whose gid is 1.
const FUNCTION_GID: u32 = 1_000_000;

pub(crate) struct RuleAlert<'a> {
    pub rule: &'a Rule,
    pub blocked: bool,
    pub would_block: bool,
    pub shows_file: bool,
    /// The rule is a tenant's own, and not of a shared set.
    pub is_tenants: bool,
    pub finding: &'a Finding,
    pub work: &'a Work,
    pub state: &'a FlowState,
    pub matched: Option<Matched>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FunctionAlert<'a> {
    pub function: &'a str,
    pub sid: u32,
    pub msg: &'a str,
    pub category: &'a str,
    pub severity: u8,
    pub blocked: bool,
    /// It would have been blocked, were its entry not audited.
    pub would_block: bool,
    /// Names and values.
    pub details: &'a [(&'a str, &'a str)],
}

#[derive(Default, Serialize)]
struct Body<'a> {
    #[serde(skip_serializing_if = "Object::is_empty")]
    metadata: Object,
    #[serde(skip_serializing_if = "Option::is_none")]
    tx_id: Option<u64>,
    alert: Signature<'a>,
    #[serde(flatten)]
    app: Object,
    #[serde(skip_serializing_if = "Object::is_empty")]
    frame: Object,
    #[serde(flatten)]
    evidence: Object,
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<[Object; 1]>,
}

#[derive(Default, Serialize)]
struct Signature<'a> {
    action: &'static str,
    gid: u32,
    signature_id: u32,
    rev: u32,
    signature: &'a str,
    category: &'a str,
    severity: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<Host>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Host>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    metadata: BTreeMap<&'a str, Vec<&'a str>>,
}

fn action(blocked: bool) -> &'static str {
    if blocked { "blocked" } else { "allowed" }
}

fn vni(event: &Event) -> Option<u32> {
    Some(event.packet.segment.vni).filter(|&vni| vni != 0)
}

impl<'a> Signature<'a> {
    fn new(alert: &RuleAlert<'a>, event: &Event) -> Self {
        let about = &alert.rule.about;
        let mut metadata = BTreeMap::<_, Vec<_>>::new();
        about.metadata().for_each(|(key, value)| metadata.entry(key).or_default().push(value));
        let tuple = event.tuple_from(alert.finding.side);
        let host = |end| Host::new(&tuple, end, event.packet.has_ports());
        Self {
            action: action(alert.blocked),
            gid: about.gid,
            signature_id: about.sid,
            rev: about.rev,
            signature: &about.msg,
            category: &about.class,
            severity: about.severity,
            source: about.target.map(|end| host(1 - end)),
            target: about.target.map(host),
            metadata,
        }
    }
}

impl Eve {
    pub(crate) fn write_alert(
        &self,
        event: &Event,
        (alert, evidence): (&RuleAlert, &Evidence),
        log: &mut Vec<u8>,
    ) {
        let RuleAlert { finding, work, state, .. } = *alert;
        let flow_app = event.flow.map(|flow| flow.app).unwrap_or_default();
        let (app, transaction) = match finding.found {
            Found::InStream { job, .. } => {
                (flow_app, Some(&work.streams[job as usize].transaction))
            }
            Found::InMessage { job, .. } => {
                let job = &work.messages[job as usize];
                (App::Is(job.protocol), Some(&job.transaction))
            }
            _ => (flow_app, None),
        };
        let body = Body {
            metadata: state.variables(),
            frame: super::frame::of(finding, work),
            evidence: evidence.of(finding, work),
            tx_id: transaction.and_then(|transaction| transaction.id),
            alert: Signature::new(alert, event),
            app: (app.protocol().zip(transaction.and_then(Exchange::of)))
                .map(|(app, exchange)| protocols::describe(app, &exchange))
                .unwrap_or_default(),
            files: super::file::of_alert(alert),
        };
        let mut record = Record::new(self, event, finding.side, "alert", body);
        (record.app_proto, record.pass.would_block) = (app_name(app), alert.would_block);
        record.pass.own_rule = event.label.tenant.as_ref().map(|_| alert.is_tenants);
        record.pass.vni = vni(event);
        record.pass.matched = alert.matched.as_ref().map(Into::into);
        if work.steps[finding.step as usize].payload == Payload::Flush {
            record.pkt_src = FLUSH;
        }
        record.write(log);
    }

    pub fn write_function_alert(&self, event: &Event, alert: &FunctionAlert, log: &mut Vec<u8>) {
        let signature = Signature {
            action: action(alert.blocked),
            gid: FUNCTION_GID,
            signature_id: alert.sid,
            signature: alert.msg,
            category: alert.category,
            severity: alert.severity,
            ..Signature::default()
        };
        let body = Body { alert: signature, ..Body::default() };
        let mut record = Record::new(self, event, event.side(), "alert", body);
        (record.pass.function, record.pass.would_block) = (Some(alert.function), alert.would_block);
        record.pass.vni = vni(event);
        record.pass.details = alert.details.iter().copied().collect();
        record.write(log);
    }
}
