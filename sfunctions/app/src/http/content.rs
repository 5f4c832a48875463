//! What becomes of a body's bytes once their framing is off.

use pass_decode::Direction;

use super::headers::{Headers, Known};
use super::inflate::{Coding, ENGINE_BYTES, Inflater, Out};
use super::multipart::{Multipart, Upload, boundary_in};
use super::unpack::Unpacker;
use crate::bytes::share;
use crate::mime::file_name;
use crate::scratch::Scratch;
use crate::{Body, Config, FileFact, Sink, Skip};

pub(super) const MAX_LAYERS: usize = 2;
/// The limit on inflation rises in steps of this many bytes on the wire. Being fixed in the stream,
/// they put the limit in the same place however it is cut.
const STEP: u64 = 4096;

#[derive(Default)]
pub(crate) struct Content {
    /// Outermost first.
    layers: Vec<Layer>,
    on_the_wire: u64,
    outlet: Outlet,
    /// No rule read this body when it began: its direction, and whether it is a file.
    unread: Option<(Direction, bool)>,
}

enum Layer {
    Inflate(Inflater),
    Unpack(Unpacker),
}

#[derive(Default)]
struct Outlet {
    request: bool,
    file: bool,
    /// The file begins with its first byte.
    has_begun: bool,
    multipart: Option<Box<Multipart>>,
    name: Box<[u8]>,
}

impl Content {
    /// Readies for bytes that no head describes.
    pub fn open_plain(&mut self, direction: Direction, is_file: bool, sink: &impl Sink) {
        (self.outlet.request, self.outlet.file) = readers(direction, is_file, sink);
        self.unread = (!self.outlet.is_open()).then_some((direction, is_file));
    }

    pub fn open(
        &mut self,
        direction: Direction,
        (is_file, path): (bool, Box<[u8]>),
        headers: &Headers,
        sink: &mut impl Sink,
    ) {
        self.open_plain(direction, is_file, sink);
        if !self.outlet.is_open() {
            return;
        }
        let scratch = &mut Scratch::new();
        if direction == Direction::ToServer
            && self.outlet.file
            && let Some(boundary) = headers.get(Known::ContentType, scratch).and_then(boundary_in)
        {
            self.outlet.multipart = Multipart::new(boundary).map(Box::new);
            if self.outlet.multipart.is_none() {
                sink.skipped(Skip::HttpMultipart, 1);
            }
        }
        if sink.wanted().facts.contains(FileFact::Name) {
            let stated = headers.get(Known::ContentDisposition, scratch).and_then(file_name);
            self.outlet.name = stated.map_or(path, Into::into);
        }
        for known in [Known::TransferEncoding, Known::ContentEncoding] {
            let codings = headers.get(known, scratch).unwrap_or_default();
            if !codings.rsplit(|&byte| byte == b',').all(|name| self.add_layer(name.trim_ascii())) {
                return sink.skipped(Skip::HttpEncoding, 1);
            }
        }
    }

    /// Returns whether decoding can go on beneath this coding.
    fn add_layer(&mut self, name: &[u8]) -> bool {
        let among = |names: &[&str]| names.iter().any(|n| name.eq_ignore_ascii_case(n.as_bytes()));
        let layer = if among(&["gzip", "x-gzip"]) {
            Layer::Inflate(Inflater::new(Coding::Gzip))
        } else if among(&["deflate", "x-deflate"]) {
            Layer::Inflate(Inflater::new(Coding::Deflate))
        } else if among(&["br"]) {
            Layer::Unpack(Unpacker::brotli())
        } else if among(&["zstd"]) {
            Layer::Unpack(Unpacker::zstd())
        } else {
            // Clients ignore names that mean nothing to them, such as "none" or "utf-8".
            return !among(&["lzma", "compress", "x-compress"]);
        };
        if self.layers.len() == MAX_LAYERS {
            return false;
        }
        self.layers.reserve_exact(1);
        self.layers.push(layer);
        true
    }

    /// Takes the body's next bytes, which end at `at`.
    pub fn push(&mut self, mut bytes: &[u8], at: usize, config: &Config, sink: &mut impl Sink) {
        if self.unread.is_some_and(|(way, is_file)| readers(way, is_file, sink) != (false, false)) {
            sink.skipped(Skip::HttpLateBody, bytes.len() as u64);
        }
        if self.layers.is_empty() {
            return self.outlet.push(bytes, |unread| at.saturating_sub(unread), sink);
        }
        while !bytes.is_empty() {
            let step;
            (step, bytes) =
                bytes.split_at(share(self.step() - self.on_the_wire % self.step(), bytes.len()));
            self.on_the_wire += step.len() as u64;
            let (allowance, at) = (self.allowance(config), at.saturating_sub(bytes.len()));
            let result = decode(&mut self.layers, step, allowance, &mut |plain| {
                self.outlet.push(plain, |_| at, sink);
                Ok(())
            });
            if let Err(why) = result {
                return self.abandon(why, at, sink);
            }
        }
    }

    /// One layer of deflate cannot reach the limit. Small steps keep other tiny bodies from
    /// getting far.
    fn step(&self) -> u64 {
        match self.layers[..] {
            [Layer::Inflate(_)] => STEP,
            [Layer::Unpack(_)] if self.on_the_wire >= STEP => STEP,
            _ => STEP / 64,
        }
    }

    fn allowance(&self, config: &Config) -> u64 {
        let counted = self.on_the_wire.next_multiple_of(self.step());
        counted.saturating_mul(config.max_inflation.into()).min(config.max_inflated)
    }

    pub fn held(&self) -> usize {
        self.layers.iter().map(Layer::held).sum()
    }

    pub fn gap(&mut self, sink: &mut impl Sink) {
        if self.layers.is_empty() {
            self.outlet.flush(0, sink);
        } else {
            self.abandon(Skip::HttpBroken, 0, sink);
        }
    }

    fn abandon(&mut self, why: Skip, at: usize, sink: &mut impl Sink) {
        sink.skipped(why, 1);
        sink.cut_file();
        self.layers.clear();
        self.outlet.flush(at, sink);
        self.outlet = Outlet::default();
    }

    pub fn finish(&mut self, at: usize, config: &Config, sink: &mut impl Sink) {
        let allowance = self.allowance(config);
        let mut layers = &mut self.layers[..];
        while let [outer, inner @ ..] = layers {
            let result = outer.finish(&mut |bytes| {
                decode(inner, bytes, allowance, &mut |plain| {
                    self.outlet.push(plain, |_| at, sink);
                    Ok(())
                })
            });
            if let Err(why) = result {
                sink.skipped(why, 1);
                sink.cut_file();
                break;
            }
            layers = inner;
        }
        self.outlet.flush(at, sink);
        if self.outlet.multipart.as_ref().is_some_and(|parts| !parts.is_preamble) {
            sink.cut_file();
        }
        self.layers.clear();
        (self.on_the_wire, self.outlet, self.unread) = Default::default();
    }
}

/// Whether some rule reads a body as a request's, and as a file.
fn readers(direction: Direction, is_file: bool, sink: &impl Sink) -> (bool, bool) {
    let wanted = sink.wanted();
    (
        direction == Direction::ToServer && wanted.request_bodies,
        is_file && wanted.files[direction as usize],
    )
}

fn decode(layers: &mut [Layer], bytes: &[u8], allowance: u64, out: Out) -> Result<(), Skip> {
    match layers {
        [] => out(bytes),
        [outer, inner @ ..] => {
            outer.push(bytes, allowance, &mut |bytes| decode(inner, bytes, allowance, out))
        }
    }
}

impl Layer {
    fn push(&mut self, input: &[u8], allowance: u64, out: Out) -> Result<(), Skip> {
        match self {
            Self::Inflate(layer) => layer.push(input, allowance, out),
            Self::Unpack(layer) => layer.push(input, allowance, out),
        }
    }

    fn finish(&mut self, out: Out) -> Result<(), Skip> {
        match self {
            Self::Inflate(layer) => layer.finish(out),
            Self::Unpack(layer) => layer.finish(out),
        }
    }

    fn held(&self) -> usize {
        match self {
            Self::Inflate(_) => ENGINE_BYTES,
            Self::Unpack(layer) => layer.held(),
        }
    }
}

impl Outlet {
    fn is_open(&self) -> bool {
        self.request || self.file
    }

    /// `at` gives the offset in the input at which so many of `bytes` are still unread.
    fn push(&mut self, bytes: &[u8], at: impl Fn(usize) -> usize, sink: &mut impl Sink) {
        if let Some(multipart) = &mut self.multipart {
            multipart.push(bytes, |upload, read| match upload {
                Upload::Begin { name } => sink.begin_file(name, at(bytes.len() - read)),
                Upload::BeginPreamble => sink.begin_file(&self.name, at(bytes.len() - read)),
                Upload::Bytes(file) => sink.body(Body::File, file, at(bytes.len() - read)),
                Upload::End => sink.end_body(Body::File, at(bytes.len() - read)),
                Upload::Overlong(lost) => sink.skipped(Skip::HttpHead, lost as u64),
            });
        } else if self.file {
            if !std::mem::replace(&mut self.has_begun, true) {
                sink.begin_file(&self.name, at(bytes.len() - 1));
            }
            sink.body(Body::File, bytes, at(0));
        }
        if self.request {
            sink.body(Body::Request, bytes, at(0));
        }
    }

    fn flush(&mut self, at: usize, sink: &mut impl Sink) {
        if let Some(multipart) = &mut self.multipart {
            multipart.flush(|rest| sink.body(Body::File, rest, at));
        }
    }
}
