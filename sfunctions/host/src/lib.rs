//! The engine's side of outside functions, which are processes and may fail in any way.
//!
//! `door` admits them, and `children` starts some. `tables` gives each `function` its rules. For a
//! round of work, `jobs` cuts out what the function `wants`, and a `ticket` waits on the `link` for
//! the answers. Then `flows` turns those into judgements, in order.

mod children;
mod door;
mod flows;
mod function;
mod jobs;
mod link;
mod status;
mod tables;
mod ticket;
mod wants;

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::net::UnixListener;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use pass_arena::Arena;
use pass_ids::Label;
use pass_protocol::{Fid, Judgement};
use pass_track::Work;

use crate::children::Children;
use crate::door::Door;
pub use crate::status::{FunctionState, FunctionStatus};
pub use crate::tables::Tables;

#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// A function that owes an answer, and gives none for this long, is cut off.
    pub hang_after: Duration,
    /// For a capture: wait for a function that is behind, and let nothing depend on the clock.
    pub blocking: bool,
    /// Alerts have a Community ID, made with this seed.
    pub community_seed: Option<u16>,
}

/// What one function says of some packets of a round.
#[derive(Debug)]
pub struct Reply {
    pub function: Arc<str>,
    /// By `Packet::frame`.
    pub judgements: Vec<(u32, Judgement)>,
    /// Lines of EVE.
    pub log: Vec<u8>,
    pub alerts: u64,
}

/// Called with no lock held, on the submitting thread or on a function's own.
pub type Done = Arc<dyn Fn(Reply) + Send + Sync>;

pub struct Host {
    door: Arc<Door>,
    children: Children,
}

impl Host {
    /// To be called before root is dropped, after which the arena cannot be opened.
    pub fn new(arena: &Arc<Arena>, config: Config) -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self { door: Door::new(arena, config)?, children: Children::default() }))
    }

    /// Admits the functions that somebody else starts.
    pub fn listen(&self, listener: UnixListener) {
        self.door.listen(listener);
    }

    /// Starts a function for this run, and returns once it has connected. It is not restarted.
    pub fn start(&self, name: &str, command: &[OsString]) -> io::Result<()> {
        self.children.start(&self.door, name, command)
    }

    /// Sends the rules that differ from those of `previous`, and waits for their answers.
    pub fn build(
        &self,
        document: &pass_protocol::tables::Tables,
        labels: &dyn Fn(Fid) -> Label,
        previous: Option<&Tables>,
    ) -> Result<Tables, String> {
        Tables::build(&self.door, document, labels, previous)
    }

    /// Takes the current round of `work`, and returns how often `done` is called for it. Between
    /// them, the replies have one judgement for each packet and each inline function of its chain.
    pub fn submit(
        &self,
        tables: &Tables,
        work: &Work,
        frames_before: Option<u64>,
        done: &Done,
    ) -> usize {
        let replies = tables.submit(work, frames_before, done);
        // A function may have state for a flow whose chain no longer names it.
        if !work.ended.is_empty() {
            self.door.functions().iter().for_each(|function| function.end_flows(&work.ended));
        }
        replies
    }

    /// In the order of their names.
    pub fn status(&self) -> Vec<FunctionStatus> {
        self.door.functions().iter().map(|function| function.status()).collect()
    }

    /// Hangs up on every function, and ends the children. What is unanswered gets `onFailure`.
    pub fn shut_down(&self) {
        self.door.close();
        self.children.end();
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.shut_down();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

/// Unlike `eprintln!`, it survives a closed stderr.
fn warn(message: std::fmt::Arguments) {
    let _ = io::stderr().write_all(format!("warning: {message}\n").as_bytes());
}

/// A function's text as one short line.
fn printable(text: &str) -> String {
    let visible = |letter: char| if letter.is_control() { ' ' } else { letter };
    text.chars().take(pass_ring::message::LONGEST_TEXT).map(visible).collect()
}
