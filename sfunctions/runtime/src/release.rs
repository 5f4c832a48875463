//! The last stage: commit a batch, write its alerts, and let its frames go in the order they came.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use pass_capture::Writer;
use pass_counters::Tally;
use pass_ids::{Committer, DropReason, Inspected, Tables};

use crate::batch::Batch;
use crate::{Error, Outputs, SHARES};

const ETHERNET: u32 = 1;

type Sink<'a> = &'a mut (dyn Write + Send);

pub(crate) struct Releaser<'a> {
    pub committer: Committer,
    pub dropped: Tally<DropReason>,
    tables: &'a Tables,
    eve: Sink<'a>,
    log: Vec<u8>,
    /// Until the first frame says which link type the file has.
    unopened: Option<Sink<'a>>,
    forwarded: Option<(Writer<Sink<'a>>, u32)>,
    error: Option<Error>,
    /// Set on an error: there is no point in inspecting what cannot be written.
    stop: &'a AtomicBool,
}

impl<'a> Releaser<'a> {
    pub fn new<'o: 'a>(tables: &'a Tables, outputs: Outputs<'o>, stop: &'a AtomicBool) -> Self {
        Self {
            committer: Committer::new(),
            dropped: Tally::default(),
            tables,
            eve: outputs.eve,
            log: Vec::new(),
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
        self.committer.commit(
            self.tables,
            &shares,
            Some(batch.frames_before),
            &mut batch.verdicts,
            &mut self.log,
        );
        batch
            .verdicts
            .iter()
            .filter_map(|verdict| verdict.drop)
            .for_each(|reason| self.dropped.add(reason, 1));
        if self.error.is_none() {
            let logged = self.eve.write_all(&self.log).map_err(Error::Eve);
            self.error = logged.and_then(|()| self.forward(batch).map_err(Error::Forwarded)).err();
            self.stop.fetch_or(self.error.is_some(), Ordering::Relaxed);
        }
        self.log.clear();
        for share in batch.shares.iter_mut().flatten() {
            share.work.clear();
            share.inspection.findings.clear();
        }
    }

    fn forward(&mut self, batch: &Batch) -> io::Result<()> {
        if let Some(sink) = self.unopened.take() {
            let link = batch.records.first().map_or(ETHERNET, |record| record.link);
            self.forwarded = Some((Writer::new(sink, link)?, link));
        }
        let Some((writer, link)) = &mut self.forwarded else { return Ok(()) };
        for (record, _) in
            batch.records.iter().zip(&batch.verdicts).filter(|(_, verdict)| verdict.drop.is_none())
        {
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
