//! The loop that every worker runs: take a task, run it, hand it back.

use std::sync::{Arc, Condvar, Mutex, mpsc};
use std::time::Instant;

use pass_host::Done;

use super::batch::Share;
use super::board::{Board, Stages, Task};
use crate::{Runtime, Stage, Worker, WorkerReport};

pub(super) struct Crew<'a> {
    /// With the number of workers that sleep.
    board: Mutex<(Board<'a>, usize)>,
    wake: Condvar,
    runtime: &'a Runtime,
}

impl<'a> Crew<'a> {
    pub fn new(board: Board<'a>, runtime: &'a Runtime) -> Self {
        Self { board: Mutex::new((board, 0)), wake: Condvar::new(), runtime }
    }

    pub fn work(&self, number: usize) -> WorkerReport {
        let (mut worker, mut done) = (self.runtime.worker(), None);
        while let Some(mut task) = self.exchange(done, number) {
            let started = Instant::now();
            let stage = self.run(&mut task, &mut worker);
            worker.report.busy[stage as usize] += started.elapsed();
            done = Some(task);
        }
        worker.finish()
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

    fn run(&self, task: &mut Task, worker: &mut Worker) -> Stage {
        match task {
            Task::Read(source, batch) => {
                source.read(batch);
                Stage::Read
            }
            Task::Parse(parser, batch) => {
                parser.parse(batch);
                Stage::Parse
            }
            Task::Inspect(task) => {
                let stage = worker.run(task);
                if let crate::Task::Arm(_, share) = task {
                    let witness = share.bank().ids.witness();
                    witness.inspect(|it| it.tracked(&share.work, share.cargo.frames_before));
                    self.call_functions(share);
                }
                stage
            }
            Task::Commit(releaser, batch) => {
                releaser.release(batch);
                Stage::Commit
            }
        }
    }

    fn call_functions(&self, share: &mut Share) {
        let functions = &share.bank().functions;
        if functions.is_empty() && share.work.ended.is_empty() {
            return;
        }
        let (sender, replies) = mpsc::channel();
        let done: Done = Arc::new(move |reply| _ = sender.send(reply));
        let frames_before = Some(share.cargo.frames_before);
        let due = self.runtime.host.submit(functions, &share.work, frames_before, &done);
        share.cargo.replies.push((replies, due));
    }

    pub fn finish(self) -> Stages<'a> {
        self.board.into_inner().expect("no worker panics").0.into_stages()
    }
}
