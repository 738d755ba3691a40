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
use crate::{DONTCARE, Date, Message, Result, Role, Schema, limits};
use belief::{Belief, Outcome};
use cache::Cached;
use layout::{Layout, Scope, Subject};
use next_word::NextWord;
use std::sync::Arc;
use std::thread;

/// How much text a cold memory reads again: a little more than the slot head's cache holds.
const WARM_BYTES: usize = 700;

pub(crate) type Vector = Arc<[f32]>;

pub(crate) struct Tracker {
    read_out: ReadOut,
    pub packer: Packer,
    /// Trackers with the same one can read each other's caches.
    pub fingerprint: String,
    pub skeleton_threshold: f32,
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
    pub window: Window<Cached>,
    pub belief: Belief<Vector>,
    /// It has shed its cache or came from a snapshot with none, so its next turn makes one first.
    pub cold: bool,
    /// That may read messages from this one on. Earlier ones belong to a closed task.
    pub start: usize,
    /// It may offer values from this message on. The host has cleared a slot since earlier ones.
    pub offers_from: usize,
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

/// One conversation's next pass.
struct Step<'a> {
    memory: &'a mut Memory,
    scene: Scene<'a>,
    pack: Pack,
}

impl Tracker {
    pub fn open(bundle: &Bundle, placement: Placement) -> Result<Self> {
        let vocabulary = || Vocabulary::new(&bundle.file("tokenizer.json")?);
        let (read_out, packer) = if bundle.kind() == "next-word" {
            let packer = Packer::gpt(vocabulary()?)?;
            (ReadOut::NextWord(NextWord::open(bundle, placement, &packer)?.into()), packer)
        } else {
            // These take about as long as each other, and most of the time to a first state.
            let (network, vocabulary) = thread::scope(|scope| {
                let beside = thread::Builder::new().spawn_scoped(scope, vocabulary);
                let network = slot_head::Network::open(bundle, placement);
                (network, beside.ok().and_then(|it| it.join().ok()).unwrap_or_else(vocabulary))
            });
            (ReadOut::SlotHead(network?.into()), Packer::bert(vocabulary?)?)
        };
        Ok(Self {
            read_out,
            packer,
            fingerprint: bundle.fingerprint(),
            skeleton_threshold: bundle.skeleton_threshold(),
        })
    }

    /// How many values a cached token has, and how many a candidate's vector has.
    pub fn widths(&self) -> (usize, usize) {
        match &self.read_out {
            ReadOut::SlotHead(network) => (network.settings.cache_width, network.settings.width),
            ReadOut::NextWord(model) => (model.cache_width(), 0),
        }
    }

    pub fn placement(&self) -> Placement {
        match &self.read_out {
            ReadOut::SlotHead(network) => network.graph.placement(),
            ReadOut::NextWord(model) => model.placement(),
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
        Memory {
            window,
            belief: Belief::default(),
            cold: false,
            start: 0,
            offers_from: 0,
            unread: 0,
        }
    }

    /// Makes cold those of `earlier`, which come newest first, whose caches would take the whole
    /// past [`limits::UNDO_CACHE_BYTES`]. The first is spared, so that one undo is always exact.
    pub fn shed<'a>(&self, now: &Memory, earlier: impl Iterator<Item = &'a mut Memory>) {
        let passes = |memory: &Memory| {
            let each = memory.window.visible().map(|(it, _)| &*it.values);
            Vec::from_iter(each.map(|values| (values.as_ptr(), size_of_val(values))))
        };
        let mut kept = passes(now);
        for (age, memory) in earlier.enumerate() {
            let mut own = passes(memory);
            own.retain(|pass| !kept.contains(pass));
            let bytes: usize = kept.iter().chain(&own).map(|(_, bytes)| bytes).sum();
            if age == 0 || own.is_empty() || bytes <= limits::UNDO_CACHE_BYTES {
                kept.append(&mut own);
            } else {
                memory.belief.candidates = Default::default();
                (memory.window, memory.cold) = (self.memory().window, true);
            }
        }
    }

    pub fn implied_values<'a>(&self, focus: &'a Focus, slot: usize) -> Vec<&'a str> {
        let ReadOut::SlotHead(_) = self.read_out else { return Vec::new() };
        let rows = focus.scope.rows.iter().filter(|row| row.subject == Subject::Slot(slot));
        let closed = rows.flat_map(|row| &row.closed).map(|(value, _)| &*value.text);
        closed.chain([DONTCARE]).collect()
    }

    /// For each conversation, reads the unread messages, of which the last is the user's, and
    /// applies what they say.
    pub fn turns(&self, memories: &mut [Memory], scenes: &[Scene]) -> Result<Vec<Turn>> {
        let (mut queues, mut turns) = (Vec::new(), Vec::new());
        for (memory, &scene) in memories.iter_mut().zip(scenes) {
            if memory.cold {
                self.warm(memory, scene)?;
            }
            let Scene { packer, focus, messages, today } = scene;
            let packs = focus.layout.packs(packer, &focus.scope, messages, memory.unread, today)?;
            queues.push(packs.into_iter());
            turns.push(Turn::default());
        }
        // A round takes the next pass of each. Only long messages have more than one.
        while queues.iter().any(|packs| packs.len() > 0) {
            let all = memories.iter_mut().zip(scenes).zip(&mut queues).zip(&mut turns);
            let (mut steps, turns): (Vec<_>, Vec<_>) = all
                .filter_map(|(((memory, &scene), packs), turn)| {
                    Some((Step { memory, scene, pack: packs.next()? }, turn))
                })
                .unzip();
            let done = self.passes(&mut steps)?;
            for ((Step { memory, scene, pack }, turn), pass) in
                steps.into_iter().zip(turns).zip(done)
            {
                pass.decisions.iter().for_each(|decision| memory.belief.apply(&decision.outcome));
                memory.belief.turn += usize::from(pack.decides);
                memory.unread = scene.messages.len();
                turn.decisions.extend(pass.decisions);
                if let Some(values) = pass.candidates {
                    turn.candidates.get_or_insert_default().extend(values);
                }
            }
        }
        Ok(turns)
    }

    /// Reads the newest turns again for their cache and their candidates, and decides nothing.
    fn warm(&self, memory: &mut Memory, scene: Scene) -> Result<()> {
        let Scene { focus, messages, today, .. } = scene;
        let (mut first, mut bytes) = (memory.unread, 0);
        while first > memory.start
            && bytes < WARM_BYTES
            && messages[first - 1].content.len() <= WARM_BYTES
        {
            first -= 1;
            bytes += messages[first].content.len() + 1;
        }
        let replies: Vec<_> =
            (first..memory.unread).filter(|&at| messages[at].role == Role::User).collect();
        let now = memory.belief.turn;
        for (age, &reply) in (1..=replies.len()).rev().zip(&replies) {
            memory.belief.turn = now.saturating_sub(age);
            for mut pack in
                focus.layout.packs(&self.packer, &focus.scope, &messages[..=reply], first, today)?
            {
                (pack.decides, first) = (false, reply + 1);
                self.passes(&mut [Step { memory, scene, pack }])?;
            }
        }
        memory.belief.candidates.retain(|it| it.mention.message >= memory.offers_from);
        (memory.belief.turn, memory.cold) = (now, false);
        Ok(())
    }

    /// Adds each pack to its cache and its candidates to its belief, and decides what it can.
    fn passes(&self, steps: &mut [Step]) -> Result<Vec<Turn>> {
        match &self.read_out {
            ReadOut::SlotHead(network) => network.passes(steps),
            // One conversation's prompts fill a pass of GPT-2, and caches are too long to pad.
            ReadOut::NextWord(model) => steps.iter_mut().map(|step| model.pass(step)).collect(),
        }
    }
}
