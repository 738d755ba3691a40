//! `convert` and `sample`: dialogue files made from the public corpora.

use crate::batch::Input;
use crate::track::{line, print};
use crate::{Result, read_json, read_text};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use turnstate::Dialogue;

#[derive(clap::Args)]
pub struct Convert {
    /// Files in the layout of MultiWOZ 2.1 or 2.2, SGD, TODSum or SOLOIST
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Give each dialogue its summary from this TODSum file
    #[arg(long, value_name = "FILE")]
    summaries: Option<PathBuf>,
    /// Keep only the ids in this list, such as MultiWOZ's testListFile.txt
    #[arg(long, value_name = "FILE")]
    only: Vec<PathBuf>,
    /// Leave out the ids in this list
    #[arg(long, value_name = "FILE")]
    without: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Sample {
    /// Labelled dialogue JSONL [default: standard input]
    file: Option<PathBuf>,
    /// How many single-domain dialogues to take of each domain
    #[arg(long, value_name = "N")]
    per_domain: usize,
    /// With one seed, a smaller sample is part of every larger one
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Write a JSON list of their ids
    #[arg(long)]
    ids: bool,
}

fn import(path: &Path) -> Result<Vec<Dialogue>> {
    match Dialogue::import(&read_json(path)?) {
        Ok(dialogues) if dialogues.is_empty() => {
            Err(format!("{} has no dialogues", path.display()).into())
        }
        other => Ok(other.map_err(|why| format!("{}: {why}", path.display()))?),
    }
}

fn listed(paths: &[PathBuf]) -> Result<HashSet<Value>> {
    let text = paths.iter().map(|path| read_text(path)).collect::<Result<Vec<_>>>()?.join("\n");
    Ok(text.split_whitespace().map(|id| id.trim_end_matches(".json").into()).collect())
}

pub fn convert(arguments: &Convert) -> Result {
    let (only, without) = (listed(&arguments.only)?, listed(&arguments.without)?);
    let summarised = arguments.summaries.as_deref().map(import).transpose()?.unwrap_or_default();
    let summaries: HashMap<_, _> =
        summarised.iter().filter_map(|it| Some((it.id(), it.summary()?))).collect();
    let wanted =
        |id: &Value| (arguments.only.is_empty() || only.contains(id)) && !without.contains(id);
    for path in &arguments.files {
        for dialogue in import(path)?.into_iter().filter(|it| wanted(it.id())) {
            let mut json = dialogue.into_json();
            if let Some(summary) = summaries.get(&json["id"]) {
                json["summary"] = (*summary).into();
            }
            print(line(&json))?;
        }
    }
    Ok(())
}

/// Dialogues are ranked by a hash of the seed and themselves, so the file's order does not matter.
pub fn sample(arguments: &Sample) -> Result {
    let (seed, mut kept) = (arguments.seed, BTreeMap::<String, BTreeMap<_, _>>::new());
    let rank = move |dialogue: Dialogue| {
        let states: Vec<_> = dialogue.labels()?.into_iter().filter_map(|it| it.state).collect();
        let domains: BTreeSet<_> =
            states.iter().flat_map(|it| it.iter()).map(|it| it.0.to_owned()).collect();
        let json = dialogue.into_json();
        Ok((domains, *blake3::hash(format!("{seed} {json}").as_bytes()).as_bytes(), json))
    };
    let read =
        Input::open(arguments.file.as_deref())?.process(1, rank, |(mut domains, rank, json)| {
            if let Some(domain) = domains.pop_first().filter(|_| domains.is_empty()) {
                let best = kept.entry(domain).or_default();
                best.insert(rank, json);
                if best.len() > arguments.per_domain {
                    best.pop_last();
                }
            }
            Ok(())
        });
    if kept.is_empty() {
        return read.and(Err("no dialogue has states of exactly one domain".into()));
    }
    let mut taken = kept.values().flat_map(BTreeMap::values);
    if arguments.ids {
        return print(line(&Vec::from_iter(taken.map(|json| &json["id"])))).and(read);
    }
    taken.try_for_each(|json| print(line(json))).and(read)
}
