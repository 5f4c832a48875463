//! Suricata's reputation files. Each category becomes a list of addresses, under its short name.

use std::collections::BTreeMap;

use crate::lines::{cells, each_line, whole};
use crate::{Fault, Kind, List};

const HIGHEST_SCORE: u16 = 127;

/// By number.
pub struct Categories(BTreeMap<u8, (String, List)>);

impl Categories {
    /// Lines of `NUMBER,SHORT NAME,DESCRIPTION`.
    pub fn parse(text: &str, memcap: usize) -> Result<Self, Fault> {
        let mut all = BTreeMap::<_, (String, _)>::new();
        each_line(text, |line| {
            let mut fields = cells(line);
            let Some(number) = fields.next().map(whole) else { return Ok(()) };
            let (number, name) = (number.zip(fields.next().filter(|name| !name.is_empty())))
                .ok_or("expected NUMBER,NAME,DESCRIPTION with a number from 0 to 255")?;
            if all.contains_key(&number) || all.values().any(|(known, _)| known == name) {
                return Err("an earlier category has this number or this name".into());
            }
            all.insert(number, (name.into(), List::empty(Kind::Ip, memcap)));
            Ok(())
        })?;
        Ok(Self(all))
    }

    /// Lines of `ADDRESS,CATEGORY,SCORE`, in which the address may be a prefix.
    pub fn add(&mut self, text: &str) -> Result<(), Fault> {
        each_line(text, |line| {
            let mut fields = cells(line);
            let (address, category, score) = match [(); 4].map(|()| fields.next()) {
                [None, ..] => return Ok(()),
                [Some(address), Some(category), Some(score), None] => (address, category, score),
                _ => return Err("expected ADDRESS,CATEGORY,SCORE".into()),
            };
            // Feeds often name their columns in a first line.
            if address.eq_ignore_ascii_case("ip") {
                return Ok(());
            }
            let number = whole(category).ok_or("expected a category's number after the address")?;
            let (_, list) = self
                .0
                .get_mut(&number)
                .ok_or("the categories file lacks this category's number")?;
            let score = whole(score).filter(|&score| score <= HIGHEST_SCORE);
            list.insert(address, score.ok_or("expected a score from 0 to 127")?)
        })
    }

    pub fn into_lists(self) -> impl Iterator<Item = (String, List)> {
        self.0.into_values()
    }
}
