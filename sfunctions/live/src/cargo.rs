//! A live share's parcels: into the arena for track, and back to the reorder stage as verdicts.

use std::sync::Arc;

use pass_arena::{Buffer, Pool};
use pass_decode::Packet;
use pass_host::{Done, Reply};
use pass_ids::{Inspected, Wish};
use pass_protocol::Judgement;
use pass_protocol::tables::TenantId;
use pass_soft::Bound;

use crate::shares::Boxed;
use crate::traffic::Parcel;
use crate::{Device, lock};

pub(crate) type Share = pass_runtime::Share<Cargo>;

/// A parcel's index is the `frame` of its packet.
#[derive(Default)]
pub(crate) struct Cargo {
    pub parcels: Vec<Parcel>,
    /// Commit's, like the next.
    pub judgements: Vec<Judgement>,
    pub wishes: Vec<Wish>,
    /// What its tasks have taken so far.
    pub nanoseconds: u64,
}

fn source_of(parcel: &Parcel) -> &[u8] {
    if parcel.bound().packet.rebuilt { &parcel.frame.rebuilt } else { &parcel.frame.bytes }
}

/// Copies the packet, without its link headers, and returns it with its new offsets.
fn moved_to(buffer: &mut Buffer, packet: &Packet, source: &[u8]) -> Packet {
    let shift = (buffer.len() as u32).wrapping_sub(packet.network_at);
    buffer.append(&source[packet.network_at as usize..packet.end as usize]);
    let Packet { network_at, transport_at, payload_at, end, .. } = *packet;
    let [network_at, transport_at, payload_at, end] =
        [network_at, transport_at, payload_at, end].map(|offset| offset.wrapping_add(shift));
    Packet { network_at, transport_at, payload_at, end, ..*packet }
}

/// Done by the worker that is about to track them, which so gets them into its cache.
pub(crate) fn unload(share: &mut Share, pool: &Pool) {
    let Share { work, cargo: Cargo { parcels, .. }, .. } = share;
    if parcels.is_empty() || !work.packets.is_empty() {
        return;
    }
    let mut buffer = pool.buffer(parcels.iter().map(|parcel| source_of(parcel).len()).sum());
    for (frame, parcel) in (0..).zip(parcels.iter()) {
        let bound @ Bound { packet, .. } = parcel.bound();
        let packet = Packet { frame, ..moved_to(&mut buffer, packet, source_of(parcel)) };
        work.push(packet, parcel.frame.bank.route(bound));
    }
    work.captured = buffer.view(0..buffer.len());
    (work.rebuilt, work.now) = (work.captured.clone(), parcels[0].frame.time);
}

/// A share is one tenant's. One that is on an errand counts as the operator's.
fn tenant_of(share: &Share) -> TenantId {
    share.cargo.parcels.first().map_or(0, |parcel| parcel.frame.load.owner.tenant)
}

impl Device {
    /// The share goes on to commit meanwhile: a slow function holds up only the packets that need it.
    pub(crate) fn call_functions(self: &Arc<Self>, share: &Share) {
        let functions = &share.bank().functions;
        if functions.is_empty() && share.work.ended.is_empty() {
            return;
        }
        let receipts: Vec<_> = share.cargo.parcels.iter().map(Parcel::receipt).collect();
        let (device, tenant) = (self.clone(), tenant_of(share));
        let done: Done = Arc::new(move |reply: Reply| {
            device.log.write_for(tenant, &reply.log);
            let mut board = lock(&device.board);
            board.function_alerts += reply.alerts;
            for (frame, judgement) in reply.judgements {
                board.traffic.judge(receipts[frame as usize], judgement);
            }
            board.traffic.release();
            if board.unsent() > 0 || board.is_stopping() {
                device.wake_one(&board);
            }
        });
        self.runtime.host.submit(functions, &share.work, None, &done);
    }

    pub(crate) fn commit(&self, shares: &mut [Boxed]) {
        let (mut committer, mut log) = (lock(&self.committer), Vec::new());
        for share in shares {
            let mut judgements = std::mem::take(&mut share.cargo.judgements);
            judgements.resize(share.cargo.parcels.len(), Judgement::default());
            let inspected = Inspected { work: &share.work, findings: &share.inspection.findings };
            committer.commit(&share.bank().ids, &[inspected], None, &mut judgements, &mut log);
            share.cargo.judgements = judgements;
            share.cargo.wishes.extend(committer.wishes());
            share.clear();
            self.log.write_for(tenant_of(share), &log);
            log.clear();
        }
    }
}
