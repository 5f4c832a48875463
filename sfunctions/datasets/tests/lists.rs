use std::net::{Ipv4Addr, Ipv6Addr};

use pass_datasets::reputation::Categories;
use pass_datasets::{Kind, Learned, List};

fn list(kind: Kind, text: &str) -> List {
    List::parse(kind, text, usize::MAX).unwrap()
}

#[test]
fn each_type_is_read_as_its_files_spell_it() {
    let strings = list(Kind::String, "# feed\n\nYS5leGFtcGxl\r\n YWI= , 7 \nYWJjZA\n");
    let scores = [&b"a.example"[..], b"ab", b"abcd", b"abc", b""].map(|it| strings.score(it));
    assert_eq!(scores, [Some(0), Some(7), Some(0), None, None]);
    assert_eq!(list(Kind::Text, "Agent (a, b)\n").score(b"Agent (a, b)"), Some(0));

    let digests = list(Kind::Md5, &format!("{}  a,b.exe\n{},9", "aB".repeat(16), "01".repeat(16)));
    assert_eq!((digests.score(&[0xab; 16]), digests.score(&[1; 16])), (Some(0), Some(9)));

    let addresses = list(Kind::Ip, "::ffff:1.2.3.4,1\n1.2.3.4,2\n::1");
    assert_eq!((addresses.count(), addresses.score(&[1, 2, 3, 4])), (2, Some(2)));
    assert_eq!(addresses.score(&[0, 0, 0, 1]), None);
    assert_eq!(addresses.score(b"1.2.3.4"), None);
}

#[test]
fn a_bad_line_is_named_and_not_quoted() {
    for (kind, line, expected) in [
        (Kind::String, "secret.example", "the type for plain lines is text"),
        (Kind::Sha256, "abcd", "64 hex digits"),
        (Kind::Ipv4, "::1", "an IPv4 address"),
        (Kind::Ip, "1.2.3.4/33", "an IP address"),
        (Kind::Ip, "1.2.3.4,65536", "a score"),
        (Kind::Text, &"x".repeat(65_536), "at most 65,535 bytes"),
    ] {
        let fault = List::parse(kind, &format!("#\n{line}"), usize::MAX).err().unwrap();
        assert!(fault.line == 2 && fault.message.contains(expected), "{fault}");
        assert!(!fault.message.contains(line));
    }
    let many: String = (0..1000).map(|n| format!("{n}\n")).collect();
    assert!(List::parse(Kind::Text, &many, 4096).err().unwrap().message.contains("memcap of 4096"));
}

#[test]
fn an_address_has_the_score_of_its_longest_prefix() {
    for seed in 0..200 {
        let mut dice = fastrand::Rng::with_seed(seed);
        let bits = if dice.bool() { 32 } else { 128 };
        let base = dice.u128(..) >> (128 - bits);
        let near = |dice: &mut fastrand::Rng| base ^ u128::from(dice.bool()) << dice.u32(..bits);
        let rows: Vec<_> =
            (0..20).map(|score| (near(&mut dice), dice.u32(..=bits), score)).collect();
        let line = |&(address, length, score): &(u128, u32, u16)| match bits {
            32 => format!("{}/{length},{score}\n", Ipv4Addr::from(address as u32)),
            _ => format!("{}/{length},{score}\n", Ipv6Addr::from(address)),
        };
        let list = list(Kind::Ip, &rows.iter().map(line).collect::<String>());
        for _ in 0..50 {
            let address = near(&mut dice);
            let shares = |other: u128| (address ^ other).leading_zeros() - (128 - bits);
            let holders = rows.iter().filter(|row| shares(row.0) >= row.1);
            let expected = holders.max_by_key(|row| (row.1, row.2)).map(|row| row.2);
            let bytes = &address.to_be_bytes()[16 - bits as usize / 8..];
            assert_eq!(list.score(bytes), expected, "seed {seed}");
        }
    }
}

#[test]
fn what_is_learned_agrees_with_a_plain_set_also_after_it_is_saved_and_loaded() {
    for seed in 0..200 {
        let mut dice = fastrand::Rng::with_seed(seed);
        let (kind, length) =
            [(Kind::String, 3), (Kind::Text, 2), (Kind::Sha1, 20), (Kind::Ip, 4), (Kind::Ip, 16)]
                [dice.usize(..5)];
        let (mut base, mut model) = (List::empty(kind, usize::MAX), [false; 8]);
        let value = |index: usize| vec![b'a' + index as u8; length];
        for _ in 0..3 {
            let mut learned = Learned::default();
            for _ in 0..20 {
                let (index, is_member) = (dice.usize(..8), dice.bool());
                assert!(learned.put(Some(&base), &value(index), is_member, usize::MAX));
                model[index] = is_member;
                let found = (0..8).map(|index| learned.score(Some(&base), &value(index)).is_some());
                assert!(found.eq(model), "seed {seed}");
            }
            base = list(kind, &learned.lines(&base).0.join("\n"));
            assert!(
                (0..8).map(|index| base.score(&value(index)).is_some()).eq(model),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn learning_stops_at_its_room_and_traffic_cannot_forge_a_saved_line() {
    let mut learned = Learned::default();
    assert!(learned.put(None, b"a\nb", true, 100) && learned.put(None, b"c", true, 100));
    assert!(!learned.put(None, b"d", true, 10) && learned.score(None, b"d").is_none());
    assert_eq!(learned.lines(&List::empty(Kind::Text, 0)), (vec!["c".into()], 1));
    assert!(learned.put(None, b"a\nb", false, 0) && learned.put(None, b"c", false, 0));
    assert_eq!(learned.memory(), 0);
}

#[test]
fn reputation_files_fill_a_list_for_each_category() {
    let mut categories = Categories::parse("1,CnC,Command, and control\n2,Scan,", 1 << 20).unwrap();
    categories.add("ip,category,score\n1.1.1.0/24,1,88\n1.1.1.1,2,10\n1.1.1.1,1,127").unwrap();
    for bad in ["1.1.1.1,3,1", "1.1.1.1,1,128", "1.1.1.1,1", "1.1.1,1,1"] {
        assert!(categories.add(bad).is_err(), "{bad}");
    }
    let scores = |(name, list): (String, List)| (name, [1, 2].map(|n| list.score(&[1, 1, 1, n])));
    let found: Vec<_> = categories.into_lists().map(scores).collect();
    assert_eq!(found, [("CnC".into(), [Some(127), Some(88)]), ("Scan".into(), [Some(10), None])]);
    assert_eq!(Categories::parse("1,A,\n2,A,", 0).err().unwrap().line, 2);
}

#[test]
fn rows_are_read_as_spreadsheets_and_feeds_write_them() {
    let digest = "ab".repeat(16);
    for (kind, value, bytes) in [
        (Kind::Md5, &*digest, &[0xab; 16][..]),
        (Kind::Ip, "1.2.3.0/24", &[1, 2, 3, 4]),
        (Kind::String, "YWI=", b"ab"),
    ] {
        for (row, score) in [
            ("V;200", 200),
            ("V\t200", 200),
            ("\"V\",\"200\",\"\"", 200),
            ("V,200,\n,,\n;;", 200),
            ("V,200.0", 200),
            ("#\n\u{feff}V,2E+02 # seen today", 200),
            ("; a feed\nV ; SBL123", 0),
        ] {
            assert_eq!(list(kind, &row.replace('V', value)).score(bytes), Some(score), "{row}");
        }
        assert!(List::parse(kind, &format!("{value},70000"), usize::MAX).is_err());
    }
    for row in ["V,2024-01-01", "V;123456789", "V\tname,1", "V  7", "\\V  a\\\\b"] {
        assert_eq!(list(Kind::Md5, &row.replace('V', &digest)).score(&[0xab; 16]), Some(0));
    }
    for row in ["1.2.3.4;1.2.3.5", "1.2.3.4 - 1.2.3.9", "1.2.3.4,1,50", "1.2.3.4,0.5"] {
        assert!(List::parse(Kind::Ip, row, usize::MAX).is_err(), "{row}");
    }

    let mut categories = Categories::parse("\"1\";\"CnC\";\"Bots\"\n;;", 1 << 20).unwrap();
    categories.add("1.1.1.1\t1.0\t88\t\n,,").unwrap();
    assert!(categories.add("1.1.1.1,CnC,1").unwrap_err().message.contains("category's number"));
    let (name, list) = categories.into_lists().next().unwrap();
    assert_eq!((&*name, list.score(&[1; 4])), ("CnC", Some(88)));
}

#[test]
fn text_that_is_not_utf8_keeps_its_bytes() {
    let stray = char::from_u32(pass_datasets::STRAY_BYTES + 0xe9).unwrap();
    let list = list(Kind::Text, &format!("caf{stray}\nthé"));
    assert_eq!([&b"caf\xe9"[..], "thé".as_bytes()].map(|it| list.score(it)), [Some(0); 2]);
}
