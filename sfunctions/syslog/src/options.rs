//! The settings of syslog, from their text.

use std::fmt;
use std::net::Ipv6Addr;
use std::path::PathBuf;

const PORT: u16 = 514;
/// By their numbers in RFC 5424. Those without a name in `syslog.h` are empty.
const FACILITIES: [&str; 24] = [
    "kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv",
    "ftp", "", "", "", "", "local0", "local1", "local2", "local3", "local4", "local5", "local6",
    "local7",
];
/// Suricata's names, and those of `syslog.conf`.
const LEVELS: [[&str; 2]; 8] = [
    ["emergency", "emerg"],
    ["alert", "alert"],
    ["critical", "crit"],
    ["error", "err"],
    ["warning", "warn"],
    ["notice", "notice"],
    ["info", "info"],
    ["debug", "debug"],
];

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub address: Address,
    pub identity: String,
    pub facility: u8,
    pub level: u8,
    pub format: Format,
    /// For the alerts that wait.
    pub memory: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Line,
    Eve,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Local(PathBuf),
    Udp(String, u16),
    Tcp(String, u16),
}

impl Default for Address {
    fn default() -> Self {
        Self::Local(PathBuf::new())
    }
}

impl Address {
    pub fn parse(text: &str) -> Result<Self, String> {
        let address = match text.split_once("://") {
            _ if text.starts_with('/') => Some(Self::Local(text.into())),
            Some((scheme, rest)) => {
                host_and_port(rest).and_then(|(host, port)| match &*scheme.to_ascii_lowercase() {
                    "udp" => Some(Self::Udp(host.into(), port)),
                    "tcp" => Some(Self::Tcp(host.into(), port)),
                    _ => None,
                })
            }
            None => None,
        };
        address.ok_or_else(|| {
            format!(
                "\"{text}\" is not a socket's absolute path, udp://HOST:PORT or tcp://HOST:PORT"
            )
        })
    }
}

fn host_and_port(text: &str) -> Option<(&str, u16)> {
    let is_of_name = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    let (host, rest) = match text.strip_prefix('[') {
        Some(text) => text.split_once(']').filter(|(host, _)| host.parse::<Ipv6Addr>().is_ok())?,
        None => text.split_at(text.find(|c| !is_of_name(c)).unwrap_or(text.len())),
    };
    let port = if rest.is_empty() { PORT } else { rest.strip_prefix(':')?.parse().ok()? };
    (!host.is_empty() && port != 0).then_some((host, port))
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Local(path) => path.display().fmt(out),
            Self::Udp(host, port) => write!(out, "UDP port {port} of {host}"),
            Self::Tcp(host, port) => write!(out, "TCP port {port} of {host}"),
        }
    }
}

pub fn facility(name: &str) -> Result<u8, String> {
    let found = FACILITIES.iter().position(|it| !it.is_empty() && name.eq_ignore_ascii_case(it));
    let why = || format!("\"{name}\" is not a facility, such as daemon, auth or local0 to local7");
    found.map(|number| number as u8).ok_or_else(why)
}

pub fn level(name: &str) -> Result<u8, String> {
    let found =
        LEVELS.iter().position(|names| names.iter().any(|it| name.eq_ignore_ascii_case(it)));
    let why = || format!("\"{name}\" is not one of {}", LEVELS.map(|names| names[0]).join(", "));
    found.map(|number| number as u8).ok_or_else(why)
}

/// What every receiver takes for a program's name.
pub fn identity(name: &str) -> Result<String, String> {
    let fits = |byte: u8| byte.is_ascii_alphanumeric() || b"-._/".contains(&byte);
    if (1..=32).contains(&name.len()) && name.bytes().all(fits) {
        return Ok(name.into());
    }
    Err(format!("\"{name}\" is not 1 to 32 letters, digits and the signs - . _ /"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_a_path_or_names_its_protocol() {
        assert_eq!(Address::parse("/run/log"), Ok(Address::Local("/run/log".into())));
        assert_eq!(
            Address::parse("UDP://logs.example"),
            Ok(Address::Udp("logs.example".into(), 514))
        );
        assert_eq!(Address::parse("tcp://[::1]:601"), Ok(Address::Tcp("::1".into(), 601)));
        for wrong in
            ["", "log", "a:514", "tls://a", "udp://", "udp://::1", "udp://a:0", "tcp://a:x"]
        {
            assert!(Address::parse(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn names_have_their_numbers_in_any_case() {
        assert_eq!((facility("Local5"), level("Info"), level("err")), (Ok(21), Ok(6), Ok(3)));
        assert!(facility("").is_err() && level("loud").is_err() && identity("a b").is_err());
    }
}
