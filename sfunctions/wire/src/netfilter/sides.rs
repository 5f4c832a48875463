//! Which of a router's interfaces lead inside.
//!
//! They go by name, as in the firewall's own rules: one that is made anew has another index.

use std::collections::HashMap;

use pass_protocol::Port;

use super::LOOPBACK;
use crate::Error;
use crate::interface::{Interface, name_of};
use crate::socket::Socket;

pub(super) struct Sides {
    inside: Vec<String>,
    /// For asking the kernel, so that a look-up cannot fail for want of a descriptor.
    socket: Socket,
    known: HashMap<u32, Port>,
}

impl Sides {
    pub fn new(inside: &[String]) -> Result<Self, Error> {
        // A slip would turn every policy inside out.
        for name in inside.iter().filter(|name| !name.ends_with('+')) {
            Interface::named(name).map_err(|_| Error::QueueInside(name.clone()))?;
        }
        let socket = Socket::new(libc::AF_UNIX, libc::SOCK_DGRAM);
        let socket = socket.map_err(super::cannot("open a socket"))?;
        Ok(Self { inside: inside.to_vec(), socket, known: HashMap::new() })
    }

    /// This machine itself lies opposite to the interface that a packet of its own uses. There is no
    /// answer for a packet that stays on one side, since its reply would get the same.
    pub fn ingress(&mut self, input: Option<u32>, output: Option<u32>) -> Option<Port> {
        if self.inside.is_empty() || [input, output].contains(&Some(LOOPBACK)) {
            return None;
        }
        match [input, output].map(|index| index.map(|index| self.side(index))) {
            [from, to] if from == to => None,
            [from, to] => from.or(to.map(Port::other)),
        }
    }

    pub fn forget(&mut self) {
        self.known.clear();
    }

    fn side(&mut self, index: u32) -> Port {
        *self.known.entry(index).or_insert_with(|| {
            let name = name_of(&self.socket, index).unwrap_or_default();
            let names_it = |pattern: &String| match pattern.strip_suffix('+') {
                Some(start) => name.starts_with(start),
                None => name == *pattern,
            };
            if self.inside.iter().any(names_it) { Port::Inside } else { Port::Outside }
        })
    }
}

#[cfg(test)]
mod tests {
    use Port::{Inside, Outside};

    use super::*;

    #[test]
    fn a_packet_and_its_reply_come_from_opposite_sides_or_from_neither() {
        let mut sides = Sides::new(&["lan+".into()]).unwrap();
        sides.known.extend([(2, Inside), (3, Inside), (4, Outside), (5, Outside)]);
        for (input, output, ingress) in [
            (Some(2), Some(4), Some(Inside)),
            (Some(2), None, Some(Inside)),
            (Some(4), None, Some(Outside)),
            (Some(2), Some(3), None),
            (Some(4), Some(5), None),
            (Some(LOOPBACK), None, None),
        ] {
            assert_eq!(sides.ingress(input, output), ingress);
            assert_eq!(sides.ingress(output, input), ingress.map(Port::other));
        }
    }
}
