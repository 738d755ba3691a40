//! The slot-head tracker: one packed pass a turn, then a decision for each slot.

pub(crate) mod belief;
mod decide;
pub(crate) mod layout;
mod network;
pub(crate) mod questions;
pub(crate) mod reading;
#[cfg(all(test, feature = "embedded-tracker"))]
mod tests;

pub(crate) use decide::Decision;

use crate::bundle::Bundle;
use crate::prompt::{Pack, Packer, Vocabulary, Window};
use crate::runtime::Placement;
use crate::schema::ValueType;
use crate::{Date, Device, Message, Result, Schema};
use belief::Belief;
use layout::{Layout, Scope};
use network::{Cached, Network};
use std::sync::Arc;

pub(crate) type Vector = Arc<[f32]>;

pub(crate) struct Tracker {
    network: Network,
    packer: Packer,
}

/// What one conversation listens for. It is cheap to clone.
#[derive(Clone)]
pub(crate) struct Focus {
    pub layout: Layout,
    pub scope: Arc<Scope>,
    /// The vector of each of the layout's texts.
    texts: Arc<[Vector]>,
    /// The vectors of the scope's rows, laid out for the graph.
    rows: Vector,
}

impl Focus {
    fn new(layout: Layout, texts: Arc<[Vector]>, domains: Option<&[String]>) -> Result<Self> {
        let scope = layout.scope(domains)?;
        let rows = scope.rows.iter().flat_map(|row| texts[row.text].iter().copied()).collect();
        Ok(Self { layout, scope: scope.into(), texts, rows })
    }

    pub fn narrowed(&self, domains: &[String]) -> Result<Self> {
        Self::new(self.layout.clone(), self.texts.clone(), Some(domains))
    }
}

/// All that one turn hands to the next. Its size is bounded, and a copy shares the cache.
#[derive(Clone)]
pub(crate) struct Memory {
    window: Window<Cached>,
    pub belief: Belief<Vector>,
    /// The first message that no pass has read.
    pub unread: usize,
}

impl Tracker {
    pub fn open(bundle: &Bundle, placement: Placement) -> Result<Self> {
        let packer = Packer::new(Vocabulary::new(&bundle.file("tokenizer.json")?)?)?;
        Ok(Self { network: Network::open(bundle, placement)?, packer })
    }

    pub fn device(&self) -> Device {
        self.network.graph.device()
    }

    /// Encodes a schema's descriptions and closed values.
    pub fn focus(&self, schema: Schema) -> Result<Focus> {
        let layout = Layout::new(schema)?;
        let mut texts = Vec::with_capacity(layout.texts.len());
        for (pack, ranges) in self.packer.descriptions(&layout.texts)? {
            self.network.encode(&pack, |pass| {
                texts.extend(ranges.chunks(1).map(|range| pass.read_out(range)));
                Ok(())
            })?;
        }
        Focus::new(layout, texts.into(), None)
    }

    pub fn memory(&self) -> Memory {
        let window = Window::new(self.network.settings.window);
        Memory { window, belief: Belief::default(), unread: 0 }
    }

    /// Reads the unread `messages`, of which the last is the user's, and applies what they say.
    pub fn turn(
        &self,
        memory: &mut Memory,
        focus: &Focus,
        messages: &[Message],
        today: Option<Date>,
    ) -> Result<Vec<Decision>> {
        let packs =
            focus.layout.packs(&self.packer, &focus.scope, messages, memory.unread, today)?;
        let mut decisions = Vec::new();
        // An empty reply decides nothing, and leaves the assistant's question open for the next.
        if packs.iter().any(|pack| pack.decides) {
            for pack in &packs {
                decisions.extend(self.pass(memory, focus, messages, pack)?);
            }
            memory.unread = messages.len();
        }
        Ok(decisions)
    }

    fn pass(
        &self,
        memory: &mut Memory,
        focus: &Focus,
        messages: &[Message],
        pack: &Pack,
    ) -> Result<Vec<Decision>> {
        let Memory { window, belief, .. } = memory;
        let (schema, settings) = (&focus.layout.schema, &self.network.settings);
        let row_ids = belief.row_ids(schema, &focus.scope);
        let (cached, decisions) =
            self.network.run(pack, window, &focus.rows, &row_ids, |pass| {
                let mut spans = Vec::new();
                if focus.scope.types.contains(&ValueType::Text) {
                    spans = decide::spans(pack, &pass, settings);
                }
                let read_out = |ranges: reading::ReadOut| pass.read_out(&ranges);
                belief.remember(focus.layout.candidates(
                    pack,
                    spans,
                    messages,
                    belief.turn,
                    read_out,
                ));
                let mut decisions = Vec::new();
                if pack.decides {
                    let questions = belief.questions(schema, &focus.scope);
                    let decide = |q| decide::decide(q, &pass, &focus.texts, settings, belief.turn);
                    decisions.extend(questions.iter().filter_map(decide));
                }
                Ok((pass.present.into(), decisions))
            })?;
        window.push(pack.text_len, cached);
        decisions.iter().for_each(|decision| belief.apply(&decision.outcome));
        belief.turn += usize::from(pack.decides);
        Ok(decisions)
    }
}
