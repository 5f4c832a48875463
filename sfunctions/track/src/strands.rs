//! Messages of one direction that are open at the same time.

use crate::message::Message;

/// The open messages of the strands that are not selected. Parsers bound their number.
///
/// Between calls to a parser, strand 0 is selected. Its slot is 0.
#[derive(Default)]
pub(crate) struct Parked(Vec<Message>);

impl Parked {
    pub fn select(&mut self, strand: u32, current: &mut Message) {
        if strand == current.strand {
            return;
        }
        let next = match self.0.iter().position(|message| message.strand == strand) {
            Some(index) => self.0.swap_remove(index),
            None => Message::of_strand(strand, self.free_slot(current)),
        };
        let mut previous = std::mem::replace(current, next);
        // So the jobs of a direction follow one another in its stream.
        previous.switch();
        if previous.is_open || previous.strand == 0 {
            self.0.push(previous);
        }
    }

    fn free_slot(&self, current: &Message) -> u16 {
        let mut is_taken = vec![false; self.0.len() + 2];
        for message in self.0.iter().chain([current]) {
            if let Some(is_taken) = is_taken.get_mut(usize::from(message.slot)) {
                *is_taken = true;
            }
        }
        is_taken.iter().take_while(|&&is_taken| is_taken).count() as u16
    }

    /// The message of strand 0, while another is selected.
    pub fn plain(&self) -> Option<&Message> {
        self.0.iter().find(|message| message.strand == 0)
    }

    pub fn end_datagram(&mut self) {
        self.0.iter_mut().for_each(Message::forget_raw);
    }

    pub fn memory(&self) -> usize {
        self.0.iter().map(|message| size_of::<Message>() + message.memory()).sum()
    }
}
