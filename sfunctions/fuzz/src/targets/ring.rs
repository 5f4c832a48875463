//! One end of a function's rings, while the other writes what it likes into their memory.

use std::fmt::Debug;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use pass_ring::message::*;
use pass_ring::{Descriptors, End, Message, Receiver};

use crate::script::Script;

/// As `protocol/functions.md` lays them out.
const WORDS: u8 = 8;
const WORD_SPACING: u64 = 64;
const CONTROL: u64 = 4096;

// The header is the kind of message and the rings' size. A step does one of these, and then reads.
const SEND: u8 = 0;
const SET_WORD: u8 = 1;
const MAKE_IT_SEND: u8 = 2;

pub fn run(input: &[u8]) {
    let script = Script::read(input);
    let _ = match script.header[0] % 3 {
        0 => play::<Answer>(script, |answer| {
            if let Answer::Job(report) = answer {
                let _ = report.check(100);
            }
        }),
        1 => play::<Request>(script, |_| ()),
        _ => play::<Greeting>(script, |_| ()),
    };
}

/// Ends at the first violation, as a connection does.
fn play<M: Message + PartialEq + Debug>(script: Script, check: fn(&M)) -> io::Result<()> {
    let capacity = 1 + 4 * u64::from(script.header[1]);
    let shared = Descriptors::create(capacity as usize).unwrap();
    let (mut sender, mut receiver) = shared.open(End::Function, LONGEST_GREETING).unwrap();
    let (memory, mut written) = (File::from(shared.rings), 0);
    let set_word = |word: u8, bytes: &[u8]| {
        let at = u64::from(word % WORDS) * WORD_SPACING;
        memory.write_all_at(&bytes[..bytes.len().min(8)], at).unwrap();
    };
    for (options, mut bytes) in script {
        match options % 3 {
            SEND => {
                while let room = capacity - written % capacity
                    && let Some(piece @ [_, ..]) = bytes.split_off(..bytes.len().min(room as usize))
                {
                    memory.write_all_at(piece, CONTROL + written % capacity).unwrap();
                    written += piece.len() as u64;
                    set_word(0, &written.to_ne_bytes());
                    read(&mut receiver, check)?;
                }
            }
            SET_WORD => set_word(options / 3, bytes),
            _ => sender.push(&Answer::Rule(Some(String::from_utf8_lossy(bytes).into()))),
        }
        sender.flush()?;
        read(&mut receiver, check)?;
    }
    Ok(())
}

fn read<M: Message + PartialEq + Debug>(receiver: &mut Receiver, check: fn(&M)) -> io::Result<()> {
    while let Some(message) = receiver.receive::<M>()? {
        check(&message);
        let mut again = Vec::new();
        message.put(&mut again);
        assert_eq!(M::take(&mut &again[..]), Some(message));
    }
    Ok(())
}

pub fn seeds() -> Vec<Vec<u8>> {
    fn seed(kind: u8, message: impl Message) -> Vec<u8> {
        let mut bytes = Vec::new();
        message.encode(&mut bytes);
        let steps = [(SEND, bytes), (MAKE_IT_SEND, vec![b'a'; 70]), (SET_WORD + 3 * 5, vec![9])];
        Script::write([kind, 15], steps)
    }
    let pairs = || vec![("k".to_owned(), "v".to_owned())];
    let alert = Alert { details: pairs(), ..Alert::default() };
    let (findings, counts) = (vec![Finding { end: 9, drops: true, alert }], vec![("n".into(), 2)]);
    vec![
        seed(0, Answer::Job(Report { findings, counts, ..Report::default() })),
        seed(0, Answer::Rule(Some("why".into()))),
        seed(1, Request::AddRule(Rule { config: pairs(), ..Rule::default() })),
        seed(1, Request::Job(Job { fields: vec![Field::default()], ..Job::default() })),
        seed(2, Greeting::Hello(Hello { fields: vec!["http.uri".into()], ..Hello::default() })),
    ]
}
