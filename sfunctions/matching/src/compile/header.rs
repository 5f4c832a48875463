//! A rule's header and `flow`, packed for the check that every candidate meets first.

use std::hash::Hash;

use foldhash::HashMap;
use pass_app::Protocols;
use pass_decode::{Direction, protocol};
use pass_rules::{AddressSet, Carrier, Expr, PortSet, Variables};

use super::program::Failure;
use super::{Compiled, Kind};

/// An address or port group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Group {
    Any,
    /// Known when the rules are compiled.
    Fixed(u32),
    /// Has variables, so each binding has its own value.
    Bound(u32),
}

/// The distinct groups of a rule set.
pub(crate) struct Groups<T, S> {
    pub fixed: Vec<S>,
    pub unbound: Vec<Expr<T>>,
    known: HashMap<Expr<T>, Group>,
}

impl<T, S> Default for Groups<T, S> {
    fn default() -> Self {
        Self { fixed: Vec::new(), unbound: Vec::new(), known: HashMap::default() }
    }
}

impl<T: Clone + Eq + Hash, S> Groups<T, S> {
    fn intern(
        &mut self,
        group: Expr<T>,
        resolve: impl Fn(&Variables, &Expr<T>) -> Result<S, String>,
    ) -> Result<Group, String> {
        if group == Expr::Any {
            return Ok(Group::Any);
        }
        if let Some(&known) = self.known.get(&group) {
            return Ok(known);
        }
        let id = if group.has_variables() {
            self.unbound.push(group.clone());
            Group::Bound(self.unbound.len() as u32 - 1)
        } else {
            self.fixed.push(resolve(&Variables::default(), &group)?);
            Group::Fixed(self.fixed.len() as u32 - 1)
        };
        self.known.insert(group, id);
        Ok(id)
    }

    pub fn fixed(&self, group: Group) -> Option<&S> {
        if let Group::Fixed(index) = group { Some(&self.fixed[index as usize]) } else { None }
    }
}

#[derive(Default)]
pub(crate) struct AllGroups {
    pub addresses: Groups<std::net::IpAddr, AddressSet>,
    pub ports: Groups<u16, PortSet>,
}

impl AllGroups {
    /// Frees what only compiling needs.
    pub fn finish(&mut self) {
        (self.addresses.known, self.ports.known) = Default::default();
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub addresses: [Group; 2],
    pub ports: [Group; 2],
    pub kind: Kind,
    pub bidirectional: bool,
    pub carrier: Carrier,
    pub app: Option<Protocols>,
    /// On these, the ports do not matter.
    pub services: Protocols,
    pub direction: Option<Direction>,
    /// An address group is written with `!`.
    pub negates: bool,
    pub has_reputations: bool,
}

impl Header {
    /// Takes the groups out of `rule`.
    pub fn new(compiled: &mut Compiled, groups: &mut AllGroups) -> Result<Self, Failure> {
        let Compiled { rule, kind, .. } = compiled;
        let header = &mut rule.header;
        let addresses = std::mem::replace(&mut header.addresses, [Expr::Any, Expr::Any]);
        let negates = addresses.iter().any(|group| Variables::default().negates(group));
        let [source, destination] =
            addresses.map(|a| groups.addresses.intern(a, Variables::addresses));
        let ports = std::mem::replace(&mut header.ports, [Expr::Any, Expr::Any]);
        let [from, to] = ports.map(|ports| groups.ports.intern(ports, Variables::ports));
        let placed = |group: Result<Group, String>, at| group.map_err(|why| (at, why));
        Ok(Self {
            addresses: [
                placed(source, header.addresses_at[0])?,
                placed(destination, header.addresses_at[1])?,
            ],
            ports: [placed(from, header.ports_at[0])?, placed(to, header.ports_at[1])?],
            kind: *kind,
            bidirectional: header.bidirectional,
            carrier: header.carrier,
            app: header.app,
            services: header.services,
            direction: rule.flow.direction,
            negates,
            has_reputations: !rule.reputations.is_empty(),
        })
    }

    pub fn carries(&self, number: u8, ipv6: bool) -> bool {
        match self.carrier {
            Carrier::Any => true,
            Carrier::Ipv4 => !ipv6,
            Carrier::Ipv6 => ipv6,
            Carrier::Tcp => number == protocol::TCP,
            Carrier::Udp => number == protocol::UDP,
            Carrier::Icmp => number == protocol::ICMP || number == protocol::ICMPV6,
            Carrier::Number(wanted) => number == wanted,
        }
    }
}
