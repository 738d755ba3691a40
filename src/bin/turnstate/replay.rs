//! Feeds stored dialogues to new conversations, a batch at a time.

use crate::Result;
use crate::batch::Input;
use turnstate::{Conversation, Device, Dialogue, Engine, Role, State, Update};

/// Messages in a batch. A CPU gains little from batches, and large ones overflow its caches.
const CPU_BATCH: usize = 48;
const GPU_BATCH: usize = 400;

/// What the tracker made of one user message.
pub struct Turn {
    pub message: usize,
    pub update: Update,
    pub state: State,
}

pub struct Replay {
    pub chat: Conversation,
    pub turns: Vec<Turn>,
}

/// Gives each dialogue of `input` and its replay to `work`, and each result to `done`.
pub fn process<T: Send + 'static>(
    input: Input,
    (engine, workers): (Engine, usize),
    work: impl Fn(Dialogue, Replay) -> turnstate::Result<T> + Send + Sync + 'static,
    done: impl FnMut(T) -> Result,
) -> Result {
    let messages = if engine.device() == Device::Cpu { CPU_BATCH } else { GPU_BATCH };
    let work = move |dialogues: Vec<Dialogue>| {
        let replays: Vec<_> = match together(&engine, &dialogues) {
            Ok(replays) => replays.into_iter().map(Ok).collect(),
            // Alone, only the dialogue that is at fault fails.
            Err(_) => {
                dialogues.chunks(1).map(|one| Ok(together(&engine, one)?.remove(0))).collect()
            }
        };
        dialogues
            .into_iter()
            .zip(replays)
            .map(|(it, replay)| replay.and_then(|own| work(it, own)))
            .collect()
    };
    input.process_batches(workers, messages, work, done)
}

fn together(engine: &Engine, dialogues: &[Dialogue]) -> turnstate::Result<Vec<Replay>> {
    let start = |dialogue: &Dialogue| {
        let chat = engine.conversation_with(dialogue.domains(), dialogue.reference_date())?;
        Ok(Replay { chat, turns: Vec::new() })
    };
    let mut replays = dialogues.iter().map(start).collect::<turnstate::Result<Vec<_>>>()?;
    loop {
        let mut due = Vec::new();
        for (replay, dialogue) in replays.iter_mut().zip(dialogues) {
            for message in &dialogue.messages()[replay.chat.messages().len()..] {
                if message.role == Role::User {
                    due.push((replay, &*message.content));
                    break;
                }
                replay.chat.push(message)?;
            }
        }
        if due.is_empty() {
            return Ok(replays);
        }
        let updates = engine.user_batch(due.iter_mut().map(|(it, text)| (&mut it.chat, *text)))?;
        for ((Replay { chat, turns }, _), update) in due.into_iter().zip(updates) {
            turns.push(Turn { message: chat.messages().len() - 1, update, state: chat.state() });
        }
    }
}
