//! The fields of a message, laid end to end in the arena: id, length, value.

use pass_app::Field;
use pass_arena::{Pool, View};
use pass_flow::Window;

const HEADER: usize = 6;

#[derive(Clone, Debug, Default)]
pub struct Fields(pub(crate) View);

impl Fields {
    pub(crate) fn write(store: &mut Window, field: Field, value: &[u8], pool: &Pool) {
        let [a, b, c, d] = (value.len() as u32).to_le_bytes();
        let [low, high] = (field.index() as u16).to_le_bytes();
        store.append(&[low, high, a, b, c, d], 0, pool);
        store.append(value, 0, pool);
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Field, &[u8])> {
        let mut rest: &[u8] = &self.0;
        std::iter::from_fn(move || {
            let ([low, high, length @ ..], tail) = rest.split_first_chunk::<HEADER>()?;
            let (value, tail) = tail.split_at(u32::from_le_bytes(*length) as usize);
            rest = tail;
            Some((Field::ALL[usize::from(u16::from_le_bytes([*low, *high]))], value))
        })
    }

    pub fn values(&self, field: Field) -> impl Iterator<Item = &[u8]> {
        self.iter().filter(move |(id, _)| *id == field).map(|(_, value)| value)
    }

    pub fn get(&self, field: Field) -> Option<&[u8]> {
        self.values(field).next()
    }
}
