//! Both ends of the rings in one process, and the layout of messages.

use std::os::unix::net::UnixStream;
use std::time::Duration;

use pass_ring::message::{Alert, Answer, Field, Finding, Job, Report, Request, Rule, Span};
use pass_ring::{Descriptors, End, Message, ReadOnly, Wire, Woken};

fn text(random: &mut fastrand::Rng) -> String {
    (0..random.usize(..60)).map(|_| random.char(..)).collect()
}

fn request(random: &mut fastrand::Rng) -> Request {
    let span = Span { offset: random.u64(..), length: random.u32(..) };
    match random.u8(..3) {
        0 => Request::EndFlow(random.u64(..)),
        1 => Request::AddRule(Rule {
            id: random.u64(..),
            config: (0..random.usize(..4)).map(|_| (text(random), text(random))).collect(),
            ..Rule::default()
        }),
        _ => Request::Job(Job {
            bytes: span,
            flow: random.bool().then(|| random.u64(..)),
            addresses: [random.u128(..), 1],
            fields: vec![Field { index: 3, fresh: true, value: span }; random.usize(..5)],
            ..Job::default()
        }),
    }
}

#[test]
fn messages_of_any_size_arrive_whole_and_in_order() {
    for seed in 0..200 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let shared = Descriptors::create(random.usize(1..600)).unwrap();
        let (mut sender, _) = shared.open(End::Host, 0).unwrap();
        let (_, mut receiver) = shared.open(End::Function, usize::MAX).unwrap();
        let (mut sent, mut received) = (Vec::new(), Vec::new());
        while received.len() < 40 {
            match random.u8(..3) {
                0 if sent.len() < 40 => {
                    sent.push(request(random));
                    sender.push(&sent[sent.len() - 1]);
                }
                1 => _ = sender.flush().unwrap(),
                _ => received.extend(receiver.receive::<Request>().unwrap()),
            }
        }
        assert_eq!(received, sent, "seed {seed}");
    }
}

/// Neither end has a timeout, so a lost wake-up would stop both.
#[test]
fn no_wake_up_is_lost() {
    const COUNT: u64 = 3000;
    for capacity in [5, 64, 4096] {
        let shared = Descriptors::create(capacity).unwrap();
        let (host_socket, function_socket) = UnixStream::pair().unwrap();
        let (mut sender, mut receiver) = shared.open(End::Function, 64).unwrap();
        let echo = std::thread::spawn(move || {
            loop {
                while let Some(request) = receiver.receive::<Request>().unwrap() {
                    sender.push(&request);
                }
                sender.flush().unwrap();
                if receiver.wait(&function_socket, None).unwrap() == Woken::ByHangUp {
                    return;
                }
            }
        });
        let (mut sender, mut receiver) = shared.open(End::Host, 64).unwrap();
        let (mut random, mut sent, mut echoed) = (fastrand::Rng::with_seed(5), 0, 0);
        while echoed < COUNT {
            if sent == echoed {
                sent = COUNT.min(sent + random.u64(1..20));
                (echoed..sent).for_each(|number| sender.push(&Request::EndFlow(number)));
            }
            sender.flush().unwrap();
            receiver.wait(&host_socket, None).unwrap();
            while let Some(request) = receiver.receive::<Request>().unwrap() {
                assert_eq!(request, Request::EndFlow(echoed));
                echoed += 1;
            }
        }
        drop(host_socket);
        echo.join().unwrap();
    }
}

#[test]
fn a_bell_rings_only_for_an_end_that_sleeps() {
    let (shared, (socket, _other)) =
        (Descriptors::create(64).unwrap(), UnixStream::pair().unwrap());
    let (mut sender, _) = shared.open(End::Host, 0).unwrap();
    let (_, mut receiver) = shared.open(End::Function, 64).unwrap();
    receiver.wait(&socket, Some(Duration::ZERO)).unwrap();
    sender.push(&Request::EndFlow(1));
    assert!(sender.flush().unwrap());
    assert_eq!(receiver.receive().unwrap(), Some(Request::EndFlow(1)));
    assert!(shared.bells.iter().all(|bell| rustix::io::read(bell, &mut [0; 8]).is_err()));
}

#[test]
fn damaged_messages_are_refused_or_mean_what_they_say() {
    let random = &mut fastrand::Rng::with_seed(6);
    for _ in 0..5000 {
        let mut bytes = Vec::new();
        request(random).put(&mut bytes);
        assert_eq!(Request::take(&mut &bytes[..random.usize(..bytes.len())]), None);
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..);
        if let Some(request) = Request::take(&mut &bytes[..]) {
            let mut again = Vec::new();
            request.put(&mut again);
            assert!(bytes.starts_with(&again));
        }
    }
}

#[test]
fn the_layout_is_that_of_the_specification() {
    let specification = include_str!("../../../protocol/functions.md");
    let example = specification.rsplit("```").nth(1).unwrap();
    let digits =
        example.lines().flat_map(|line| line.split('#').next().unwrap().split_whitespace());
    let expected: Vec<u8> = digits.map(|pair| u8::from_str_radix(pair, 16).unwrap()).collect();

    let (msg, details) = ("hi".into(), vec![("k".into(), "v".into())]);
    let alert = Alert { sid: 7, severity: 1, msg, category: String::new(), details };
    let findings = vec![Finding { end: 16, drops: true, alert }];
    let counts = vec![("n".into(), 2)];
    let mut bytes = Vec::new();
    Answer::Job(Report { keeps_slot: true, findings, left_out: 0, counts }).encode(&mut bytes);
    assert_eq!(bytes, expected);
}

#[test]
fn only_sealed_memory_is_mapped_and_only_within_its_bounds() {
    let unsealed = rustix::fs::memfd_create("test", rustix::fs::MemfdFlags::ALLOW_SEALING).unwrap();
    rustix::fs::ftruncate(&unsealed, 4096).unwrap();
    assert!(ReadOnly::map(&unsealed).is_err());

    rustix::fs::fcntl_add_seals(&unsealed, rustix::fs::SealFlags::SHRINK).unwrap();
    let memory = ReadOnly::map(&unsealed).unwrap();
    let get = |offset, length| memory.get(Span { offset, length });
    assert_eq!((get(4094, 2), get(4095, 2), get(u64::MAX, 2)), (Some(&[0, 0][..]), None, None));
}
