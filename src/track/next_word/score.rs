//! Scores the schema's slots as answers to value prompts, all in the pass that reads the text.

use super::NextWord;
use super::choose::Answers;
use super::network::Run;
use super::offers::Offer;
use super::wording::{self, Answer, NONE};
use crate::Result;
use crate::prompt::Pack;
use crate::track::Scene;
use crate::track::layout::spoken;
use indexmap::IndexSet;

/// An answer's tokens, and its place in its list.
type Spelled = (Vec<u32>, usize);

/// A token after which a prompt's answers part ways.
struct Fork {
    at: usize,
    /// Each next token, and the answers that go on with it.
    ways: Vec<(u32, Vec<usize>)>,
}

/// Adds the answers' tokens to the pack, as far as they tell answers apart. `sorted` agree in
/// their first `depth` tokens.
fn forks(pack: &mut Pack, prompt: usize, sorted: &[Spelled], depth: usize, out: &mut Vec<Fork>) {
    let groups = sorted.chunk_by(|a, b| a.0.get(depth) == b.0.get(depth));
    let groups: Vec<_> = groups.filter(|group| depth < group[0].0.len()).collect();
    if groups.len() > 1 {
        let way = |group: &&[Spelled]| (group[0].0[depth], group.iter().map(|it| it.1).collect());
        let at = pack.branch(prompt, &groups[0][0].0[..depth]);
        out.push(Fork { at, ways: groups.iter().map(way).collect() });
    }
    groups.into_iter().for_each(|group| forks(pack, prompt, group, depth + 1, out));
}

impl NextWord {
    /// For each offer and template, the probability of "none" and of each slot that can take it.
    pub(super) fn score_slots(
        &self,
        run: &mut Run,
        pack: &mut Pack,
        scene: Scene,
        offers: &[Offer],
    ) -> Result<Vec<Vec<Answers>>> {
        let (schema, vocabulary) = (&scene.focus.layout.schema, &scene.packer.vocabulary);
        let (text_end, mut plans) = (pack.text_len - 1, Vec::new());
        for offer in offers {
            let names = offer.outcomes.iter().map(|(slot, _)| wording::slot_name(schema, *slot));
            let spell =
                |(name, place): (String, _)| Ok((wording::answer(&name, vocabulary)?, place));
            let mut answers: Vec<Spelled> = [NONE.to_owned()]
                .into_iter()
                .chain(names)
                .zip(0..)
                .map(spell)
                .collect::<Result<_>>()?;
            answers.sort_unstable();
            for (template, _) in &self.templates {
                let (prompt, mut plan) =
                    (pack.branch(text_end, &template.fill(&offer.text, vocabulary)?), Vec::new());
                forks(pack, prompt, &answers, 0, &mut plan);
                plans.push((offer, plan));
            }
        }
        let all = || plans.iter().flat_map(|(_, plan)| plan);
        let words: IndexSet<_> = all().flat_map(|fork| &fork.ways).map(|(id, _)| *id).collect();
        let read: Vec<_> = all().map(|fork| fork.at).collect();
        let mut rows = run.logits(pack, &read, &Vec::from_iter(words.clone()))?.into_iter();

        let mut scored = plans.iter().map(|(offer, plan)| {
            // "A hotel" more often names the domain than a kind of it, so it gets no bold reading.
            let is_domain = schema.domains().any(|it| spoken(it) == offer.text);
            let keep = if is_domain { 0.0 } else { self.settings.keep_bias };
            let bias = if offer.said == 0 || is_domain { self.settings.offer_bias } else { 0.0 };
            let slots = offer.outcomes.iter().map(|(slot, _)| (Answer::Slot(*slot), bias.exp()));
            let mut answers: Answers =
                [(Answer::None, keep.exp())].into_iter().chain(slots).collect();
            for (Fork { ways, .. }, row) in plan.iter().zip(&mut rows) {
                let logit =
                    |(id, _): &(u32, _)| words.get_index_of(id).map_or(f32::MIN, |at| row[at]);
                let total = crate::sampling::log_total(&Vec::from_iter(ways.iter().map(logit)));
                for way in ways {
                    way.1.iter().for_each(|&place| answers[place].1 *= (logit(way) - total).exp());
                }
            }
            let total: f32 = answers.iter().map(|(_, weight)| weight).sum();
            answers.iter_mut().for_each(|(_, weight)| *weight /= total);
            answers
        });
        Ok(offers.iter().map(|_| scored.by_ref().take(self.templates.len()).collect()).collect())
    }
}
