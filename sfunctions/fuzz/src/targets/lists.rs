//! The files and values beside the rules. Each reader gets the whole input.

use pass_datasets::reputation::Categories;
use pass_datasets::{Kind, List};
use pass_rules::{Classifications, ThresholdConfig, Variables, text_of};

const MEMCAP: usize = 2 << 10;

pub fn run(input: &[u8]) {
    let Ok(text) = text_of("input", input.to_vec()) else { return };
    for &(_, kind) in Kind::NAMES {
        if let Ok(list) = List::parse(kind, &text, MEMCAP) {
            [4, 16, 20, 32].iter().for_each(|&len| _ = list.score(&input[..len.min(input.len())]));
        }
    }
    let _ = Categories::parse(&text, MEMCAP);
    let _ = Categories::parse("1,bad,Bad hosts", MEMCAP).unwrap().add(&text);
    let _ = ThresholdConfig::parse("input", &text);
    let _ = Classifications::default().extend("input", &text);
    let mut variables = Variables::standard();
    for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
        if variables.set(name, value).is_ok() {
            let _ = variables.address_definition(name).map(|group| variables.addresses(group));
            let _ = variables.port_definition(name).map(|group| variables.ports(group));
        }
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let hash = |bytes| "0f".repeat(bytes) + ",7\n";
    let lines = [
        "YWJj,10\n# a remark\nZA==\n",
        "10.0.0.1\n10.1.0.0/16,5\n::1\nfd00::/8\n",
        "1,bad,Bad hosts\n2,good,\"Good, too\"\n",
        "10.0.0.0/8,1,100\n::1,1,5\n",
        "suppress gen_id 1, sig_id 2, track by_src, ip [10.0.0.0/8,!$HOME_NET]\n",
        "threshold gen_id 1, sig_id 2, type both, track by_dst, count 2, seconds 9\n",
        "config classification: name, Some words, 2\n",
        "HOME_NET=[10.0.0.0/255.0.0.0,!10.1.0.1-10.1.0.9,::1]\nA=!$HOME_NET\n",
        "A_PORTS=[1:9,!5,1024:]\nB_PORTS=[$A_PORTS,$HTTP_PORTS]\n",
    ];
    let utf16 = "\u{feff}10.0.0.1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = lines.map(String::from).into_iter().chain([16, 20, 32].map(hash));
    texts.map(String::into_bytes).chain([utf16, crate::build::gzip(b"10.0.0.1")]).collect()
}
