//! What the WAF looks for, in decoded text of any case with single spaces.
//!
//! Each pattern ends on a byte of its own and never on `\b`, so a cut in the text completes none.
//! Those that score 5 are long enough not to turn up by chance in a binary upload. None has a
//! wide counted repeat such as `.{0,99}`, whose many states hostile text could make slow.

pub struct Check {
    pub sid: u32,
    pub attack: &'static str,
    pub score: u32,
    pub regex: &'static str,
}

const fn check(sid: u32, attack: &'static str, score: u32, regex: &'static str) -> Check {
    Check { sid, attack, score, regex }
}

const SQL: &str = "SQL injection";
const XSS: &str = "Cross-site scripting";
const PATH: &str = "Path traversal";
const SHELL: &str = "Command injection";

#[rustfmt::skip]
pub const CHECKS: &[Check] = &[
    check(101, SQL, 5, r#"union([ (]|/\*[^/]*\*/|all|distinct)+select[ (/*'"@\d]"#),
    check(102, SQL, 5, r#"['"]\)* ?(or|and)[ ('"]+\w+['"]? ?(=|<>|like ['"])"#),
    check(103, SQL, 5, r"\d\)? (or|and) \d+ ?= ?\d"),
    check(104, SQL, 5, r"['\d)] ?; ?((drop|truncate) table|delete from|insert into|exec xp_)"),
    check(105, SQL, 5, r"\b(pg_sleep|load_file|extractvalue|updatexml)\(|waitfor delay '"),
    check(106, SQL, 5, r"\b(and|or|select) (sleep|benchmark)\(\d"),
    check(107, SQL, 5, r#"\w{3}'\)? ?--[ &"]"#),
    check(108, SQL, 3, r"information_schema|sqlite_master|@@version"),
    check(201, XSS, 5, r"<script[ >/]"),
    check(202, XSS, 5, r#"<[a-z]+([ /][^>]*)?[ /'"]on[a-z]{3,} ?="#),
    check(203, XSS, 5, r#"=[ '"]{0,2}javascript:[^ ]"#),
    check(204, XSS, 3, r"<(iframe|object|embed)[ />]"),
    check(205, XSS, 3, r"document\.(cookie|domain)"),
    check(206, XSS, 2, r"\b(alert|eval|prompt)\("),
    check(301, PATH, 5, r"\.\.[/\\]{1,2}\.\.[/\\]|=/etc/(passwd|shadow)"),
    check(302, PATH, 3, r"[=/\\]\.\.[/\\]"),
    check(303, PATH, 3, r"etc/(passwd|shadow)|proc/self/|\b(win|boot)\.ini|web-inf/"),
    check(401, SHELL, 5, concat!(
        r"([;|`]|&&|\$\() ?(/usr)?(/bin/)?(cat|ls|rm|nc|sh|bash|wget|curl|ping|chmod|uname) ",
        r#"(-[a-z]+[ &"]|/[a-z]{3}|https?:|\d{1,3}\.\d)"#,
    )),
    check(402, SHELL, 5, r#"([;|`]|&&|\$\() ?whoami[ &;|`)"]|\$\(id\)"#),
    check(403, SHELL, 5, r"\(\) \{ ?:; ?\}|\$\{jndi:"),
];
