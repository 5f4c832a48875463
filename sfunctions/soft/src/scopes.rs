//! Whose packet it is: the tenant that owns its inside end.

use std::net::IpAddr;

use foldhash::HashMap;
use pass_decode::{Packet, Segment, Tuple};
use pass_protocol::pattern::{Span, span_of};
use pass_protocol::tables::{Tenant, TenantId};
use pass_protocol::{Owner, Port};

/// One passage of a packet through the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Crossing {
    pub ingress: Option<Port>,
    pub owner: Owner,
}

/// Only a capture can show a packet between two tenants, which stands for one crossing of each.
pub(crate) type Crossings = (Crossing, Option<Crossing>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Vni(u32),
    Vlan(u16),
    Rest,
}

/// The scopes of one segment, for IPv4 and for IPv6: sorted, and apart from each other.
#[derive(Default)]
struct Space([Vec<(Span, Owner)>; 2]);

impl Space {
    fn owner(&self, tuple: &Tuple, end: usize) -> Option<Owner> {
        let (scopes, address) = (&self.0[usize::from(tuple.ipv6)], tuple.addresses[end]);
        let &([first, _], owner) = scopes.get(scopes.partition_point(|it| it.0[1] < address))?;
        (first <= address).then_some(owner)
    }
}

pub(crate) struct Scopes {
    spaces: HashMap<Name, Space>,
    /// Whether anything depends on which end is inside.
    pub has_sides: bool,
}

impl Scopes {
    pub fn new(tenants: &[Tenant], has_openers: bool) -> Self {
        let mut spaces = HashMap::<Name, Space>::default();
        for tenant in tenants {
            for scope in &tenant.scope {
                let name = scope.vni.map(Name::Vni).or(scope.vlan.map(Name::Vlan));
                let space = spaces.entry(name.unwrap_or(Name::Rest)).or_default();
                let family = usize::from(scope.prefix.addr().is_ipv6());
                space.0[family].push((span_of(scope.prefix), tenant.owner()));
            }
        }
        // Only one tenant's prefixes can nest, so the longest match has the owner of the shortest.
        for scopes in spaces.values_mut().flat_map(|space| &mut space.0) {
            scopes.sort_unstable_by_key(|&([first, last], _)| (first, !last));
            scopes.dedup_by(|inner, outer| inner.0[0] <= outer.0[1]);
        }
        Self { spaces, has_sides: has_openers || !tenants.is_empty() }
    }

    fn space(&self, segment: &Segment) -> Option<&Space> {
        let names = [Name::Vni(segment.vni), Name::Vlan(segment.vlans[0]), Name::Rest];
        names.iter().find_map(|name| self.spaces.get(name))
    }

    pub fn crossings(&self, segment: &Segment, tuple: &Tuple, ingress: Option<Port>) -> Crossings {
        if !self.has_sides {
            return (Crossing { ingress, owner: Owner::default() }, None);
        }
        let space = self.space(segment);
        let owner = |end| space.and_then(|space| space.owner(tuple, end));
        let by = |port, owner: Option<Owner>| Crossing {
            ingress: Some(port),
            owner: owner.unwrap_or_default(),
        };
        if let Some(port) = ingress {
            return (by(port, owner(usize::from(port == Port::Outside))), None);
        }
        match (owner(0), owner(1)) {
            (source, destination) if source == destination => (by(guess(tuple), source), None),
            (source, None) => (by(Port::Inside, source), None),
            (None, destination) => (by(Port::Outside, destination), None),
            (source, destination) => {
                (by(Port::Inside, source), Some(by(Port::Outside, destination)))
            }
        }
    }

    /// The port of a live packet that has none, under tables that have no use for sides. With it, its
    /// flow outlasts the coming of the first tenant, and inline it counts as seen whole.
    pub fn stand_in(&self, tuple: &Tuple) -> Option<Port> {
        (!self.has_sides).then(|| guess(tuple))
    }

    /// Of a packet between two tenants, the same one in both directions.
    pub fn tenant_of(&self, packet: &Packet) -> TenantId {
        let (first, second) = self.crossings(&packet.segment, &packet.tuple, packet.ingress);
        first.owner.tenant.max(second.map_or(0, |it| it.owner.tenant))
    }

    pub fn has_scopes(&self, segment: &Segment) -> bool {
        self.space(segment).is_some()
    }
}

/// Where no scope tells, the inside end is the private address, or else the lower address and port.
fn guess(tuple: &Tuple) -> Port {
    let is_private = |end| match tuple.address(end) {
        IpAddr::V4(address) => address.is_private(),
        IpAddr::V6(address) => address.is_unique_local(),
    };
    let order = |end| (!is_private(end), tuple.addresses[end], tuple.ports[end]);
    if order(0) <= order(1) { Port::Inside } else { Port::Outside }
}

/// What a host sends from before it has an address, or to its neighbours only.
pub(crate) fn has_local_source(tuple: &Tuple) -> bool {
    match tuple.address(0) {
        IpAddr::V4(address) => address.is_unspecified() || address.is_link_local(),
        IpAddr::V6(address) => address.is_unspecified() || address.is_unicast_link_local(),
    }
}
