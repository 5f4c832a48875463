//! A frame that the target has classified. It is decoded for its tuple, and nothing is looked up.

use pass_decode::{Decoder, Outcome, Packet};
use pass_protocol::wire::{Action, Metadata};
use pass_protocol::{DropReason, path};
use pass_runtime::Bank;
use pass_soft::{Arrival, Bound, Ruling, Target, fingerprint};

pub(super) struct Reader {
    /// It holds no fragment, and its counts are not read: the keeper gets such frames next.
    decoder: Decoder,
    packets: Vec<Packet>,
}

impl Reader {
    pub fn new(config: &pass_decode::Config) -> Self {
        let config = pass_decode::Config { fragment_memory: 0, inline: true, ..config.clone() };
        Self { decoder: Decoder::new(config), packets: Vec::new() }
    }

    /// What `target` would have returned. `None` if the metadata cannot be of this frame and this bank.
    pub fn read(
        &mut self,
        metadata: &Metadata,
        bytes: &[u8],
        arrival: &Arrival,
        bank: &Bank,
        target: &Target,
    ) -> Option<(Ruling, Vec<Bound>)> {
        let packet = self.innermost(bytes, arrival).filter(|it| describes(metadata, it))?;
        let &Metadata { fid, tenant, audited, resumed, .. } = metadata;
        let (owner, plan) = bank.look_up(tenant, fid)?;
        let is_inspected = metadata.path & (path::IDS | path::OUTSIDE) != 0;
        let drop = DropReason::from_number(metadata.drop_reason);
        let fits = metadata.action == Action::ToCpu
            && audited == drop.is_some()
            && (plan.is_audited || !audited)
            && if is_inspected { plan.is_inspected } else { audited && !metadata.wants_verdict };
        let (lane, fingerprint) = (target.lane_of(&packet), fingerprint(&packet, bytes));
        let ruling = Ruling {
            fid: Some(fid),
            owner,
            drop,
            audited,
            lane,
            fragment: None,
            packet: Some(packet),
        };
        let bound = is_inspected.then_some(Bound { packet, fid, owner, fingerprint, resumed });
        fits.then(|| (ruling, bound.into_iter().collect()))
    }

    /// Of a sound frame with no fragment and at most one tunnel.
    fn innermost(&mut self, bytes: &[u8], arrival: &Arrival) -> Option<Packet> {
        self.packets.clear();
        let outcome =
            self.decoder.decode(bytes, &arrival.frame, &mut Vec::new(), &mut self.packets);
        let is_plain = outcome == Outcome::Decoded
            && self.packets.iter().all(|packet| !packet.fragment && packet.depth <= 1);
        let packet = self.packets.last().filter(|_| is_plain)?;
        let is_flowless = pass_soft::is_neighbour_discovery(packet, bytes);
        Some(Packet { ingress: arrival.ingress, is_flowless, ..*packet })
    }
}

fn describes(metadata: &Metadata, packet: &Packet) -> bool {
    [packet.network_at, packet.transport_at]
        == [metadata.network_at, metadata.transport_at].map(u32::from)
}
