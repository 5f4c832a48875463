//! What waits in the link's outbox, as the messages that carry it.

use std::borrow::Cow;
use std::ops::Range;

use pass_protocol::contract::MAX_VERDICTS;
use pass_protocol::wire::{Verdict, Verdicts};
use pass_wire::{Hardware, Offload, Sender};

use crate::exit::Outgoing;

/// Nothing between the link and a card's port pads a frame, and a reset has only 54 bytes.
const SHORTEST_FRAME: usize = 60;

/// A message, and which of the outgoing it carries.
type Batch = (Vec<u8>, Range<usize>);

pub(super) fn message(verdicts: Vec<Verdict>, frame: &[u8]) -> Vec<u8> {
    let batch = Verdicts { verdicts, frame };
    batch.encode().expect("the link takes no frame that is too long for a batch")
}

/// A verdict with a frame goes alone: a link's MTU has no room for more in front of a full one.
fn batches(outgoing: &[Outgoing], hardware: Hardware) -> Vec<Batch> {
    let mut verdicts: Vec<_> = outgoing.iter().map(Outgoing::on_the_link).collect();
    let most = match hardware {
        Hardware::Switch => 1,
        Hardware::Card => {
            let kept = verdicts.iter_mut().zip(outgoing);
            kept.filter(|it| matches!(it.1, Outgoing::Forwarded(_))).for_each(|it| it.0.1 = &[]);
            MAX_VERDICTS as usize
        }
    };
    let runs = verdicts.chunk_by(|a, b| a.1.is_empty() && b.1.is_empty());
    let mut end = 0;
    let batch = |run: &[(Verdict, &[u8])]| {
        end += run.len();
        let mut frame = Cow::from(run[0].1);
        if hardware == Hardware::Card && (1..SHORTEST_FRAME).contains(&frame.len()) {
            frame.to_mut().resize(SHORTEST_FRAME, 0);
        }
        (message(run.iter().map(|it| it.0).collect(), &frame), end - run.len()..end)
    };
    runs.flat_map(|run| run.chunks(most)).map(batch).collect()
}

/// Adds the indexes of those that the link did not take to `refused`.
pub(crate) fn send(
    sender: &mut Sender,
    outgoing: &[Outgoing],
    hardware: Hardware,
    refused: &mut Vec<usize>,
) {
    let batches = batches(outgoing, hardware);
    let messages = batches.iter().map(|batch| (&batch.0[..], Offload::default()));
    sender.send(messages, |index, _| refused.extend(batches[index].1.clone()));
}
