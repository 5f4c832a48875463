//! The syntax of address and port groups.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::problem::{Outcome, Shown};
use crate::{AddressExpr, Expr, PortExpr};

/// How deep lists and negations may nest in one group.
pub const MAX_NESTING: usize = 32;

impl<T> Expr<T> {
    pub fn has_variables(&self) -> bool {
        match self {
            Self::Any | Self::Range(..) => false,
            Self::Variable(_) => true,
            Self::Not(inner) => inner.has_variables(),
            Self::List(members) => members.iter().any(Self::has_variables),
        }
    }
}

pub(crate) fn addresses(text: &str) -> Outcome<AddressExpr> {
    Parser { rest: text, range: address_range }.group()
}

pub(crate) fn ports(text: &str) -> Outcome<PortExpr> {
    Parser { rest: text, range: port_range }.group()
}

pub(crate) fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric() || b"_-.".contains(&c))
}

struct Parser<'a, T> {
    rest: &'a str,
    range: fn(&str) -> Outcome<(T, T)>,
}

impl<T> Parser<'_, T> {
    /// The outermost list needs no brackets.
    fn group(mut self) -> Outcome<Expr<T>> {
        let first = self.member(0)?;
        let group = if self.eat(',') { self.list(first, 0)? } else { first };
        match self.rest.trim() {
            "" => Ok(group),
            rest => Err(format!("unexpected {} after the group", Shown(rest))),
        }
    }

    fn eat(&mut self, c: char) -> bool {
        self.rest.trim_start().strip_prefix(c).map(|rest| self.rest = rest).is_some()
    }

    /// The members after the first comma. The last may be followed by a comma too.
    fn list(&mut self, first: Expr<T>, depth: usize) -> Outcome<Expr<T>> {
        let mut members = vec![first];
        while !self.rest.trim_start().starts_with(']') {
            members.push(self.member(depth)?);
            if !self.eat(',') {
                break;
            }
        }
        Ok(Expr::List(members))
    }

    fn member(&mut self, depth: usize) -> Outcome<Expr<T>> {
        if depth > MAX_NESTING {
            return Err(format!("the group nests more than {MAX_NESTING} deep"));
        }
        if self.eat('!') {
            return Ok(Expr::Not(Box::new(self.member(depth + 1)?)));
        }
        if self.eat('[') {
            let first = self.member(depth + 1)?;
            let list =
                if self.eat(',') { self.list(first, depth + 1)? } else { Expr::List(vec![first]) };
            return if self.eat(']') { Ok(list) } else { Err("a list lacks its \"]\"".into()) };
        }
        let (word, rest) =
            self.rest.split_at(self.rest.find([',', '[', ']']).unwrap_or(self.rest.len()));
        self.rest = rest;
        let word = word.trim();
        match word.strip_prefix('$') {
            Some(name) if is_variable_name(name) => Ok(Expr::Variable(name.into())),
            Some(_) => Err(format!("{} is not a variable's name", Shown(word))),
            None if word.is_empty() => Err("a member of the group is missing".into()),
            None if word.eq_ignore_ascii_case("any") => Ok(Expr::Any),
            None => (self.range)(word).map(|(first, last)| Expr::Range(first, last)),
        }
    }
}

fn address_range(word: &str) -> Outcome<(IpAddr, IpAddr)> {
    let address = |text: &str| {
        text.trim().parse::<IpAddr>().map_err(|_| format!("{} is not an IP address", Shown(text)))
    };
    if let Some((base, mask)) = word.split_once('/') {
        return network(address(base)?, mask)
            .ok_or_else(|| format!("{} is not a prefix length or a netmask", Shown(mask)));
    }
    let (first, last) = word.split_once('-').unwrap_or((word, word));
    let (first, last) = (address(first)?, address(last)?);
    if first.is_ipv4() != last.is_ipv4() || first > last {
        return Err(format!("{} is not a rising range within one IP version", Shown(word)));
    }
    Ok((first, last))
}

/// The first and last address. Host bits in `base` are ignored.
fn network(base: IpAddr, mask: &str) -> Option<(IpAddr, IpAddr)> {
    let length = |max| mask.parse().ok().filter(|&length| length <= max);
    match base {
        IpAddr::V4(base) => {
            let hosts = match mask.parse::<Ipv4Addr>() {
                Ok(mask) => Some(!mask.to_bits()).filter(|h| h & h.wrapping_add(1) == 0)?,
                Err(_) => u32::MAX.checked_shr(length(32)?).unwrap_or(0),
            };
            let hosts = Ipv4Addr::from_bits(hosts);
            Some(((base & !hosts).into(), (base | hosts).into()))
        }
        IpAddr::V6(base) => {
            let hosts = Ipv6Addr::from_bits(u128::MAX.checked_shr(length(128)?).unwrap_or(0));
            Some(((base & !hosts).into(), (base | hosts).into()))
        }
    }
}

fn port_range(word: &str) -> Outcome<(u16, u16)> {
    let port = |text: &str, open| match text.trim() {
        "" => Some(open),
        text => text.parse().ok(),
    };
    let (first, last) = word.split_once(':').unwrap_or((word, word));
    let range = port(first, 0).zip(port(last, u16::MAX)).filter(|(first, last)| first <= last);
    range.ok_or_else(|| format!("{} is not a port, or a range such as 1024:65535", Shown(word)))
}
