//! What a conversation holds, and whether the process grows. The process's size needs Linux.
//!
//! `cargo bench --bench memory -- DIALOGUES.jsonl`

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use turnstate::{Conversation, Dialogue, DialogueReader, Engine, Role, SnapshotForm};

const RELOADS: usize = 200;
const TURNS: usize = 50_000;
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

fn main() {
    let path = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let reader = DialogueReader::open(path.as_deref().unwrap_or("examples/trip.jsonl")).unwrap();
    let dialogues: Vec<_> = reader.take(1000).map(|(_, dialogue)| dialogue.unwrap()).collect();
    for reload in 1..=RELOADS {
        played(&Engine::new().unwrap(), &dialogues[0]);
        if reload % (RELOADS / 5) == 0 {
            println!("after {reload} engine reloads: {:.1} MB", resident_mb());
        }
    }

    let (engine, mut live) = (Engine::new().unwrap(), VecDeque::new());
    let (mut turns, mut reported, mut sizes) = (0, 0, Vec::new());
    for dialogue in dialogues.iter().cycle() {
        live.push_back(played(&engine, dialogue));
        if let Some(chat) = (live.len() > LIVE_CONVERSATIONS).then(|| live.pop_front()).flatten() {
            let [full, small] = [SnapshotForm::Full, SnapshotForm::Small]
                .map(|it| chat.snapshot(it).unwrap().len());
            let before = HEAP.0.load(Relaxed);
            drop(chat);
            sizes.push([before - HEAP.0.load(Relaxed), full, small]);
        }
        turns += dialogue.messages().iter().filter(|message| message.role == Role::User).count();
        if turns >= reported + TURNS / 5 {
            reported += TURNS / 5;
            println!("after {reported} turns: {:.1} MB", resident_mb());
        }
        if turns >= TURNS {
            break;
        }
    }
    for (part, name) in
        ["a live conversation", "a full snapshot", "a small snapshot"].iter().enumerate()
    {
        sizes.sort_by_key(|size| size[part]);
        let [p50, p90, p99, most] =
            [50, 90, 99, 100].map(|it| sizes[(sizes.len() - 1) * it / 100][part] as f64 / 1e3);
        println!("{name}, KB: p50 {p50:.1}, p90 {p90:.1}, p99 {p99:.1}, most {most:.1}");
    }
}
