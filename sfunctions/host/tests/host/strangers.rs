//! Peers that do not use the SDK, and break the protocol.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};

use pass_host::{FunctionState, Tables};
use pass_ring::message::{Alert, Answer, Finding, Hello, Report, Request, VERSION, kind};
use pass_ring::{Descriptors, End, Receiver, Sender, handshake};
use rustix::process::{Uid, geteuid};
use serde_json::json;

use crate::rig::{AGES, LIVE, Pending, Rig, datagram, entry, eventually};

/// Of the ring to the host, in the shared memory.
const WRITTEN_AT: u64 = 256;
const BYTES_AT: u64 = 4096 + (1 << 20);

fn listening() -> (Rig, Tables, SocketAddr) {
    let rig = Rig::new(LIVE);
    let address = handshake::address(format!("@pass-test-{}", fastrand::u64(..)).as_ref()).unwrap();
    rig.host.listen(UnixListener::bind_addr(&address).unwrap());
    let tables = rig.build([entry(0, json!({}), json!({}))], None).unwrap();
    (rig, tables, address)
}

fn hello() -> Hello {
    Hello { version: VERSION, name: "probe".into(), kinds: [kind::DATAGRAM; 2], fields: Vec::new() }
}

struct Peer {
    socket: UnixStream,
    arena: OwnedFd,
    shared: Descriptors,
    sender: Sender,
    receiver: Receiver,
}

impl Peer {
    fn connect(address: &SocketAddr, hello: Hello) -> io::Result<Self> {
        let socket = UnixStream::connect_addr(address)?;
        let (arena, shared) = handshake::introduce(&socket, hello)?;
        let (sender, receiver) = shared.open(End::Function, usize::MAX)?;
        Ok(Self { socket, arena, shared, sender, receiver })
    }

    /// It has accepted its rule, and owes the answer to a job of four bytes.
    fn owing(rig: &mut Rig, tables: &Tables, address: &SocketAddr) -> (Self, Pending) {
        let mut peer = Self::connect(address, hello()).unwrap();
        assert!(matches!(peer.next(), Request::AddRule(_)));
        peer.answer(&Answer::Rule(None));
        let pending = rig.submit(tables, &[datagram("four")]);
        assert!(matches!(peer.next(), Request::Job(_)));
        (peer, pending)
    }

    fn next(&mut self) -> Request {
        loop {
            match self.receiver.receive().unwrap() {
                Some(Request::EndFlow(_)) => {}
                Some(request) => return request,
                None => _ = self.receiver.wait(&self.socket, Some(AGES)).unwrap(),
            }
        }
    }

    fn answer(&mut self, answer: &Answer) {
        self.sender.push(answer);
        self.sender.flush().unwrap();
    }

    fn scribble(&self, at: u64, bytes: &[u8]) {
        File::from(self.shared.rings.try_clone().unwrap()).write_all_at(bytes, at).unwrap();
        let bell = self.shared.bells[End::Host as usize].try_clone().unwrap();
        File::from(bell).write_all(&1u64.to_ne_bytes()).unwrap();
    }

    /// After the six bytes that answered its rule.
    fn send_raw(&self, bytes: &[u8]) {
        self.scribble(BYTES_AT + 6, bytes);
        self.scribble(WRITTEN_AT, &(6 + bytes.len() as u64).to_ne_bytes());
    }
}

fn report(end: u32, alert: Alert, count: usize) -> Answer {
    let findings = vec![Finding { end, drops: false, alert }; count];
    Answer::Job(Report { findings, ..Report::default() })
}

#[test]
fn a_bad_answer_is_cut_off_like_a_crash() {
    let counts = vec![("host.jobs".into(), 1)];
    let details: Vec<_> = (0..17).map(|nth| (format!("d{nth}"), String::new())).collect();
    let detailed = report(4, Alert { details, ..Alert::default() }, 1);
    let misdeeds: [&dyn Fn(&mut Peer); 12] = [
        &|peer| peer.answer(&Answer::Rule(None)),
        &|peer| peer.answer(&report(5, Alert::default(), 1)),
        &|peer| peer.answer(&report(4, Alert::default(), 257)),
        &|peer| peer.answer(&report(4, Alert { msg: "m".repeat(513), ..Alert::default() }, 1)),
        &|peer| peer.answer(&detailed),
        &|peer| peer.answer(&Answer::Job(Report { counts: counts.clone(), ..Report::default() })),
        &|peer| peer.scribble(WRITTEN_AT, &u64::MAX.to_ne_bytes()),
        &|peer| peer.send_raw(&[0xff; 4]),
        &|peer| peer.send_raw(&[0; 4]),
        &|peer| peer.send_raw(&[1, 0, 0, 0, 77]),
        &|peer| peer.send_raw(&[6, 0, 0, 0, 9, 0, 0xff, 0xff, 0xff, 0xff]),
        &|peer| peer.send_raw(&[7, 0, 0, 0, 8, 1, 1, 0, 0, 0, 0xff]),
    ];
    let (mut rig, tables, address) = listening();
    for (count, misdeed) in (1..).zip(misdeeds) {
        let (mut peer, pending) = Peer::owing(&mut rig, &tables, &address);
        misdeed(&mut peer);
        assert_eq!(pending.wait().verdicts, "c");
        assert_eq!(
            (rig.status().state, rig.count("host.violations")),
            (FunctionState::Down, count)
        );
        assert_eq!(peer.socket.read(&mut [0]).unwrap(), 0);
    }
}

#[test]
fn an_answer_that_is_not_owed_is_cut_off() {
    let (mut rig, tables, address) = listening();
    let (mut peer, pending) = Peer::owing(&mut rig, &tables, &address);
    (0..2).for_each(|_| peer.answer(&Answer::Job(Report::default())));
    assert_eq!(pending.wait().verdicts, ".");
    eventually("it is cut off", || rig.count("host.violations") == 1);
}

#[test]
fn whatever_is_written_to_the_rings_the_packet_is_judged() {
    let (mut rig, tables, address) = listening();
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..40 {
        let (peer, pending) = Peer::owing(&mut rig, &tables, &address);
        let body: Vec<u8> =
            (0..60).map(|_| [0, 0, 0, 1, random.u8(..)][random.usize(..5)]).collect();
        peer.send_raw(&[&[61, 0, 0, 0, 9], &body[..]].concat());
        peer.scribble(64 * random.u64(..8), &random.u64(..).to_ne_bytes());
        drop(peer);
        assert_eq!(pending.wait().verdicts.len(), 1);
        eventually("it is down", || rig.status().state == FunctionState::Down);
    }
}

#[test]
fn its_text_stays_text_in_the_log() {
    let (mut rig, tables, address) = listening();
    let (mut peer, pending) = Peer::owing(&mut rig, &tables, &address);
    let msg = "\"}\n{\"event_type\":\"alert\"";
    peer.answer(&report(4, Alert { msg: msg.into(), ..Alert::default() }, 1));
    let alerts = pending.wait().alerts;
    assert_eq!((alerts.len(), &alerts[0]["alert"]["signature"]), (1, &json!(msg)));
}

#[test]
fn it_can_neither_write_the_arena_nor_shrink_the_rings() {
    let (_rig, _tables, address) = listening();
    let peer = Peer::connect(&address, hello()).unwrap();
    let arena = File::from(peer.arena);
    assert!(arena.write_at(b"x", 0).is_err());
    assert_eq!(arena.metadata().unwrap().permissions().mode() & 0o222, 0);
    assert!(File::from(peer.shared.rings).set_len(0).is_err());
}

#[test]
fn a_bad_hello_is_refused_with_its_reason() {
    let (rig, _tables, address) = listening();
    let refusal = |hello| Peer::connect(&address, hello).err().unwrap().to_string();
    assert!(refusal(Hello { version: 0, ..hello() }).contains("not a hello"));
    assert!(refusal(Hello { name: "a b".into(), ..hello() }).contains("is not 1 to 64 of"));
    assert!(refusal(Hello { kinds: [1 << 20, 0], ..hello() }).contains("a kind of job"));
    assert!(
        refusal(Hello { kinds: [kind::MESSAGE, 0], ..hello() }).contains("none of their fields")
    );
    assert!(refusal(Hello { fields: vec!["htp".into()], ..hello() }).contains("field \"htp\""));
    assert_eq!(rig.status().state, FunctionState::Down);

    let _first = Peer::connect(&address, Hello { version: VERSION + 1, ..hello() }).unwrap();
    assert!(refusal(hello()).contains("another process is connected"));
}

#[test]
fn another_user_is_refused() {
    if !geteuid().is_root() {
        return eprintln!("skipped: only root can connect as another user");
    }
    let (_rig, _tables, address) = listening();
    let stranger = std::thread::spawn(move || {
        rustix::thread::set_thread_uid(Uid::from_raw(12345)).unwrap();
        Peer::connect(&address, hello()).err().unwrap().to_string()
    });
    assert!(stranger.join().unwrap().contains("only root and the engine's user"));
}
