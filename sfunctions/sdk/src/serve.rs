//! A function's process: connect, then answer requests until the engine goes away.

use std::collections::HashMap;
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use std::sync::Mutex;
use std::{env, io, thread};

use pass_ring::handshake::{self, NAME_VARIABLE, SOCKET_VARIABLE};
use pass_ring::message::{self, Answer, Hello, MOST_FINDINGS, Report, Request, VERSION};
use pass_ring::{End, ReadOnly, Sender, Woken, violation};

use crate::{Action, Fid, Findings, Job, PayloadHalf};

/// Jobs are answered in groups no larger, so that a busy function is not taken for a hung one.
const GROUP_BYTES: usize = 1 << 20;
const GROUP_JOBS: usize = 128;
/// Fewer new bytes do not pay for another thread.
const BYTES_PER_THREAD: usize = 256 << 10;

/// Serves the engine that `PASS_FUNCTION_SOCKET` and `PASS_FUNCTION_NAME` name, until it goes away.
/// The result is for `main` to return; a failure has been explained on stderr.
pub fn serve(function: &impl PayloadHalf) -> ExitCode {
    match connect_and_answer(function) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{}: {error}", env::args_os().next().unwrap_or_default().display());
            ExitCode::FAILURE
        }
    }
}

fn connect_and_answer(function: &impl PayloadHalf) -> io::Result<()> {
    let variable = |name| {
        let advice = "start this with --function NAME=COMMAND of pass-engine or pass-agent";
        env::var_os(name).ok_or_else(|| io::Error::other(format!("{name} is not set; {advice}")))
    };
    let (path, name) = (variable(SOCKET_VARIABLE)?, variable(NAME_VARIABLE)?);
    let socket =
        handshake::address(&path).and_then(|address| UnixStream::connect_addr(&address)).map_err(
            |error| io::Error::other(format!("no engine at {}: {error}", path.display())),
        )?;
    let (wants, name) = (function.wants(), name.to_string_lossy().into());
    let hello = Hello { version: VERSION, name, kinds: wants.kinds, fields: wants.fields.clone() };
    let (arena, rings) = handshake::introduce(&socket, hello)?;
    let (sender, mut receiver) = rings.open(End::Function, usize::MAX)?;
    let mut server = Server {
        function,
        arena: ReadOnly::map(arena)?,
        field_names: wants.fields,
        threads: thread::available_parallelism().map_or(1, usize::from),
        sender,
        rules: HashMap::new(),
        slots: HashMap::new(),
        group: Vec::new(),
        group_bytes: 0,
    };
    loop {
        while let Some(request) = receiver.receive()? {
            server.take(request)?;
        }
        server.answer_group()?;
        server.sender.flush()?;
        if receiver.wait(&socket, None)? == Woken::ByHangUp {
            server.rules.into_values().for_each(|(fid, rule)| function.delete_rule(fid, rule));
            return Ok(());
        }
    }
}

struct Server<'a, F: PayloadHalf> {
    function: &'a F,
    arena: ReadOnly,
    field_names: Vec<String>,
    threads: usize,
    sender: Sender,
    /// By the host's id, of which a fid has two while the tables change.
    rules: HashMap<u64, (Fid, F::Rule)>,
    slots: HashMap<u64, F::Slot>,
    group: Vec<message::Job>,
    group_bytes: usize,
}

struct Task<'a, F: PayloadHalf> {
    /// `None` if it was refused, which the host knows.
    rule: Option<&'a F::Rule>,
    job: Job<'a>,
    findings: Findings<F::Detail>,
}

impl<F: PayloadHalf> Server<'_, F> {
    fn take(&mut self, request: Request) -> io::Result<()> {
        if !matches!(request, Request::Job(_)) {
            self.answer_group()?;
        }
        match request {
            Request::Job(job) => {
                self.group_bytes += job.bytes.length.saturating_sub(job.fresh) as usize;
                self.group.push(job);
                if self.group_bytes >= GROUP_BYTES || self.group.len() >= GROUP_JOBS {
                    self.answer_group()?;
                }
            }
            Request::AddRule(rule) => {
                let refusal = self.add_rule(rule).err();
                self.sender.push(&Answer::Rule(refusal));
                self.sender.flush()?;
            }
            Request::DeleteRule(id) => {
                if let Some((fid, rule)) = self.rules.remove(&id) {
                    self.function.delete_rule(fid, rule);
                }
            }
            Request::EndFlow(flow) => _ = self.slots.remove(&flow),
        }
        Ok(())
    }

    fn add_rule(&mut self, wire: message::Rule) -> Result<(), String> {
        let config = wire.config.into_iter().collect();
        let rule = match self.rules.get(&wire.replaces) {
            Some((_, previous)) => self.function.update_rule(wire.fid, &config, previous)?,
            None => self.function.add_rule(wire.fid, &config)?,
        };
        self.rules.insert(wire.id, (wire.fid, rule));
        Ok(())
    }

    fn answer_group(&mut self) -> io::Result<()> {
        let mut tasks = Vec::with_capacity(self.group.len());
        for wire in &self.group {
            let job = Job::new(wire, &self.arena, &self.field_names);
            tasks.push(Task {
                rule: self.rules.get(&wire.rule).map(|(_, rule)| rule),
                job: job.ok_or_else(|| violation("the engine sent a malformed job"))?,
                findings: Findings::new(),
            });
        }
        inspect(self.function, &mut tasks, self.threads.min(self.group_bytes / BYTES_PER_THREAD));
        for task in tasks {
            self.sender.push(&Answer::Job(commit(self.function, task, &mut self.slots)));
        }
        self.group.clear();
        self.group_bytes = 0;
        self.sender.flush().map(drop)
    }
}

fn inspect<F: PayloadHalf>(function: &F, tasks: &mut [Task<F>], threads: usize) {
    let helpers = threads.min(tasks.len()).saturating_sub(1);
    let queue = Mutex::new(tasks.iter_mut());
    let next = || queue.lock().expect("no holder panics").next();
    let work = || {
        while let Some(Task { rule, job, findings }) = next() {
            rule.iter().for_each(|rule| function.packet(rule, job, findings));
        }
    };
    thread::scope(|scope| {
        // A thread that cannot be had only leaves more to the others.
        (0..helpers).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, work));
        work();
    });
}

fn commit<F: PayloadHalf>(
    function: &F,
    task: Task<F>,
    slots: &mut HashMap<u64, F::Slot>,
) -> Report {
    let Task { rule, job, findings: Findings { mut found, counts } } = task;
    let counts = counts.into_iter().map(|(name, amount)| (name.into(), amount)).collect();
    let mut report = Report { counts, ..Report::default() };
    let Some(rule) = rule.filter(|_| !found.is_empty()) else { return report };
    let flow = job.flow().filter(|_| size_of::<F::Slot>() > 0);
    let mut slot = flow.and_then(|flow| slots.remove(&flow)).unwrap_or_default();
    found.sort_by_key(|finding| finding.end);
    let mut has_dropped = false;
    for mut finding in found {
        function.commit(rule, &job, &mut finding, &mut slot);
        if finding.action == Action::Ignore {
            continue;
        }
        let drops = finding.action == Action::Drop;
        let is_first_drop = drops && !std::mem::replace(&mut has_dropped, true);
        if report.findings.len() == MOST_FINDINGS {
            report.left_out += 1;
            // A flood of alerts must not hide the drop behind it.
            if !is_first_drop {
                continue;
            }
            report.findings.pop();
        }
        let end = finding.end.min(job.bytes().len()) as u32;
        let alert = function.log(rule, &job, &finding).0;
        report.findings.push(message::Finding { end, drops, alert });
    }
    if let Some(flow) = flow {
        slots.insert(flow, slot);
        report.keeps_slot = true;
    }
    report
}
