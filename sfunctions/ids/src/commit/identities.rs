//! Commits the identities of a batch, each after the findings of its own packet.

use pass_protocol::applications::Treatment;
use pass_protocol::{DropReason, Judgement};

use super::Committer;
use crate::applications::describe;
use crate::eve::Event;
use crate::flow_state::Fate;
use crate::journal::Batch;
use crate::turn::{StepKey, key_of};

impl Committer {
    pub(super) fn gather_identities(&mut self, batch: Batch) {
        for (share, inspected) in (0..).zip(batch.shares) {
            let identities = inspected.work.identities.iter().enumerate();
            let keyed = identities.map(|(at, it)| (key_of(inspected.work, share, it.0), at));
            self.identities.extend(keyed);
        }
        self.identities.sort_unstable_by(|a, b| b.cmp(a));
    }

    /// Those of the steps before `next`, or else all that are left.
    pub(super) fn commit_identities(
        &mut self,
        batch: Batch,
        next: Option<StepKey>,
        judgements: &mut [Judgement],
        log: &mut Vec<u8>,
    ) {
        while let Some((key, at)) = self.identities.pop_if(|it| next.is_none_or(|next| it.0 < next))
        {
            self.journal.catch_up(batch, Some(key), &self.flows, log);
            self.commit_identity(batch, (key, at), &mut judgements[key.0 as usize], log);
        }
    }

    fn commit_identity(
        &mut self,
        Batch { tables, shares, frames_before }: Batch,
        (key @ (frame, _, share, step), at): (StepKey, usize),
        judgement: &mut Judgement,
        log: &mut Vec<u8>,
    ) {
        let work = shares[share as usize].work;
        let (step, identity) = (&work.steps[step as usize], &work.identities[at].1);
        let (packet, route) = (work.packet_of(step), work.route_of(step));
        let (entry, place) = (tables.entry_of(route), (self.commits, frame));
        let Some(flow) = &step.flow else { return };
        if let Some(state) = self.flows.get_mut(&flow.id)
            && (matches!(state.fate, Some(Fate::Dropped { .. }))
                || state.is_bypassed(packet, place))
        {
            return;
        }
        // Anyone can forge the bytes in a SYN, so they cannot vouch for a connection.
        let vouches = flow.established || flow.streamed.is_none();
        let treatment = entry.applications.treatment(identity);
        let action = match treatment {
            Treatment::Deny => {
                let mut denial = Judgement::dropping(DropReason::Policy);
                if route.inline {
                    let state = self.flows.entry(flow.id).or_default();
                    self.enforcer.condemn(state, (work, step), place, false);
                    denial.condemns_flow = true;
                }
                let denial = denial.under_audit(!route.inline);
                judgement.merge(denial);
                self.journal.note(tables, key, denial);
                if route.inline { "blocked" } else { "would_block" }
            }
            Treatment::Bypass if vouches && judgement.drop.is_none() && step.refusal.is_none() => {
                self.flows.entry(flow.id).or_default().bypass_from(place);
                self.has_bypassed = true;
                "bypassed"
            }
            _ => "allowed",
        };
        if treatment == Treatment::Deny || tables.logs.has("application") {
            let number = frames_before.map(|frames| frames + u64::from(frame) + 1);
            let event = Event { packet, flow: Some(flow), label: &entry.label, number };
            let members = describe(identity, action);
            tables.eve.write_record((&event, flow.client()), "application", members, log);
        }
    }
}
