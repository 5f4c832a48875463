//! One outside function, through all its connections.
//!
//! Workers send it jobs, the control thread rules, and a thread of its own takes the answers. One
//! lock orders them, and replies are delivered outside it.

use std::collections::{BTreeMap, VecDeque};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use pass_app::Wanted;
use pass_arena::Arena;
use pass_ids::Eve;
use pass_protocol::tables::Strings;
use pass_protocol::{Fid, Owner};
use pass_ring::message::{self, Answer, Report, Request};
use pass_ring::{Receiver, Woken, violation};
use pass_track::{FlowId, Work};

use crate::flows::Flows;
use crate::link::{Failure, Link, Owed};
use crate::status::{Count, Counters};
use crate::tables::RuleId;
use crate::ticket::{Seat, Sent, Ticket};
use crate::wants::Wants;
use crate::{Config, Done, FunctionState, FunctionStatus, Reply, jobs, lock, printable, warn};

/// For each tenant, live.
const ALERTS_PER_SECOND: usize = 10_000;
/// A successor may connect before the end of its predecessor has been noticed.
const HANDOVER: Duration = Duration::from_secs(1);

pub(crate) struct Function {
    pub name: Arc<str>,
    arena: Arc<Arena>,
    config: Config,
    eve: Eve,
    state: Mutex<State>,
    /// Answers have come, or the link has gone.
    progress: Condvar,
}

#[derive(Default)]
struct State {
    link: Option<Link>,
    condition: FunctionState,
    pid: Option<u32>,
    connections: u64,
    is_closed: bool,
    /// As of its latest hello.
    wants: Wants,
    /// Those of every bank that is alive.
    rules: BTreeMap<RuleId, message::Rule>,
    last_rule: RuleId,
    flows: Flows,
    counters: Counters,
    /// When the current second began, and each tenant's alerts in it.
    second: Option<Instant>,
    alerts: HashMap<Owner, usize>,
}

impl Function {
    pub fn new(name: &str, arena: &Arc<Arena>, config: Config) -> Self {
        let (eve, (state, progress)) = (Eve::seeded(config.community_seed), Default::default());
        Self { name: name.into(), arena: arena.clone(), config, eve, state, progress }
    }

    fn wait_while(&self, holds: impl Fn(&Link) -> bool) -> MutexGuard<'_, State> {
        let holds = |state: &mut State| state.link.as_ref().is_some_and(&holds);
        self.progress.wait_while(lock(&self.state), holds).expect("no holder panics")
    }

    pub fn is_up(&self) -> bool {
        lock(&self.state).link.is_some()
    }

    pub fn connections(&self) -> u64 {
        lock(&self.state).connections
    }

    pub fn wanted(&self) -> Wanted {
        lock(&self.state).wants.wanted()
    }

    pub fn status(&self) -> FunctionStatus {
        let state = lock(&self.state);
        FunctionStatus {
            name: self.name.to_string(),
            state: state.condition,
            pid: state.pid,
            restarts: state.connections.saturating_sub(1),
            rules: state.rules.len(),
            flows: state.flows.len(),
            counters: state.counters.by_name(),
        }
    }

    pub fn add_rule(&self, fid: Fid, config: &Strings, replaces: Option<RuleId>) -> RuleId {
        let state = &mut *lock(&self.state);
        state.last_rule += 1;
        let (id, config) = (state.last_rule, config.clone().into_iter().collect());
        let rule = message::Rule { id, replaces: replaces.unwrap_or(0), fid, config };
        state.link.iter_mut().for_each(|link| link.add_rule(&rule));
        state.rules.insert(id, rule);
        id
    }

    /// Sends the rules that were just added, and waits for the answers, if there is anybody to ask.
    pub fn first_refusal(&self, added: &[(RuleId, Fid)]) -> Option<(Fid, String)> {
        let &(last, _) = added.last()?;
        lock(&self.state).flush();
        let state = self.wait_while(|link| link.answered < last);
        let refusals = &state.link.as_ref()?.refusals;
        added.iter().find_map(|(id, fid)| Some((*fid, refusals.get(id)?.clone())))
    }

    pub fn delete_rule(&self, id: RuleId) {
        let state = &mut *lock(&self.state);
        state.rules.remove(&id);
        if let Some(link) = &mut state.link {
            link.refusals.remove(&id);
            link.push(&Request::DeleteRule(id));
        }
        // Tables without outside functions are not submitted to, so no end would be heard of.
        if state.rules.is_empty() {
            state.flows.end_all();
        }
        state.flush();
    }

    /// Packets that need no answer are judged at once, and the others in a second reply.
    pub fn submit(&self, work: &Work, mut seats: Vec<Seat>, done: &Done) -> usize {
        let mut state = self.wait_while(|link| self.config.blocking && link.is_crowded());
        let jobs = jobs::cut(work, &state.wants, &self.arena, &seats);
        let jobs = state.send(jobs, &mut seats, self.config.blocking);
        let mut judgements = Vec::new();
        for seat in &mut seats {
            if !state.serves(seat) {
                seat.miss();
            }
            state.flows.queue(seat);
            if !seat.waits {
                judgements.extend(state.flows.judge(seat).map(|said| (seat.packet.frame, said)));
            }
        }
        let mut replies = 0;
        if seats.iter().any(|seat| seat.waits) {
            let ticket = Ticket { seats, jobs, judgements: Vec::new(), done: done.clone() };
            let link = state.link.as_mut().expect("packets only wait for a link's answers");
            link.expect(Owed::Ticket(ticket));
            link.flush();
            replies += 1;
        }
        drop(state);
        if !judgements.is_empty() {
            done(Reply { function: self.name.clone(), judgements, log: Vec::new(), alerts: 0 });
            replies += 1;
        }
        replies
    }

    pub fn end_flows(&self, ended: &[FlowId]) {
        let state = &mut *lock(&self.state);
        ended.iter().for_each(|&flow| state.flows.end(flow));
        state.flush();
    }

    pub fn connect(&self, mut link: Link, wants: Wants, pid: Option<u32>) -> Result<(), String> {
        let is_taken = |state: &mut State| state.link.is_some();
        let waited = self.progress.wait_timeout_while(lock(&self.state), HANDOVER, is_taken);
        let state = &mut *waited.expect("no holder panics").0;
        if state.is_closed {
            return Err("the engine is stopping".into());
        }
        if state.link.is_some() {
            return Err("another process is connected under this name".into());
        }
        state.rules.values().for_each(|rule| link.add_rule(rule));
        link.inherited = state.last_rule;
        (state.link, state.condition) = (Some(link), FunctionState::Up);
        (state.wants, state.pid) = (wants, pid);
        state.connections += 1;
        Ok(())
    }

    /// The link's thread. It returns when the link has failed, and all that it owed is settled.
    pub fn attend(&self, mut receiver: Receiver, socket: &UnixStream) {
        let Err(failure) = self.take_answers(&mut receiver, socket);
        let mut state = lock(&self.state);
        let (tickets, is_closed) = (state.cut_off(&failure, self.config), state.is_closed);
        drop(state);
        self.progress.notify_all();
        let name = &self.name;
        match failure {
            Failure::HungUp if is_closed => {}
            Failure::HungUp => warn(format_args!("function {name} has gone")),
            Failure::Hung => warn(format_args!("function {name} is cut off: it does not answer")),
            Failure::Violation(why) => warn(format_args!("function {name} is cut off: {why}")),
        }
        tickets.into_iter().for_each(|ticket| ticket.deliver(name, &self.eve));
    }

    fn take_answers(
        &self,
        receiver: &mut Receiver,
        socket: &UnixStream,
    ) -> Result<std::convert::Infallible, Failure> {
        let mut woken = Woken::ToLook;
        loop {
            while let Some(answer) = receiver.receive()? {
                let tickets = lock(&self.state).take(answer, &self.name, self.config)?;
                tickets.into_iter().for_each(|ticket| ticket.deliver(&self.name, &self.eve));
            }
            // What it answered before it died still counts.
            if woken == Woken::ByHangUp {
                return Err(Failure::HungUp);
            }
            self.progress.notify_all();
            let patience = lock(&self.state).link().patience(self.config.hang_after)?;
            woken = receiver.wait(socket, patience)?;
        }
    }

    pub fn close(&self) {
        let mut state = lock(&self.state);
        state.is_closed = true;
        state.link.iter().for_each(Link::hang_up);
    }
}

impl State {
    fn link(&mut self) -> &mut Link {
        self.link.as_mut().expect("only a link's own thread takes it away")
    }

    fn serves(&self, seat: &Seat) -> bool {
        self.link.as_ref().is_some_and(|link| !link.refusals.contains_key(&seat.terms.rule))
    }

    fn flush(&mut self) {
        let vacated = self.flows.vacated.drain(..);
        if let Some(link) = &mut self.link {
            vacated.for_each(|flow| link.push(&Request::EndFlow(flow)));
            link.flush();
        }
    }

    /// Returns the jobs that went out.
    fn send(
        &mut self,
        jobs: Vec<(message::Job, Sent)>,
        seats: &mut [Seat],
        blocking: bool,
    ) -> VecDeque<Sent> {
        let mut out = VecDeque::with_capacity(jobs.len());
        for (job, sent) in jobs {
            let is_served = self.serves(sent.first(seats));
            if is_served && (blocking || self.link().has_room_for(&sent)) {
                self.link().push(&Request::Job(job));
                self.link().charge(&sent);
                sent.marks.iter().for_each(|mark| seats[mark.seat].waits = true);
                out.push_back(sent);
            } else {
                self.counters.add(Count::ShedJobs, is_served.into());
                sent.lose(seats, &mut self.counters);
            }
        }
        out
    }

    /// Returns the tickets that the answer has settled.
    fn take(&mut self, answer: Answer, name: &str, config: Config) -> Result<Vec<Ticket>, Failure> {
        match answer {
            Answer::Rule(refusal) => self.take_rule(refusal, name)?,
            Answer::Job(report) => self.take_report(report)?,
        }
        self.link().heard = Instant::now();
        let mut settled = Vec::new();
        while let Some(ticket) = self.link().take_complete() {
            settled.push(self.settle(ticket, config));
        }
        self.flush();
        Ok(settled)
    }

    fn take_rule(&mut self, refusal: Option<String>, name: &str) -> Result<(), Failure> {
        let Some(&Owed::Rule(id)) = self.link().owed.front() else {
            return Err(violation("it answered a rule that it was not sent").into());
        };
        self.link().owed.pop_front();
        self.link().answered = id;
        let (Some(why), Some(fid)) = (refusal, self.rules.get(&id).map(|rule| rule.fid)) else {
            return Ok(());
        };
        let why = printable(&why);
        // It is too late to refuse the update, so the entry's packets get `onFailure`.
        if id <= self.link().inherited {
            self.counters.add(Count::RefusedRules, 1);
            if self.link().refusals.is_empty() {
                warn(format_args!("function {name} refuses the config of fid {fid}: {why}"));
            }
        }
        self.link().refusals.insert(id, why);
        Ok(())
    }

    fn take_report(&mut self, report: Report) -> Result<(), Failure> {
        let Self { link, flows, counters, .. } = self;
        let link = link.as_mut().expect("only a link's own thread takes it away");
        let Some(Owed::Ticket(Ticket { seats, jobs, .. })) = link.owed.front_mut() else {
            return Err(violation("it answered a job that it was not sent").into());
        };
        report.check(jobs[0].length).map_err(violation)?;
        let job = jobs.pop_front().expect("a complete ticket is not kept");
        if link.refusals.contains_key(&job.first(seats).terms.rule) {
            job.lose(seats, counters);
        } else {
            counters.add(Count::Jobs, 1);
            counters.add(Count::Bytes, job.new_bytes);
            counters.add(Count::AlertsLeftOut, report.left_out.into());
            report.counts.into_iter().for_each(|(name, amount)| counters.add_own(name, amount));
            let slot = job.first(seats).flow_id().filter(|_| report.keeps_slot);
            slot.into_iter().for_each(|flow| flows.note_slot(flow));
            for finding in report.findings {
                counters.add(Count::Drops, finding.drops.into());
                job.place(finding, seats);
            }
        }
        link.refund(&job);
        Ok(())
    }

    fn settle(&mut self, mut ticket: Ticket, config: Config) -> Ticket {
        for seat in ticket.seats.iter_mut().filter(|seat| seat.waits) {
            ticket.judgements.extend(self.flows.judge(seat).map(|said| (seat.packet.frame, said)));
            self.flows.release(seat);
            if !config.blocking && !seat.findings.is_empty() {
                self.limit_alerts(seat);
            }
            self.counters.add(Count::Alerts, seat.findings.len() as u64);
        }
        ticket
    }

    fn limit_alerts(&mut self, seat: &mut Seat) {
        if self.second.is_none_or(|began| began.elapsed().as_secs() > 0) {
            self.second = Some(Instant::now());
            self.alerts.clear();
        }
        let logged = self.alerts.entry(seat.terms.label.owner).or_default();
        let allowed = seat.findings.len().min(ALERTS_PER_SECOND - *logged);
        self.counters.add(Count::AlertsLeftOut, (seat.findings.len() - allowed) as u64);
        seat.findings.truncate(allowed);
        *logged += allowed;
    }

    fn cut_off(&mut self, failure: &Failure, config: Config) -> Vec<Ticket> {
        self.link().hang_up();
        let owed = std::mem::take(&mut self.link().owed);
        self.link = None;
        (self.condition, self.pid) = match failure {
            Failure::Hung => (FunctionState::Hung, self.pid),
            _ => (FunctionState::Down, None),
        };
        self.counters.add(Count::Violations, matches!(failure, Failure::Violation(_)).into());
        let mut settled = Vec::new();
        for owed in owed {
            let Owed::Ticket(mut ticket) = owed else { continue };
            ticket.jobs.drain(..).for_each(|job| job.lose(&mut ticket.seats, &mut self.counters));
            settled.push(self.settle(ticket, config));
        }
        self.flush();
        settled
    }
}
