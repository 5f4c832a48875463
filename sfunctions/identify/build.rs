fn main() {
    let found = pkg_config::Config::new().cargo_metadata(false).probe("libndpi");
    let ndpi = found.expect("nDPI 4.2 is needed: run scripts/setup engine");
    let mut build = cc::Build::new();
    for folder in &ndpi.include_paths {
        build.flag("-isystem").flag(folder);
    }
    build.file("src/shim.c").compile("pass_ndpi");
    for folder in &ndpi.link_paths {
        println!("cargo::rustc-link-search=native={}", folder.display());
    }
    // It is under the LGPL, so it has to stay replaceable.
    println!("cargo::rustc-link-lib=dylib=ndpi");
    println!("cargo::rerun-if-changed=src/shim.c");
}
