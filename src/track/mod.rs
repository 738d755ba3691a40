//! Tracking: one packed pass a turn, then a decision for each slot. A bundle's kind picks the
//! read-out that turns the pass into decisions.

pub(crate) mod belief;
pub(crate) mod cache;
pub(crate) mod layout;
pub(crate) mod next_word;
pub(crate) mod reading;
pub(crate) mod slot_head;

use crate::bundle::Bundle;
use crate::prompt::{Pack, Packer, Stretch, Vocabulary, Window};
use crate::runtime::Placement;
use crate::{DONTCARE, Date, Device, Message, Result, Schema};
use belief::{Belief, Outcome};
use cache::Cached;
use layout::{Layout, Scope, Subject};
use next_word::NextWord;
use std::sync::Arc;

pub(crate) type Vector = Arc<[f32]>;

pub(crate) struct Tracker {
    read_out: ReadOut,
    packer: Packer,
}

enum ReadOut {
    SlotHead(Box<slot_head::Network>),
    NextWord(Box<NextWord>),
}

/// What one conversation listens for. It is cheap to clone.
#[derive(Clone)]
pub(crate) struct Focus {
    pub layout: Layout,
    pub scope: Arc<Scope>,
    /// The slot head's vector for each of the layout's texts.
    texts: Arc<[Vector]>,
    /// The vectors of the scope's rows, laid out for the graph.
    rows: Vector,
}

impl Focus {
    pub fn new(layout: Layout, texts: Arc<[Vector]>, domains: Option<&[String]>) -> Result<Self> {
        let scope = layout.scope(domains)?;
        let vectors = scope.rows.iter().filter_map(|row| texts.get(row.text));
        let rows = vectors.flat_map(|vector| vector.iter().copied()).collect();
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

pub(crate) struct Decision {
    pub outcome: Outcome,
    pub confidence: f32,
    pub source: Option<Stretch>,
}

/// What came of a turn, or of one of its passes.
#[derive(Default)]
pub(crate) struct Turn {
    pub decisions: Vec<Decision>,
    /// The values that were found in it, if the read-out works from any.
    pub candidates: Option<Vec<String>>,
}

/// What a pass reads.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub packer: &'a Packer,
    pub focus: &'a Focus,
    pub messages: &'a [Message],
    pub today: Option<Date>,
}

impl Tracker {
    pub fn open(bundle: &Bundle, placement: Placement) -> Result<Self> {
        let vocabulary = Vocabulary::new(&bundle.file("tokenizer.json")?)?;
        if bundle.kind() == "next-word" {
            let packer = Packer::gpt(vocabulary)?;
            let read_out = ReadOut::NextWord(NextWord::open(bundle, placement, &packer)?.into());
            return Ok(Self { read_out, packer });
        }
        let read_out = ReadOut::SlotHead(slot_head::Network::open(bundle, placement)?.into());
        Ok(Self { read_out, packer: Packer::bert(vocabulary)? })
    }

    pub fn device(&self) -> Device {
        match &self.read_out {
            ReadOut::SlotHead(network) => network.graph.device(),
            ReadOut::NextWord(model) => model.device(),
        }
    }

    pub fn focus(&self, schema: Schema) -> Result<Focus> {
        let layout = Layout::new(schema)?;
        let texts = match &self.read_out {
            ReadOut::SlotHead(network) => network.describe(&self.packer, &layout.texts)?,
            ReadOut::NextWord(_) => Vec::new(),
        };
        Focus::new(layout, texts.into(), None)
    }

    pub fn memory(&self) -> Memory {
        let window = match &self.read_out {
            ReadOut::SlotHead(network) => Window::new(network.settings.window),
            ReadOut::NextWord(model) => model.opening.clone(),
        };
        Memory { window, belief: Belief::default(), unread: 0 }
    }

    pub fn implied_values<'a>(&self, focus: &'a Focus, slot: usize) -> Vec<&'a str> {
        let ReadOut::SlotHead(_) = self.read_out else { return Vec::new() };
        let rows = focus.scope.rows.iter().filter(|row| row.subject == Subject::Slot(slot));
        let closed = rows.flat_map(|row| &row.closed).map(|(value, _)| &*value.text);
        closed.chain([DONTCARE]).collect()
    }

    /// Reads the unread `messages`, of which the last is the user's, and applies what they say.
    pub fn turn(
        &self,
        memory: &mut Memory,
        focus: &Focus,
        messages: &[Message],
        today: Option<Date>,
    ) -> Result<Turn> {
        let scene = Scene { packer: &self.packer, focus, messages, today };
        let mut turn = Turn::default();
        for pack in
            focus.layout.packs(&self.packer, &focus.scope, messages, memory.unread, today)?
        {
            let decides = pack.decides;
            let Turn { decisions, candidates } = self.pass(memory, scene, pack)?;
            decisions.iter().for_each(|decision| memory.belief.apply(&decision.outcome));
            memory.belief.turn += usize::from(decides);
            memory.unread = messages.len();
            turn.decisions.extend(decisions);
            if let Some(values) = candidates {
                turn.candidates.get_or_insert_default().extend(values);
            }
        }
        Ok(turn)
    }

    /// Adds a pack to the cache and its candidates to the belief, and decides what it can.
    fn pass(&self, memory: &mut Memory, scene: Scene, pack: Pack) -> Result<Turn> {
        match &self.read_out {
            ReadOut::SlotHead(network) => network.pass(memory, scene, &pack),
            ReadOut::NextWord(model) => model.pass(memory, scene, pack),
        }
    }
}
