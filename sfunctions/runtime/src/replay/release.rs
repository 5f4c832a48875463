//! The last stage: commit a batch, write its alerts, and let its frames go in the order they came.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use pass_capture::Writer;
use pass_decode::{LINKTYPE_ETHERNET, Time};
use pass_ids::{Committer, Inspected, fast_lines};
use pass_track::Announced;

use super::batch::Batch;
use super::{Onlooker, Outputs};
use crate::{Bank, Datagrams, Error, Ledger, SHARES};

type Sink<'a> = &'a mut (dyn Write + Send);

pub(super) struct Releaser<'a> {
    pub committer: Committer,
    pub ledger: Ledger,
    pub function_alerts: u64,
    pub span: Option<(Time, Time)>,
    datagrams: Datagrams,
    bank: &'a Bank,
    announced: &'a Announced,
    eve: Sink<'a>,
    fast: Option<Sink<'a>>,
    judged: Option<Onlooker<'a>>,
    /// Until the first frame says which link type the file has.
    unopened: Option<Sink<'a>>,
    forwarded: Option<(Writer<Sink<'a>>, u32)>,
    error: Option<Error>,
    /// Set on an error: there is no point in inspecting what cannot be written.
    stop: &'a AtomicBool,
}

impl<'a> Releaser<'a> {
    pub fn new<'o: 'a>(
        (bank, announced): (&'a Bank, &'a Announced),
        committer: Committer,
        outputs: Outputs<'o>,
        stop: &'a AtomicBool,
    ) -> Self {
        Self {
            committer,
            ledger: Ledger::default(),
            function_alerts: 0,
            span: None,
            datagrams: Datagrams::default(),
            bank,
            announced,
            eve: outputs.eve,
            fast: outputs.fast.map(|sink| sink as Sink<'a>),
            judged: outputs.judged.map(|onlooker| onlooker as Onlooker<'a>),
            unopened: outputs.forwarded.map(|sink| sink as Sink<'a>),
            forwarded: None,
            error: None,
            stop,
        }
    }

    pub fn release(&mut self, batch: &mut Batch) {
        let shares: [Inspected; SHARES] = batch.shares.each_ref().map(|share| {
            let share = share.as_deref().expect("all are back");
            Inspected { work: &share.work, findings: &share.inspection.findings }
        });
        let (tables, frames_before) = (&self.bank.ids, Some(batch.frames_before));
        self.committer.commit(
            tables,
            &shares,
            frames_before,
            &mut batch.judgements,
            &mut batch.log,
        );
        shares.iter().for_each(|share| self.announced.stage(&share.work.announcements));
        batch.wishes.extend(self.committer.wishes());
        self.hear_functions(batch);
        self.settle(batch);
        self.judged.iter_mut().for_each(|onlooker| onlooker(&batch.payers, &batch.judgements));
        if let Some((first, last)) = batch.records.first().zip(batch.records.last()) {
            self.span = Some((self.span.map_or(first.time, |(start, _)| start), last.time));
        }
        if self.error.is_none() {
            let logged = self.log(&batch.log).map_err(Error::Eve);
            self.error = logged.and_then(|()| self.forward(batch).map_err(Error::Forwarded)).err();
            self.stop.fetch_or(self.error.is_some(), Ordering::Relaxed);
        }
        batch.log.clear();
        batch.judgements.clear();
        batch.payers.clear();
        batch.shares.iter_mut().flatten().for_each(|share| share.clear());
    }

    fn log(&mut self, eve: &[u8]) -> io::Result<()> {
        self.eve.write_all(eve)?;
        self.fast.as_mut().map_or(Ok(()), |fast| fast.write_all(&fast_lines(eve)))
    }

    /// Waits for the outside functions, and takes their replies in an order that no race decides.
    fn hear_functions(&mut self, batch: &mut Batch) {
        let shares = batch.shares.iter_mut().flatten();
        for (replies, due) in shares.flat_map(|share| share.cargo.replies.drain(..)) {
            let mut replies: Vec<_> = replies.iter().take(due).collect();
            replies.sort_by(|a, b| a.function.cmp(&b.function));
            for reply in replies {
                for (frame, judgement) in reply.judgements {
                    batch.judgements[frame as usize].merge(judgement);
                }
                batch.log.extend(reply.log);
                self.function_alerts += reply.alerts;
            }
        }
    }

    fn settle(&mut self, batch: &mut Batch) {
        for (frame, fragment) in batch.fragments.drain(..) {
            self.datagrams.enforce(
                &fragment,
                batch.records[frame].time,
                &mut batch.judgements[frame],
            );
        }
        let mut frames = batch.records.iter().zip(&batch.judgements);
        for run in batch.payers.chunk_by(PartialEq::eq) {
            let account = self.ledger.of(run[0]);
            for (record, &judgement) in frames.by_ref().take(run.len()) {
                account.book(record.len as usize, judgement);
            }
        }
    }

    fn forward(&mut self, batch: &Batch) -> io::Result<()> {
        if let Some(sink) = self.unopened.take() {
            let link = batch
                .records
                .first()
                .or(batch.rest.first())
                .map_or(LINKTYPE_ETHERNET, |record| record.link);
            self.forwarded = Some((Writer::new(sink, link)?, link));
        }
        let Some((writer, link)) = &mut self.forwarded else { return Ok(()) };
        let frames = batch.records.iter().zip(&batch.judgements);
        for (record, _) in frames.filter(|(_, judgement)| judgement.drop.is_none()) {
            if record.link != *link {
                let found = record.link;
                return Err(io::Error::other(format!(
                    "a pcap file has one link type, not {link} and {found}"
                )));
            }
            writer.write(
                record.time,
                &batch.bytes[record.at as usize..][..record.len as usize],
                record.wire_len,
            )?;
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<(), Error> {
        self.error.take().map_or(Ok(()), Err)?;
        self.eve.flush().map_err(Error::Eve)?;
        let finished = self.forwarded.take().map(|(writer, _)| writer.finish());
        finished.transpose().map(drop).map_err(Error::Forwarded)
    }
}
