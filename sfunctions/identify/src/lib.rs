//! nDPI, as two functions of their arguments alone: which application says these things, and which
//! has this host name.
//!
//! nDPI keeps state for each flow and between flows, and reads packets as they were cut. Here it gets
//! a flow's whole opening at once, as `packets` that are made for it, and keeps nothing that matters.
//! So any thread gives the same answer, and no tenant's flow says anything of another's.

mod ndpi;
mod packets;

use ndpi::with_module;
use pass_decode::Direction;
pub use pass_protocol::applications::Application;

/// More of one turn is not read.
pub const LONGEST_TURN: usize = 2048;

/// The start of a flow.
#[derive(Default)]
pub struct Opening {
    pub is_tcp: bool,
    /// The client's and the server's.
    pub ports: [u16; 2],
    /// Datagrams, or what each end of a connection says until the other speaks.
    pub turns: Vec<(Direction, Vec<u8>)>,
}

/// Its protocol, and the application that this carries if that is known.
pub fn by_opening(opening: &Opening) -> Option<(Application, Option<Application>)> {
    let [protocol, carried] = with_module(|module| module.dissect(&packets::of(opening)));
    // It takes whatever comes on their ports for these.
    let is_sure = |it: &Application| !["dns", "mdns", "llmnr"].contains(&it.name());
    Some((protocol.filter(is_sure)?, carried))
}

/// nDPI finds its patterns anywhere in a name, but anybody can put `youtube.` before a domain of
/// their own. So a finding that holds whatever the domain is gives way to that of the domain alone.
pub fn by_host(host: &str) -> Option<Application> {
    with_module(|module| {
        let found = module.look_up(host)?;
        let (below, domain) = host.split_at(domain_start(host));
        let is_loose =
            !below.is_empty() && module.look_up(&format!("{below}example.invalid")) == Some(found);
        if is_loose { module.look_up(&format!(".{domain}")) } else { Some(found) }
    })
}

/// Where the last two labels start, or the last three under `co.uk` and its like.
fn domain_start(host: &str) -> usize {
    const REGISTRIES: [&str; 9] = ["ac", "co", "com", "edu", "gov", "ne", "net", "or", "org"];
    let mut labels = host.rsplit('.');
    let is_national = labels.next().is_some_and(|top| top.len() == 2)
        && labels.next().is_some_and(|second| REGISTRIES.contains(&second));
    host.rmatch_indices('.').nth(1 + usize::from(is_national)).map_or(0, |(dot, _)| dot + 1)
}

/// All that nDPI can tell.
pub fn known() -> Vec<Application> {
    with_module(|module| module.applications().collect())
}
