//! The messages of `protocol/wire.md`.

use crate::DropReason;
pub use crate::contract::{
    Action, Batch, Claim, FIRST_LEASE, Fate, FlowEnd, FlowState, Metadata, Verdict, VerdictKind,
    WIRE_VERSION,
};
use crate::contract::{BEAT, MAX_VERDICTS};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the message is cut short")]
    Short,
    #[error("the message is of another kind or version: see its {0}")]
    Foreign(&'static str),
    #[error("{0} is out of range")]
    Range(&'static str),
    #[error("a frame follows a verdict that takes none, or none follows an INJECT")]
    Frame,
}

impl DropReason {
    /// Never zero, which stands for none.
    pub fn number(self) -> u8 {
        self as u8 + 1
    }

    pub fn from_number(number: u8) -> Option<Self> {
        Self::ALL.get(usize::from(number).checked_sub(1)?).copied()
    }
}

/// A whole batch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdicts<'a> {
    pub verdicts: Vec<Verdict>,
    /// Of the last verdict, or empty.
    pub frame: &'a [u8],
}

/// Where the verdicts end, and where the frame starts.
fn offsets(batch: &Batch) -> Result<(usize, usize), Error> {
    if u32::from(batch.count) > MAX_VERDICTS {
        return Err(Error::Range("count"));
    }
    let end = Batch::SIZE + usize::from(batch.count) * Verdict::SIZE;
    Ok((end, if batch.frame_length == 0 { end } else { end.next_multiple_of(BEAT as usize) }))
}

impl<'a> Verdicts<'a> {
    pub fn decode(message: &'a [u8]) -> Result<Self, Error> {
        let batch = Batch::decode(message)?;
        let (end, frame_at) = offsets(&batch)?;
        let frame = frame_at..frame_at + usize::from(batch.frame_length);
        let frame = message.get(frame).ok_or(Error::Short)?;
        let verdicts = message[Batch::SIZE..end].chunks(Verdict::SIZE).map(Verdict::decode);
        let decoded = Self { verdicts: verdicts.collect::<Result<_, _>>()?, frame };
        decoded.check_frame().map(|()| decoded)
    }

    pub fn encode(&self) -> Result<Vec<u8>, Error> {
        self.check_frame()?;
        let batch = Batch {
            count: self.verdicts.len().try_into().or(Err(Error::Range("count")))?,
            frame_length: self.frame.len().try_into().or(Err(Error::Range("frame_length")))?,
        };
        let (_, frame_at) = offsets(&batch)?;
        let mut message = Vec::with_capacity(frame_at + self.frame.len());
        message.extend(batch.encode()?);
        for verdict in &self.verdicts {
            message.extend(verdict.encode()?);
        }
        message.resize(frame_at, 0);
        message.extend(self.frame);
        Ok(message)
    }

    fn check_frame(&self) -> Result<(), Error> {
        use VerdictKind::{BypassFlow, Inject, Pass};
        let mut kinds = self.verdicts.iter().map(|verdict| verdict.verdict_kind);
        let is_taken =
            self.frame.is_empty() || matches!(kinds.next_back(), Some(Pass | BypassFlow | Inject));
        if is_taken && kinds.all(|kind| kind != Inject) { Ok(()) } else { Err(Error::Frame) }
    }
}
