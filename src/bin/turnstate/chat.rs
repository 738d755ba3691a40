//! `chat`: a conversation typed line by line.

use crate::options::Options;
use crate::{Result, complain, printable};
use std::io::{self, BufRead, IsTerminal, Write};
use std::time::Instant;
use turnstate::{Change, Conversation, Engine, Update};

const HELP: [&str; 2] = [
    "Type what the user says. Start a line with \"assistant:\" to speak for the assistant.",
    "Commands: /state /summary /undo /close DOMAIN /reset /help /quit",
];

pub fn run(options: &Options) -> Result {
    let engine = options.engine()?;
    let mut chat = engine.conversation();
    let (typed, mut out) = (io::stdin().is_terminal(), io::stdout());
    if typed {
        let domains: Vec<_> = engine.schema().domains().collect();
        writeln!(out, "Tracking {}.\n{}", printable(&domains.join(", ")), HELP.join("\n"))?;
    }
    let mut lines = io::stdin().lock().lines();
    let mut failed = false;
    loop {
        if typed {
            write!(out, "> ").and_then(|()| out.flush())?;
        }
        let Some(line) = lines.next().transpose()? else { break };
        let line = line.trim_start_matches('\u{feff}').trim();
        if line == "/quit" {
            break;
        }
        if !typed && !line.is_empty() {
            writeln!(out, "{}", printable(line))?;
        }
        match reply(&engine, &mut chat, line) {
            Ok(lines) => {
                lines.iter().try_for_each(|line| writeln!(out, "    {}", printable(line)))?
            }
            Err(error) => {
                complain(&error);
                failed = !typed;
            }
        }
    }
    if failed { Err("some lines could not be used".into()) } else { Ok(()) }
}

fn reply(engine: &Engine, chat: &mut Conversation, line: &str) -> Result<Vec<String>> {
    let (word, rest) = line.split_once([':', ' ']).map_or((line, ""), |(a, b)| (a, b.trim()));
    let speaker = line[word.len()..].starts_with(':').then(|| word.to_lowercase());
    match (speaker.as_deref(), word) {
        _ if line.is_empty() => return Ok(Vec::new()),
        (Some("assistant" | "bot" | "a"), _) => {
            return Ok(chat.assistant(rest).map(|()| Vec::new())?);
        }
        (Some("user" | "u"), _) => return turn(chat, rest),
        (_, "/summary") => return Ok(vec![chat.summary()?.text]),
        (_, "/help") => return Ok(HELP.map(String::from).into()),
        (_, "/undo") => chat.undo()?,
        (_, "/close") => chat.close(rest)?,
        (_, "/reset") => *chat = engine.conversation(),
        (_, "/state") => {}
        _ if word.starts_with('/') => {
            return Err(format!("unknown command {word}: try /help").into());
        }
        _ => return turn(chat, line),
    }
    Ok(vec![chat.state().to_string()])
}

fn turn(chat: &mut Conversation, text: &str) -> Result<Vec<String>> {
    let start = Instant::now();
    let Update { changes, requested, conflicts, .. } = chat.user(text)?;
    let elapsed = start.elapsed().as_secs_f64() * 1e3;
    let mut lines: Vec<_> = changes.iter().map(describe).collect();
    for conflict in conflicts {
        let values = conflict.values.join(" or ");
        lines.push(format!("! {}.{} holds one value: {values}", conflict.domain, conflict.slot));
    }
    for (domain, slots) in requested {
        lines.extend(slots.iter().map(|slot| format!("? {domain}.{slot}")));
    }
    lines.push(format!("({}{elapsed:.1} ms)", if lines.is_empty() { "no change, " } else { "" }));
    Ok(lines)
}

fn describe(change: &Change) -> String {
    let Change { domain, slot, value, previous, confidence, .. } = change;
    let what = match (value, previous) {
        (Some(value), None) => format!("+ {domain}.{slot} = {value}"),
        (Some(value), Some(previous)) => format!("~ {domain}.{slot} = {value}, was {previous}"),
        (None, _) => format!("- {domain}.{slot}"),
    };
    format!("{what:<56} {confidence:.2}")
}
