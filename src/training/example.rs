//! A labelled dialogue as one sequence, in which each token sees what it would see when served.

use super::oracle::{self, Oracle};
use super::spans::{self, Span, UNTAGGED};
use super::{Featurizer, Sequence, Tensor};
use crate::prompt::{Pack, Window};
use crate::schema::ValueType;
use crate::track::belief::{Belief, Outcome};
use crate::track::layout::Scope;
use crate::track::slot_head::questions::{Key, Topic};
use crate::{Dialogue, Message, Result, Role, State};

/// What the trainer learns from one dialogue.
pub(super) struct Example<'a> {
    featurizer: &'a Featurizer,
    scope: Scope,
    window: Window<usize>,
    belief: Belief<usize>,
    sequence: Sequence,
    tags: Vec<[i32; 1]>,
    /// The token range of each deciding pass.
    passes: Vec<[i32; 2]>,
    /// The row ids of each deciding pass.
    row_ids: Vec<[i32; 3]>,
    /// Each candidate's read-out.
    candidates: Vec<[i32; 4]>,
    /// Question, pass, row, key, feature, and whether it is right.
    answers: Vec<[i32; 6]>,
    questions: i32,
    /// Message and slot of each label that no answer gives.
    unreachable: Vec<[i32; 2]>,
}

impl<'a> Example<'a> {
    pub fn new(featurizer: &'a Featurizer, dialogue: &Dialogue) -> Result<Self> {
        let Featurizer { layout, packer, window } = featurizer;
        let mut example = Self {
            featurizer,
            scope: layout.scope(None)?,
            window: Window::new(*window),
            belief: Belief::default(),
            sequence: Sequence::default(),
            tags: Vec::new(),
            passes: Vec::new(),
            row_ids: Vec::new(),
            candidates: Vec::new(),
            answers: Vec::new(),
            questions: 0,
            unreachable: Vec::new(),
        };
        let (messages, labels, today) =
            (dialogue.messages(), dialogue.labels()?, dialogue.reference_date());
        let labelled = spans::find(&layout.schema, messages, &labels);
        let mut first = 0;
        for user in (0..messages.len()).filter(|&index| messages[index].role == Role::User) {
            let packs = layout.packs(packer, &example.scope, &messages[..=user], first, today)?;
            if packs.is_empty() {
                continue;
            }
            for pack in &packs {
                let start = example.read(pack, messages, &labelled);
                // Labels say what holds after the whole message, so only its last pass learns.
                if let Some(state) = &labels[user].state
                    && pack.decides
                    && packs.last().is_some_and(|last| std::ptr::eq(last, pack))
                {
                    example.passes.push([start as i32, (start + pack.tokens.len()) as i32]);
                    example.decide(&Oracle::new(layout, &labels[user], state, today), state, user);
                }
                example.belief.turn += usize::from(pack.decides);
            }
            first = user + 1;
        }
        Ok(example)
    }

    /// Adds a pass and its candidates, and returns where it starts.
    fn read(&mut self, pack: &Pack, messages: &[Message], labelled: &[Span]) -> usize {
        let start = self.sequence.push(pack, &self.window);
        self.window.push(pack.text_len, start);
        let mut tags = vec![[UNTAGGED]; pack.tokens.len()];
        let mut spans = Vec::new();
        if self.scope.types.contains(&ValueType::Text) {
            spans = spans::tag(pack, labelled, &mut tags);
        }
        self.tags.extend(tags);
        let layout = &self.featurizer.layout;
        let fresh = layout.candidates(pack, spans, messages, self.belief.turn, |[a, b]| {
            self.candidates.push([a.start, a.end, b.start, b.end].map(|at| (start + at) as i32));
            self.candidates.len() - 1
        });
        self.belief.remember(fresh);
        start
    }

    /// Records each question, and moves the belief on to the labelled state.
    fn decide(&mut self, oracle: &Oracle, state: &State, message: usize) {
        let layout = &self.featurizer.layout;
        self.row_ids.extend(self.belief.row_ids(&layout.schema, &self.scope));
        let mut outcomes = Vec::new();
        for question in self.belief.questions(&layout.schema, &self.scope) {
            let judge = |outcome| oracle.judge(&self.belief, question.topic, outcome);
            let right = question.answers.iter().map(|answer| judge(&answer.outcome));
            let Some(right) = right.collect::<Option<Vec<bool>>>() else { continue };
            let Some(best) = right.iter().position(|&right| right) else {
                if let Topic::Value(slot) = question.topic {
                    self.unreachable.push([message as i32, slot as i32]);
                    outcomes.push(oracle::force(layout, slot, state));
                }
                continue;
            };
            outcomes.push(question.answers[best].outcome.clone());
            for (answer, right) in question.answers.iter().zip(right) {
                let texts = 1 + self.scope.rows.len();
                let key = match answer.key {
                    Key::None => 0,
                    Key::Row(row) => 1 + row,
                    Key::Text(text) => texts + text,
                    Key::Candidate(candidate) => texts + layout.texts.len() + candidate.vector,
                };
                let [pass, row, key, feature] =
                    [self.passes.len() - 1, answer.row, key, answer.feature].map(|n| n as i32);
                self.answers.push([self.questions, pass, row, key, feature, i32::from(right)]);
            }
            self.questions += 1;
        }
        outcomes.iter().for_each(|outcome: &Outcome| self.belief.apply(outcome));
    }

    pub fn tensors(&self) -> Vec<(&'static str, Tensor)> {
        let mut tensors = Vec::from(self.sequence.tensors());
        tensors.extend([
            ("tags", Tensor::rows(&self.tags)),
            ("passes", Tensor::rows(&self.passes)),
            ("row_ids", Tensor::rows(&self.row_ids)),
            ("candidates", Tensor::rows(&self.candidates)),
            ("answers", Tensor::rows(&self.answers)),
            ("unreachable", Tensor::rows(&self.unreachable)),
        ]);
        tensors
    }
}
