//! The project's own files, as material for seeds.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

pub fn text(name: &str) -> String {
    fs::read_to_string(path(name)).expect(name)
}

/// Of the folder's files with that extension, in the order of their names.
pub fn texts(folder: &str, extension: &str) -> Vec<String> {
    let entries = fs::read_dir(path(folder)).expect(folder).map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|it| it == extension)).collect();
    paths.sort();
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

/// What stands between each `open` and the next `close`.
pub fn between<'a>(text: &'a str, open: &'a str, close: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(open).skip(1).filter_map(move |rest| Some(rest.split_once(close)?.0))
}

pub fn vectors(name: &str) -> Value {
    serde_json::from_str(&text(&format!("protocol/vectors/{name}.json"))).unwrap()
}

/// The steps of each case of the target's vectors.
pub fn target_cases() -> Vec<Vec<Value>> {
    let steps = |case| items(case, "steps").to_vec();
    items(&vectors("target"), "cases").iter().map(steps).collect()
}

pub fn items<'a>(object: &'a Value, member: &str) -> &'a [Value] {
    object[member].as_array().expect(member)
}

pub fn unhex(text: &str) -> Vec<u8> {
    let digits: Vec<_> = text.chars().filter_map(|digit| digit.to_digit(16)).collect();
    digits.chunks(2).map(|pair| (pair[0] << 4 | pair[1]) as u8).collect()
}
