//! The bytes of one file, decompressed if need be.

use std::io::{self, BufReader, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use liblzma::stream::{CONCATENATED, Stream};

/// A file may ask its decompressor for a window of up to 128 MiB. `xz -9` needs 64, and
/// `zstd --long` 128.
const MAX_WINDOW_LOG: u32 = 27;
const XZ_OVERHEAD: u64 = 1 << 20;
/// Compressed bytes per read, and plain bytes per call of a decompressor. One that meets damage
/// loses the output of that call, so calls are kept short.
const CHUNK: usize = 32 << 10;

pub(crate) type Source = Box<dyn Read + Send>;

/// Counts the file bytes read, from beneath any decompressor.
#[derive(Clone, Default)]
pub(crate) struct Meter(Arc<AtomicU64>);

impl Meter {
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// Picks the decompressor by the magic bytes of `file`.
pub(crate) fn open(file: Source, meter: Meter) -> io::Result<Source> {
    let mut file = Metered { file, meter };
    let mut magic = Vec::new();
    file.by_ref().take(6).read_to_end(&mut magic)?;
    let whole = Cursor::new(magic.clone()).chain(file);
    let buffered = |whole| BufReader::with_capacity(CHUNK, whole);
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Chunked::boxed(flate2::bufread::MultiGzDecoder::new(buffered(whole))),
        [0xfd, b'7', b'z', b'X', b'Z', 0] => {
            let limit = (1 << MAX_WINDOW_LOG) + XZ_OVERHEAD;
            let stream = Stream::new_stream_decoder(limit, CONCATENATED)?;
            Chunked::boxed(liblzma::bufread::XzDecoder::new_stream(buffered(whole), stream))
        }
        // The second is a skippable frame, with which pzstd begins.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::with_buffer(buffered(whole))?;
            decoder.window_log_max(MAX_WINDOW_LOG)?;
            Chunked::boxed(decoder)
        }
        _ => Box::new(whole),
    })
}

/// Reads until `buffer` is full or the source ends. Bytes that precede an error still count.
pub(crate) fn read_fully(source: &mut dyn Read, buffer: &mut [u8]) -> (usize, io::Result<()>) {
    let mut filled = 0;
    while filled < buffer.len() {
        match source.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(len) => filled += len,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return (filled, Err(error)),
        }
    }
    (filled, Ok(()))
}

/// Also hides a pipe's short reads, so that a decompressor is fed alike on every run.
struct Metered {
    file: Source,
    meter: Meter,
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (len, result) = read_fully(&mut self.file, buffer);
        self.meter.0.fetch_add(len as u64, Ordering::Relaxed);
        // A lasting fault shows again on the next read.
        if len > 0 { Ok(len) } else { result.map(|()| 0) }
    }
}

struct Chunked<R>(R);

impl<R: Read + Send + 'static> Chunked<R> {
    fn boxed(decompressor: R) -> Source {
        Box::new(Self(decompressor))
    }
}

impl<R: Read> Read for Chunked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(CHUNK);
        self.0.read(&mut buffer[..len]).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot be decompressed: {error}"))
        })
    }
}
