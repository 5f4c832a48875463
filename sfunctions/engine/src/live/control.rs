//! The control socket of `protocol/control.md`: entries by fid, rule sets and datasets by digest, and counters.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use pass_datasets::{Kind, List};
use pass_protocol::tables::FORMAT;
use pass_rules::{MAX_FILE_BYTES, text_of};
use rustix::net::sockopt::socket_peercred;
use serde::Deserialize;
use serde_json::{Value, json};

use super::epochs::{Change, Contents, Dataset, Rules, in_the_background};
use super::{Engine, target};
use crate::compiler::Compiler;
use crate::datasets::admit_without_files;
use crate::functions;
use crate::load::RuleCount;

const LONGEST_LINE: u64 = 256 << 20;
const MOST_RULE_BYTES: u64 = 1 << 30;
/// Less text compiles at once, and a thousand tenants' sets would only crowd the cache.
const SMALLEST_CACHED: usize = 64 << 10;
const MOST_CONNECTIONS: usize = 64;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase", deny_unknown_fields)]
enum Request {
    Status {},
    Tables {},
    Stats {},
    Rules {
        digest: String,
        files: Vec<FileHeader>,
        #[serde(default)]
        strict: bool,
    },
    Dataset {
        digest: String,
        r#type: String,
        size: u64,
    },
    Prepare(Change),
    Flip {
        epoch: u64,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileHeader {
    name: String,
    size: u64,
}

enum Failure {
    Refused(String),
    /// It is not known where the next request starts, so the connection ends.
    Lost(String),
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self::Refused(why)
    }
}

pub fn serve(engine: &Arc<Engine>, listener: &UnixListener) {
    let connections = Arc::new(());
    for stream in listener.incoming() {
        let Ok(stream) = stream else {
            // Out of descriptors, most likely: trying again at once would spin.
            thread::sleep(Duration::from_millis(100));
            continue;
        };
        // An abstract socket has no file mode to keep others out.
        let peer = socket_peercred(&stream).map(|peer| peer.uid);
        if !peer.is_ok_and(|uid| uid.is_root() || uid == engine.starter) {
            let _ =
                reply(&stream, Err("only the user who started the engine may control it".into()));
        } else if Arc::strong_count(&connections) > MOST_CONNECTIONS {
            let _ =
                reply(&stream, Err(format!("there are already {MOST_CONNECTIONS} connections")));
        } else {
            let seat = connections.clone();
            let _ = engine.beside("control", move |engine| {
                let _seat = seat;
                let _ = converse(&engine, &stream);
            });
        }
    }
}

fn reply(mut stream: &UnixStream, outcome: Result<Value, String>) -> io::Result<()> {
    let is_ok = outcome.is_ok();
    let mut reply = outcome.unwrap_or_else(|error| json!({"error": error}));
    reply["ok"] = is_ok.into();
    stream.write_all(format!("{reply}\n").as_bytes())
}

fn converse(engine: &Engine, stream: &UnixStream) -> io::Result<()> {
    let mut input = BufReader::new(stream);
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        match parse(&line).and_then(|request| answer(engine, request, &mut input)) {
            Ok(members) => reply(stream, Ok(members))?,
            Err(Failure::Refused(why)) => reply(stream, Err(why))?,
            Err(Failure::Lost(why)) => return reply(stream, Err(why)),
        }
    }
}

fn parse(line: &[u8]) -> Result<Request, Failure> {
    if line.len() as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
        return Err(Failure::Lost(format!("a request has at most {} MiB", LONGEST_LINE >> 20)));
    }
    serde_json::from_slice(line).map_err(|error| {
        let why = format!("bad request: {error}");
        let has_body = serde_json::from_slice(line)
            .is_ok_and(|it: Value| it["op"] == "rules" || it["op"] == "dataset");
        if has_body { Failure::Lost(why) } else { Failure::Refused(why) }
    })
}

fn answer(engine: &Engine, request: Request, input: &mut impl Read) -> Result<Value, Failure> {
    let digests = |running: &Contents| -> Value {
        running.rules.iter().map(|(name, rules)| (name, &*rules.digest)).collect()
    };
    let datasets = |running: &Contents| -> Value {
        running.datasets.iter().map(|(key, dataset)| (key, &*dataset.digest)).collect()
    };
    Ok(match request {
        Request::Status {} => {
            let running = engine.epochs.running();
            json!({
                "format": FORMAT,
                "pid": std::process::id(),
                "epoch": running.epoch,
                "entries": running.tables.entries.len(),
                "ruleSets": digests(&running),
                "functions": functions::as_json(&engine.device.runtime.host.status()),
                "target": target::as_json(engine),
            })
        }
        Request::Tables {} => {
            let running = engine.epochs.running();
            json!({"epoch": running.epoch, "tables": *running.tables, "ruleSets": digests(&running), "datasets": datasets(&running)})
        }
        Request::Stats {} => {
            engine.summary(&engine.device.report(), &engine.epochs.rule_count()).as_json()
        }
        Request::Rules { digest, files, strict } => {
            let files = read_files(files, input).map_err(Failure::Lost)?;
            in_the_background(|| stage(engine, digest, files, strict))?
        }
        Request::Dataset { digest, r#type, size } => {
            let file = FileHeader { name: "the dataset".into(), size };
            let (_, bytes) = read_files(vec![file], input).map_err(Failure::Lost)?.remove(0);
            in_the_background(|| stage_dataset(engine, digest, Kind::named(&r#type)?, bytes))?
        }
        Request::Prepare(change) => json!({"warnings": engine.epochs.prepare(change)?}),
        Request::Flip { epoch } => {
            engine.announce(engine.epochs.flip(epoch)?);
            json!({"epoch": epoch})
        }
    })
}

fn read_files(
    files: Vec<FileHeader>,
    input: &mut impl Read,
) -> Result<Vec<(String, Vec<u8>)>, String> {
    if let Some(FileHeader { name, .. }) =
        files.iter().find(|file| file.size > MAX_FILE_BYTES as u64)
    {
        return Err(format!("{name}: a file has at most {} MiB", MAX_FILE_BYTES >> 20));
    }
    if files.iter().map(|file| file.size).sum::<u64>() > MOST_RULE_BYTES {
        return Err(format!("a rule set has at most {} MiB", MOST_RULE_BYTES >> 20));
    }
    let read = |FileHeader { name, size }| {
        let mut bytes = vec![0; size as usize];
        input.read_exact(&mut bytes).map_err(|error| format!("{name}: {error}"))?;
        Ok((name, bytes))
    };
    files.into_iter().map(read).collect()
}

fn stage(
    engine: &Engine,
    digest: String,
    files: Vec<(String, Vec<u8>)>,
    strict: bool,
) -> Result<Value, String> {
    if digest.is_empty() {
        return Err("the digest is empty".into());
    }
    let decode = |(name, bytes): (String, _)| text_of(&name, bytes).map(|text| (name, text));
    let texts: Result<Vec<_>, _> = files.into_iter().map(decode).collect();
    let texts = texts.map_err(|problem| problem.to_string())?;
    let is_large = texts.iter().map(|(_, text)| text.len()).sum::<usize>() >= SMALLEST_CACHED;
    let cache = if is_large { engine.compiler.open_cache() } else { Default::default() };
    let compiled = engine
        .compiler
        .compile(&[texts], &cache, admit_without_files)
        .map_err(|error| format!("{error:#}"))?;
    let rejected: Vec<_> = compiled.rejected.iter().map(ToString::to_string).collect();
    let loaded = compiled.sets.iter().map(|set| set.rules().len()).sum();
    let count = RuleCount { loaded, rejected: rejected.len(), cache: Compiler::close_cache(cache) };
    if let Some(first) = rejected.first().filter(|_| strict || loaded == 0) {
        return Err(format!("{first} ({count})"));
    }
    engine.epochs.stage(Rules { digest, sets: compiled.sets, count })?;
    Ok(json!({"loaded": loaded, "rejected": rejected}))
}

fn stage_dataset(
    engine: &Engine,
    digest: String,
    kind: Kind,
    bytes: Vec<u8>,
) -> Result<Value, String> {
    if digest.is_empty() {
        return Err("the digest is empty".into());
    }
    let text = text_of("", bytes).map_err(|problem| problem.message)?;
    let list = List::parse(kind, &text, engine.settings.datasets.default_memcap);
    let list = Arc::new(list.map_err(|fault| fault.to_string())?);
    let values = list.count();
    engine.epochs.stage_dataset(Dataset { digest, list })?;
    Ok(json!({"values": values}))
}
