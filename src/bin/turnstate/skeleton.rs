//! `skeleton`: the turns that carry each dialogue's state.

use crate::batch::Input;
use crate::options::Options;
use crate::track::{Record, line, print};
use crate::{Result, replay};
use std::path::PathBuf;
use turnstate::{Dialogue, Skeleton, SkeletonOptions, StateModel};

#[derive(clap::Args)]
pub struct Arguments {
    /// Dialogue JSONL, plain or gzipped [default: standard input]
    file: Option<PathBuf>,
    /// The state model to probe; the summarizer must be a SAPT bundle
    #[arg(long, value_name = "MODEL", value_parser = ["tracker", "summarizer"], default_value = "tracker")]
    probe: String,
    /// Keep the turns whose similarity is under this [default: the bundle's]
    #[arg(long, value_name = "X")]
    threshold: Option<f32>,
    /// Use the median of this file's turns, and so write nothing until all is read
    #[arg(long, conflicts_with = "threshold")]
    median: bool,
}

pub fn run(options: &Options, arguments: &Arguments) -> Result {
    let input = Input::open(arguments.file.as_deref())?.yield_terminal();
    let model =
        if arguments.probe == "tracker" { StateModel::Tracker } else { StateModel::Summarizer };
    let how = SkeletonOptions {
        model,
        threshold: arguments.median.then_some(2.0).or(arguments.threshold),
    };
    let engine = options.batch_engine()?;
    // Options that no dialogue could meet are reported once.
    engine.0.conversation().skeleton_with(how)?;
    let work = move |dialogue: Dialogue, it: replay::Replay| {
        Ok((dialogue.id().clone(), it.chat.skeleton_with(how)?))
    };
    let write = |(id, body)| print(line(&Record { id: &id, message: None, body }));
    if !arguments.median {
        return replay::process(input, engine, work, write);
    }
    let mut all = Vec::new();
    let read = replay::process(input, engine, work, |one| {
        all.push(one);
        Ok(())
    });
    let median = Skeleton::median(all.iter().map(|(_, it)| it)).unwrap_or(1.0);
    all.into_iter().try_for_each(|(id, it)| write((id, it.under(median)))).and(read)
}
