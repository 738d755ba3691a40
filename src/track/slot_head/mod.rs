//! The slot-head read-out: each slot is a vector, and takes a softmax over its answers.

mod decide;
mod network;
pub(crate) mod questions;
#[cfg(all(test, feature = "embedded-tracker"))]
mod tests;

pub(super) use network::Network;

use super::belief::Belief;
use super::{Memory, Scene, Step, Turn, Vector, reading};
use crate::Result;
use crate::prompt::{Pack, Packer, Window};
use crate::schema::ValueType;
use network::{Pass, Request};

impl Network {
    /// The vector of each of a schema's descriptions and closed values.
    pub(super) fn describe(&self, packer: &Packer, texts: &[String]) -> Result<Vec<Vector>> {
        let (passes, window) = (packer.descriptions(texts)?, &Window::new(0));
        let requests = Vec::from_iter(passes.iter().map(|(pack, _)| Request {
            pack,
            window,
            rows: &[],
            row_ids: vec![],
        }));
        let vectors = self.run(&requests, |at, pass| {
            Vec::from_iter(passes[at].1.chunks(1).map(|range| pass.read_out(range)))
        })?;
        Ok(vectors.into_iter().flat_map(|(vectors, _)| vectors).collect())
    }

    pub(super) fn passes(&self, steps: &mut [Step]) -> Result<Vec<Turn>> {
        let (mut requests, mut rest) = (Vec::new(), Vec::new());
        for Step { memory: Memory { window, belief, .. }, scene, pack } in steps.iter_mut() {
            let row_ids = belief.row_ids(&scene.focus.layout.schema, &scene.focus.scope);
            requests.push(Request { pack, window, rows: &scene.focus.rows, row_ids });
            rest.push((belief, *scene));
        }
        let done = self.run(&requests, |at, pass| {
            let (belief, scene) = &mut rest[at];
            self.read(belief, *scene, requests[at].pack, &pass)
        })?;
        let keep = |(step, (turn, cached)): (&mut Step, _)| {
            step.memory.window.push(step.pack.text_len, cached);
            turn
        };
        Ok(steps.iter_mut().zip(done).map(keep).collect())
    }

    /// Adds a pass's candidates to the belief, and decides what it can.
    fn read(&self, belief: &mut Belief<Vector>, scene: Scene, pack: &Pack, pass: &Pass) -> Turn {
        let (Scene { focus, messages, .. }, settings) = (scene, &self.settings);
        let mut spans = Vec::new();
        if focus.scope.types.contains(&ValueType::Text) {
            spans = decide::spans(pack, pass, settings);
        }
        let read_out = |ranges: reading::ReadOut| pass.read_out(&ranges);
        let fresh = focus.layout.candidates(pack, spans, messages, belief.turn, read_out);
        let candidates = Some(fresh.iter().map(|it| it.value.text.to_string()).collect());
        belief.remember(fresh);
        let mut decisions = Vec::new();
        if pack.decides {
            let questions = belief.questions(&focus.layout.schema, &focus.scope);
            let decide = |q| decide::decide(q, pass, &focus.texts, settings, belief.turn);
            decisions.extend(questions.iter().filter_map(decide));
        }
        Turn { decisions, candidates }
    }
}
