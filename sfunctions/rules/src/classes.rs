//! What a `classtype` says of an alert: its description and its priority.

use std::sync::Arc;

use foldhash::HashMap;

use crate::Problem;
use crate::lines::lines;
use crate::problem::Outcome;
use crate::text::readable;
use crate::value::{number, strip_word};

#[derive(Clone, Debug)]
pub(crate) struct Class {
    pub description: Arc<str>,
    pub priority: u8,
}

/// Classes by name, in any case.
#[derive(Clone, Debug, Default)]
pub struct Classifications(HashMap<String, Class>);

/// By priority. Dashboards filter on the descriptions, so they are spelt as other engines log them.
const STANDARD: [&[(&str, &str)]; 4] = [
    &[
        ("attempted-admin", "Attempted Administrator Privilege Gain"),
        ("attempted-user", "Attempted User Privilege Gain"),
        ("command-and-control", "Malware Command and Control Activity Detected"),
        ("credential-theft", "Successful Credential Theft Detected"),
        ("domain-c2", "Domain Observed Used for C2 Detected"),
        ("exploit-kit", "Exploit Kit Activity Detected"),
        ("inappropriate-content", "Inappropriate Content was Detected"),
        ("policy-violation", "Potential Corporate Privacy Violation"),
        ("shellcode-detect", "Executable code was detected"),
        ("successful-admin", "Successful Administrator Privilege Gain"),
        ("successful-user", "Successful User Privilege Gain"),
        ("targeted-activity", "Targeted Malicious Activity was Detected"),
        ("trojan-activity", "A Network Trojan was detected"),
        ("unsuccessful-user", "Unsuccessful User Privilege Gain"),
        ("web-application-attack", "Web Application Attack"),
    ],
    &[
        ("attempted-dos", "Attempted Denial of Service"),
        ("attempted-recon", "Attempted Information Leak"),
        ("bad-unknown", "Potentially Bad Traffic"),
        ("coin-mining", "Crypto Currency Mining Activity Detected"),
        ("default-login-attempt", "Attempt to login by a default username and password"),
        ("denial-of-service", "Detection of a Denial of Service Attack"),
        ("external-ip-check", "Device Retrieving External IP Address Detected"),
        ("misc-attack", "Misc Attack"),
        ("non-standard-protocol", "Detection of a non-standard protocol or event"),
        ("pup-activity", "Possibly Unwanted Program Detected"),
        ("rpc-portmap-decode", "Decode of an RPC Query"),
        ("social-engineering", "Possible Social Engineering Attempted"),
        ("successful-dos", "Denial of Service"),
        ("successful-recon-largescale", "Large Scale Information Leak"),
        ("successful-recon-limited", "Information Leak"),
        ("suspicious-filename-detect", "A suspicious filename was detected"),
        ("suspicious-login", "An attempted login using a suspicious username was detected"),
        ("system-call-detect", "A system call was detected"),
        ("unusual-client-port-connection", "A client was using an unusual port"),
        ("web-application-activity", "access to a potentially vulnerable web application"),
    ],
    &[
        ("icmp-event", "Generic ICMP event"),
        ("misc-activity", "Misc activity"),
        ("network-scan", "Detection of a Network Scan"),
        ("not-suspicious", "Not Suspicious Traffic"),
        ("protocol-command-decode", "Generic Protocol Command Decode"),
        ("string-detect", "A suspicious string was detected"),
        ("unknown", "Unknown Traffic"),
    ],
    &[("tcp-connection", "A TCP connection was detected")],
];

impl Classifications {
    /// The classes that public rule sets use.
    pub fn standard() -> Self {
        let classes = STANDARD.into_iter().zip(1..).flat_map(|(classes, priority)| {
            classes.iter().map(move |&(name, description)| {
                (name.to_owned(), Class { description: description.into(), priority })
            })
        });
        Self(classes.collect())
    }

    /// Adds or replaces the classes of a `classification.config`: all of them, or none.
    pub fn extend(&mut self, file_name: &str, text: &str) -> Result<(), Problem> {
        let file = file_name.into();
        let classes = lines(text).map(|line| {
            parse_class(line.text()).map_err(|message| line.problem(&file, line.text(), message))
        });
        self.0.extend(classes.collect::<Result<Vec<_>, _>>()?);
        Ok(())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Class> {
        self.0.get(name).or_else(|| self.0.get(&name.to_ascii_lowercase()))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

fn parse_class(line: &str) -> Outcome<(String, Class)> {
    let fields = || {
        let rest = strip_word(line, "config")?.strip_prefix("classification")?;
        let (name, rest) = rest.trim_start().strip_prefix(':')?.split_once(',')?;
        let (description, priority) = rest.rsplit_once(',')?;
        (!name.trim().is_empty()).then_some((name.trim(), description.trim(), priority))
    };
    let (name, description, priority) =
        fields().ok_or("expected \"config classification: NAME,DESCRIPTION,PRIORITY\"")?;
    let class = Class { description: readable(description).into(), priority: number(priority)? };
    Ok((name.to_ascii_lowercase(), class))
}
