//! Lets the model write from its whole vocabulary: slots with no list, or the state as text.

use super::choose::Answers;
use super::network::Run;
use super::offers::Offer;
use super::wording::{self, END, NONE};
use super::{NextWord, RESERVE, baseline};
use crate::Result;
use crate::prompt::Pack;
use crate::sampling::Sampler;
use crate::track::Scene;

/// Tokens of a slot's name, with its domain.
const NAME_TOKENS: usize = 8;

struct Completion {
    tip: usize,
    ids: Vec<u32>,
    text: String,
    probability: f32,
    ended: bool,
}

impl NextWord {
    /// For each offer and template, the slot that the model names.
    pub(super) fn generate_slots(
        &self,
        run: &mut Run,
        pack: &mut Pack,
        scene: Scene,
        offers: &[Offer],
        turn: usize,
    ) -> Result<Vec<Vec<Answers>>> {
        let mut prompts = Vec::new();
        for offer in offers {
            for (template, _) in &self.templates {
                prompts.push(template.fill(&offer.text, &scene.packer.vocabulary)?);
            }
        }
        let ends = |text: &str| text.contains(END) || text.trim() == NONE;
        let written = self.complete(run, pack, scene, &prompts, (NAME_TOKENS, &ends), turn)?;
        let answers = |it: &Completion| {
            let name = if it.ended { it.text.split(END).next().unwrap_or(NONE) } else { NONE };
            let slots = scene.focus.scope.slots();
            vec![(wording::resolve(name, &scene.focus.layout.schema, slots), it.probability)]
        };
        Ok(written
            .chunks(self.templates.len())
            .map(|it| it.iter().map(answers).collect())
            .collect())
    }

    /// The state as text, and the probability of that text.
    pub(super) fn generate_state(
        &self,
        run: &mut Run,
        pack: &mut Pack,
        scene: Scene,
        turn: usize,
    ) -> Result<(String, f32)> {
        let prompt = scene.packer.vocabulary.encode(baseline::PROMPT)?;
        let most = RESERVE.saturating_sub(prompt.len());
        let ends = |text: &str| text.contains(baseline::ENDS);
        let written = self.complete(run, pack, scene, &[prompt], (most, &ends), turn)?.remove(0);
        Ok((baseline::finished(&written.text).to_owned(), written.probability))
    }

    /// Goes on from each prompt, a token a step for all at once, until it `ends` or has `most`.
    fn complete(
        &self,
        run: &mut Run,
        pack: &mut Pack,
        scene: Scene,
        prompts: &[Vec<u32>],
        (most, ends): (usize, &dyn Fn(&str) -> bool),
        turn: usize,
    ) -> Result<Vec<Completion>> {
        // Each turn has a stream of its own, so a restored or forked conversation draws alike.
        let seed = self.settings.seed ^ (turn as u64).rotate_left(32);
        let mut sampler = Sampler::new(self.settings.top_k, self.settings.top_p, seed);
        let start = |prompt: &Vec<u32>| {
            let tip = pack.branch(pack.text_len - 1, prompt);
            Completion { tip, ids: Vec::new(), text: String::new(), probability: 1.0, ended: false }
        };
        let mut all: Vec<_> = prompts.iter().map(start).collect();
        for _ in 0..most {
            let live: Vec<_> = all.iter_mut().filter(|it| !it.ended).collect();
            if live.is_empty() {
                break;
            }
            let tips: Vec<_> = live.iter().map(|it| it.tip).collect();
            for (it, logits) in live.into_iter().zip(run.all_logits(pack, &tips)?) {
                let (id, probability) = sampler.pick(&logits);
                it.ids.push(id);
                it.probability *= probability;
                it.text = scene.packer.vocabulary.decode(&it.ids)?;
                it.ended = ends(&it.text);
                if !it.ended {
                    it.tip = pack.follow(it.tip, id);
                }
            }
        }
        Ok(all)
    }
}
