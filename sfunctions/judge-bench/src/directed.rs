//! What no script shows: rates, and the host's requests amid traffic or in its absence.

use std::net::{Ipv4Addr, SocketAddr};

use fastrand::Rng;
use pass_decode::build;
use pass_decode::tcp_flags::{ACK, SYN};
use pass_protocol::wire::{Action, Claim, Verdict, VerdictKind};
use pass_protocol::{DropReason, Port, TcpState};
use pass_soft::{Config, Handover};
use serde_json::json;

use crate::Result;
use crate::front::Front;
use crate::layer::{Layer, Role};
use crate::model::{Events, Model, Ruled};

const SERVER: ([u8; 4], u16) = ([198, 51, 100, 7], 80);

macro_rules! ensure {
    ($condition:expr) => {
        if !$condition {
            return Err(format!("{}:{}: {}", file!(), line!(), stringify!($condition)));
        }
    };
}

/// An empty judge, whose one entry has a strict `sfw` and an IDS.
struct Rig<'a> {
    model: &'a mut Model,
    front: Front,
}

fn client(flow: u32) -> SocketAddr {
    (Ipv4Addr::from(0x0a01_0000 + flow / 64), 40_000 + flow as u16 % 64).into()
}

fn claim(flow: u32, tag: u16) -> [u8; Claim::SIZE] {
    let claim = Claim {
        tag,
        lease: 30,
        protocol: 6,
        inside_port: client(flow).port(),
        outside_port: SERVER.1,
        inside_low: (0x0a01_0000 + flow / 64).into(),
        outside_low: u32::from_be_bytes(SERVER.0).into(),
        ..Claim::default()
    };
    claim.encode().expect("its fields fit")
}

fn is_dropped_as(it: &Ruled, reason: DropReason) -> bool {
    (it.metadata.action, it.metadata.drop_reason) == (Action::Drop, reason.number())
}

impl<'a> Rig<'a> {
    fn new(model: &'a mut Model) -> Self {
        let chain = json!([{"function": "sfw"}, {"function": "ids"}]);
        let tables = json!({"format": 1, "entries": [{"fid": 0, "priority": 1, "chain": chain}]});
        let (tables, config) = (serde_json::from_value(tables), Config::default());
        model.forget(&config, &mut Rng::with_seed(1));
        Self { model, front: Front::new(tables.expect("they are tables"), &config) }
    }

    /// The handshake, and then the client's data.
    fn segment(&self, flow: u32, number: u32) -> Vec<Layer> {
        let (up, down) =
            (build::tcp(client(flow), SERVER.into()), build::tcp(SERVER.into(), client(flow)));
        let (port, packet) = match number {
            0 => (Port::Inside, up.flags(SYN).seq(999)),
            1 => (Port::Outside, down.flags(SYN | ACK).seq(4999).ack(1000)),
            _ => (Port::Inside, up.flags(ACK).seq(998 + number).ack(5000).payload(b"x")),
        };
        self.front.layers(port, &packet.ethernet())
    }

    fn queue(&mut self, segments: impl IntoIterator<Item = (u32, u32)>) {
        for (flow, number) in segments {
            let layers = self.segment(flow, number);
            self.model.frame(&layers, || 0);
        }
    }

    fn send(&mut self, segments: impl IntoIterator<Item = (u32, u32)>) -> Result<Events> {
        self.queue(segments);
        self.model.run(0)
    }
}

pub fn it_takes_a_layer_a_cycle(model: &mut Model, flows: u32, each: u32) -> Result {
    let segments = (0..each).flat_map(|number| (0..flows).map(move |flow| (flow, number)));
    let rulings = Rig::new(model).send(segments)?.rulings;
    ensure!(rulings.len() as u32 == flows * each);
    let (latency, lasts) = (rulings[0].cycle, &rulings[(flows * (each - 1)) as usize..]);
    let cycles = rulings[rulings.len() - 1].cycle - latency + 1;
    let kept = lasts.iter().filter(|it| it.metadata.tcp_state == TcpState::Established).count();
    let frames = rulings.len();
    println!("{kept} of {flows} flows kept: {frames} frames in {cycles} cycles, each in {latency}");
    ensure!(cycles == frames as u64);
    ensure!(kept as u32 >= flows - flows / 1000);
    ensure!(rulings.iter().all(|it| it.metadata.action == Action::ToCpu));
    Ok(())
}

pub fn a_claim_cuts_into_a_flow_at_full_rate(model: &mut Model) -> Result {
    let mut rig = Rig::new(model);
    rig.queue((0..50).map(|number| (0, number)));
    rig.model.claim(&claim(0, 7));
    let Events { rulings, answers, .. } = rig.send((50..200).map(|number| (0, number)))?;
    let judged = rulings.iter().take_while(|it| !it.metadata.unclassified).count();
    ensure!((50..70).contains(&judged) && answers.len() == 1 && answers[0].cycle < 100);
    ensure!(rulings[judged..].iter().all(|it| it.metadata.unclassified));
    let state =
        Handover::decode(&answers[0].message[Claim::SIZE..]).map_err(|it| it.to_string())?;
    ensure!(answers[0].claim.has_flow && state.inside.next == 998 + judged as u32);

    // Only a claim with the same tag gets the state again.
    rig.model.claim(&claim(0, 7));
    rig.model.claim(&claim(0, 8));
    rig.model.claim(&Claim::default().encode().expect("zeros fit"));
    let again = rig.model.run(50)?.answers;
    ensure!(again.len() == 3 && again[0].message == answers[0].message);
    ensure!(!again[1].claim.has_flow && !again[2].claim.has_flow && again[2].claim.answered);

    // A mark lasts for its lease, and then fades.
    rig.model.wait(30_000);
    ensure!(rig.send([(0, 0)])?.rulings[0].metadata.unclassified);
    rig.model.wait(2000);
    ensure!(rig.send([(0, 0)])?.rulings[0].metadata.tcp_state == TcpState::SynSent);
    Ok(())
}

pub fn a_verdict_acts_between_two_packets_and_on_one_incarnation(model: &mut Model) -> Result {
    let mut rig = Rig::new(model);
    let flow = rig.send([(0, 0)])?.rulings[0].metadata.flow;
    let verdict = Verdict { verdict_kind: VerdictKind::DropFlow, flow, ..Verdict::default() };
    rig.queue((1..50).map(|number| (0, number)));
    rig.model.verdict(&verdict);
    let rulings = rig.send((50..200).map(|number| (0, number)))?.rulings;
    let passed = rulings.iter().take_while(|it| it.metadata.flow == flow).count();
    ensure!((49..70).contains(&passed));
    ensure!(rulings[passed..].iter().all(|it| is_dropped_as(it, DropReason::Flow)));

    rig.model.wait(8_000_000);
    let successor = rig.send([(0, 0)])?.rulings[0].metadata.flow;
    rig.model.verdict(&verdict);
    rig.model.idle(1);
    ensure!(successor != flow && rig.send([(0, 1)])?.rulings[0].metadata.flow == successor);
    Ok(())
}

pub fn a_tunnel_is_tracked_only_if_its_inner_layer_passes(model: &mut Model) -> Result {
    let rig = Rig::new(model);
    // The judge does not read the protocol, so the keys of two other flows serve for the tunnels.
    for (tunnel, number) in [(1, 2), (2, 0), (2, 0)] {
        let mut outer =
            Layer { role: Role::Datagram, tcp: Default::default(), ..rig.segment(tunnel, 0)[0] };
        outer.entries.iter_mut().for_each(|entry| entry.path = 0);
        let inner = rig.segment(0, number)[0];
        rig.model.frame(&[outer, inner], || 0);
    }
    let rulings = rig.model.run(0)?.rulings;
    ensure!(is_dropped_as(&rulings[0], DropReason::State) && rulings[1].metadata.flow != 0);
    ensure!(rulings[2].cycle - rulings[1].cycle == 3);
    rig.model.claim(&claim(1, 7));
    rig.model.claim(&claim(2, 8));
    let answers = rig.model.run(0)?.answers;
    ensure!(!answers[0].claim.has_flow && answers[1].claim.has_flow);
    Ok(())
}

pub fn a_reset_forgets_flows_and_marks(model: &mut Model) -> Result {
    let mut rig = Rig::new(model);
    rig.model.reset(1);
    rig.send([(1, 0), (1, 1), (0, 0)])?;
    rig.model.claim(&claim(0, 7));
    rig.model.run(0)?;
    rig.model.reset(1);
    let rulings = rig.send([(0, 0), (1, 2)])?.rulings;
    ensure!(rulings[0].metadata.tcp_state == TcpState::SynSent);
    ensure!(is_dropped_as(&rulings[1], DropReason::State));
    Ok(())
}

/// `flows` are more than the table holds.
pub fn a_full_table_needs_its_host(model: &mut Model, flows: u32) -> Result {
    let mut rig = Rig::new(model);
    let syns = || (0..flows).map(|flow| (flow, 0));
    let hosted = rig.send(syns())?.rulings;
    ensure!(hosted.iter().any(|it| it.metadata.unclassified));

    // Without one, marks are ignored, and what needs its state and finds no room is dropped.
    rig.model.settings.has_host = false;
    rig.model.wait(0);
    let alone = rig.send(syns())?;
    for (hosted, alone) in hosted.iter().zip(&alone.rulings) {
        ensure!(hosted.metadata.unclassified || hosted.metadata.flow == alone.metadata.flow);
        ensure!(alone.metadata.flow != 0 || is_dropped_as(alone, DropReason::FlowsFull));
    }
    ensure!(alone.rulings.iter().any(|it| is_dropped_as(it, DropReason::FlowsFull)));
    rig.front.tables.entries[0].chain.remove(0);
    let stateless = rig.send(syns())?.rulings;
    ensure!(stateless.iter().all(|it| it.metadata.path != 0 && it.metadata.drop_reason == 0));
    Ok(())
}
