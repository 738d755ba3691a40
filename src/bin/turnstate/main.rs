//! The `turnstate` command.

mod batch;
mod chat;
mod corpora;
mod doctor;
mod eval;
mod html;
mod options;
mod replay;
mod setup;
mod skeleton;
mod track;

use clap::{Parser, Subcommand};
use options::Options;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Belief states and summaries of conversations, on your own machine.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Add the predicted state, intents and requested slots to each user message
    Track {
        /// Dialogue JSONL, plain or gzipped [default: standard input]
        file: Option<PathBuf>,
        /// Write what each user message changed, one update a line
        #[arg(long)]
        updates: bool,
    },
    /// Write one {"id", "summary"} for each dialogue
    Summarize {
        /// Dialogue JSONL, plain or gzipped [default: standard input]
        file: Option<PathBuf>,
    },
    /// Write the turns that carry each dialogue's state
    Skeleton(skeleton::Arguments),
    /// Type a conversation and watch the state change
    Chat,
    /// Score states, and summaries if asked, against labelled dialogues
    Eval(eval::Arguments),
    /// Turn a public corpus's own layout into dialogue JSONL
    Convert(corpora::Convert),
    /// Take a seeded number of dialogues of each domain
    Sample(corpora::Sample),
    /// Install ONNX Runtime for this user
    Setup(setup::Arguments),
    /// Say what is found, and what runs where
    Doctor,
}

fn main() -> ExitCode {
    let Cli { command, options } = Cli::parse();
    let outcome = match command {
        Command::Track { file, updates } => track::track(&options, file.as_deref(), updates),
        Command::Summarize { file } => track::summarize(&options, file.as_deref()),
        Command::Skeleton(arguments) => skeleton::run(&options, &arguments),
        Command::Chat => chat::run(&options),
        Command::Eval(arguments) => eval::run(&options, &arguments),
        Command::Convert(arguments) => corpora::convert(&arguments),
        Command::Sample(arguments) => corpora::sample(&arguments),
        Command::Setup(arguments) => setup::run(&arguments),
        Command::Doctor => doctor::run(&options),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // A reader such as `head` has all that it wants.
    if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    complain(&error);
    ExitCode::FAILURE
}

fn read_text(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path);
    let text = text.map_err(|cause| turnstate::Error::Io { path: path.to_owned(), cause })?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn read_json(path: &Path) -> Result<serde_json::Value> {
    Ok(read_text(path)?
        .parse()
        .map_err(|why| format!("{} is not valid JSON: {why}", path.display()))?)
}

fn complain(error: &dyn std::fmt::Display) {
    // If standard error is closed, there is nobody left to tell.
    _ = writeln!(io::stderr(), "error: {}", printable(&error.to_string()));
}

/// `text` with its control characters escaped, so that it cannot command a terminal.
fn printable(text: &str) -> String {
    let shown = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(shown).collect()
}
