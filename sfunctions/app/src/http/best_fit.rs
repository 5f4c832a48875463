//! The one byte that a Windows web server takes a Unicode character for.

/// Runs of code points, each with its first, in order. Found by sending Suricata every `%uXXXX`.
#[rustfmt::skip]
const RUNS: &[(u32, &[u8])] = &[
    (0x0100, b"AaAaAaCcCcCcCcDd?dEeEeEeEeEeGgGgGgGgHhHhIiIiIiIiIi??JjKk?LlLlLl??L"),
    (0x0142, b"lNnNnNn???OoOoOo??RrRrRrSsSsSs??TtTtTtUuUuUuUuUuUuWwYy?Z?Zz???b"),
    (0x0197, b"I??l"), (0x019f, b"OOo"), (0x01ab, b"t??TUu"), (0x01b6, b"z"), (0x01c0, b"|??!"),
    (0x01cd, b"AaIiOoUuUuUuUuUu?Aa"), (0x01e4, b"GgGgKkOoOo??j"), (0x0261, b"g"),
    (0x02b9, b"'\"?'"), (0x02c4, b"^???'??`?_"), (0x0300, b"`?^~"), (0x030e, b"\""),
    (0x0331, b"__"), (0x037e, b";"), (0x0393, b"G"), (0x0398, b"T"), (0x03a3, b"S??F??O"),
    (0x03b1, b"a??de"), (0x03c0, b"p??st?f"), (0x04bb, b"h"), (0x0589, b":"), (0x066a, b"%"),
    (0x2000, b"       "), (0x2010, b"--"), (0x2017, b"="), (0x2032, b"'??`"), (0x2044, b"/"),
    (0x2074, b"45678"), (0x207f, b"n0123456789"), (0x20a7, b"P"), (0x2102, b"C"),
    (0x2107, b"E??gHHHh?IILl?N??PPQRRR"), (0x2124, b"Z???Z?K?BCeeEF?Mo"),
    (0x2212, b"-??//*??v???8"), (0x2223, b"|"), (0x2229, b"n"), (0x2236, b":"), (0x223c, b"~"),
    (0x2261, b"=??=="), (0x2303, b"^"), (0x2320, b"()"), (0x2329, b"<>"), (0x2500, b"-"),
    (0x250c, b"+???+???+???+???+"), (0x252c, b"-"), (0x2534, b"-"), (0x253c, b"+"),
    (0x2550, b"-?++++++++++++"), (0x2564, b"------+++"), (0x2584, b"_"), (0x2758, b"|"),
    (0x3000, b" "), (0x3008, b"<>"), (0x301a, b"[]"),
];

pub(super) fn best_fit(code: u32) -> u8 {
    match code {
        ..0x100 => code as u8,
        // The full-width forms of ASCII, whose backslash is always a separator.
        0xff3c => b'/',
        0xff01..=0xff5e => (code - 0xfee0) as u8,
        _ => {
            let (first, run) = RUNS[RUNS.partition_point(|&(first, _)| first <= code) - 1];
            run.get((code - first) as usize).copied().unwrap_or(b'?')
        }
    }
}
