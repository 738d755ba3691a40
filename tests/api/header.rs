use crate::repository;

#[test]
fn the_header_matches_the_source() {
    let config = cbindgen::Config::from_file(repository("cbindgen.toml")).unwrap();
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(repository("src/capi/mod.rs"));
    let (bindings, path) = (builder.generate().unwrap(), repository("include/turnstate.h"));
    if std::env::var_os("WRITE_HEADER").is_some() {
        bindings.write_to_file(&path);
    }
    let mut generated = Vec::new();
    bindings.write(&mut generated);
    assert!(std::fs::read(path).unwrap() == generated, "run `make header`");
}
