//! One worker's scratch space and counters, and what it does for each task of the pipeline.

use pass_matching::{Inspector, Limits};
use pass_track::Payload;

use crate::{Errand, Share, Stage, Task, WorkerReport};

pub struct Worker {
    inspector: Inspector,
    pub report: WorkerReport,
}

impl Worker {
    pub(crate) fn new(limits: Limits, profiles_rules: bool) -> Self {
        let mut inspector = Inspector::new(limits);
        if profiles_rules {
            inspector.measure();
        }
        Self { inspector, report: WorkerReport::default() }
    }

    pub(crate) fn finish(mut self) -> WorkerReport {
        WorkerReport { costs: self.inspector.take_costs(), ..self.report }
    }

    /// The driver calls the outside functions after `Arm`: that is in order, and the bytes of the
    /// round are still there.
    pub fn run<C>(&mut self, task: &mut Task<C>) -> Stage {
        let bank = task.share().bank.clone().expect("a share in use has a bank");
        match task {
            Task::Track(tracker, share) => {
                let Share { work, errand, .. } = &mut **share;
                (work.wanted, work.kept) = (bank.wanted(), bank.ids.logs.kept());
                match errand {
                    Errand::Track => tracker.track(work),
                    Errand::Expire => tracker.expire(work),
                    Errand::Drain => tracker.drain(work),
                }
                Stage::Track
            }
            Task::Scan(share) => {
                let (Share { work, inspection, .. }, report) = (&mut **share, &mut self.report);
                self.inspector.scan(&bank.ids, work, inspection);
                let packets = work.new_steps().filter(|(_, step)| step.payload != Payload::Flush);
                report.packets += packets.count() as u64;
                report.jobs += work.new_jobs();
                report.job_bytes += work.job_bytes();
                report.skipped.copy_from(self.inspector.skipped());
                Stage::Scan
            }
            Task::Arm(armed, share) => {
                armed.examine_files(&mut share.work, bank.ids.file_store());
                armed.arm(&bank.ids, &share.work, &mut share.inspection);
                Stage::Arm
            }
            Task::Confirm(share) => {
                self.inspector.confirm(&bank.ids, &share.work, &mut share.inspection);
                share.work.shows_matches =
                    bank.ids.logs.evidence.matched && !share.inspection.findings.is_empty();
                share.work.end_round();
                self.report.skipped.copy_from(self.inspector.skipped());
                Stage::Confirm
            }
        }
    }
}
