//! All the figures of a run, and the cause of each miss.

use super::trial::{Summarised, Trial, Turn};
use super::{Calibration, Difference, Faithfulness, Mistake, Rouge, StateScore, agrees, percent};
use crate::{Change, State};
use serde_json::{Map, Value, json};

/// What corpora call the lack of an intent.
const NO_INTENT: &str = "NONE";

/// Running scores over [`Trial`]s. `docs/cli.md` defines each figure.
#[derive(Clone, Debug, Default)]
pub struct Report {
    states: StateScore,
    /// Each pair is the right ones, and all of them.
    extracted_turns: (usize, usize),
    precision: (usize, usize),
    recall: (usize, usize),
    intents: (usize, usize),
    calibration: Calibration,
    rouge: Rouge,
    /// The plain ones, and all of them.
    summaries: (usize, usize),
    /// Ours, and the references'.
    faithfulness: [Faithfulness; 2],
}

/// A mistake, at the turn where it first shows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Miss {
    /// The user's message.
    pub message: usize,
    /// The slot, and its two values.
    pub difference: Difference,
    /// The labelled value was never a candidate, so the model could not have been right.
    pub unextracted: bool,
}

fn tally((right, all): &mut (usize, usize), is_right: bool) {
    (*right, *all) = (*right + usize::from(is_right), *all + 1);
}

impl Report {
    /// A report that may leave out MultiWOZ's booking slots, or match slots by name alone.
    pub fn new(no_booking: bool, no_domain: bool) -> Self {
        Self { states: StateScore::new(no_booking, no_domain), ..Self::default() }
    }

    /// Scores one dialogue.
    pub fn add(&mut self, trial: &Trial) -> Vec<Miss> {
        let (empty, mut misses) = (State::default(), Vec::new());
        let (mut before, mut known) = (&empty, Vec::new());
        for turn in &trial.turns {
            let [gold, ours] =
                [&turn.gold, &turn.predicted].map(|it| it.state.as_ref().unwrap_or(&empty));
            let differences = self.states.add(gold, ours);
            let lacks = |domain: &str, slot: &str| {
                let mut lacking = turn.extraction.iter().flat_map(|it| &it.lacking);
                lacking.any(|it| it.0 == domain && it.1 == slot)
            };
            if let Some(extraction) = &turn.extraction {
                self.precision.0 += extraction.useful.0;
                self.precision.1 += extraction.useful.1;
                let scored: Vec<_> =
                    gold.iter().filter(|it| self.states.scores(it.0, it.1)).collect();
                for (domain, slot, _) in
                    scored.iter().filter(|it| before.get(it.0, it.1) != Some(it.2))
                {
                    tally(&mut self.recall, !lacks(domain, slot));
                }
                if !scored.iter().any(|it| lacks(it.0, it.1)) {
                    tally(&mut self.extracted_turns, differences.is_empty());
                }
            }
            misses.extend(differences.iter().filter(|it| !known.contains(*it)).map(|it| Miss {
                message: turn.message,
                difference: it.clone(),
                unextracted: lacks(&it.domain, &it.slot),
            }));
            self.add_acts(turn, gold);
            (before, known) = (gold, differences);
        }
        if let Some(Summarised { ours, reference, faithfulness }) = &trial.summary {
            reference.iter().for_each(|reference| self.rouge.add(reference, &ours.text));
            tally(&mut self.summaries, ours.plain);
            self.faithfulness.iter_mut().zip(faithfulness).for_each(|(sum, own)| *sum += *own);
        }
        misses
    }

    fn add_acts(&mut self, turn: &Turn, gold: &State) {
        for Change { domain, slot, value, confidence, .. } in &turn.changes {
            self.calibration.add(*confidence, agrees(slot, gold.get(domain, slot), value.as_ref()));
        }
        for (domain, intent) in turn.gold.intents.iter().flatten() {
            let ours = turn.predicted.intents.as_ref().and_then(|it| it.get(domain));
            tally(&mut self.intents, ours.map_or(NO_INTENT, String::as_str) == intent);
        }
    }

    /// The figures that there was anything to compute from, by name.
    pub fn figures(&self) -> Map<String, Value> {
        let mut figures = Map::new();
        let mut put = |name: &str, figure| _ = figures.insert(name.to_owned(), figure);
        let rounded = |figure: f64| json!((figure * 100.0).round() / 100.0);
        if self.states.turns() > 0 {
            put("turns", json!(self.states.turns()));
            put("jga", rounded(self.states.jga()));
            put("slot_f1", rounded(self.states.slot_f1()));
        }
        for (name, (right, all)) in [
            ("jga_star", self.extracted_turns),
            ("extraction_precision", self.precision),
            ("extraction_recall", self.recall),
            ("intent_accuracy", self.intents),
        ] {
            if all > 0 {
                put(name, rounded(percent(right as f64, all)));
            }
        }
        if let Some(error) = self.calibration.error() {
            put("calibration_error", json!((error * 1000.0).round() / 1000.0));
        }
        if self.summaries.1 > 0 {
            put("summaries", json!(self.summaries.1));
            put("plain_summaries", json!(self.summaries.0));
        }
        for (whose, counts) in ["summary", "reference"].into_iter().zip(self.faithfulness) {
            if counts.slots > 0 {
                put(
                    &format!("{whose}_agreement"),
                    rounded(percent(counts.agreed as f64, counts.stated)),
                );
                put(
                    &format!("{whose}_coverage"),
                    rounded(percent(counts.covered as f64, counts.slots)),
                );
                put(&format!("{whose}_unsaid_values"), json!(counts.unsaid));
            }
        }
        if self.rouge.summaries() > 0 {
            for (name, mean) in ["rouge1", "rouge2", "rougeL"].into_iter().zip(self.rouge.means()) {
                put(name, rounded(mean));
            }
        }
        figures
    }

    /// How many turns have each mistake in each slot, commonest first.
    pub fn mistakes(&self) -> Vec<(usize, &str, Mistake)> {
        self.states.mistakes()
    }
}
