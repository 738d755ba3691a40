use crate::{ENGINE, json, repository};
use serde_json::{Value, json};
use std::io::Write;
use std::process::{Command, Stdio};
use turnstate::Dialogue;

pub struct Run {
    code: Option<i32>,
    out: String,
    pub err: String,
}

impl Run {
    pub fn lines(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn run_with(variables: &[(&str, &str)], arguments: &[&str], input: &str) -> Run {
    let mut child = (Command::new(env!("CARGO_BIN_EXE_turnstate")).args(arguments))
        .envs(variables.iter().copied())
        .current_dir(repository(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that fails early does not read its input.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
}

pub fn run(arguments: &[&str], input: &str) -> Run {
    run_with(&[], arguments, input)
}

const TRIPS: &str = include_str!("../../examples/trip.jsonl");

#[test]
fn track_gives_what_a_conversation_gives_turn_by_turn() {
    let input = TRIPS.repeat(10);
    let tracked = run(&["track", "--threads", "4"], &input);
    assert_eq!((tracked.code, tracked.err.as_str(), tracked.lines().len()), (Some(0), "", 20));
    let mut updates = run(&["track", "--updates"], &input).lines().into_iter();
    for (line, output) in input.lines().zip(tracked.lines()) {
        let (dialogue, mut chat) = (line.parse::<Dialogue>().unwrap(), ENGINE.conversation());
        assert_eq!(
            (&output["id"], output["summary"].as_str()),
            (dialogue.id(), dialogue.summary())
        );
        for (index, message) in dialogue.messages().iter().enumerate() {
            let Some(update) = chat.push(message).unwrap() else { continue };
            assert_eq!(output["messages"][index]["state"], json(chat.state()));
            assert_eq!(output["messages"][index]["intents"], json(&update.intents));
            let mut expected: Value = serde_json::from_str(&update.to_string()).unwrap();
            (expected["id"], expected["message"]) = (dialogue.id().clone(), json!(index));
            assert_eq!(updates.next(), Some(expected));
        }
    }
}

#[test]
fn track_ignores_labels_and_reports_bad_lines() {
    let good = r#"{"id":7,"messages":[{"role":"user","content":"Hello.","state":"junk","at":1}]}"#;
    let tracked =
        run(&["track"], &format!("not json\n{good}\n{{\"messages\":[],\"domains\":[\"bus\"]}}\n"));
    let message = json!({"role": "user", "content": "Hello.", "at": 1, "state": {}, "intents": {}, "requested": {}});
    assert_eq!(
        (tracked.code, tracked.lines()),
        (Some(1), vec![json!({"id": 7, "messages": [message]})])
    );
    assert!(
        tracked.err.contains("line 1: not valid JSON")
            && tracked.err.contains("line 3: the schema has no domain")
    );
}

#[test]
fn summarize_writes_an_id_and_a_summary() {
    let lines = run(&["summarize", "examples/trip.jsonl"], "").lines();
    assert_eq!([&lines[0]["id"], &lines[1]["id"]], ["train", "dinner"]);
    assert!(lines[0]["summary"].as_str().unwrap().contains("norwich"));
    assert_eq!(lines[0].as_object().unwrap().len(), 2);
}

#[test]
fn eval_scores_the_model_as_it_scores_its_output() {
    let gold = TRIPS.replace(r#""leave":"09:15""#, r#""leave":"10:15""#);
    let predicted = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&predicted, run(&["track"], &gold).out).unwrap();
    let stored = run(&["eval", "-", predicted.path().to_str().unwrap(), "--errors", "5"], &gold);
    assert_eq!(
        stored.out,
        "     1 train-leave wrong\n{\"turns\":4,\"jga\":75.0,\"slot_f1\":93.75}\n"
    );
    let live = &run(&["eval", "--summaries"], &gold).lines()[0];
    assert_eq!(
        [&live["jga"], &live["slot_f1"], &live["summaries"]],
        [&json!(75.0), &json!(93.75), &json!(2)]
    );
    assert!(run(&["eval"], "{\"messages\": []}").err.contains("nothing to score"));
}

#[test]
fn eval_tells_extraction_errors_from_the_models() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("errors.html");
    let dialogue = |text: &str, to: &str| {
        let message =
            json!({"role": "user", "content": text, "state": {"train": {"destination": to}}});
        format!("{}\n", json!({"id": "<i>", "messages": [message]}))
    };
    let gold = dialogue("A train to Ely", "ely")
        + &dialogue("A train from Ely, for 2 people", "ely")
        + &dialogue("A train <script>x()</script>", "oz");
    let figures = &run(&["eval", "--html", page.to_str().unwrap()], &gold).lines()[0];
    let shown =
        ["jga", "jga_star", "extraction_recall"].map(|name| figures[name].as_f64().unwrap());
    assert_eq!(shown, [33.33, 50.0, 66.67]);
    let page = std::fs::read_to_string(page).unwrap();
    let (extraction, model) = page.split_once("Slot errors").unwrap();
    assert!(extraction.contains("<code>oz</code>") && extraction.contains("&lt;script&gt;"));
    assert!(model.contains("A train from Ely") && !model.contains("oz"));
    assert!(!page.contains("<script") && !page.contains("<i>,"));
    assert!(run(&["eval", "--html", "gold.jsonl"], &gold).err.contains("errors.html"));
}

#[test]
fn chat_shows_changes_and_keeps_text_from_commanding_the_terminal() {
    let chat =
        run(&["chat"], "A train to Ely.\nassistant: When?\n\u{1b}[2J Monday\n/undo\n/nonsense\n");
    assert!(
        chat.out.contains("+ train.destination = ely") && chat.out.contains("+ train.day = monday")
    );
    assert!(
        chat.out.contains("    {\"train\":{\"destination\":\"ely\"}}")
            && !chat.out.contains('\u{1b}')
    );
    assert!(chat.code == Some(1) && chat.err.contains("unknown command /nonsense"));
}

#[test]
fn doctor_says_what_runs_where() {
    let doctor = run(&["doctor", "--device", "auto", "--schema", "examples/bikes.schema.json"], "");
    assert_eq!(doctor.code, Some(0));
    assert!(
        ["ONNX Runtime  1.", "device        cpu", "rental", "summariser    embedded"]
            .iter()
            .all(|it| doctor.out.contains(it))
    );
}

#[test]
fn a_missing_or_wrong_runtime_names_the_cause_and_the_cure() {
    for (path, cause) in [
        ("nowhere/libonnxruntime.so", "there is no ONNX Runtime library at"),
        ("Cargo.toml", "cannot load"),
    ] {
        let failed = run_with(&[("ORT_DYLIB_PATH", path)], &["track"], TRIPS);
        assert_eq!((failed.code, failed.out.as_str()), (Some(1), ""));
        assert!(
            failed.err.contains(cause) && failed.err.contains("turnstate setup"),
            "{}",
            failed.err
        );
    }
}

#[test]
#[cfg(unix)]
fn an_old_runtime_is_refused_by_its_version() {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("old.so");
    let mut compile = Command::new("cc");
    compile.args(["-shared", "-fPIC", "-o"]).arg(&library).arg(repository("tests/c/old_runtime.c"));
    assert!(compile.status().unwrap().success());
    let failed = run_with(&[("ORT_DYLIB_PATH", library.to_str().unwrap())], &["track"], TRIPS);
    assert!(
        failed.code == Some(1) && failed.err.contains("1.16.3, which is too old"),
        "{}",
        failed.err
    );
}

#[test]
fn skeleton_takes_the_bundles_threshold_or_the_files_median() {
    let said = |text| json!({"role": "user", "content": text});
    let messages = ["A train from Ely to Norwich.", "On Friday.", "For 3 people."].map(said);
    let input = json!({"id": "d", "messages": messages}).to_string();
    let kept = |arguments: &[&str]| {
        let line = run(&[&["skeleton"], arguments].concat(), &input).lines().remove(0);
        assert_eq!(line["id"], "d");
        Vec::from_iter(line["turns"].as_array().unwrap().iter().map(|it| it["message"].clone()))
    };
    assert_eq!(kept(&[]), [0, 1, 2]);
    assert_eq!(kept(&["--median"]), [0]);
    assert!(kept(&["--threshold", "0"]).is_empty());
    let refused = run(&["skeleton", "--probe", "summarizer"], &input);
    assert!(refused.code == Some(1) && refused.err.lines().count() == 1, "{}", refused.err);
}
