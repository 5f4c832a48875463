//! A capture, in batches: `read` and `parse` in front of the pipeline, and `release` behind it.
//!
//! There is no dispatcher. Each of the `crew` takes a task from the `board` and runs it. Time is
//! packet time and nothing has a deadline, so nothing that a stage computes depends on the number
//! of workers or on which of them ran it. That includes the `feedback` from commit to the target.

mod batch;
mod board;
mod crew;
mod feedback;
mod parse;
mod read;
mod release;
mod transfers;

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;

use board::{Board, Stages};
use crew::Crew;
use pass_capture::Reader;
use pass_protocol::Judgement;

use crate::{Bank, Error, Payer, Report, Runtime, WorkerReport};

pub struct Outputs<'a> {
    pub eve: &'a mut (dyn Write + Send),
    pub fast: Option<&'a mut (dyn Write + Send)>,
    /// Takes the frames that were forwarded, as a pcap file.
    pub forwarded: Option<&'a mut (dyn Write + Send)>,
    pub judged: Option<Onlooker<'a>>,
}

/// Is told, batch by batch, whose each frame was and what became of it.
pub type Onlooker<'a> = &'a mut (dyn FnMut(&[Payer], &[Judgement]) + Send);

/// What another thread may watch, and set, during a run.
#[derive(Default)]
pub struct Progress {
    pub input_read: AtomicU64,
    /// Zero if unknown.
    pub input_size: AtomicU64,
    /// Ends the input early. What has been read is still inspected.
    pub stop: Arc<AtomicBool>,
}

impl Runtime {
    /// Runs a capture to its end. The calling thread is one of the workers.
    pub fn replay(
        &self,
        reader: Reader,
        bank: &Arc<Bank>,
        outputs: Outputs,
        progress: &Progress,
    ) -> Result<Report, Error> {
        let (config, pool) = (&self.config, self.pool(usize::MAX));
        let board = Board::new(
            read::Source::new(reader, config.batch_frames, pool.clone(), progress),
            parse::Parser::new(self, bank, pool),
            self.pipeline(),
            release::Releaser::new(
                (bank, &self.config.track.announced),
                self.committer(),
                outputs,
                &progress.stop,
            ),
            (2 * config.workers + 2).min(feedback::LAG as usize),
        );
        let crew = Crew::new(board, self);
        let workers = thread::scope(|scope| {
            let spawn = |worker| {
                let (crew, name) = (&crew, format!("worker-{worker}"));
                thread::Builder::new().name(name).spawn_scoped(scope, move || crew.work(worker))
            };
            let others: Result<Vec<_>, _> = (1..config.workers).map(spawn).collect();
            let others = others.map_err(Error::Thread)?;
            let first = crew.work(0);
            let others = others.into_iter().map(|worker| worker.join().expect("no worker panics"));
            Ok([first].into_iter().chain(others).collect())
        })?;
        self.conclude(crew.finish(), workers, bank)
    }

    fn conclude(
        &self,
        Stages { source, mut parser, pipeline, mut releaser }: Stages,
        workers: Vec<WorkerReport>,
        bank: &Bank,
    ) -> Result<Report, Error> {
        releaser.finish()?;
        parser.target.finish();
        let mut report = Report {
            not_inspected: source.reader.skipped().raised().collect(),
            all_outside_home: parser.unseen_home.is_some() && parser.has_seen_packets,
            notes: source.reader.notes().to_vec(),
            input_error: source.error,
            functions: self.host.status(),
            function_alerts: releaser.function_alerts,
            span: releaser.span,
            ..Report::default()
        };
        report.add_target(&parser.target);
        report.add_pipeline(&pipeline, workers);
        report.add_committer(&releaser.committer);
        report.add_ledger(&releaser.ledger, bank);
        Ok(report)
    }
}
