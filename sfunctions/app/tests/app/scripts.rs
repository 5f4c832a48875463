use fastrand::Rng;
use pass_app::Scripts;

use crate::properties::mutate;

fn normalised(
    content_type: &str,
    bytes: &[u8],
    mut size: impl FnMut() -> usize,
) -> (Vec<u8>, bool) {
    let (mut scripts, mut out, mut rest) =
        (Scripts::new(b"", content_type.as_bytes()), vec![], bytes);
    while !rest.is_empty() {
        scripts.push(rest.split_off(..size().min(rest.len())).unwrap(), &mut out);
    }
    assert!(scripts.memory() < 3 << 20);
    let met_limit = scripts.finish(&mut out);
    (out, met_limit)
}

const SCRIPTS: &[(&str, &str)] = &[
    ("var  total = /* sum */ one + 2 // end", "var var_0000=var_0001+2;"),
    (
        "a = 1\nb = a + +a\nif (a)\n  b++\nelse c",
        "var_0000=1;var_0001=var_0000+ +var_0000;if(var_0000)var_0001++;else var_0002;",
    ),
    ("<!-- hidden\na<!b", "var_0000<!var_0001;"),
    (r"\u0065v\u{61}l(x)", "eval(var_0000);"),
    (
        "document.getElementById(id).text, id.text",
        "document.getElementById(var_0000).text,var_0000.var_0001;",
    ),
    (r#""s".mine().split("").other()"#, r#""s".var_0000().split("").other();"#),
    ("var a = console.log; a('hi')", "var var_0000=console.log;console.log('hi');"),
    ("{ let a = eval; a(1) } a(2)", "{let var_0000=eval;eval(1)}var_0000(2);"),
    ("a = eval; a = b; a()", "var_0000=eval;eval=var_0001;var_0000();"),
    ("var o = new Array(); o.grow(1)", "var var_0000=new Array();var_0000.grow(1);"),
    (r#""ev" + 'al' + x + "\x41\u0042\\x43\"""#, r#""eval"+var_0000+"AB\\x43\"";"#),
    ("'a\\\r\nb // c'", "'ab // c';"),
    (r#"eval("a" + unescape("%6" + "2%u0063%%64") + "%65")"#, r#"eval("abc%d%65");"#),
    ("String.fromCharCode(104, 0x69) + String.x", "'hi'+String.x;"),
    ("String.fromCharCode(104, n)", "'h'+String.fromCharCode(var_0000);"),
    ("unescape(a), unescape(unescape('%2541'))", "unescape(var_0000),unescape('%41');"),
    (
        "a / b / c; if (a) /[/'] x/gi.test(b)",
        "var_0000/var_0001/var_0002;if(var_0000)/[/'] x/gi.test(var_0001);",
    ),
    ("`a  ${ b + `${ {c} }` } d`", "`a  ${var_0000+`${{var_0001}}`} d`;"),
];

const PAGE: &str = "<p>a b</p><scripted>c<SCRIPT title='>'>one = a <</s/ </script ><script src=x></script>\
    <<script>two = one";

#[test]
fn a_script_comes_out_in_its_normal_form() {
    for (script, normal) in SCRIPTS {
        let (out, met_limit) = normalised("text/javascript", script.as_bytes(), || usize::MAX);
        assert_eq!((&*String::from_utf8_lossy(&out), met_limit), (*normal, false), "{script}");
    }
}

#[test]
fn the_scripts_of_a_page_share_their_names() {
    let (out, _) = normalised("text/html", PAGE.as_bytes(), || usize::MAX);
    assert_eq!(String::from_utf8_lossy(&out), "var_0000=var_0001<</s/;var_0002=var_0000;");
}

#[test]
fn a_damaged_script_comes_out_the_same_however_it_is_cut() {
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let mut bytes = PAGE.as_bytes().to_vec();
        (0..3).for_each(|_| bytes.extend(rng.choice(SCRIPTS).unwrap().0.bytes()));
        (0..4).for_each(|_| mutate(&mut bytes, rng));
        let kind = if rng.bool() { "text/html" } else { "text/javascript" };
        let whole = normalised(kind, &bytes, || usize::MAX);
        assert_eq!(normalised(kind, &bytes, || rng.usize(1..9)), whole, "seed {seed}");
    }
}

#[test]
fn each_limit_is_reported_and_what_follows_it_is_still_read() {
    let names: String = (0..=1 << 16).map(|n| format!("n{n};")).collect();
    let aliases: String = (0..300).map(|n| format!("n{n}=eval;")).collect();
    for start in [names, aliases, "(".repeat(300), "w".repeat(300)] {
        let script = start + " ; eval ( 'a' + 'b' )";
        let (out, met_limit) = normalised("text/javascript", script.as_bytes(), || usize::MAX);
        assert!(met_limit && out.ends_with(b";eval('ab');"));
    }
}
