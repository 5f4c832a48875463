//! Answers to Suricata's flags that this command does not have, or spells otherwise.

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};

const ANSWERS: &[(&[&str], &str)] = &[
    (
        &["--pcap", "--dpdk", "--netmap", "--pfring"],
        "use -i NAME to listen on an interface, or --inside NAME --outside NAME to run inline",
    ),
    (
        &["--pcap-file-continuous", "--unix-socket"],
        "a folder is read once; run again for new captures, or write them to a pipe given to -r",
    ),
    (&["--pcap-file-recursive"], "subfolders are not searched; give -r each folder in turn"),
    (&["--pcap-file-delete"], "captures are never deleted; remove them after exit status 0"),
    (&["-F"], FILTER),
    (&["-D", "--pidfile"], "this command stays in the foreground"),
    (&["--group"], "a live engine takes the group of its --user"),
    (&["--include"], "name the file under `include:` in the file given to -c"),
    (&["--dump-config"], "--list-settings shows the settings and their defaults"),
    (&["--engine-analysis"], "-T -v gives a result for each rule"),
    (&["--list-keywords"], "docs/keywords.md lists the keywords"),
    (&["--list-app-layer-protos"], "docs/protocols.md lists the protocols"),
    (&["--list-runmodes"], "there is one way to run; --workers sets the number of threads"),
    (&["--build-info"], "-V shows the version"),
];
const FILTER: &str =
    "there are no BPF filters; use `tcpdump -r CAPTURE -w - FILTER | pass-engine -r - ...`";

/// With `--af-xdp=NAME` as `--af-xdp -i=NAME`, and `--af-packet=NAME` likewise. `-q` before a number is
/// Suricata's queue, and otherwise `--quiet`.
pub fn respelt(words: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let is_number = |word: &[u8]| word.first().is_some_and(u8::is_ascii_digit);
    let mut words: Vec<_> = words.collect();
    for at in 0..words.len() {
        let next = words.get(at + 1).map(|next| next.as_encoded_bytes());
        match words[at].to_str().and_then(|word| word.strip_prefix("-q")) {
            Some("") if next.is_some_and(is_number) => words[at] = "--queue".into(),
            Some(number) if is_number(number.as_bytes()) => {
                words[at] = format!("--queue={number}").into();
            }
            _ => {}
        }
    }
    words.into_iter().flat_map(|word| match word.to_str().and_then(|word| word.split_once('=')) {
        Some((flag @ ("--af-xdp" | "--af-packet"), name)) => {
            vec![flag.into(), format!("-i={name}").into()]
        }
        _ => vec![word],
    })
}

/// What to do instead, if `error` is about one of them.
pub fn answer(error: &clap::Error) -> Option<String> {
    let word = error.get(ContextKind::InvalidArg)?.to_string();
    if error.kind() != ErrorKind::UnknownArgument {
        return None;
    }
    if !word.starts_with('-') {
        return Some(format!(
            "unexpected argument \"{word}\": -r takes one capture or a folder, -S goes before each rule file, and {FILTER}"
        ));
    }
    let (_, advice) = ANSWERS.iter().find(|(flags, _)| flags.contains(&&*word))?;
    Some(format!("{word} is not supported: {advice}"))
}
