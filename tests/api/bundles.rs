use crate::{ENGINE, assert_fails, play, repository, talk};
use std::fs;
use tempfile::TempDir;
use turnstate::{Device, Engine};

fn copy(bundle: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in fs::read_dir(repository(bundle)).unwrap().flatten() {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    folder
}

#[test]
fn the_folders_pass_their_hashes_and_equal_the_embedded_models() {
    let builder = Engine::builder().model(repository("models/tracker"));
    let engine = builder.summarizer(repository("models/summarizer")).threads(2).build().unwrap();
    let lines = ["I need a train from Ely to Norwich on Monday."];
    let (mut loaded, mut embedded) = (engine.conversation(), ENGINE.conversation());
    assert_eq!(play(&mut loaded, &lines), play(&mut embedded, &lines));
    assert_eq!(loaded.summary().unwrap(), embedded.summary().unwrap());
}

/// A copy of a bundle that has only the standard graphs for a CPU.
fn unfused(bundle: &str) -> TempDir {
    let folder = copy(bundle);
    let path = folder.path().join("manifest.json");
    let mut manifest: serde_json::Value =
        serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let files = manifest["files"].as_object_mut().unwrap();
    let count = files.len();
    files.retain(|name, _| !name.ends_with(".fused.onnx"));
    assert!(files.len() < count, "{bundle} has no fused graph: export it again");
    manifest["hash"] = "".into();
    manifest["hash"] = blake3::hash(manifest.to_string().as_bytes()).to_string().into();
    fs::write(path, manifest.to_string()).unwrap();
    folder
}

#[test]
fn the_fused_graphs_agree_with_the_standard_ones() {
    let [tracker, summarizer] = ["models/tracker", "models/summarizer"].map(unfused);
    let builder = Engine::builder().model(tracker.path()).summarizer(summarizer.path());
    let (mut standard, mut fused) =
        (builder.build().unwrap().conversation(), ENGINE.conversation());
    for line in [
        "I need a train from Ely to Norwich on Monday.",
        "It should arrive by 17:45.",
        "Please book it for 3 people.",
    ] {
        let [expected, actual] =
            [&mut standard, &mut fused].map(|it| it.user(line).unwrap().changes);
        assert!(!actual.is_empty() && fused.state() == standard.state());
        assert!(
            expected.iter().zip(actual).all(|(a, b)| (a.confidence - b.confidence).abs() < 0.05)
        );
    }
    assert_eq!(fused.summary().unwrap(), standard.summary().unwrap());
}

#[test]
fn a_damaged_file_is_named() {
    let folder = copy("models/tracker");
    let open = || Engine::builder().model(folder.path()).build();
    for name in
        ["manifest.json", "schema.json", "tokenizer.json", "tracker.onnx", "tracker.weights"]
    {
        let path = folder.path().join(name);
        let sound = fs::read(&path).unwrap();
        let mut flipped = sound.clone();
        flipped[0] ^= 1;
        for bytes in [&flipped, &sound[..sound.len() / 2]] {
            fs::write(&path, bytes).unwrap();
            assert_fails(open(), &[name, "damaged", "again"]);
        }
        fs::remove_file(&path).unwrap();
        assert_fails(open(), &["cannot read", name]);
        fs::write(&path, sound).unwrap();
    }
}

#[test]
fn no_flipped_byte_goes_unnoticed() {
    for kind in ["slot-head", "next-word"] {
        let folder = copy(&format!("tests/fixtures/format-1/{kind}"));
        for file in fs::read_dir(folder.path()).unwrap().flatten() {
            let sound = fs::read(file.path()).unwrap();
            let step = if file.file_name() == "manifest.json" { 1 } else { sound.len() / 3 };
            for at in (0..sound.len()).step_by(step) {
                let mut flipped = sound.clone();
                flipped[at] ^= 1;
                fs::write(file.path(), flipped).unwrap();
                assert_fails(Engine::builder().model(folder.path()).build(), &["the bundle at"]);
            }
            fs::write(file.path(), sound).unwrap();
        }
    }
}

#[test]
fn a_manifest_is_checked_before_it_is_trusted() {
    let folder = copy("models/tracker");
    let path = folder.path().join("manifest.json");
    let manifest = fs::read_to_string(&path).unwrap();
    let cases: [(_, _, &[&str]); 5] = [
        ("\"format\": 1", "\"format\": 2, \"novelty\": 1", &["format 2", "upgrade"]),
        ("slot-head", "bart", &["not a tracker"]),
        ("\"window\": 128", "\"window\": 0", &["size of 0"]),
        ("\"width\": 256", "\"width\": 255", &["graph"]),
        ("\"tracker.weights\"", "\"../tracker.weights\"", &["does not list"]),
    ];
    for (from, to, words) in cases {
        let hash =
            serde_json::from_str::<serde_json::Value>(&manifest).unwrap()["hash"].to_string();
        let unsigned = manifest.replace(from, to).replace(&hash, "\"\"");
        let hash = format!("\"{}\"", blake3::hash(unsigned.as_bytes()));
        fs::write(&path, unsigned.replace("\"\"", &hash)).unwrap();
        assert_fails(Engine::builder().model(folder.path()).build(), words);
    }
}

#[test]
fn the_summariser_loads_on_first_use() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(repository("models/summarizer/manifest.json"), folder.path().join("manifest.json"))
        .unwrap();
    let engine = Engine::builder().summarizer(folder.path()).build().unwrap();
    let chat = talk(&engine, &["I need a cheap restaurant."]);
    assert!(!chat.state().is_empty());
    assert_fails(chat.summary(), &["cannot read", "tokenizer.json"]);
}

#[test]
fn only_auto_falls_back_to_the_cpu() {
    let on = |device| Engine::builder().device(device).build();
    assert_fails(on(Device::Cuda), &["cannot use cuda", "cpu"]);
    assert_fails(on(Device::TensorRt), &["cannot use tensorrt", "cpu"]);
    assert_eq!(on(Device::Auto).unwrap().device(), Device::Cpu);
}
