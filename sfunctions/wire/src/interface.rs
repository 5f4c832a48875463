//! What the kernel knows of an interface, and whether it is fit for use.

use std::ffi::CStr;
use std::net::{IpAddr, Ipv6Addr};
use std::{io, iter, mem, ptr};

use libc::c_int;
use pass_decode::{LINKTYPE_ETHERNET, LINKTYPE_RAW};

use crate::link::LEAST_MTU;
use crate::socket::{Socket, checked};
use crate::{Error, Options, ethtool, xdp};

pub(crate) struct Interface {
    pub name: String,
    pub index: c_int,
    hardware: u16,
    pub mtu: u32,
    is_up: bool,
    features: Vec<String>,
}

/// Whether every frame of either interface can leave by the other.
pub fn check_ports(inside: &str, outside: &str, options: &Options) -> Result<(), Error> {
    let mut ports = [Interface::named(inside)?, Interface::named(outside)?];
    ports.iter().try_for_each(|port| port.check_as_port(options))?;
    ports.sort_by_key(|port| port.mtu);
    match ports {
        [one, other] if one.index == other.index => Err(Error::SamePort(one.name)),
        [small, large] if small.mtu != large.mtu => Err(Error::MtusDiffer {
            small: small.name,
            small_mtu: small.mtu,
            large: large.name,
            large_mtu: large.mtu,
        }),
        _ => Ok(()),
    }
}

pub(crate) fn request_about(name: &str) -> libc::ifreq {
    // SAFETY: all zeros is a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { mem::zeroed() };
    iter::zip(&mut request.ifr_name, name.bytes()).for_each(|(to, byte)| *to = byte as _);
    request
}

/// Any socket will do to ask by.
pub(crate) fn name_of(socket: &Socket, index: u32) -> Option<String> {
    let mut request = request_about("");
    request.ifr_ifru.ifru_ifindex = index as c_int;
    // SAFETY: the request outlives the call, which ends the name with a NUL.
    unsafe {
        checked(libc::ioctl(socket.raw(), libc::SIOCGIFNAME as _, &raw mut request)).ok()?;
        Some(CStr::from_ptr(request.ifr_name.as_ptr()).to_string_lossy().into())
    }
}

impl Interface {
    pub fn named(name: &str) -> Result<Self, Error> {
        // The kernel would cut the name short at any of these, and find another interface.
        if name.len() >= libc::IFNAMSIZ || name.contains(['\0', ':']) {
            return Err(Error::NoInterface(name.into()));
        }
        Self::query(name).map_err(|cause| match cause.raw_os_error() {
            Some(libc::ENODEV) => Error::NoInterface(name.into()),
            _ => Error::System { interface: name.into(), action: "read its settings", cause },
        })
    }

    fn query(name: &str) -> io::Result<Self> {
        let socket = Socket::new(libc::AF_UNIX, libc::SOCK_DGRAM)?;
        // SAFETY: each call writes only the member of the union that is then read.
        unsafe {
            let ask = |question| {
                let mut request = request_about(name);
                checked(libc::ioctl(socket.raw(), question as _, &raw mut request))
                    .map(|_| request.ifr_ifru)
            };
            Ok(Self {
                name: name.into(),
                index: ask(libc::SIOCGIFINDEX)?.ifru_ifindex,
                hardware: ask(libc::SIOCGIFHWADDR)?.ifru_hwaddr.sa_family,
                mtu: ask(libc::SIOCGIFMTU)?.ifru_mtu as u32,
                is_up: c_int::from(ask(libc::SIOCGIFFLAGS)?.ifru_flags) & libc::IFF_UP != 0,
                features: ethtool::features_in_use(name).unwrap_or_default(),
            })
        }
    }

    pub fn check_as_port(&self, options: &Options) -> Result<(), Error> {
        self.check(options.passive)?;
        if options.xdp.is_some() { xdp::check(self) } else { Ok(()) }
    }

    fn check(&self, passive: bool) -> Result<(), Error> {
        let name = self.name.clone();
        match self.hardware {
            libc::ARPHRD_ETHER => {}
            libc::ARPHRD_LOOPBACK | libc::ARPHRD_NONE if passive => {}
            libc::ARPHRD_LOOPBACK | libc::ARPHRD_NONE => return Err(Error::NotEthernet(name)),
            other => return Err(Error::UnknownLink(name, other)),
        }
        if self.is_up { Ok(()) } else { Err(Error::Down(name)) }
    }

    pub fn check_as_link(&self) -> Result<(), Error> {
        self.check(false)?;
        let name = self.name.clone();
        match self.address() {
            Some(address) => Err(Error::LinkAddress(name, address)),
            None if self.mtu < LEAST_MTU => Err(Error::LinkMtu(name, self.mtu)),
            None if self.uses("rx-lro") => Err(Error::LinkMerges(name)),
            None => Ok(()),
        }
    }

    /// By its name in `ethtool -K`.
    pub fn uses(&self, feature: &str) -> bool {
        self.features.iter().any(|used| used == feature)
    }

    pub fn is_ethernet(&self) -> bool {
        self.hardware == libc::ARPHRD_ETHER
    }

    pub fn is_loopback(&self) -> bool {
        self.hardware == libc::ARPHRD_LOOPBACK
    }

    pub fn link_type(&self) -> u32 {
        if self.hardware == libc::ARPHRD_NONE { LINKTYPE_RAW } else { LINKTYPE_ETHERNET }
    }

    pub fn link_header_len(&self) -> u32 {
        if self.link_type() == LINKTYPE_ETHERNET { libc::ETH_HLEN as u32 } else { 0 }
    }

    pub fn warnings(&self, passive: bool) -> Vec<String> {
        let name = &self.name;
        let mut warnings = Vec::new();
        if self.uses("rx-lro") {
            warnings.push(format!(
                "{name} merges frames in a way that cannot be undone, and those may be lost; \
                 run `ethtool -K {name} lro off`"
            ));
        }
        if !passive && let Some(address) = self.address() {
            warnings.push(format!(
                "{name} has the address {address}, so this machine answers there whatever the \
                 policy says; run `ip address flush dev {name}`"
            ));
        }
        warnings
    }

    /// Any but the link-local one, which every interface has.
    pub fn address(&self) -> Option<IpAddr> {
        let mut list = ptr::null_mut();
        // SAFETY: the list is read only between the calls that make and free it. Its names end in
        // a NUL, and each address is of the type that its family says.
        unsafe {
            checked(libc::getifaddrs(&mut list)).ok()?;
            let found = iter::successors(list.as_ref(), |entry| entry.ifa_next.as_ref())
                .filter(|entry| CStr::from_ptr(entry.ifa_name).to_bytes() == self.name.as_bytes())
                .find_map(|entry| match c_int::from(entry.ifa_addr.as_ref()?.sa_family) {
                    libc::AF_INET => {
                        let address = (*entry.ifa_addr.cast::<libc::sockaddr_in>()).sin_addr;
                        Some(IpAddr::from(address.s_addr.to_ne_bytes()))
                    }
                    libc::AF_INET6 => {
                        let address = (*entry.ifa_addr.cast::<libc::sockaddr_in6>()).sin6_addr;
                        let address = Ipv6Addr::from(address.s6_addr);
                        (!address.is_unicast_link_local()).then_some(address.into())
                    }
                    _ => None,
                });
            libc::freeifaddrs(list);
            found
        }
    }

    pub fn socket(&self) -> Result<Socket, Error> {
        let socket =
            Socket::new(libc::AF_PACKET, libc::SOCK_RAW).map_err(|cause| match cause.kind() {
                io::ErrorKind::PermissionDenied => Error::NotPermitted(self.name.clone()),
                _ => self.cannot("open a packet socket")(cause),
            })?;
        socket.set(libc::PACKET_VNET_HDR, 1).map_err(self.cannot("pass offloaded frames"))?;
        Ok(socket)
    }

    pub fn cannot(&self, action: &'static str) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::System { interface: self.name.clone(), action, cause }
    }
}
