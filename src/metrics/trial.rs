//! A labelled dialogue, beside what was predicted for it.

use super::{Faithfulness, agrees};
use crate::{Change, Dialogue, Engine, Labels, Result, SlotValue, State, Summary};
use std::collections::BTreeSet;

/// What a [`Report`](super::Report) scores.
#[derive(Clone, Debug, Default)]
pub struct Trial {
    pub(super) turns: Vec<Turn>,
    pub(super) summary: Option<Summarised>,
}

#[derive(Clone, Debug)]
pub(super) struct Summarised {
    pub ours: Summary,
    pub reference: Option<String>,
    /// Ours and the reference's, if the dialogue has a labelled state.
    pub faithfulness: [Faithfulness; 2],
}

#[derive(Clone, Debug, Default)]
pub(super) struct Turn {
    pub message: usize,
    pub gold: Labels,
    pub predicted: Labels,
    pub changes: Vec<Change>,
    pub extraction: Option<Extraction>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Extraction {
    /// The turn's distinct candidates that its labelled state holds, and all of them.
    pub useful: (usize, usize),
    /// The labelled slots whose value the model has had no way to choose.
    pub lacking: Vec<(String, String)>,
}

impl Trial {
    /// Runs `engine` on a dialogue, and if `summaries` is set, summarises it too.
    pub fn run(engine: &Engine, dialogue: &Dialogue, summaries: bool) -> Result<Self> {
        let mut chat = engine.conversation_with(dialogue.domains(), dialogue.reference_date())?;
        let (mut trial, mut found) = (Self::default(), BTreeSet::new());
        for (message, (said, gold)) in
            dialogue.messages().iter().zip(dialogue.labels()?).enumerate()
        {
            let Some(update) = chat.push(said)? else { continue };
            found.extend(update.candidates.iter().flatten().cloned());
            let Some(state) = &gold.state else { continue };
            let extraction =
                update.candidates.map(|new| Extraction::new(engine, state, new, &found));
            let (state, intents) = (Some(chat.state()), Some(update.intents));
            let predicted = Labels { state, intents, ..Labels::default() };
            trial.turns.push(Turn {
                message,
                gold,
                predicted,
                changes: update.changes,
                extraction,
            });
        }
        if summaries {
            let (ours, reference) = (chat.summary()?, dialogue.summary());
            let gold = trial.turns.last().and_then(|turn| turn.gold.state.as_ref());
            let score = |text: Option<&str>| match text.zip(gold) {
                Some((text, gold)) => Faithfulness::new(&chat, text, gold),
                None => Ok(Faithfulness::default()),
            };
            let faithfulness = [score(Some(&ours.text))?, score(reference)?];
            trial.summary =
                Some(Summarised { ours, reference: reference.map(Into::into), faithfulness });
        }
        Ok(trial)
    }

    /// Pairs a dialogue's labelled turns with stored predictions. One that is lacking is empty.
    pub fn stored(dialogue: &Dialogue, predictions: &[Labels]) -> Result<Self> {
        let mut predictions = predictions.iter().filter(|it| it.state.is_some()).cloned();
        let labelled =
            dialogue.labels()?.into_iter().enumerate().filter(|(_, it)| it.state.is_some());
        let pair = |(message, gold)| Turn {
            message,
            gold,
            predicted: predictions.next().unwrap_or_default(),
            ..Turn::default()
        };
        Ok(Self { turns: labelled.map(pair).collect(), summary: None })
    }
}

impl Extraction {
    fn new(engine: &Engine, gold: &State, new: Vec<String>, so_far: &BTreeSet<String>) -> Self {
        let gives = |slot, label, value: &str| {
            agrees(slot, Some(label), Some(&SlotValue::One(value.into())))
        };
        let new = BTreeSet::from_iter(new);
        let useful =
            new.iter().filter(|it| gold.iter().any(|(_, slot, label)| gives(slot, label, it)));
        let lacking = gold.iter().filter(|&(domain, slot, label)| {
            let mut values =
                so_far.iter().map(String::as_str).chain(engine.implied_values(domain, slot));
            !values.any(|value| gives(slot, label, value))
        });
        Self {
            useful: (useful.count(), new.len()),
            lacking: lacking.map(|(domain, slot, _)| (domain.into(), slot.into())).collect(),
        }
    }
}
