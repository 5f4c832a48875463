//! Mistyped keys of a suricata.yaml. Most of its keys mean nothing to PASS and are passed over, so
//! these would be too, and a default would stay in force unnoticed.

/// What to tell the user about `key`, which is none of `known`, if it looks meant as one of them.
pub fn advice(key: &str, value: &str, known: &[&str]) -> Option<String> {
    let folded = key.to_lowercase();
    let has_below = |it: &&str| it.strip_prefix(key).is_some_and(|rest| rest.starts_with('.'));
    if value.contains([':', '=']) && known.iter().any(has_below) {
        return Some(
            "write each key below it with a colon and a blank, as in \"key: value\"".into(),
        );
    }
    if is_variable(key) {
        return Some("variables belong under vars.address-groups or vars.port-groups".into());
    }
    if let Some(meant) = known.iter().find(|it| strsim::osa_distance(it, &folded) <= 1) {
        return Some(format!("did you mean {meant}?"));
    }
    let meant = known.iter().find(|it| is_within(it, key) || is_within(key, it))?;
    Some(format!("if it is meant as {meant}, check its indentation"))
}

/// The same for the name of a variable that is defined where it belongs.
pub fn of_variable(name: &str, is_defined: impl Fn(&str) -> bool) -> Option<String> {
    let capitals = name.to_uppercase();
    (capitals != name && is_defined(&capitals))
        .then(|| format!("${name} is not ${capitals}: names of variables differ by case"))
}

/// Whether `long` is `short` with more levels before it.
fn is_within(long: &str, short: &str) -> bool {
    long.strip_suffix(short).is_some_and(|start| start.ends_with('.'))
}

fn is_variable(key: &str) -> bool {
    key.starts_with("vars.")
        || ["address-groups.", "port-groups."].iter().any(|group| key.contains(group))
        || ["_NET", "_SERVERS", "_PORTS"].iter().any(|ending| key.ends_with(ending))
}
