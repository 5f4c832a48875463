//! Which request a response answers.

use std::collections::VecDeque;

use pass_decode::Direction;

use crate::{Sink, Skip};

/// Bounds a flow whose responses are never seen.
const MAX_WAITING: usize = 1024;
const MAX_PATHS: usize = 64;

/// The methods that change how a response is framed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Special {
    Head,
    Connect,
}

#[derive(Default)]
pub(super) struct Pairing {
    next: [u64; 2],
    waiting: VecDeque<(u64, Special)>,
    /// Of the unanswered requests, if files are to have names.
    paths: VecDeque<(u64, Box<[u8]>)>,
}

impl Pairing {
    pub fn next(&self, direction: Direction) -> u64 {
        self.next[direction as usize]
    }

    pub fn request(&mut self, method: &[u8], sink: &mut impl Sink) {
        let tx = self.next(Direction::ToServer);
        self.next[Direction::ToServer as usize] += 1;
        let special = match method {
            b"HEAD" => Special::Head,
            b"CONNECT" => Special::Connect,
            _ => return,
        };
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push_back((tx, special));
        } else {
            sink.skipped(Skip::HttpPipeline, 1);
        }
    }

    /// Of the request that was counted last.
    pub fn remember_path(&mut self, path: Box<[u8]>, sink: &mut impl Sink) -> Box<[u8]> {
        if !path.is_empty() {
            self.drop_answered_paths();
            if self.paths.len() == MAX_PATHS {
                self.paths.pop_front();
                sink.skipped(Skip::HttpPipeline, 1);
            }
            self.paths.push_back((self.next(Direction::ToServer).saturating_sub(1), path.clone()));
        }
        path
    }

    /// What the next response was asked for by.
    pub fn path(&mut self) -> Box<[u8]> {
        let tx = self.next(Direction::ToClient);
        self.drop_answered_paths();
        let front = self.paths.front().filter(|(asked, _)| *asked == tx);
        front.map(|(_, path)| path.clone()).unwrap_or_default()
    }

    fn drop_answered_paths(&mut self) {
        let tx = self.next(Direction::ToClient);
        while self.paths.pop_front_if(|(asked, _)| *asked < tx).is_some() {}
    }

    pub fn held(&self) -> usize {
        self.paths.iter().map(|(_, path)| path.len()).sum()
    }

    /// Counts a final response.
    pub fn response(&mut self) -> Option<Special> {
        let tx = self.next(Direction::ToClient);
        self.next[Direction::ToClient as usize] += 1;
        while let Some(&(asked, special)) = self.waiting.front().filter(|(asked, _)| *asked <= tx) {
            self.waiting.pop_front();
            if asked == tx {
                return Some(special);
            }
        }
        None
    }

    /// Whole messages may have been lost in a gap. Few clients pipeline, so the best guess is that
    /// a request follows the last response, and a response answers the last request.
    pub fn catch_up(&mut self, direction: Direction) {
        let theirs = self.next(direction.reverse());
        let mine = &mut self.next[direction as usize];
        *mine = theirs.saturating_sub(u64::from(direction == Direction::ToClient)).max(*mine);
    }
}
