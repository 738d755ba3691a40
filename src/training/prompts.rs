//! A labelled dialogue as one sequence of text, prompts and answers, for a next-word model.

use super::oracle::{self, Oracle};
use super::{Sequence, Tensor, Tensors};
use crate::prompt::{Pack, Packer, Vocabulary, Window};
use crate::track::belief::{Belief, Outcome};
use crate::track::layout::Layout;
use crate::track::next_word::offers::{self, Offer};
use crate::track::next_word::wording::{self, NONE, Template};
use crate::track::next_word::{Method, RESERVE, baseline};
use crate::track::{Focus, Scene, Vector};
use crate::{Dialogue, Result, Role, Schema, State};
use serde::Deserialize;

/// What a next-word model is to learn.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    method: Method,
    /// Value prompts. An answer's probability is its average over them.
    templates: Vec<String>,
    inverse: Option<String>,
}

/// Turns dialogues into tensors for a next-word model.
pub struct PromptFeaturizer {
    packer: Packer,
    positions: usize,
}

/// What a path of tokens answers. The trainer weighs each kind.
#[derive(Clone, Copy)]
enum Kind {
    Slot,
    Inverse,
    State,
}

struct Example<'a> {
    scene: Scene<'a>,
    templates: Vec<Template>,
    inverse: Option<Template>,
    belief: Belief<Vector>,
    /// Where the pack that is being written starts in the sequence.
    start: usize,
    questions: i32,
    /// The question and the kind of each right answer.
    paths: Vec<[i32; 2]>,
    /// A path, a token, and the id that should come next.
    steps: Vec<[i32; 3]>,
}

impl PromptFeaturizer {
    /// A featurizer for a `tokenizer.json`, and a model with this many positions.
    pub fn new(tokenizer: &[u8], positions: usize) -> Result<Self> {
        Ok(Self { packer: Packer::gpt(Vocabulary::new(tokenizer)?)?, positions })
    }

    /// A sequence for each dialogue, as far as it fits the model's positions.
    pub fn examples(
        &self,
        schema: Schema,
        dialogues: &[Dialogue],
        lesson: &Lesson,
    ) -> Result<Vec<Tensors>> {
        let focus = Focus::new(Layout::new(schema)?, [].into(), None)?;
        dialogues.iter().map(|dialogue| self.example(&focus, dialogue, lesson)).collect()
    }

    fn example(&self, focus: &Focus, dialogue: &Dialogue, lesson: &Lesson) -> Result<Tensors> {
        let (messages, today) = (dialogue.messages(), dialogue.reference_date());
        let (packer, vocabulary, layout) = (&self.packer, &self.packer.vocabulary, &focus.layout);
        let inverse = lesson.inverse.as_ref().map(|it| Template::new(it, "[s]", "[v]", vocabulary));
        let mut example = Example {
            scene: Scene { packer, focus, messages, today },
            templates: lesson
                .templates
                .iter()
                .map(|it| Template::value(it, vocabulary))
                .collect::<Result<_>>()?,
            inverse: inverse.transpose()?,
            belief: Belief::default(),
            start: 0,
            questions: 0,
            paths: Vec::new(),
            steps: Vec::new(),
        };
        let (mut sequence, mut window, mut first) =
            (Sequence::default(), Window::new(self.positions), 0);
        let labels = dialogue.labels()?;
        'turns: for user in (0..messages.len()).filter(|&index| messages[index].role == Role::User)
        {
            let packs = layout.packs(packer, &focus.scope, &messages[..=user], first, today)?;
            for (left, mut pack) in (0..packs.len()).rev().zip(packs) {
                if window.len() + pack.text_len + RESERVE > self.positions {
                    break 'turns;
                }
                let offers = offers::collect(example.scene, &mut example.belief, &pack, false);
                // Labels say what holds after the whole message, so only its last pass learns.
                if let (Some(state), 0) = (&labels[user].state, left) {
                    let oracle = Oracle::new(layout, &labels[user], state, today);
                    match lesson.method {
                        Method::Value => example.ask_slots(&mut pack, &offers, &oracle)?,
                        Method::Baseline => example.ask_state(&mut pack, state)?,
                    }
                    example.adopt(&oracle, state);
                }
                example.belief.turn += usize::from(pack.decides);
                pack.tokens
                    .iter_mut()
                    .for_each(|[_, position, _]| *position += window.len() as i32);
                let start = sequence.push(&pack, &window);
                window.push(pack.text_len, start);
                (example.start, first) = (start + pack.tokens.len(), user + 1);
            }
        }
        let answers =
            [("paths", Tensor::rows(&example.paths)), ("steps", Tensor::rows(&example.steps))];
        Ok(sequence.tensors().into_iter().chain(answers).collect())
    }
}

impl Example<'_> {
    /// Adds a question: the right `answers` to any of `prompts`, which pool their probability.
    fn ask(&mut self, pack: &mut Pack, kind: Kind, prompts: &[Vec<u32>], answers: &[Vec<u32>]) {
        for prompt in prompts {
            let end = pack.branch(pack.text_len - 1, prompt);
            for answer in answers {
                for (done, &next) in answer.iter().enumerate() {
                    let token = self.start + pack.branch(end, &answer[..done]);
                    self.steps.push([self.paths.len() as i32, token as i32, next as i32]);
                }
                self.paths.push([self.questions, kind as i32]);
            }
        }
        self.questions += 1;
    }

    fn ask_state(&mut self, pack: &mut Pack, state: &State) -> Result<()> {
        let vocabulary = &self.scene.packer.vocabulary;
        let prompt = vocabulary.encode(baseline::PROMPT)?;
        let mut text =
            vocabulary.encode(&baseline::write(&self.scene.focus.layout.schema, state))?;
        text.truncate(RESERVE.saturating_sub(prompt.len()));
        self.ask(pack, Kind::State, &[prompt], &[text]);
        Ok(())
    }

    fn ask_slots(&mut self, pack: &mut Pack, offers: &[Offer], oracle: &Oracle) -> Result<()> {
        let (schema, vocabulary) = (&self.scene.focus.layout.schema, &self.scene.packer.vocabulary);
        for offer in offers {
            let fill = |template: &Template| template.fill(&offer.text, vocabulary);
            let prompts: Vec<_> = self.templates.iter().map(fill).collect::<Result<_>>()?;
            let right = self.right_slots(offer, oracle);
            let names: Vec<_> =
                right.iter().map(|&slot| wording::slot_name(schema, slot)).collect();
            let answers: Vec<_> = names
                .iter()
                .map(|name| wording::answer(name, vocabulary))
                .collect::<Result<_>>()?;
            if answers.is_empty() {
                self.ask(pack, Kind::Slot, &prompts, &[wording::answer(NONE, vocabulary)?]);
            }
            // A value that is said once for each of its slots must give them all.
            let together = if offer.said >= answers.len() { 1 } else { answers.len() };
            answers.chunks(together).for_each(|it| self.ask(pack, Kind::Slot, &prompts, it));
            if let (Some(inverse), Some(name)) = (&self.inverse, names.first()) {
                let (prompt, value) =
                    (inverse.fill(name, vocabulary)?, wording::answer(&offer.text, vocabulary)?);
                self.ask(pack, Kind::Inverse, &[prompt], &[value]);
            }
        }
        Ok(())
    }

    /// The slots that the offer changes. Failing that, those that hold a value said again.
    fn right_slots(&self, offer: &Offer, oracle: &Oracle) -> Vec<usize> {
        let (mut changed, mut repeated) = (Vec::new(), Vec::new());
        for (slot, outcome) in &offer.outcomes {
            let (Outcome::Set(_, value) | Outcome::Add(_, value) | Outcome::Remove(_, value)) =
                outcome
            else {
                continue;
            };
            match (offer.negated, self.belief.holds(*slot, value), oracle.accepts(*slot, value)) {
                (false, false, true) | (true, true, false) => changed.push(*slot),
                (false, true, true) if offer.said > 0 => repeated.push(*slot),
                _ => {}
            }
        }
        if changed.is_empty() { repeated } else { changed }
    }

    /// Moves the belief on to the labelled state.
    fn adopt(&mut self, oracle: &Oracle, state: &State) {
        let layout = &self.scene.focus.layout;
        for (slot, spec) in layout.schema.slots.iter().enumerate() {
            let label = state.get(&layout.schema.domains[spec.domain].name, &spec.name);
            let labels = label.map_or(&[][..], |label| label.as_slice());
            let labels = &labels[..if spec.multiple { labels.len() } else { labels.len().min(1) }];
            let held = self.belief.values(slot);
            if held.len() != labels.len() || !held.iter().all(|it| oracle.accepts(slot, it)) {
                self.belief.apply(&Outcome::Clear(slot));
                for label in labels {
                    let outcome = layout.assignment(slot, label, self.scene.today);
                    self.belief
                        .apply(&outcome.unwrap_or_else(|_| oracle::force(layout, slot, state)));
                }
            }
        }
    }
}
