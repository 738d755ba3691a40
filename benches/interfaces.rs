//! Times turns and summaries through Rust and C, on small and large inputs.
//!
//! `cargo bench --bench interfaces -- DIALOGUES.jsonl`

use serde_json::{Map, json};
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::time::Instant;
use turnstate::{Dialogue, DialogueReader, Engine, Message, Role, Schema, SnapshotForm};

const DIALOGUES: usize = 200;
const WIDE_SLOTS: usize = 200;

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
    safe fn turnstate_seconds_in_graphs() -> f64;
}

#[derive(Default)]
struct Times {
    milliseconds: Vec<f64>,
    in_graphs: f64,
}

impl Times {
    fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (before, start) = (turnstate_seconds_in_graphs(), Instant::now());
        let result = work();
        self.milliseconds.push(start.elapsed().as_secs_f64() * 1e3);
        self.in_graphs += (turnstate_seconds_in_graphs() - before) * 1e3;
        result
    }

    fn report(self, name: &str) {
        let Self { milliseconds: mut all, in_graphs } = self;
        all.sort_by(f64::total_cmp);
        let [p50, p99] = [0.5, 0.99].map(|share| {
            let time = all[((all.len() - 1) as f64 * share).round() as usize];
            format!("{time:.0$}", usize::from(time < 10.0) + usize::from(time < 100.0))
        });
        let outside = 100.0 * (1.0 - in_graphs / all.iter().sum::<f64>());
        println!("| {name} | {p50} | {p99} | {outside:.1}% | {} |", all.len());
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
    for dialogue in dialogues {
        turns(engine, dialogue.messages(), &mut rust);
        turns_through_c(c_engine, dialogue, &mut c);
    }
    let played = |it: &Dialogue| turns(engine, it.messages(), &mut Times::default());
    let chats = Vec::from_iter(dialogues.iter().take(DIALOGUES / 2).map(played));
    engine.load_summarizer().unwrap();
    chats.iter().for_each(|chat| _ = summaries.time(|| chat.summary().unwrap()));
    let mut skeletons = Times::default();
    chats.iter().take(20).for_each(|chat| _ = skeletons.time(|| chat.skeleton().unwrap()));
    rust.report("A turn, Rust");
    c.report("A turn, C");
    summaries.report("A summary, Rust");
    skeletons.report("A skeleton, Rust");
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
    young.report("A turn, after 20 turns");
    times.report("A turn, after 2,000 turns");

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
        times.report(&format!("A message of {name}"));
    }

    let default: serde_json::Value =
        serde_json::from_str(include_str!("../models/tracker/schema.json")).unwrap();
    let (mut wide, mut deep) = (default.clone(), default.clone());
    let domains = default["domains"].as_object().unwrap();
    let mut room = WIDE_SLOTS;
    let copies = domains.iter().cycle().enumerate().map_while(|(n, (name, domain))| {
        let (mut domain, slots) = (domain.clone(), domain["slots"].as_object().unwrap());
        if slots.len() > room {
            // Its intents may require slots that it no longer has.
            domain = json!({"slots": Map::from_iter(slots.clone().into_iter().take(room))});
        }
        let copy = (room > 0).then(|| (format!("{name} {n}"), domain));
        room = room.saturating_sub(slots.len());
        copy
    });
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
    for (schema, name) in [(wide, &*format!("{WIDE_SLOTS} slots")), (deep, "a million names")] {
        let (json, [mut load, mut times]) = (schema.to_string(), <[Times; 2]>::default());
        let engine = load
            .time(|| Engine::builder().schema(Schema::from_json(&json).unwrap()).build().unwrap());
        dialogues.iter().for_each(|dialogue| _ = turns(&engine, dialogue.messages(), &mut times));
        load.report(&format!("Loading a schema with {name}"));
        times.report(&format!("A turn, with {name}"));
    }
}

fn main() {
    let path = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let reader = DialogueReader::open(path.as_deref().unwrap_or("examples/trip.jsonl")).unwrap();
    let dialogues: Vec<_> = reader.take(DIALOGUES).map(|(_, dialogue)| dialogue.unwrap()).collect();
    let engine = Engine::new().unwrap();
    println!("\n| Work | p50 ms | p99 ms | Outside the graph | Runs |\n|---|---|---|---|---|");
    usual(&engine, &dialogues);
    large(&engine, &dialogues);
}
