//! The loop that every worker runs: take a task, run it, hand it back.

use std::sync::{Condvar, Mutex};
use std::time::Instant;

use pass_ids::Tables;
use pass_matching::{Inspector, Limits};

use pass_track::Payload;

use crate::batch::Share;
use crate::board::{Board, Stages, Task};
use crate::{Stage, WorkerReport};

pub(crate) struct Crew<'a> {
    /// With the number of workers that sleep.
    board: Mutex<(Board<'a>, usize)>,
    wake: Condvar,
    tables: &'a Tables,
    limits: Limits,
}

impl<'a> Crew<'a> {
    pub fn new(board: Board<'a>, tables: &'a Tables, limits: Limits) -> Self {
        Self { board: Mutex::new((board, 0)), wake: Condvar::new(), tables, limits }
    }

    pub fn work(&self, worker: usize) -> WorkerReport {
        let (mut inspector, mut report) = (Inspector::new(self.limits), WorkerReport::default());
        let mut done = None;
        while let Some(mut task) = self.exchange(done, worker) {
            let started = Instant::now();
            let stage = self.run(&mut task, &mut inspector, &mut report);
            report.busy[stage as usize] += started.elapsed();
            done = Some(task);
        }
        report.skipped = inspector.skipped().clone();
        report
    }

    /// Hands back `done` and waits for the next task. `None` when the run is over.
    fn exchange(&self, done: Option<Task<'a>>, worker: usize) -> Option<Task<'a>> {
        let mut guard = self.board.lock().expect("no worker panics");
        if let Some(task) = done {
            guard.0.complete(task, worker);
        }
        loop {
            let (board, sleepers) = &mut *guard;
            if let Some(task) = board.take(worker) {
                // The worker that this wakes does the same for the next.
                if *sleepers > 0 && board.has_tasks() {
                    self.wake.notify_one();
                }
                return Some(task);
            }
            if board.is_finished() {
                self.wake.notify_all();
                return None;
            }
            *sleepers += 1;
            guard = self.wake.wait(guard).expect("no worker panics");
            guard.1 -= 1;
        }
    }

    fn run(&self, task: &mut Task, inspector: &mut Inspector, report: &mut WorkerReport) -> Stage {
        match task {
            Task::Read(source, batch) => {
                source.read(batch);
                Stage::Read
            }
            Task::Parse(parser, batch) => {
                parser.parse(batch);
                Stage::Parse
            }
            Task::Track(tracker, share) => {
                let Share { work, drains, .. } = &mut **share;
                if *drains {
                    tracker.drain(work)
                } else {
                    tracker.track(work)
                }

                Stage::Track
            }
            Task::Scan(share) => {
                let Share { work, inspection, .. } = &mut **share;
                inspector.scan(self.tables, work, inspection);
                report.packets +=
                    work.new_steps().filter(|(_, step)| step.payload != Payload::Flush).count()
                        as u64;
                report.jobs += (work.new_streams().count() + work.new_messages().count()) as u64;
                report.job_bytes += work.job_bytes();
                Stage::Scan
            }
            Task::Arm(armed, share) => {
                armed.arm(self.tables, &share.work, &mut share.inspection);
                Stage::Arm
            }
            Task::Confirm(share) => {
                inspector.confirm(self.tables, &share.work, &mut share.inspection);
                share.work.end_round();
                Stage::Confirm
            }
            Task::Commit(releaser, batch) => {
                releaser.release(batch);
                Stage::Commit
            }
        }
    }

    pub fn finish(self) -> Stages<'a> {
        self.board.into_inner().expect("no worker panics").0.into_stages()
    }
}
