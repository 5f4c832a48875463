//! The settings of datasets and reputation, under Suricata's keys.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pass_datasets::Kind;
use pass_rules::Lookup;

use crate::settings::size;

#[derive(Default)]
pub struct Config {
    /// Empty for `data` in the log folder.
    pub folder: PathBuf,
    pub memcap: usize,
    pub default_memcap: usize,
    pub allows_files: bool,
    pub allows_any_path: bool,
    pub allows_writes: bool,
    pub categories_file: Option<PathBuf>,
    pub reputation_folder: PathBuf,
    pub reputation_files: Vec<PathBuf>,
    /// As a rule would declare each.
    pub declared: BTreeMap<String, Lookup>,
}

impl Config {
    /// Takes `datasets.NAME.OPTION`. `None` if that is not what `key` is.
    pub fn declare(&mut self, key: &str, value: &str) -> Option<Result<(), String>> {
        let (name, option) = key.strip_prefix("datasets.")?.rsplit_once('.')?;
        let is_option = ["type", "load", "save", "state", "memcap", "hashsize"].contains(&option);
        if !is_option || ["defaults", "limits", "rules"].contains(&name) || value.is_empty() {
            return None;
        }
        if name.contains('/') {
            return Some(Err("a dataset's name has no slash".into()));
        }
        let it = self.declared.entry(name.into()).or_default();
        it.name = name.into();
        match option {
            "type" => return Some(Kind::named(value).map(|kind| it.kind = Some(kind))),
            "memcap" => return Some(size(value, 0..=1 << 42).map(|size| it.memcap = Some(size))),
            "load" => it.load = Some(value.into()),
            "save" | "state" => (it.save, it.is_state) = (Some(value.into()), option == "state"),
            _ => {}
        }
        Some(Ok(()))
    }
}
