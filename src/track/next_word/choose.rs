//! From each template's answers to one answer for each value, and one value for each slot.

use super::NextWord;
use super::offers::Offer;
use super::settings::Combine;
use super::wording::Answer;
use crate::schema::ValueType;
use crate::track::belief::{Belief, Outcome};
use crate::track::{Decision, Scene, Vector};

/// A value that is said twice also goes to its second slot, if that is this likely.
const SECOND_SLOT: f32 = 0.15;
/// The same for a count, which is seldom said twice of one thing: "3 people for 3 nights".
const SECOND_COUNT: f32 = 0.01;

/// Answers and their probabilities.
pub(super) type Answers = Vec<(Answer, f32)>;

/// The answers with their weighted average probabilities, the chosen one first.
pub(super) fn combine(by_template: &[Answers], weights: &[f32], how: Combine) -> Answers {
    let mut average = Answers::new();
    for (answers, weight) in by_template.iter().zip(weights) {
        for (answer, probability) in answers {
            match average.iter_mut().find(|(known, _)| known == answer) {
                Some((_, sum)) => *sum += weight * probability,
                None => average.push((answer.clone(), weight * probability)),
            }
        }
    }
    average.sort_by(|a, b| b.1.total_cmp(&a.1));
    if how == Combine::Vote {
        let likelier = |a: &&(Answer, f32), b: &&(Answer, f32)| a.1.total_cmp(&b.1);
        let votes: Vec<_> =
            by_template.iter().filter_map(|it| it.iter().max_by(likelier)).collect();
        let count = |answer: &Answer| votes.iter().filter(|(vote, _)| vote == answer).count();
        let majority = votes.iter().copied().find(|(answer, _)| 2 * count(answer) > votes.len());
        if let Some((winner, _)) = majority.or(votes.iter().copied().max_by(likelier)) {
            average.sort_by_key(|(answer, _)| answer != winner);
        }
    }
    average
}

impl NextWord {
    pub(super) fn choose(
        &self,
        scene: Scene,
        belief: &Belief<Vector>,
        offers: &[Offer],
        answers: &[Vec<Answers>],
    ) -> Vec<Decision> {
        let weights: Vec<_> = self.templates.iter().map(|(_, weight)| *weight).collect();
        let (mut decisions, mut wanted) = (Vec::new(), Vec::new());
        for (offer, by_template) in offers.iter().zip(answers) {
            let mut ranked = combine(by_template, &weights, self.settings.combine).into_iter();
            let is_count = offer.value.types.contains(&ValueType::Number);
            let least = if is_count { SECOND_COUNT } else { SECOND_SLOT };
            let first = ranked.next();
            let others = ranked.filter(|it| it.1 >= least && !(is_count && it.0 == Answer::None));
            for (answer, confidence) in first.into_iter().chain(others).take(offer.said.max(1)) {
                let Some(outcome) = outcome(scene, offer, answer) else { break };
                let source = offer.source.clone();
                if let (Outcome::Set(slot, value), 1..) = (&outcome, offer.said)
                    && !value.types.is_empty()
                {
                    let outcome = Outcome::Want(*slot, value.clone());
                    wanted.push(Decision { outcome, confidence, source: source.clone() });
                }
                decisions.push(Decision { outcome, confidence, source });
            }
        }
        // Of the values for one slot, the likeliest is applied last.
        decisions.sort_by(|a, b| a.confidence.total_cmp(&b.confidence));
        let mut set = std::collections::BTreeSet::new();
        let mut kept: Vec<_> = (decisions.into_iter().rev())
            .filter(|decision| match &decision.outcome {
                Outcome::Set(slot, value) => set.insert(*slot) && !belief.holds(*slot, value),
                Outcome::Add(slot, value) => !belief.holds(*slot, value),
                Outcome::Remove(slot, value) => belief.holds(*slot, value),
                _ => true,
            })
            .collect();
        kept.reverse();
        kept.extend(wanted);
        kept
    }
}

fn outcome(scene: Scene, offer: &Offer, answer: Answer) -> Option<Outcome> {
    // With no slot list, the model may name a slot whose type lacks the value. It goes in as said.
    let mut value = offer.value.clone();
    if offer.negated {
        value.text = offer.text.as_str().into();
    }
    match answer {
        Answer::None => None,
        Answer::Unlisted(name) => Some(Outcome::Unlisted(name, Some(value.text.to_string()))),
        Answer::Slot(slot) => Some(match offer.outcomes.iter().find(|(own, _)| *own == slot) {
            Some((_, outcome)) => outcome.clone(),
            None => scene.focus.layout.schema.slots[slot].given(slot, value),
        }),
    }
}
