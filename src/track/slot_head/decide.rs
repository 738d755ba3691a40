//! From a pass's logits to spans and decisions.

use super::network::{Pass, Settings};
use super::questions::{Answer, Key, Question, feature};
use crate::Role;
use crate::prompt::{Pack, Stretch};
use crate::track::belief::Outcome;
use crate::track::reading::Tag;
use crate::track::{Decision, Vector};

/// An earlier mention is a value's source if it has this share of the value's probability.
const SOURCE_SHARE: f32 = 0.25;

/// The free-text spans that the proposer tags.
pub(super) fn spans(pack: &Pack, pass: &Pass, settings: &Settings) -> Vec<Stretch> {
    let mut spans: Vec<Stretch> = Vec::new();
    for word in &pack.words {
        let logits = pass.tag_logits(word.tokens.start);
        let logit = |tag: &Tag| {
            logits[*tag as usize] + if *tag == Tag::Outside { settings.outside_bias } else { 0.0 }
        };
        let tag = Tag::ALL.into_iter().max_by(|a, b| logit(a).total_cmp(&logit(b)));
        let open = (spans.last_mut())
            .filter(|span| span.message == word.message && span.tokens.end == word.tokens.start);
        match (tag, open) {
            (Some(Tag::Inside), Some(span)) => {
                (span.bytes.end, span.tokens.end) = (word.bytes.end, word.tokens.end);
            }
            (Some(Tag::Begin | Tag::Inside), _) => spans.push(word.clone()),
            _ => {}
        }
    }
    spans
}

/// The likeliest outcome of a question, unless that is to do nothing. Answers with the same
/// outcome pool their probability.
pub(super) fn decide(
    question: &Question<Vector>,
    pass: &Pass,
    texts: &[Vector],
    settings: &Settings,
    turn: usize,
) -> Option<Decision> {
    let logit = |answer: &Answer<Vector>| {
        let key: &[f32] = match answer.key {
            Key::None => &[],
            Key::Text(text) => &texts[text],
            Key::Row(row) => pass.key(row),
            Key::Candidate(candidate) => &candidate.vector,
        };
        let bias = match (&answer.key, answer.feature) {
            (_, feature::KEEP | feature::CLEAR) => settings.keep_bias,
            (Key::Row(_), _) => settings.reference_bias,
            (Key::Candidate(it), _) if it.mention.role != Role::User => settings.offer_bias,
            _ => 0.0,
        };
        (pass.logit(answer.row, key, answer.feature) + bias) / settings.temperature
    };
    let mut weights: Vec<f32> = question.answers.iter().map(logit).collect();
    let peak = weights.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    weights.iter_mut().for_each(|weight| *weight = (*weight - peak).exp());
    let weighted = || question.answers.iter().zip(weights.iter().copied());
    let pooled = |outcome: &Outcome| -> f32 {
        weighted().filter(|(answer, _)| answer.outcome.same(outcome)).map(|(_, w)| w).sum()
    };

    // The peak weighs 1, so a winner has an answer that weighs at least 1 / answers.
    let contenders = weighted().filter(|(_, weight)| weight * weights.len() as f32 >= 1.0);
    let (best, weight, _) = contenders
        .map(|(answer, own)| (answer, pooled(&answer.outcome), own))
        .max_by(|a, b| a.1.total_cmp(&b.1).then(a.2.total_cmp(&b.2)))?;
    if best.outcome == Outcome::Nothing {
        return None;
    }
    let mentions = weighted().filter_map(|(answer, own)| match answer.key {
        Key::Candidate(candidate) if answer.outcome == best.outcome => {
            let fresh = candidate.turn == turn;
            (fresh || own >= SOURCE_SHARE * weight).then_some((&candidate.mention, own))
        }
        _ => None,
    });
    Some(Decision {
        outcome: best.outcome.clone(),
        confidence: weight / weights.iter().sum::<f32>(),
        source: mentions.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(mention, _)| mention.clone()),
    })
}
