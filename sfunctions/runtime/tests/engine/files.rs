//! Rules about files: their names, sizes and types. The command's tests have hash lists and the store.

use crate::harness::Engine;
use crate::wire::{CLIENT, Connection, SERVER, get, gzip, response, talk};

const PDF: &[u8] = b"%PDF-1.4\n1 0 obj evil endobj\n";

/// The sids count from one.
pub fn rules(header: &str, options: &[&str]) -> String {
    let rule = |(sid, options)| format!("{header} any any -> any any ({options} sid:{sid};)\n");
    (1..).zip(options).map(rule).collect()
}

fn upload(files: &[(&str, &[u8])], is_zipped: bool) -> Vec<u8> {
    let part = |(name, bytes): &(&str, &[u8])| {
        let head = format!("--b\r\nContent-Disposition: form-data; filename=\"{name}\"\r\n\r\n");
        [head.as_bytes(), bytes, b"\r\n"].concat()
    };
    let body: Vec<u8> = files.iter().flat_map(part).chain(*b"--b--\r\n").collect();
    let (body, coding) = if is_zipped { (gzip(&body), "gzip") } else { (body, "none") };
    let head = format!(
        "POST /up HTTP/1.1\r\nContent-Type: multipart/form-data; boundary=b\r\n\
         Content-Encoding: {coding}\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    [head.into_bytes(), body].concat()
}

#[test]
fn a_download_has_a_name_a_size_and_a_type() {
    let hits = [
        r#"filename:"REPORT";"#,
        r#"fileext:"pdf"; filesize:29;"#,
        r#"fileext:!"df";"#,
        r#"file.name; content:"/a/report.PDF"; bsize:13;"#,
        r#"filemagic:"pdf document"; http.stat_code; content:"200";"#,
        r#"file.magic; content:"PDF"; startswith; file.data; content:"evil";"#,
        "filesize:28<>1KB;",
    ];
    let misses = [
        r#"fileext:"txt";"#,
        r#"filename:!"report";"#,
        r#"filemagic:"executable";"#,
        r#"filename:"report"; file.data; content:"good";"#,
        r#"filename:"report"; flow:to_server;"#,
        "filesize:>29;",
        "filesize:<29;",
    ];
    let frames = talk(&[&get("/a/report.PDF?b.txt", ""), &response("", PDF)]);
    let run = Engine::new(&rules("alert tcp", &[hits, misses].concat())).run(&frames);
    assert_eq!(run.fired().into_iter().map(|it| it.1).collect::<Vec<_>>(), [1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(run.alerts.len(), hits.len());
    assert!(run.alerts.iter().all(|alert| alert["files"][0]["filename"] == "/a/report.PDF"));
}

#[test]
fn all_that_a_rule_asks_has_to_hold_of_one_file_however_the_bytes_come() {
    let options = [
        r#"fileext:"exe";"#,
        r#"fileext:"exe"; file.data; content:"evil";"#,
        r#"fileext:"exe"; file.data; content:"text";"#,
        r#"http.uri; content:"/up"; filesize:4;"#,
        r#"content:"POST"; fileext:"exe"; file.data; content:"good";"#,
    ];
    let files = [("a.exe", &b"good"[..]), ("b.txt", b"evil text"), ("c.exe", b"evil")];
    let text = rules("alert http", &options);
    for (seed, engine) in
        (0..12).zip([Engine::new(&text), Engine::without_prefilter(&text)].iter().cycle())
    {
        let (mut connection, bytes) = (Connection::open(40000), upload(&files, seed % 4 > 1));
        match seed {
            ..4 => _ = connection.send(CLIENT, bytes),
            _ => connection.send_mangled(CLIENT, &bytes, &mut fastrand::Rng::with_seed(seed)),
        }
        let run = engine.run(&connection.close());
        let names = run.alerts.iter().map(|alert| alert["files"][0]["filename"].as_str().unwrap());
        let mut fired: Vec<_> = run.sids().into_iter().zip(names).collect();
        fired.sort_unstable();
        let expected =
            [(1, "a.exe"), (1, "c.exe"), (2, "c.exe"), (4, "a.exe"), (4, "c.exe"), (5, "a.exe")];
        assert_eq!(fired, expected, "seed {seed}");
    }
}

#[test]
fn the_bytes_of_a_file_and_its_size_match_any_distance_apart() {
    let body = [&b"evil"[..], &[b'.'; 200 << 10]].concat();
    let engine =
        Engine::new(&rules("alert http", &[r#"filesize:<1MB; file.data; content:"evil";"#]));
    assert_eq!(engine.run(&talk(&[&get("/", ""), &response("", &body)])).sids(), [1]);
}

#[test]
fn a_file_is_stopped_with_the_packet_that_makes_it_too_large() {
    let engine = Engine::new(&rules("drop http", &["filesize:>3000;"])).inline();
    let frames = talk(&[&get("/", ""), &response("", &[b'.'; 9000])]);
    // The handshake, the request, and two full packets.
    assert_eq!(engine.run(&frames).forwarded, frames[..6]);
}

#[test]
fn a_file_that_is_cut_short_is_not_taken_for_a_small_one() {
    let engine = Engine::new(&rules("alert http", &["filesize:<100;", "filesize:>10;"]));
    let mut connection = Connection::open(40000);
    connection.send(CLIENT, get("/", "")).send(SERVER, &response("", &[b'.'; 500])[..90]);
    assert_eq!(engine.run(&connection.close()).sids(), [2]);
}

#[test]
fn a_match_in_the_body_round_the_files_does_not_mix_them_up() {
    let engine = Engine::new(&rules(
        "alert http",
        &[
            r#"file.name; content:".exe"; file.data; content:"evil";"#,
            r#"http.request_body; content:"form-data";"#,
        ],
    ));
    let part = |(name, text)| {
        format!("--b\r\nContent-Disposition: form-data; name=f; filename={name}\r\n\r\n{text}\r\n")
    };
    let (harmless, evil) = ("harmless for a good many bytes", "evil, and a good many more bytes");
    for (files, alerts) in
        [([("a.txt", evil), ("b.exe", harmless)], 0), ([("a.exe", evil), ("b.exe", evil)], 2)]
    {
        let body = files.map(part).concat() + "--b--\r\n";
        let head =
            "POST / HTTP/1.1\r\nContent-Type: multipart/form-data; boundary=b\r\nContent-Length";
        let request = format!("{head}: {}\r\n\r\n{body}", body.len());
        let (first, second) = request.split_at(request.len() - 20);
        let run = engine.run(&Connection::open(1).send(CLIENT, first).send(CLIENT, second).close());
        assert_eq!(run.sids().iter().filter(|&&sid| sid == 1).count(), alerts);
    }
}
