//! `eval`: scores the tracker and the summariser, or a file of predictions.

use crate::batch::Input;
use crate::html::Page;
use crate::options::Options;
use crate::{Result, printable};
use serde_json::Value;
use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use turnstate::metrics::{Report, Trial};
use turnstate::{Dialogue, Labels};

#[derive(clap::Args)]
pub struct Arguments {
    /// Labelled dialogue JSONL [default: standard input]
    gold: Option<PathBuf>,
    /// Score the states in this file, such as the output of `track`, and run no model
    predicted: Option<PathBuf>,
    /// Also score summaries, by ROUGE and for faithfulness
    #[arg(long, conflicts_with = "predicted")]
    summaries: bool,
    /// Score only the dialogues of one list in a JSON object
    #[arg(long, value_name = "FILE:NAME")]
    ids: Option<String>,
    /// Leave out MultiWOZ's seven booking slots
    #[arg(long)]
    no_booking: bool,
    /// Match slots by name alone
    #[arg(long)]
    no_domain: bool,
    /// List the N commonest mistakes
    #[arg(long, value_name = "N", default_value_t = 0)]
    errors: usize,
    /// Write a page that shows each mistake in its dialogue
    #[arg(long, value_name = "PAGE.html", value_parser = page_path)]
    html: Option<PathBuf>,
}

/// In `eval --html gold.jsonl`, the labels would be written over.
fn page_path(text: &str) -> std::result::Result<PathBuf, &'static str> {
    let is_page = [".html", ".htm"].iter().any(|ending| text.to_lowercase().ends_with(ending));
    is_page.then(|| text.into()).ok_or("give the page to write, such as errors.html")
}

type Judge = Box<dyn Fn(&Dialogue) -> turnstate::Result<Trial> + Send + Sync>;

pub fn run(options: &Options, arguments: &Arguments) -> Result {
    let input = Input::open(arguments.gold.as_deref())?;
    let ids = arguments.ids.as_deref().map(ids).transpose()?;
    let (judge, workers): (Judge, _) = if let Some(file) = &arguments.predicted {
        let stored = predictions(file)?;
        (Box::new(move |it| Trial::stored(it, stored.get(it.id()).map_or(&[], Vec::as_slice))), 1)
    } else {
        let ((engine, workers), summaries) = (options.batch_engine()?, arguments.summaries);
        if summaries {
            engine.load_summarizer()?;
        }
        (Box::new(move |it| Trial::run(&engine, it, summaries)), workers)
    };
    let work = move |dialogue: Dialogue| {
        let wanted = ids.as_ref().is_none_or(|ids| ids.contains(dialogue.id()));
        Ok((if wanted { judge(&dialogue)? } else { Trial::default() }, dialogue))
    };
    let mut report = Report::new(arguments.no_booking, arguments.no_domain);
    let mut page = arguments.html.as_ref().map(|path| (path, Page::default()));
    let read = input.process(workers, work, |(trial, dialogue)| {
        let misses = report.add(&trial);
        page.iter_mut().for_each(|(_, page)| page.add(&dialogue, &misses));
        Ok(())
    });
    let printed = print(&report, arguments);
    if let (Some((path, page)), Ok(())) = (page, &printed) {
        std::fs::write(path, page.render(&report.figures()))
            .map_err(|why| format!("cannot write {}: {why}", path.display()))?;
    }
    read.and(printed)
}

fn ids(spec: &str) -> Result<HashSet<Value>> {
    let (path, name) = spec.rsplit_once(':').ok_or("--ids takes FILE:NAME")?;
    let lists = crate::read_json(path.as_ref())?;
    let list = lists[name].as_array().ok_or(format!("{path} has no list called {name:?}"))?;
    Ok(list.iter().cloned().collect())
}

fn predictions(file: &Path) -> Result<HashMap<Value, Vec<Labels>>> {
    let mut stored = HashMap::new();
    let with_id = |dialogue: Dialogue| Ok((dialogue.id().clone(), dialogue.labels()?));
    Input::open(Some(file))?.process(1, with_id, |(id, turns)| {
        match stored.insert(id.clone(), turns) {
            Some(_) => {
                Err(format!("the predictions have the id {id} twice: give each its own").into())
            }
            None => Ok(()),
        }
    })?;
    Ok(stored)
}

fn print(report: &Report, arguments: &Arguments) -> Result {
    let figures = report.figures();
    if !["turns", "rouge1"].iter().any(|name| figures.contains_key(*name)) {
        return Err("nothing to score: label user messages with the \"state\" after them".into());
    }
    let mut out = std::io::stdout().lock();
    for (count, slot, mistake) in report.mistakes().into_iter().take(arguments.errors) {
        writeln!(out, "{count:6} {} {mistake}", printable(slot))?;
    }
    Ok(writeln!(out, "{}", Value::Object(figures))?)
}
