//! The slot-head read-out: each slot is a vector, and takes a softmax over its answers.

mod decide;
mod network;
pub(crate) mod questions;
#[cfg(all(test, feature = "embedded-tracker"))]
mod tests;

pub(super) use network::Network;

use super::cache::Cached;
use super::{Memory, Scene, Turn, Vector, reading};
use crate::Result;
use crate::prompt::{Pack, Packer};
use crate::schema::ValueType;

impl Network {
    /// The vector of each of a schema's descriptions and closed values.
    pub(super) fn describe(&self, packer: &Packer, texts: &[String]) -> Result<Vec<Vector>> {
        let mut vectors = Vec::with_capacity(texts.len());
        for (pack, ranges) in packer.descriptions(texts)? {
            self.encode(&pack, |pass| {
                vectors.extend(ranges.chunks(1).map(|range| pass.read_out(range)));
                Ok(())
            })?;
        }
        Ok(vectors)
    }

    pub(super) fn pass(&self, memory: &mut Memory, scene: Scene, pack: &Pack) -> Result<Turn> {
        let (Memory { window, belief, .. }, Scene { focus, messages, .. }) = (memory, scene);
        let (schema, settings) = (&focus.layout.schema, &self.settings);
        let row_ids = belief.row_ids(schema, &focus.scope);
        let (cached, turn) = self.run(pack, window, &focus.rows, &row_ids, |pass| {
            let mut spans = Vec::new();
            if focus.scope.types.contains(&ValueType::Text) {
                spans = decide::spans(pack, &pass, settings);
            }
            let read_out = |ranges: reading::ReadOut| pass.read_out(&ranges);
            let fresh = focus.layout.candidates(pack, spans, messages, belief.turn, read_out);
            let candidates = Some(fresh.iter().map(|it| it.value.text.to_string()).collect());
            belief.remember(fresh);
            let mut decisions = Vec::new();
            if pack.decides {
                let questions = belief.questions(schema, &focus.scope);
                let decide = |q| decide::decide(q, &pass, &focus.texts, settings, belief.turn);
                decisions.extend(questions.iter().filter_map(decide));
            }
            Ok((Cached::new(pack, pass.present), Turn { decisions, candidates }))
        })?;
        window.push(pack.text_len, cached);
        Ok(turn)
    }
}
