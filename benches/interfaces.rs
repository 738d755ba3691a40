//! Times turns and summaries through Rust, C and the command line, on small and large inputs.
//!
//! `cargo bench --bench interfaces -- DIALOGUES.jsonl`

use serde_json::{Map, json};
use std::ffi::{CString, c_char, c_int, c_void};
use std::process::{Command, Stdio};
use std::ptr::{null, null_mut};
use std::time::Instant;
use turnstate::{Dialogue, DialogueReader, Engine, Message, Role, Schema, SnapshotForm};

const DIALOGUES: usize = 200;

unsafe extern "C" {
    fn turnstate_engine_new(options: *const c_char, out: *mut *mut c_void) -> c_int;
    fn turnstate_conversation_new(
        engine: *mut c_void,
        options: *const c_char,
        out: *mut *mut c_void,
    ) -> c_int;
    fn turnstate_conversation_assistant(chat: *mut c_void, text: *const c_char) -> c_int;
    fn turnstate_conversation_user(
        chat: *mut c_void,
        text: *const c_char,
        out: *mut *mut c_char,
    ) -> c_int;
    fn turnstate_conversation_free(chat: *mut c_void);
    fn turnstate_string_free(string: *mut c_char);
}

#[derive(Default)]
struct Times(Vec<f64>);

impl Times {
    fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.0.push(start.elapsed().as_secs_f64() * 1e3);
        result
    }

    fn report(mut self, name: &str) {
        self.0.sort_by(f64::total_cmp);
        let at = |share: f64| self.0[((self.0.len() - 1) as f64 * share).round() as usize];
        println!("{name:<46}{:>10.2}{:>10.2}{:>8}", at(0.5), at(0.99), self.0.len());
    }
}

/// Times each user message, and returns the conversation.
fn turns<'a>(
    engine: &Engine,
    messages: impl IntoIterator<Item = &'a Message>,
    times: &mut Times,
) -> turnstate::Conversation {
    let mut chat = engine.conversation();
    for message in messages {
        match message.role {
            Role::User => times.time(|| chat.push(message)),
            _ => chat.push(message),
        }
        .unwrap();
    }
    chat
}

fn turns_through_c(engine: *mut c_void, dialogue: &Dialogue, times: &mut Times) {
    let (mut chat, mut update) = (null_mut(), null_mut());
    // SAFETY: each pointer is live, and each result is freed once.
    unsafe {
        assert_eq!(turnstate_conversation_new(engine, null(), &mut chat), 0);
        for message in dialogue.messages() {
            let text = CString::new(message.content.as_str()).unwrap();
            if message.role == Role::User {
                assert_eq!(
                    times.time(|| turnstate_conversation_user(chat, text.as_ptr(), &mut update)),
                    0
                );
                turnstate_string_free(update);
            } else {
                assert_eq!(turnstate_conversation_assistant(chat, text.as_ptr()), 0);
            }
        }
        turnstate_conversation_free(chat);
    }
}

fn usual(engine: &Engine, dialogues: &[Dialogue]) {
    let [mut rust, mut c, mut summaries] = <[Times; 3]>::default();
    let mut c_engine = null_mut();
    // SAFETY: NULL options are allowed, and the output is a live pointer.
    assert_eq!(unsafe { turnstate_engine_new(null(), &mut c_engine) }, 0);
    let mut chats = Vec::new();
    for dialogue in dialogues {
        chats.push(turns(engine, dialogue.messages(), &mut rust));
        turns_through_c(c_engine, dialogue, &mut c);
    }
    engine.load_summarizer().unwrap();
    chats.iter().for_each(|chat| _ = summaries.time(|| chat.summary().unwrap()));
    let mut skeletons = Times::default();
    chats.iter().take(20).for_each(|chat| _ = skeletons.time(|| chat.skeleton().unwrap()));
    skeletons.report("a skeleton, Rust");
    rust.report("a turn, Rust");
    c.report("a turn, C");
    summaries.report("a summary, Rust");
    for form in [SnapshotForm::Full, SnapshotForm::Small] {
        let [mut save, mut restore, mut next] = <[Times; 3]>::default();
        for chat in &chats {
            let bytes = save.time(|| chat.snapshot(form).unwrap());
            let mut later = restore.time(|| engine.restore(&bytes).unwrap());
            next.time(|| later.user("I also need a taxi at 5.").unwrap());
        }
        for (times, step) in [(save, "saving"), (restore, "restoring"), (next, "the next turn")] {
            times.report(&format!("{form:?} snapshot, {step}"));
        }
    }
}

fn large(engine: &Engine, dialogues: &[Dialogue]) {
    let endless = || dialogues.iter().flat_map(Dialogue::messages).cycle();
    let mut times = Times::default();
    let mut old = turns(engine, endless().take(4000), &mut Times::default());
    let mut young = Times::default();
    // The same messages, in turn, to a conversation of 2,000 turns and to one of about 20.
    for stretch in 0..20 {
        let mut chat = turns(engine, endless().skip(20 * stretch).take(40), &mut Times::default());
        for message in endless().skip(20 * stretch + 40).take(20) {
            for (chat, times) in [(&mut old, &mut times), (&mut chat, &mut young)] {
                match message.role {
                    Role::User => times.time(|| chat.push(message)).unwrap(),
                    _ => chat.push(message).unwrap(),
                };
            }
        }
    }
    young.report("a turn, after 20 turns");
    times.report("a turn, after 2,000 turns");

    let words = endless().flat_map(|message| message.content.split(' '));
    let long = [
        words.take(2000).collect::<Vec<_>>().join(" "),
        "seven ".repeat(2000),
        "seven ".repeat(8000),
    ];
    for (text, name) in long.iter().zip(["2,000 words", "2,000 number words", "8,000 number words"])
    {
        let mut times = Times::default();
        (0..3).for_each(|_| {
            _ = turns(engine, [&Message::new(Role::User, text).unwrap()], &mut times)
        });
        times.report(&format!("a message of {name}"));
    }

    let default: serde_json::Value =
        serde_json::from_str(include_str!("../models/tracker/schema.json")).unwrap();
    let (mut wide, mut deep) = (default.clone(), default.clone());
    let domains = default["domains"].as_object().unwrap();
    let copies = (0..4)
        .flat_map(|n| domains.iter().map(move |(name, it)| (format!("{name} {n}"), it.clone())));
    wide["domains"] = copies.collect::<Map<_, _>>().into();
    let word = |n: usize| {
        (0..4)
            .map(|i| {
                ["ka", "ri", "mon", "el", "tu", "vis", "sha", "den", "lor", "bi"]
                    [n / 10usize.pow(i) % 10]
            })
            .collect::<String>()
    };
    let names = (0..1_000_000).map(|n| json!(format!("{} {}", word(n % 10_000), word(n / 100))));
    deep["entities"]["restaurant"].as_array_mut().unwrap().extend(names);
    for (schema, name) in [(wide, "180 slots"), (deep, "a million names")] {
        let (json, [mut load, mut times]) = (schema.to_string(), <[Times; 2]>::default());
        let engine = load
            .time(|| Engine::builder().schema(Schema::from_json(&json).unwrap()).build().unwrap());
        dialogues.iter().for_each(|dialogue| _ = turns(&engine, dialogue.messages(), &mut times));
        load.report(&format!("loading a schema with {name}"));
        times.report(&format!("a turn, with {name}"));
    }
}

fn command_line(dialogues: &[Dialogue]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let run = |arguments: &[&str], lines: String, repeats: usize, name: &str| {
        std::fs::write(&file, lines).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_turnstate"));
        command.args(arguments).arg(file.path()).stdout(Stdio::null());
        let mut times = Times::default();
        (0..repeats).for_each(|_| assert!(times.time(|| command.status()).unwrap().success()));
        times.report(name);
    };
    let first = json!({"messages": [{"role": "user", "content": "A train to Ely"}]});
    run(&["track"], first.to_string(), 9, "CLI, process start to first state");
    let lines = || dialogues.iter().map(|it| it.clone().into_json().to_string() + "\n").collect();
    let count = dialogues.len();
    run(
        &["track", "--threads", "1"],
        lines(),
        1,
        &format!("CLI, track {count} dialogues, 1 thread"),
    );
    run(
        &["track", "--threads", "2"],
        lines(),
        1,
        &format!("CLI, track {count} dialogues, 2 threads"),
    );
    run(
        &["summarize", "--threads", "2"],
        lines(),
        1,
        &format!("CLI, summarize {count} dialogues, 2 threads"),
    );
}

fn main() {
    let path = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let reader = DialogueReader::open(path.as_deref().unwrap_or("examples/trip.jsonl")).unwrap();
    let dialogues: Vec<_> = reader.take(DIALOGUES).map(|(_, dialogue)| dialogue.unwrap()).collect();
    let engine = Engine::new().unwrap();
    println!("{:<46}{:>10}{:>10}{:>8}", "", "p50 ms", "p99 ms", "runs");
    usual(&engine, &dialogues);
    large(&engine, &dialogues);
    command_line(&dialogues);
}
