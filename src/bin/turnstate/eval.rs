//! `eval`: scores the tracker and the summariser, or a file of predictions.

use crate::batch::Input;
use crate::options::Options;
use crate::track::replay;
use crate::{Result, printable};
use serde_json::{Map, Value, json};
use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::PathBuf;
use turnstate::metrics::{Calibration, Rouge, StateScore, agrees};
use turnstate::{Change, Dialogue, Engine, Labels, State, Summary};

/// What corpora call the lack of an intent.
const NO_INTENT: &str = "NONE";

#[derive(clap::Args)]
pub struct Arguments {
    /// Labelled dialogue JSONL [default: standard input]
    gold: Option<PathBuf>,
    /// Score the states in this file, such as the output of `track`, and run no model
    predicted: Option<PathBuf>,
    /// Also score summaries, by ROUGE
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
}

/// A labelled dialogue, beside what was predicted for it.
#[derive(Default)]
struct Trial {
    /// For each labelled turn: its labels, the prediction, and the changes that led to it.
    turns: Vec<(Labels, Labels, Vec<Change>)>,
    /// The reference, and ours.
    summary: Option<(String, Summary)>,
}

#[derive(Default)]
struct Report {
    states: StateScore,
    calibration: Calibration,
    /// Labelled intents that were predicted, and all of them.
    intents: (usize, usize),
    rouge: Rouge,
    plain_summaries: usize,
}

pub fn run(options: &Options, arguments: &Arguments) -> Result {
    let input = Input::open(arguments.gold.as_deref())?;
    let ids = arguments.ids.as_deref().map(ids).transpose()?;
    let wanted =
        move |dialogue: &Dialogue| ids.as_ref().is_none_or(|ids| ids.contains(dialogue.id()));
    let states = StateScore::new(arguments.no_booking, arguments.no_domain);
    let mut report = Report { states, ..Report::default() };
    let add = |trial: Option<Trial>| {
        report.add(trial.unwrap_or_default());
        Ok(())
    };
    let read = if let Some(file) = &arguments.predicted {
        let mut stored = HashMap::new();
        let with_id = |dialogue: Dialogue| Ok((dialogue.id().clone(), labelled(&dialogue)?));
        Input::open(Some(file))?.process(1, with_id, |(id, turns)| {
            match stored.insert(id.clone(), turns) {
                Some(_) => {
                    Err(format!("the predictions have the id {id} twice: give each its own").into())
                }
                None => Ok(()),
            }
        })?;
        input.process(1, move |it| wanted(&it).then(|| look_up(&stored, &it)).transpose(), add)
    } else {
        let (engine, workers) = options.batch_engine()?;
        let summaries = arguments.summaries;
        if summaries {
            engine.load_summarizer()?;
        }
        input.process(
            workers,
            move |it| wanted(&it).then(|| predict(&engine, &it, summaries)).transpose(),
            add,
        )
    };
    let printed = report.print(arguments);
    read.and(printed)
}

fn ids(spec: &str) -> Result<HashSet<Value>> {
    let (path, name) = spec.rsplit_once(':').ok_or("--ids takes FILE:NAME")?;
    let text = std::fs::read_to_string(path).map_err(|why| format!("cannot read {path}: {why}"))?;
    let lists: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|why| format!("{path} is not valid JSON: {why}"))?;
    let list = lists[name].as_array().ok_or(format!("{path} has no list called {name:?}"))?;
    Ok(list.iter().cloned().collect())
}

fn labelled(dialogue: &Dialogue) -> turnstate::Result<Vec<Labels>> {
    Ok(dialogue.labels()?.into_iter().filter(|labels| labels.state.is_some()).collect())
}

/// A dialogue or turn that the predictions lack counts as an empty state.
fn look_up(stored: &HashMap<Value, Vec<Labels>>, dialogue: &Dialogue) -> turnstate::Result<Trial> {
    let mut predicted = stored.get(dialogue.id()).into_iter().flatten().cloned();
    let pair = |gold| (gold, predicted.next().unwrap_or_default(), Vec::new());
    Ok(Trial { turns: labelled(dialogue)?.into_iter().map(pair).collect(), summary: None })
}

fn predict(engine: &Engine, dialogue: &Dialogue, summaries: bool) -> turnstate::Result<Trial> {
    let mut labels = dialogue.labels()?;
    let (chat, turns) = replay(engine, dialogue)?;
    let mut trial = Trial::default();
    for turn in turns {
        let gold = std::mem::take(&mut labels[turn.message]);
        let ours = Labels {
            state: Some(turn.state),
            intents: Some(turn.update.intents),
            ..Labels::default()
        };
        trial.turns.extend(gold.state.is_some().then_some((gold, ours, turn.update.changes)));
    }
    if let Some(reference) = dialogue.summary().filter(|_| summaries) {
        trial.summary = Some((reference.to_owned(), chat.summary()?));
    }
    Ok(trial)
}

impl Report {
    fn add(&mut self, trial: Trial) {
        for (gold, predicted, changes) in trial.turns {
            let state: State = gold.state.unwrap_or_default();
            self.states.add(&state, &predicted.state.unwrap_or_default());
            for Change { domain, slot, value, confidence, .. } in changes {
                self.calibration
                    .add(confidence, agrees(&slot, state.get(&domain, &slot), value.as_ref()));
            }
            let ours = predicted.intents.unwrap_or_default();
            for (domain, intent) in gold.intents.unwrap_or_default() {
                self.intents.0 +=
                    usize::from(ours.get(&domain).map_or(NO_INTENT, String::as_str) == intent);
                self.intents.1 += 1;
            }
        }
        if let Some((reference, summary)) = trial.summary {
            self.rouge.add(&reference, &summary.text);
            self.plain_summaries += usize::from(summary.plain);
        }
    }

    fn print(&self, arguments: &Arguments) -> Result {
        let mut figures = Map::new();
        let rounded = |figure: f64| json!((figure * 100.0).round() / 100.0);
        if self.states.turns() > 0 {
            figures.insert("turns".into(), json!(self.states.turns()));
            figures.insert("jga".into(), rounded(self.states.jga()));
            figures.insert("slot_f1".into(), rounded(self.states.slot_f1()));
        }
        if let (right, all @ 1..) = self.intents {
            figures.insert("intent_accuracy".into(), rounded(100.0 * right as f64 / all as f64));
        }
        if let Some(error) = self.calibration.error() {
            figures.insert("calibration_error".into(), json!((error * 1000.0).round() / 1000.0));
        }
        if self.rouge.summaries() > 0 {
            figures.insert("summaries".into(), json!(self.rouge.summaries()));
            figures.insert("plain_summaries".into(), json!(self.plain_summaries));
            let names = ["rouge1", "rouge2", "rougeL"].map(String::from);
            figures.extend(names.into_iter().zip(self.rouge.means().map(rounded)));
        } else if arguments.summaries {
            return Err("no dialogue has a \"summary\" to score against".into());
        }
        if figures.is_empty() {
            return Err(
                "nothing to score: label user messages with the \"state\" after them".into()
            );
        }
        let mut out = std::io::stdout().lock();
        for (count, slot, mistake) in self.states.mistakes().into_iter().take(arguments.errors) {
            writeln!(
                out,
                "{count:6} {} {}",
                printable(slot),
                format!("{mistake:?}").to_lowercase()
            )?;
        }
        Ok(writeln!(out, "{}", Value::Object(figures))?)
    }
}
