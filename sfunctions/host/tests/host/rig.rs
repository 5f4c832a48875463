//! A tracker and a host, with no runtime between them.

use std::net::SocketAddr;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use pass_arena::{Arena, Pool};
use pass_decode::build::{self, Builder};
use pass_decode::tcp_flags::{ACK, SYN};
use pass_decode::{Decoder, Frame, LINKTYPE_ETHERNET};
use pass_host::{Config, Done, FunctionState, FunctionStatus, Host, Reply, Tables};
use pass_ids::Label;
use pass_protocol::{DropReason, Fid, Judgement, Owner, Uninspected};
use pass_track::{Route, Tracker, Work};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use serde_json::{Value, json};

use crate::probe;

/// No test waits this long unless it fails.
pub const AGES: Duration = Duration::from_secs(60);
pub const LIVE: Config = Config { hang_after: AGES, blocking: false, community_seed: None };

/// The function is `probe`. `more` holds `mode`, and members of the entry.
pub fn entry(fid: Fid, config: Value, more: Value) -> Value {
    let mut entry = json!({"fid": fid, "priority": 1, "policy": "p", "chain": [{"function": "probe", "config": config}]});
    for (key, value) in more.as_object().unwrap() {
        let place = if key == "mode" { &mut entry["chain"][0] } else { &mut entry };
        place[key] = value.clone();
    }
    entry
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + AGES;
    while !holds() {
        assert!(Instant::now() < deadline, "never came true: {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub struct Rig {
    pub host: Arc<Host>,
    pub route: Route,
    pool: Pool,
    tracker: Tracker,
}

impl Rig {
    pub fn new(config: Config) -> Self {
        let arena = Arena::new(1 << 30).unwrap();
        let pool = Pool::new(&arena, 1 << 20);
        let tracker = Tracker::new(pass_track::Config::default(), pool.clone(), 0, 1);
        let route = Route { inline: true, ..Route::default() };
        Self { host: Host::new(&arena, config).unwrap(), route, pool, tracker }
    }

    /// With a probe that wants streams and datagrams, and one entry.
    pub fn running(config: Value, more: Value) -> (Self, Tables) {
        let rig = Self::new(LIVE);
        rig.start();
        let tables = rig.build([entry(0, config, more)], None).unwrap();
        (rig, tables)
    }

    pub fn start(&self) {
        self.host.start("probe", &probe::command("Stream Datagram")).unwrap();
    }

    pub fn build(
        &self,
        entries: impl IntoIterator<Item = Value>,
        previous: Option<&Tables>,
    ) -> Result<Tables, String> {
        let document = json!({"format": 1, "entries": Vec::from_iter(entries)});
        let document: pass_protocol::tables::Tables = serde_json::from_value(document).unwrap();
        let label = |fid: Fid| {
            let owner = Owner { tenant: document.entries[fid as usize].tenant, generation: 0 };
            Label { owner, tenant: None, policy: "p".into() }
        };
        self.host.build(&document, &label, previous)
    }

    pub fn status(&self) -> FunctionStatus {
        self.host.status().remove(0)
    }

    pub fn count(&self, counter: &str) -> u64 {
        self.status().counters.get(counter).copied().unwrap_or(0)
    }

    pub fn signal(&self, signal: Signal) {
        let pid = Pid::from_raw(self.status().pid.unwrap() as i32).unwrap();
        kill_process(pid, signal).unwrap();
        if signal == Signal::STOP {
            waitpid(Some(pid), WaitOptions::UNTRACED).unwrap();
        }
    }

    pub fn kill(&self) {
        self.signal(Signal::KILL);
        eventually("it is down", || self.status().state == FunctionState::Down);
    }

    /// The frames are one batch.
    pub fn submit(&mut self, tables: &Tables, frames: &[Builder]) -> Pending {
        let frames: Vec<_> = frames.iter().map(Builder::ethernet).collect();
        let mut bytes = self.pool.buffer(frames.iter().map(Vec::len).sum());
        let (mut decoder, mut packets) = (Decoder::new(Default::default()), Vec::new());
        for (index, frame) in (0..).zip(&frames) {
            let (at, len) = (bytes.len() as u32, frame.len() as u32);
            bytes.append(frame);
            let frame = Frame { at, len, wire_len: len, link: LINKTYPE_ETHERNET, time: 1, index };
            decoder.decode(&bytes, &frame, &mut Vec::new(), &mut packets);
        }
        let mut work = Work::default();
        (work.captured, work.wanted) = (bytes.view(0..bytes.len()), tables.wanted());
        packets.into_iter().for_each(|packet| work.push(packet, self.route));
        self.tracker.track(&mut work);
        self.hand_over(tables, &work)
    }

    pub fn run(&mut self, tables: &Tables, frames: &[Builder]) -> Outcome {
        self.submit(tables, frames).wait()
    }

    pub fn end_all_flows(&mut self, tables: &Tables) -> Outcome {
        let mut work = Work::default();
        work.now = u64::MAX / 2;
        self.tracker.expire(&mut work);
        self.hand_over(tables, &work).wait()
    }

    fn hand_over(&self, tables: &Tables, work: &Work) -> Pending {
        let (sender, replies) = mpsc::channel();
        let done: Done = Arc::new(move |reply| _ = sender.send(reply));
        Pending { due: self.host.submit(tables, work, Some(0), &done), replies }
    }
}

pub struct Pending {
    due: usize,
    replies: mpsc::Receiver<Reply>,
}

pub struct Outcome {
    /// A letter for each judgement, in the order of the frames: see [`letter`].
    pub verdicts: String,
    pub judgements: Vec<Judgement>,
    pub alerts: Vec<Value>,
}

impl Pending {
    /// The replies that have come so far.
    pub fn so_far(&mut self) -> Outcome {
        let replies: Vec<_> = self.replies.try_iter().collect();
        self.due -= replies.len();
        Outcome::of(replies)
    }

    pub fn wait(self) -> Outcome {
        let replies = (0..self.due).map(|_| self.replies.recv_timeout(AGES).unwrap()).collect();
        assert!(self.replies.try_recv().is_err(), "a reply too many");
        Outcome::of(replies)
    }
}

fn letter(judgement: &Judgement) -> char {
    match (judgement.drop.or(judgement.audited), judgement.uninspected) {
        (None, None) => '.',
        (None, Some(Uninspected::FunctionDown)) => 'o',
        (Some(DropReason::FunctionDown), None) => 'c',
        (Some(DropReason::Function), None) => 'D',
        (Some(DropReason::Flow), None) => 'f',
        _ => panic!("{judgement:?}"),
    }
}

impl Outcome {
    fn of(replies: Vec<Reply>) -> Self {
        let mut judged: Vec<_> =
            replies.iter().flat_map(|reply| reply.judgements.clone()).collect();
        judged.sort_by_key(|(frame, _)| *frame);
        let judgements: Vec<_> = judged.into_iter().map(|(_, judgement)| judgement).collect();
        let lines = replies.iter().flat_map(|reply| str::from_utf8(&reply.log).unwrap().lines());
        let alerts: Vec<_> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(alerts.len() as u64, replies.iter().map(|reply| reply.alerts).sum::<u64>());
        Self { verdicts: judgements.iter().map(letter).collect(), judgements, alerts }
    }

    pub fn details(&self, name: &str) -> Vec<&str> {
        self.alerts.iter().map(|alert| alert["pass"]["details"][name].as_str().unwrap()).collect()
    }
}

pub const CLIENT: usize = 0;
pub const SERVER: usize = 1;

pub fn datagram(payload: impl AsRef<[u8]>) -> Builder {
    build::udp("10.0.0.1:5000".parse().unwrap(), "192.0.2.1:53".parse().unwrap()).payload(payload)
}

pub struct Connection {
    ends: [SocketAddr; 2],
    next: [u32; 2],
}

impl Connection {
    pub fn new(port: u16) -> Self {
        Self { ends: [([10, 0, 0, 1], port).into(), ([192, 0, 2, 1], 80).into()], next: [100, 900] }
    }

    pub fn open(rig: &mut Rig, tables: &Tables, port: u16) -> Self {
        let mut connection = Self::new(port);
        assert!(rig.run(tables, &connection.handshake()).verdicts.chars().all(|said| said == '.'));
        connection
    }

    pub fn handshake(&mut self) -> [Builder; 3] {
        [(CLIENT, SYN), (SERVER, SYN | ACK), (CLIENT, ACK)].map(|(side, flags)| {
            let segment = self.send(side, "").flags(flags);
            self.next[side] += u32::from(flags & SYN != 0);
            segment
        })
    }

    pub fn send(&mut self, side: usize, bytes: impl AsRef<[u8]>) -> Builder {
        let segment = build::tcp(self.ends[side], self.ends[1 - side]).payload(&bytes);
        let segment = segment.seq(self.next[side]).ack(self.next[1 - side]);
        self.next[side] += bytes.as_ref().len() as u32;
        segment
    }

    pub fn say(&mut self, bytes: impl AsRef<[u8]>) -> Builder {
        self.send(CLIENT, bytes)
    }
}
