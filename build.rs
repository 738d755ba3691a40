//! Names the shared library, so that a program finds it by its search path after a move.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Cargo would pass this on to the Python binding, which has a name of its own.
    if std::env::var_os("CARGO_FEATURE_TRAINING").is_some() {
        return;
    }
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libturnstate.so"),
        Ok("macos") => {
            println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libturnstate.dylib");
        }
        _ => {}
    }
}
