use crate::Result;
use serde_json::Value;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use turnstate::{Device, Engine, Schema, limits};

#[derive(clap::Args)]
#[command(next_help_heading = "Engine options")]
pub struct Options {
    /// A tracker bundle [default: the embedded one]
    #[arg(long, global = true, value_name = "DIR")]
    pub model: Option<PathBuf>,
    /// Change a bundle's setting, such as combine=vote or summarizer.checked=false
    #[arg(long = "set", global = true, value_name = "NAME=VALUE", value_parser = setting)]
    settings: Vec<(String, Value)>,
    /// A summariser bundle [default: the embedded one]
    #[arg(long, global = true, value_name = "DIR")]
    pub summarizer: Option<PathBuf>,
    /// What to track [default: the tracker bundle's schema]
    #[arg(long, global = true, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// cpu, cuda, tensorrt or auto
    #[arg(long, global = true, default_value_t)]
    device: Device,
    /// Threads to use [default: every core for files, one for chat]
    #[arg(long, global = true, value_name = "N", value_parser = threads)]
    threads: Option<usize>,
    /// The width of the summariser's beam search; 1 is greedy [default: its bundle's]
    #[arg(long, global = true, value_name = "N")]
    beams: Option<usize>,
    /// A soft prompt for a SAPT summariser: a name in its bundle, or a .safetensors file
    #[arg(long, global = true, value_name = "NAME|FILE")]
    prompt: Option<PathBuf>,
}

fn threads(text: &str) -> std::result::Result<usize, String> {
    let valid = |count: &usize| (1..=limits::THREADS).contains(count);
    text.parse().ok().filter(valid).ok_or(format!("give a number from 1 to {}", limits::THREADS))
}

fn setting(text: &str) -> std::result::Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.parse().unwrap_or_else(|_| value.into())))
}

impl Options {
    fn build(&self, threads: usize) -> Result<Engine> {
        let mut builder = Engine::builder().device(self.device).threads(threads);
        if let Some(beams) = self.beams {
            builder = builder.beams(beams);
        }
        if let Some(folder) = &self.model {
            builder = builder.model(folder);
        }
        for (name, value) in &self.settings {
            builder = builder.setting(name, value.clone());
        }
        if let Some(folder) = &self.summarizer {
            builder = builder.summarizer(folder);
        }
        if let Some(file) = &self.schema {
            builder = builder.schema(Schema::from_file(file)?);
        }
        let engine = builder.build()?;
        Ok(self.prompt.iter().try_fold(engine, |engine, prompt| engine.with_prompt(prompt))?)
    }

    /// An engine whose threads all work on one conversation.
    pub fn engine(&self) -> Result<Engine> {
        self.build(self.threads.unwrap_or(1))
    }

    /// An engine for a file, and how many of its dialogues to work on at once.
    pub fn batch_engine(&self) -> Result<(Engine, usize)> {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Ok((self.build(1)?, self.threads.unwrap_or_else(cores)))
    }
}
