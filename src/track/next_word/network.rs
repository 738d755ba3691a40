//! GPT-2's two graphs: its body, and its head over the whole vocabulary.

use super::settings::{Method, Settings, Slots};
use crate::bundle::Bundle;
use crate::prompt::{Pack, Window};
use crate::runtime::{Graph, Input, Placement, Profile};
use crate::track::cache::{Cached, Past};
use crate::{Error, Result};

/// The most tokens in one run of the graph, which bounds the memory that attention takes.
const SLICE: usize = 512;
/// What TensorRT is built for: tokens in a window and a pack together, and answers in a slice.
const MOST_TOKENS: usize = 8192;

pub(super) struct Network {
    body: Graph,
    /// Only the methods that generate text load it.
    head: Option<Graph>,
    cache_width: usize,
    width: usize,
    vocabulary: usize,
}

/// A pack on its way through the network. The pack may grow between steps.
pub(super) struct Run<'a> {
    network: &'a Network,
    /// The window, and then the pack's tokens that have been run.
    past: Past,
    /// The position of the pack's first token.
    start: usize,
}

impl Network {
    pub fn open(bundle: &Bundle, placement: Placement, settings: &Settings) -> Result<Self> {
        let Settings { cache_width, width, vocabulary, method, slots, .. } = *settings;
        let generates = method == Method::Baseline || slots == Slots::Free;
        let body = Profile::new(|size| {
            let (new, old) = (size(64, SLICE), size(200, MOST_TOKENS));
            vec![
                ("tokens".into(), vec![1, new, 2]),
                ("distances".into(), vec![1, new, old + new]),
                ("past".into(), vec![1, old, cache_width]),
                ("kept".into(), vec![old]),
                ("read".into(), vec![size(8, MOST_TOKENS)]),
                ("words".into(), vec![size(16, vocabulary)]),
            ]
        });
        let body = Graph::open(bundle, "tracker", placement, body)?;
        let head =
            Profile::new(|size| vec![("states".into(), vec![1, size(1, MOST_TOKENS), width])]);
        Ok(Self {
            head: generates
                .then(|| Graph::open(bundle, "head", body.placement(), head))
                .transpose()?,
            body,
            cache_width,
            width,
            vocabulary,
        })
    }

    pub fn placement(&self) -> Placement {
        self.body.placement()
    }

    pub fn after(&self, window: &Window<Cached>) -> Run<'_> {
        Run { network: self, past: Past::new(&[window], self.cache_width), start: window.len() }
    }

    /// Encodes the texts of several passes in one, and adds each to `window`.
    pub fn append(&self, window: &mut Window<Cached>, passes: &[&[u32]]) -> Result<()> {
        let all = self.after(window).finish(&Pack::causal(&passes.concat()))?;
        let mut rest = &*all.values;
        for &ids in passes.iter().filter(|ids| !ids.is_empty()) {
            let (own, later) = rest.split_at(ids.len() * self.cache_width);
            window.push(ids.len(), Cached::new(ids, own));
            rest = later;
        }
        Ok(())
    }
}

impl Run<'_> {
    /// Runs the pack's new tokens, and gives the logits of `words` after each of `read`.
    pub fn logits(&mut self, pack: &Pack, read: &[usize], words: &[u32]) -> Result<Vec<Vec<f32>>> {
        self.advance(pack, read, words, "logits", words.len().max(1))
    }

    /// The same for the whole vocabulary.
    pub fn all_logits(&mut self, pack: &Pack, read: &[usize]) -> Result<Vec<Vec<f32>>> {
        let Network { head, width, vocabulary, .. } = self.network;
        let states = self.advance(pack, read, &[], "states", *width)?.concat();
        let head = head.as_ref().ok_or(Error::Bundle("the bundle's head is not loaded".into()))?;
        head.run(&[("states", Input::Floats(&[1, read.len(), *width], &states))], |outputs| {
            let logits = outputs.get::<f32>("logits", read.len() * vocabulary)?;
            Ok(logits.chunks(*vocabulary).map(<[f32]>::to_vec).collect())
        })
    }

    /// The keys and values of the pack's text.
    pub fn finish(mut self, pack: &Pack) -> Result<Cached> {
        if self.past.since < pack.text_len {
            self.logits(pack, &[], &[])?;
        }
        let added = std::mem::take(&mut self.past.added);
        Ok(Cached::after(&mut self.past, pack, &added[..pack.text_len * self.network.cache_width]))
    }

    /// Gives the rows of `output`, each of `size` values, for the new tokens at `read`.
    fn advance(
        &mut self,
        pack: &Pack,
        read: &[usize],
        words: &[u32],
        output: &str,
        size: usize,
    ) -> Result<Vec<Vec<f32>>> {
        // Some providers fail on an empty tensor.
        let or_zero = |ids: Vec<i32>| if ids.is_empty() { vec![0] } else { ids };
        let words = or_zero(words.iter().map(|&id| id as i32).collect());
        let mut rows = vec![Vec::new(); read.len()];
        while self.past.since < pack.tokens.len() {
            let done = self.past.since;
            let slice = done..pack.tokens.len().min(done + SLICE);
            let (new, old) = (slice.len(), self.past.len + done);
            let placed = |&[id, position, _]: &[i32; 3]| [id, position + self.start as i32];
            let tokens: Vec<_> = pack.tokens[slice.clone()].iter().map(placed).collect();
            let wanted: Vec<_> = (0..read.len()).filter(|&it| slice.contains(&read[it])).collect();
            let places = or_zero(wanted.iter().map(|&it| (read[it] - done) as i32).collect());
            let distances = self.past.distances(0, pack, slice.clone());
            let inputs = [
                ("tokens", Input::Ints(&[1, new, 2], tokens.as_flattened())),
                ("distances", Input::Floats(&[1, new, old + new], &distances)),
                ("read", Input::Ints(&[places.len()], &places)),
                ("words", Input::Ints(&[words.len()], &words)),
            ];
            self.past.run(&self.network.body, new, &inputs, |past, outputs, present| {
                let values = outputs.get::<f32>(output, places.len() * size)?.chunks(size);
                wanted.iter().zip(values).for_each(|(&it, row)| rows[it] = row.to_vec());
                past.extend(present);
                Ok(())
            })?;
        }
        Ok(rows)
    }
}
