//! What a conversation holds, and whether the process grows. The process's size needs Linux.
//!
//! `cargo bench --bench memory -- DIALOGUES.jsonl [TURNS]`

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use turnstate::{Conversation, Dialogue, DialogueReader, Engine, Role, SnapshotForm};

const TURNS: usize = 50_000;
const TURNS_A_RELOAD: usize = 250;
const LIVE_CONVERSATIONS: usize = 50;

/// Counts the bytes that Rust code holds.
struct Counting(AtomicUsize);

#[global_allocator]
static HEAP: Counting = Counting(AtomicUsize::new(0));

// SAFETY: it passes each call on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn resident_mb() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    line.and_then(|it| it.split_whitespace().next()?.parse().ok()).unwrap_or(f64::NAN) * 1024e-6
}

fn played(engine: &Engine, dialogue: &Dialogue) -> Conversation {
    let mut chat = engine.conversation();
    dialogue.messages().iter().for_each(|message| _ = chat.push(message).unwrap());
    chat
}

/// Prints the process's size at each fifth of `count` steps. `step` says how many it took.
fn watch(name: &str, count: usize, mut step: impl FnMut() -> usize) {
    let mut done = 0;
    let sizes = [1, 2, 3, 4, 5].map(|fifth| {
        while done < count * fifth / 5 {
            done += step();
        }
        format!("{:.0}", resident_mb())
    });
    println!("| {count} {name} | {} |", sizes.join(" | "));
}

fn main() {
    let mut arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with('-'));
    let reader = DialogueReader::open(arguments.next().unwrap_or("examples/trip.jsonl".into()));
    let dialogues = Vec::from_iter(reader.unwrap().take(1000).map(|(_, it)| it.unwrap()));
    let turns = arguments.next().map_or(TURNS, |it| it.parse().expect("a number of turns"));
    println!("\n| Resident MB, at each fifth of the run | | | | | |\n|---|---|---|---|---|---|");
    watch("engine reloads", turns / TURNS_A_RELOAD, || {
        played(&Engine::new().unwrap(), &dialogues[0]);
        1
    });

    let (engine, mut live, mut sizes) = (Engine::new().unwrap(), VecDeque::new(), Vec::new());
    let mut end = |chat: Conversation| {
        let [full, small] =
            [SnapshotForm::Full, SnapshotForm::Small].map(|it| chat.snapshot(it).unwrap().len());
        let before = HEAP.0.load(Relaxed);
        drop(chat);
        sizes.push([before - HEAP.0.load(Relaxed), full, small]);
    };
    let mut endless = dialogues.iter().cycle();
    watch(&format!("turns, with {LIVE_CONVERSATIONS} conversations live"), turns, || {
        let dialogue = endless.next().unwrap();
        live.push_back(played(&engine, dialogue));
        live.drain(..live.len().saturating_sub(LIVE_CONVERSATIONS)).for_each(&mut end);
        dialogue.messages().iter().filter(|message| message.role == Role::User).count()
    });
    live.into_iter().for_each(end);

    sizes.truncate(dialogues.len());
    println!("\n| KB, for {} dialogues | p50 | p90 | p99 | Most |", sizes.len());
    println!("|---|---|---|---|---|");
    for (part, name) in
        ["A live conversation", "A full snapshot", "A small snapshot"].iter().enumerate()
    {
        sizes.sort_by_key(|size| size[part]);
        let [p50, p90, p99, most] =
            [50, 90, 99, 100].map(|it| sizes[(sizes.len() - 1) * it / 100][part] as f64 / 1e3);
        println!("| {name} | {p50:.1} | {p90:.1} | {p99:.1} | {most:.1} |");
    }
}
