//! `eve.json` and `fast.log`, written by a thread of its own: a slow or full disk costs records, never packets.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::{self, JoinHandle};

use pass_counters::{Holdings, Tally};
use pass_ids::{alert_lines, fast_lines};
use pass_protocol::tables::TenantId;
use pass_syslog::Syslog;

use crate::{Skip, lock};

const MOST_WAITING: usize = 64 << 20;

pub struct LogFiles {
    pub eve: File,
    pub fast: Option<File>,
}

#[derive(Default)]
struct Queue {
    /// Whole lines.
    waiting: Vec<u8>,
    /// How much of that is each tenant's.
    held: Holdings,
    replacement: Option<LogFiles>,
    is_closed: bool,
    skipped: Tally<Skip>,
}

pub struct Log {
    /// It gets the alerts first, so that a slow disk costs it none.
    pub syslog: Option<Syslog>,
    shared: Arc<(Mutex<Queue>, Condvar)>,
    writer: Mutex<Option<JoinHandle<()>>>,
}

fn lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

impl Queue {
    /// Half of the room is kept for alerts, so that a flood of other records hides none. To a
    /// tenant its own bytes count three times, so that its flood stops short of that half.
    fn add(&mut self, tenant: TenantId, text: &[u8]) {
        let before = self.waiting.len();
        let level = before + if tenant == 0 { 0 } else { 2 * self.held.of(tenant) };
        if level < MOST_WAITING / 2 {
            self.waiting.extend_from_slice(text);
        } else {
            if level < MOST_WAITING {
                alert_lines(text).for_each(|line| self.waiting.extend_from_slice(line));
            }
            self.skipped.add(Skip::Records, lines(text) - lines(&self.waiting[before..]));
        }
        self.held.add(tenant, self.waiting.len() - before);
    }
}

impl Log {
    /// `complain` hears of the first error in each run of them, and of the name of its file.
    pub fn new(
        files: LogFiles,
        complain: impl Fn(&str, io::Error) + Send + 'static,
    ) -> io::Result<Self> {
        let shared = Arc::new((Mutex::default(), Condvar::new()));
        let theirs = shared.clone();
        let writer = thread::Builder::new().name("log".into());
        let writer = writer.spawn(move || write_until_closed(&theirs, files, complain))?;
        Ok(Self { syslog: None, shared, writer: Mutex::new(Some(writer)) })
    }

    fn change(&self, change: impl FnOnce(&mut Queue)) {
        change(&mut lock(&self.shared.0));
        self.shared.1.notify_one();
    }

    pub fn write(&self, text: &[u8]) {
        self.write_for(0, text);
    }

    pub fn write_for(&self, tenant: TenantId, text: &[u8]) {
        if !text.is_empty() {
            self.syslog.iter().for_each(|syslog| syslog.write(text));
            self.change(|queue| queue.add(tenant, text));
        }
    }

    pub fn continue_in(&self, files: LogFiles) {
        self.change(|queue| queue.replacement = Some(files));
    }

    /// Returns once all is written.
    pub fn close(&self) {
        self.change(|queue| queue.is_closed = true);
        if let Some(writer) = lock(&self.writer).take() {
            writer.join().expect("the writer does not panic");
        }
    }

    pub(crate) fn skipped(&self) -> Tally<Skip> {
        lock(&self.shared.0).skipped.clone()
    }
}

fn write_until_closed(
    (queue, news): &(Mutex<Queue>, Condvar),
    mut files: LogFiles,
    complain: impl Fn(&str, io::Error),
) {
    let mut is_failing = [false; 2];
    loop {
        let is_idle = |queue: &mut Queue| {
            queue.waiting.is_empty() && queue.replacement.is_none() && !queue.is_closed
        };
        let mut held = news.wait_while(lock(queue), is_idle).expect("no holder panics");
        let (text, replacement) = (std::mem::take(&mut held.waiting), held.replacement.take());
        held.held = Holdings::default();
        if text.is_empty() && held.is_closed {
            return;
        }
        drop(held);
        files = replacement.unwrap_or(files);
        let fast = files.fast.as_ref().map(|file| ("fast.log", file, fast_lines(&text)));
        let all = [("eve.json", &files.eve, text)].into_iter().chain(fast);
        for ((name, file, text), is_failing) in all.zip(&mut is_failing) {
            match append(file, &text) {
                Ok(()) => *is_failing &= text.is_empty(),
                Err(error) => {
                    lock(queue).skipped.add(Skip::Records, lines(&text));
                    if !std::mem::replace(is_failing, true) {
                        complain(name, error);
                    }
                }
            }
        }
    }
}

/// All or nothing: half a line would spoil the next one too.
fn append(mut file: &File, text: &[u8]) -> io::Result<()> {
    let length = file.metadata().map(|facts| facts.len());
    file.write_all(text).inspect_err(|_| _ = length.and_then(|length| file.set_len(length)))
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn behind_a_slow_disk_alerts_are_the_last_records_to_go() {
        let (alert, flow) = ("{\"event_type\":\"alert\"}\n", "{\"event_type\":\"flow\"}\n");
        let text = [flow, alert, flow].concat();
        for (waiting, kept, lost) in
            [(0, &*text, 0), (MOST_WAITING / 2, alert, 2), (MOST_WAITING, "", 3)]
        {
            let mut queue = Queue { waiting: vec![0; waiting], ..Queue::default() };
            queue.add(0, text.as_bytes());
            assert_eq!(&queue.waiting[waiting..], kept.as_bytes());
            assert_eq!(queue.skipped.get(Skip::Records), lost);
        }
    }

    #[test]
    fn a_tenants_flood_of_alerts_costs_another_no_record() {
        let flood = format!("{{\"event_type\":\"alert\",\"x\":\"{}\"}}\n", "x".repeat(1 << 20));
        let mut queue = Queue::default();
        (0..100).for_each(|_| queue.add(1, flood.as_bytes()));
        queue.add(2, b"{\"event_type\":\"flow\"}\n");
        assert_eq!((lines(&queue.waiting), queue.skipped.get(Skip::Records)), (23, 78));
        assert!(queue.waiting.ends_with(b"flow\"}\n"));
    }

    #[test]
    fn a_full_disk_is_reported_once_and_its_records_are_counted() {
        let (sender, complaints) = mpsc::channel();
        let full = File::options().append(true).open("/dev/full").unwrap();
        let files = LogFiles { eve: full, fast: None };
        let log = Log::new(files, move |_, error| sender.send(error.kind()).unwrap()).unwrap();
        log.write(b"one\ntwo\n");
        assert_eq!(complaints.recv(), Ok(io::ErrorKind::StorageFull));
        log.write(b"three\n");
        log.close();
        assert_eq!((log.skipped().get(Skip::Records), complaints.iter().count()), (3, 0));
    }
}
