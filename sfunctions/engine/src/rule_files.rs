//! Which files a rule path stands for: itself, a folder's rule files, or those that match a `*`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

const ENDINGS: [&str; 3] = [".rules", ".rules.gz", ".rules.xz"];

pub fn of(path: &Path) -> Result<Vec<PathBuf>> {
    let pattern = path.file_name().unwrap_or_default().to_string_lossy();
    if path.is_dir() {
        let is_rules = |name: &str| ENDINGS.iter().any(|end| name.to_lowercase().ends_with(end));
        let files = list(path, is_rules)?;
        ensure!(!files.is_empty(), "{}: this folder has no .rules file", path.display());
        Ok(files)
    } else if pattern.contains('*') && !path.exists() {
        let files = list(&path.with_file_name(""), |name| matches(&pattern, name))?;
        ensure!(!files.is_empty(), "{}: no file matches", path.display());
        Ok(files)
    } else {
        Ok(vec![path.into()])
    }
}

/// Hidden files are left out: editors and macOS keep their own beside each real one.
fn list(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let entries = Path::new(".").join(folder).read_dir();
    let names = entries.and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<_> = names.with_context(|| folder.display().to_string())?;
    names.retain(|name| {
        let name = name.to_string_lossy();
        !name.starts_with('.') && is_wanted(&name)
    });
    names.sort();
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}

fn matches(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let (first, last) = (parts.next().unwrap_or_default(), parts.next_back().unwrap_or_default());
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle
        .and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}
