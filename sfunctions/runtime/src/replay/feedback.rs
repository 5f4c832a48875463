//! Commit's wishes on their way back to the target, which hears of each at a frame that no race decides.

use std::collections::VecDeque;

use pass_ids::Wish;

/// The target hears of a batch's wishes so many batches later, unless it waits for them. No more are
/// ever in flight, so that batch has been committed by then.
pub(super) const LAG: u64 = 64;

/// Each with the number of its batch.
#[derive(Default)]
pub(super) struct Feedback(VecDeque<(u64, Wish)>);

impl Feedback {
    pub fn add(&mut self, batch: u64, wishes: &mut Vec<Wish>) {
        self.0.extend(wishes.drain(..).map(|wish| (batch, wish)));
    }

    pub fn due_at(&mut self, batch: u64) -> impl Iterator<Item = Wish> {
        let due = self.0.partition_point(|&(from, _)| from + LAG <= batch);
        self.0.drain(..due).map(|(_, wish)| wish)
    }

    pub fn all(&mut self) -> impl Iterator<Item = Wish> {
        self.0.drain(..).map(|(_, wish)| wish)
    }
}
