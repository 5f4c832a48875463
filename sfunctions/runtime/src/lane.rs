//! An ordered stage: one state, given to one batch after another.

use std::collections::VecDeque;

pub struct Lane<S, T> {
    /// `None` while a task has it.
    state: Option<S>,
    /// Places in order of batch number, each empty until the earlier stages are done with it.
    places: VecDeque<(u64, Option<T>)>,
}

impl<S, T> Lane<S, T> {
    pub fn new(state: S) -> Self {
        Self { state: Some(state), places: VecDeque::new() }
    }

    /// Batches book their places in order, and may then arrive in any.
    pub fn book(&mut self, batch: u64) {
        self.places.push_back((batch, None));
    }

    /// The batch that has just had its turn is to have the next one too.
    pub fn book_again(&mut self, batch: u64) {
        self.places.push_front((batch, None));
    }

    pub fn arrive(&mut self, batch: u64, item: T) {
        let place = self.places.iter_mut().find(|(booked, _)| *booked == batch);
        place.expect("the batch has booked").1 = Some(item);
    }

    /// The state with the next item, if both are here.
    pub fn start(&mut self) -> Option<(S, T)> {
        let is_free = self.state.is_some();
        let (_, item) = self.places.pop_front_if(|(_, item)| is_free && item.is_some())?;
        self.state.take().zip(item)
    }

    pub fn give_back(&mut self, state: S) {
        self.state = Some(state);
    }

    pub fn into_state(self) -> S {
        self.state.expect("no task is left")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_start_in_the_order_of_booking_and_one_at_a_time() {
        let mut lane = Lane::new("state");
        lane.book(1);
        lane.book(3);
        lane.arrive(3, 'c');
        assert_eq!(lane.start(), None);
        lane.arrive(1, 'a');

        assert_eq!(lane.start(), Some(("state", 'a')));
        assert_eq!(lane.start(), None);
        lane.give_back("state");
        assert_eq!(lane.start(), Some(("state", 'c')));
    }
}
