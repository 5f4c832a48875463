//! The threads of a live device: workers that run any task, and a warden that keeps the deadlines.

use std::sync::{Arc, MutexGuard};
use std::thread;
use std::time::Duration;

use pass_runtime::{Stage, Worker};

use crate::board::{Board, Task};
use crate::{Device, cargo, lock};

impl Device {
    pub(crate) fn work(self: &Arc<Self>, number: usize) {
        let mut worker = self.runtime.worker();
        let (mut board, mut now) = (lock(&self.board), self.now());
        loop {
            let Some(mut task) = board.take(number, now) else {
                if board.is_finished() {
                    drop(board);
                    return self.wake_all();
                }
                board = self.rest(board, now);
                now = self.now();
                continue;
            };
            if board.is_worth_waking(&task) {
                self.wake_one(&board);
            }
            drop(board);
            let (stage, started) = (self.run_task(&mut task, &mut worker), now);
            now = self.now();
            worker.report.busy[stage as usize] += Duration::from_nanos(now - started);
            board = lock(&self.board);
            board.workers[number].copy_from(&worker.report);
            board.complete(task, number, started..now);
        }
    }

    fn run_task(self: &Arc<Self>, task: &mut Task, worker: &mut Worker) -> Stage {
        match task {
            Task::Receive(visit) => {
                lock(&self.front).receive(visit);
                self.log.write(&visit.haul.log);
                Stage::Read
            }
            Task::Send(port, frames, refused) => {
                lock(&self.senders[*port]).send(frames, refused);
                Stage::Send
            }
            Task::Inspect(task) => {
                if let pass_runtime::Task::Track(_, share) = task {
                    cargo::unload(share, &self.pool);
                }
                let stage = worker.run(task);
                if let pass_runtime::Task::Arm(_, share) = task {
                    self.call_functions(share);
                }
                stage
            }
            Task::Commit(shares) => {
                self.commit(shares);
                Stage::Commit
            }
        }
    }

    fn rest<'a>(&'a self, mut board: MutexGuard<'a, Board>, now: u64) -> MutexGuard<'a, Board> {
        if board.needs_watching() {
            board.is_watched = true;
            let timeout = Duration::from_nanos(board.until_tick(now));
            drop(board);
            self.sleeper.sleep(Some(timeout));
            board = lock(&self.board);
            board.is_watched = false;
        } else {
            board.sleepers += 1;
            board = self.wake.wait(board).expect("no holder panics");
            board.sleepers -= 1;
        }
        board
    }

    pub(crate) fn wake_one(&self, board: &Board) {
        if board.sleepers > 0 {
            self.wake.notify_one();
        } else if board.is_watched {
            self.sleeper.wake();
        }
    }

    pub(crate) fn wake_all(&self) {
        self.wake.notify_all();
        self.sleeper.wake();
    }

    /// The warden inspects nothing, so nothing that a packet holds can hold it up.
    pub(crate) fn keep_watch(self: &Arc<Self>) {
        let (mut worker, mut turns) = (self.runtime.worker(), 0);
        loop {
            let mut board = lock(&self.board);
            if board.is_finished() {
                drop(board);
                return self.wake_all();
            }
            let is_stuck = std::mem::replace(&mut turns, board.turns) == board.turns;
            board.traffic.expire(self.now());
            while is_stuck
                && board.turns == turns
                && let Some(mut task) = board.take_port_task(self.now())
            {
                drop(board);
                self.run_task(&mut task, &mut worker);
                board = lock(&self.board);
                let now = self.now();
                board.complete(task, 0, now..now);
                board.traffic.expire(now);
                self.wake_one(&board);
            }
            let is_idle = board.traffic.is_empty();
            if board.unsent() > 0 || (is_stuck && !is_idle) || board.is_stopping() {
                self.wake_one(&board);
            }
            drop(board);
            // It takes two looks to see that the workers are stuck, and the heartbeat must not wait.
            let pause = self.config.deadline / if is_idle { 2 } else { 32 };
            thread::park_timeout(self.beat.map_or(pause, |beat| pause.min(beat / 2)));
        }
    }
}
