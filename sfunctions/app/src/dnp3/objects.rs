//! The headers of the objects in a DNP3 fragment.

use crate::bytes::Reader;

/// The first function code of an outstation.
pub const RESPONSE: u8 = 129;

/// From the most significant bit down.
#[rustfmt::skip]
pub const INDICATORS: [&str; 16] = [
    "device_restart", "device_trouble", "local_control", "need_time",
    "class_3_events", "class_2_events", "class_1_events", "all_stations",
    "reserved_1", "reserved_2", "config_corrupt", "already_executing",
    "event_buffer_overflow", "parameter_error", "object_unknown", "no_func_code_support",
];

pub struct Object {
    pub group: u8,
    pub variation: u8,
    pub qualifier: u8,
    pub start: u64,
    pub stop: u64,
    pub count: u64,
}

/// Why the objects after one cannot be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    UnknownObject,
    Malformed,
}

/// Yields each object, up to the end or to an obstacle.
pub struct Objects<'a> {
    function: u8,
    rest: Reader<'a>,
    pub obstacle: Option<Obstacle>,
}

/// The bits of one point, after the object library of IEEE 1815.
fn point_bits(group: u8, variation: u8) -> Option<u64> {
    let bytes_by_variation: &[u8] = match (group, variation) {
        (_, 0) | (60, 1..=4) => return Some(0),
        (1 | 10 | 80, 1) | (12, 3) => return Some(1),
        (3, 1) => return Some(2),
        (1 | 3 | 10, 2) | (102, 1) => return Some(8),
        (110..=113, len) => return Some(8 * u64::from(len)),
        (120, 3) => return Some(48),
        (120, 4) => return Some(16),
        (2 | 4, _) => &[1, 7, 3],
        (11 | 13, _) => &[1, 7],
        (12, _) => &[11, 11],
        (20, _) => &[5, 3, 5, 3, 4, 2, 4, 2],
        (21, _) => &[5, 3, 5, 3, 11, 9, 11, 9, 4, 2, 4, 2],
        (22 | 23, _) => &[5, 3, 5, 3, 11, 9, 11, 9],
        (30, _) => &[5, 3, 4, 2, 5, 9],
        (31, _) => &[5, 3, 11, 9, 4, 2, 5, 9],
        (32 | 33 | 42 | 43, _) => &[5, 3, 11, 9, 5, 9, 11, 15],
        (34, _) => &[2, 4, 4],
        (40 | 41, _) => &[5, 3, 5, 9],
        (50, _) => &[6, 10, 6, 11],
        (51, _) => &[6, 6],
        (52, _) => &[2, 2],
        (101, _) => &[2, 4, 8],
        (121, _) => &[7],
        (122, _) => &[7, 13],
        _ => &[],
    };
    bytes_by_variation.get(usize::from(variation) - 1).map(|&bytes| 8 * u64::from(bytes))
}

impl<'a> Objects<'a> {
    pub fn of(fragment: &'a [u8]) -> Self {
        let function = fragment.get(1).copied().unwrap_or_default();
        let rest = fragment.get(if function < RESPONSE { 2 } else { 4 }..);
        let obstacle = rest.is_none().then_some(Obstacle::Malformed);
        Self { function, rest: Reader(rest.unwrap_or_default()), obstacle }
    }

    fn little_endian(&mut self, width: usize) -> Option<u64> {
        Some(crate::big_endian(self.rest.take(width)?.iter().rev()))
    }

    fn header(&mut self) -> Option<Object> {
        let &[group, variation, qualifier] = self.rest.take(3)? else { return None };
        let (start, stop, count) = match qualifier & 0xf {
            code @ 0..=5 => {
                let width = 1 << (code % 3);
                let (start, stop) = (self.little_endian(width)?, self.little_endian(width)?);
                (start, stop, stop.checked_sub(start)? + 1)
            }
            6 => (0, 0, 0),
            code @ 7..=9 => (0, 0, self.little_endian(1 << (code - 7))?),
            11 => (0, 0, self.little_endian(1)?),
            _ => return None,
        };
        Some(Object { group, variation, qualifier, start, stop, count })
    }

    /// Reads, freezes and assignments name points, but carry none.
    fn has_values(&self, object: &Object) -> bool {
        match self.function {
            1 | 7..=10 | 20..=22 => false,
            11 | 12 => object.group == 50,
            _ => object.count > 0,
        }
    }

    /// Each point has `lead` bytes, and then its size in `width` bytes.
    fn pass_sized(&mut self, count: u64, lead: usize, width: usize) -> Option<()> {
        (0..count).try_for_each(|_| {
            self.rest.take(lead)?;
            let size = self.little_endian(width)?;
            self.rest.take(size as usize).map(drop)
        })
    }

    fn pass_points(&mut self, object: &Object) -> Result<(), Obstacle> {
        let (prefix, count) = (object.qualifier >> 4 & 7, object.count);
        let width = [0, 1, 2, 4, 1, 2, 4, 0][usize::from(prefix)];
        let passed = match prefix {
            7 => None,
            4.. => self.pass_sized(count, 0, width),
            _ if !self.has_values(object) => self.rest.take(count as usize * width).map(drop),
            // A device's attribute has a type and a length.
            _ if object.group == 0 => self.pass_sized(count, width + 1, 1),
            _ => {
                let bits = point_bits(object.group, object.variation);
                let bits = bits.ok_or(Obstacle::UnknownObject)?;
                let bits = if width == 0 { bits } else { bits.next_multiple_of(8) };
                self.rest.take((count * (8 * width as u64 + bits)).div_ceil(8) as usize).map(drop)
            }
        };
        passed.ok_or(Obstacle::Malformed)
    }
}

impl Iterator for Objects<'_> {
    type Item = Object;

    fn next(&mut self) -> Option<Object> {
        if self.obstacle.is_some() || self.rest.0.is_empty() {
            return None;
        }
        let object = self.header();
        self.obstacle =
            object.as_ref().map_or(Some(Obstacle::Malformed), |it| self.pass_points(it).err());
        object
    }
}
