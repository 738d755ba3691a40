//! The new tokens of a forward pass, and which of them see which.

use super::HIDDEN;
use crate::Role;
use crate::extract::Value;
use std::ops::Range;

/// Text first, then sub-prompts.
#[derive(Default)]
pub(crate) struct Pack {
    /// Id, position and segment.
    pub tokens: Vec<[i32; 3]>,
    links: Vec<Link>,
    /// How many tokens are text, and so join the cache.
    pub text_len: usize,
    pub words: Vec<Stretch>,
    pub prompts: Vec<SubPrompt>,
    /// Whether the user speaks in it. Slots are decided only then.
    pub decides: bool,
}

/// What a token sees of its own pack.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// Two-way attention: all of group 0, which is the text, and all of its own group.
    Group(usize),
    /// Causal attention: itself, the token that it follows, and what that one sees.
    After(Option<usize>),
}

/// A stretch of a message, and its tokens in a pack.
#[derive(Clone, Debug)]
pub(crate) struct Stretch {
    pub message: usize,
    pub role: Role,
    pub bytes: Range<usize>,
    pub tokens: Range<usize>,
}

pub(crate) struct SubPrompt {
    pub value: Value,
    pub mention: Stretch,
    /// Empty in a causal pack, whose read-out words the prompts itself.
    pub tokens: Range<usize>,
}

/// What a token is part of. The slot head's graph has an embedding for each.
#[derive(Clone, Copy)]
pub(super) enum Segment {
    Assistant,
    AssistantCapitalised,
    User,
    UserCapitalised,
    AssistantPrompt,
    UserPrompt,
    Description,
}

impl Pack {
    /// A causal pack of nothing but text.
    pub fn causal(ids: &[u32]) -> Self {
        let mut pack = Self::default();
        ids.iter().for_each(|&id| pack.push_text(id, Segment::User, true));
        pack
    }

    pub(super) fn push_text(&mut self, id: u32, segment: Segment, causal: bool) {
        self.links.push(if causal {
            Link::After(self.text_len.checked_sub(1))
        } else {
            Link::Group(0)
        });
        self.tokens.push([id as i32, self.text_len as i32, segment as i32]);
        self.text_len += 1;
    }

    /// Adds two-way tokens that nothing else sees, and returns where they are.
    pub(super) fn push_group(
        &mut self,
        ids: &[u32],
        position: usize,
        segment: Segment,
    ) -> Range<usize> {
        let start = self.tokens.len();
        for (position, &id) in (position as i32..).zip(ids) {
            self.tokens.push([id as i32, position, segment as i32]);
            self.links.push(Link::Group(start + 1));
        }
        start..self.tokens.len()
    }

    /// Adds causal tokens after the one at `from`, and returns where the last one is. Branches
    /// that begin alike share those tokens, so a template's first words are run once.
    pub fn branch(&mut self, from: usize, ids: &[u32]) -> usize {
        ids.iter().fold(from, |parent, &id| {
            let link = Link::After(Some(parent));
            let same = |&at: &usize| self.links[at] == link && self.tokens[at][0] == id as i32;
            (parent + 1..self.tokens.len()).find(same).unwrap_or_else(|| self.follow(parent, id))
        })
    }

    /// Adds one causal token after the one at `parent`, and returns where it is.
    pub fn follow(&mut self, parent: usize, id: u32) -> usize {
        self.tokens.push([id as i32, self.tokens[parent][1] + 1, 0]);
        self.links.push(Link::After(Some(parent)));
        self.tokens.len() - 1
    }

    pub fn text_ids(&self) -> Vec<u32> {
        self.tokens[..self.text_len].iter().map(|&[id, ..]| id as u32).collect()
    }

    /// The distance from token `from` to each token of the pack: 0, or [`HIDDEN`].
    pub fn distances(&self, from: usize) -> Vec<f32> {
        let own = self.links[from];
        if let Link::Group(_) = own {
            let sees = |&link: &Link| link == Link::Group(0) || link == own;
            return self.links.iter().map(|link| if sees(link) { 0.0 } else { HIDDEN }).collect();
        }
        let mut distances = vec![HIDDEN; self.tokens.len()];
        let parent = |&at: &usize| match self.links[at] {
            Link::After(parent) => parent,
            Link::Group(_) => None,
        };
        std::iter::successors(Some(from), parent).for_each(|at| distances[at] = 0.0);
        distances
    }

    /// The words of `message` that `bytes` touches, if this pack has any.
    pub fn stretch(&self, message: usize, bytes: Range<usize>) -> Option<Stretch> {
        let mut touched = self.words.iter().filter(|word| {
            word.message == message && word.bytes.start < bytes.end && bytes.start < word.bytes.end
        });
        let first = touched.next()?;
        let last = touched.next_back().unwrap_or(first);
        Some(Stretch { bytes, tokens: first.tokens.start..last.tokens.end, ..*first })
    }

    /// All that it holds of each message.
    pub fn passages(&self) -> impl Iterator<Item = Stretch> {
        self.words.chunk_by(|a, b| a.message == b.message).filter_map(|words| {
            self.stretch(words[0].message, words[0].bytes.start..words.last()?.bytes.end)
        })
    }
}
