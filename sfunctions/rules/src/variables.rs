//! Binds the variables of a group, and works out the set that it stands for.

use std::net::IpAddr;
use std::sync::Arc;

use foldhash::HashMap;

use crate::problem::{Outcome, Shown, suggestion};
use crate::ranges::{Ranges, difference};
use crate::{AddressExpr, AddressSet, Expr, MAX_NESTING, PortExpr, PortSet, group};

/// Variables that name each other twice double the work at each level.
const MAX_MEMBERS: usize = 1 << 20;
const MAX_DEPTH: usize = 4 * MAX_NESTING;

const STANDARD_ADDRESSES: &[(&str, &[&str])] = &[
    ("[192.168.0.0/16,10.0.0.0/8,172.16.0.0/12]", &["HOME_NET"]),
    ("!$HOME_NET", &["EXTERNAL_NET"]),
    ("$EXTERNAL_NET", &["AIM_SERVERS"]),
    ("$HOME_NET", &["DC_SERVERS", "DNS_SERVERS", "HTTP_SERVERS", "SIP_SERVERS", "SMTP_SERVERS"]),
    ("$HOME_NET", &["SQL_SERVERS", "TELNET_SERVERS", "DNP3_CLIENT", "DNP3_SERVER"]),
    ("$HOME_NET", &["ENIP_CLIENT", "ENIP_SERVER", "MODBUS_CLIENT", "MODBUS_SERVER"]),
];

const STANDARD_PORTS: &[(&str, &str)] = &[
    ("DNP3_PORTS", "20000"),
    ("FILE_DATA_PORTS", "[$HTTP_PORTS,110,143]"),
    ("FTP_PORTS", "21"),
    ("GENEVE_PORTS", "6081"),
    ("HTTP_PORTS", "80"),
    ("MODBUS_PORTS", "502"),
    ("ORACLE_PORTS", "1521"),
    ("SHELLCODE_PORTS", "!80"),
    ("SIP_PORTS", "[5060,5061]"),
    ("SSH_PORTS", "22"),
    ("TEREDO_PORTS", "3544"),
    ("VXLAN_PORTS", "4789"),
];

type Definitions<T> = HashMap<Arc<str>, Expr<T>>;

/// Named address and port groups. They may refer to each other, in any order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variables {
    addresses: Definitions<IpAddr>,
    ports: Definitions<u16>,
}

impl Variables {
    /// The groups of Suricata's stock configuration.
    pub fn standard() -> Self {
        let mut variables = Self::default();
        for (text, names) in STANDARD_ADDRESSES {
            for name in *names {
                variables.set_addresses(name, text).expect("the standard groups are well formed");
            }
        }
        for (name, text) in STANDARD_PORTS {
            variables.set_ports(name, text).expect("the standard groups are well formed");
        }
        variables
    }

    pub fn set_addresses(&mut self, name: &str, text: &str) -> Result<(), String> {
        self.addresses.insert(variable_name(name)?, group::addresses(text)?);
        Ok(())
    }

    pub fn set_ports(&mut self, name: &str, text: &str) -> Result<(), String> {
        self.ports.insert(variable_name(name)?, group::ports(text)?);
        Ok(())
    }

    /// A name with `PORT` in it stands for ports, and any other for addresses.
    pub fn set(&mut self, name: &str, text: &str) -> Result<(), String> {
        if name.contains("PORT") {
            self.set_ports(name, text)
        } else {
            self.set_addresses(name, text)
        }
    }

    /// Makes `$HOME_NET` these ranges, and `$EXTERNAL_NET` every other address of both versions.
    pub fn set_home(&mut self, ranges: impl Iterator<Item = (IpAddr, IpAddr)>) {
        let home = Expr::List(ranges.map(|(first, last)| Expr::Range(first, last)).collect());
        let not_home = Expr::Not(Box::new(Expr::Variable("HOME_NET".into())));
        self.addresses.insert("HOME_NET".into(), home);
        self.addresses.insert("EXTERNAL_NET".into(), Expr::List(vec![Expr::Any, not_home]));
    }

    pub fn addresses(&self, group: &AddressExpr) -> Result<AddressSet, String> {
        resolve(&self.addresses, group).map(AddressSet)
    }

    pub fn address_definition(&self, name: &str) -> Option<&AddressExpr> {
        self.addresses.get(name)
    }

    pub fn port_definition(&self, name: &str) -> Option<&PortExpr> {
        self.ports.get(name)
    }

    /// Of a group as it is written in a rule.
    pub fn addresses_in(&self, text: &str) -> Result<AddressSet, String> {
        self.addresses(&group::addresses(text)?)
    }

    /// Whether `group`, or a variable that it uses, is written with `!`.
    pub fn negates(&self, group: &AddressExpr) -> bool {
        let (mut pending, mut seen) = (vec![group], Vec::new());
        while let Some(group) = pending.pop() {
            match group {
                Expr::Not(_) => return true,
                Expr::List(members) => pending.extend(members),
                Expr::Variable(name) if !seen.contains(&name) => {
                    seen.push(name);
                    pending.extend(self.addresses.get(name));
                }
                _ => {}
            }
        }
        false
    }

    pub fn ports(&self, group: &PortExpr) -> Result<PortSet, String> {
        let [ports, _] = resolve(&self.ports, group)?;
        Ok(PortSet(ports.into_iter().map(|(first, last)| (first as u16, last as u16)).collect()))
    }
}

fn variable_name(name: &str) -> Outcome<Arc<str>> {
    let bare = name.strip_prefix('$').unwrap_or(name);
    let valid = group::is_variable_name(bare).then(|| bare.into());
    valid.ok_or_else(|| format!("{} is not a variable's name", Shown(name)))
}

/// IPv4 and IPv6. Ports use only the first.
type Families = [Ranges; 2];

trait Point: Copy {
    const KIND: &str;
    /// The highest value of each family.
    const LAST: &[u128];

    /// Family and value.
    fn place(self) -> (usize, u128);
}

impl Point for IpAddr {
    const KIND: &str = "address";
    const LAST: &[u128] = &[u32::MAX as u128, u128::MAX];

    fn place(self) -> (usize, u128) {
        match self {
            Self::V4(address) => (0, address.to_bits().into()),
            Self::V6(address) => (1, address.to_bits()),
        }
    }
}

impl Point for u16 {
    const KIND: &str = "port";
    const LAST: &[u128] = &[u16::MAX as u128];

    fn place(self) -> (usize, u128) {
        (0, self.into())
    }
}

fn resolve<T: Point>(definitions: &Definitions<T>, group: &Expr<T>) -> Outcome<Families> {
    let mut resolver = Resolver { definitions, open: Vec::new(), first_variable: None, visited: 0 };
    let mut members = Members::default();
    resolver.collect(group, false, 0, &mut members)?;
    let set = members.into_set::<T>();
    if set.iter().all(Vec::is_empty) {
        let through = resolver.first_variable.map(|name| format!(" with ${name}"));
        let (kind, through) = (T::KIND, through.unwrap_or_default());
        return Err(format!("the {kind} group{through} is empty: it excludes all that it holds"));
    }
    Ok(set)
}

#[derive(Default)]
struct Members {
    included: Families,
    excluded: Families,
}

impl Members {
    fn side(&mut self, negated: bool) -> &mut Families {
        if negated { &mut self.excluded } else { &mut self.included }
    }

    /// As in Suricata, each IP version stands alone: `!10.0.0.0/8` holds no IPv6 address.
    fn into_set<T: Point>(self) -> Families {
        let Self { mut included, excluded } = self;
        for ((included, excluded), &last) in included.iter_mut().zip(excluded).zip(T::LAST) {
            if included.is_empty() && !excluded.is_empty() {
                included.push((0, last));
            }
            *included = difference(std::mem::take(included), excluded);
        }
        included
    }
}

struct Resolver<'a, T> {
    definitions: &'a Definitions<T>,
    /// The variables that are being expanded.
    open: Vec<&'a str>,
    first_variable: Option<&'a str>,
    visited: usize,
}

impl<'a, T: Point> Resolver<'a, T> {
    /// As in Suricata, variables and inner lists melt into the list round them, so that their
    /// negations take from all of it. Only a negated list is worked out on its own.
    fn collect(
        &mut self,
        group: &'a Expr<T>,
        negated: bool,
        depth: usize,
        into: &mut Members,
    ) -> Outcome {
        self.visited += 1;
        if self.visited > MAX_MEMBERS || depth > MAX_DEPTH {
            return Err(format!(
                "the {} group expands to more than {MAX_MEMBERS} members or {MAX_DEPTH} levels",
                T::KIND
            ));
        }
        match group {
            Expr::Any => {
                let families = into.side(negated).iter_mut().zip(T::LAST);
                families.for_each(|(family, &last)| family.push((0, last)));
            }
            Expr::Range(first, last) => {
                let (family, first) = first.place();
                into.side(negated)[family].push((first, last.place().1));
            }
            Expr::Not(inner) => self.collect(inner, !negated, depth + 1, into)?,
            Expr::Variable(name) => {
                let definition = self.definition(name)?;
                self.first_variable.get_or_insert(name);
                self.open.push(name);
                self.collect(definition, negated, depth + 1, into)?;
                self.open.pop();
            }
            Expr::List(members) => {
                let mut own = Members::default();
                for member in members {
                    self.collect(member, false, depth + 1, if negated { &mut own } else { into })?;
                }
                if negated {
                    let sets = into.excluded.iter_mut().zip(own.into_set::<T>());
                    sets.for_each(|(excluded, set)| excluded.extend(set));
                }
            }
        }
        Ok(())
    }

    fn definition(&self, name: &str) -> Outcome<&'a Expr<T>> {
        if let Some(start) = self.open.iter().position(|open| *open == name) {
            let circle = self.open[start..].join(" -> $");
            return Err(format!("the variable ${name} is circular: ${circle} -> ${name}"));
        }
        self.definitions.get(name).ok_or_else(|| {
            let hint = suggestion(name, self.definitions.keys().map(|known| &**known));
            format!("the {} variable ${name} is not defined{hint}", T::KIND)
        })
    }
}
