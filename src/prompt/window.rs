//! Which earlier tokens a pass sees. The graph turns a distance into an attention bias of -slope × distance.

use std::collections::VecDeque;

/// The distance to a token that must not be seen.
pub(crate) const HIDDEN: f32 = 1e4;

/// The newest text tokens of a conversation. Each has a `T`: its keys and values when serving,
/// and its place in the packed dialogue when training.
#[derive(Clone)]
pub(crate) struct Window<T> {
    /// Each pass's token count and payload, oldest first.
    passes: VecDeque<(usize, T)>,
    capacity: usize,
}

impl<T> Window<T> {
    pub fn new(capacity: usize) -> Self {
        Self { passes: VecDeque::new(), capacity }
    }

    pub fn push(&mut self, tokens: usize, payload: T) {
        self.passes.push_back((tokens, payload));
        while self.held() - self.passes[0].0 >= self.capacity && self.passes.len() > 1 {
            self.passes.pop_front();
        }
    }

    fn held(&self) -> usize {
        self.passes.iter().map(|(tokens, _)| tokens).sum()
    }

    /// How many tokens the next pass sees.
    pub fn len(&self) -> usize {
        self.held().min(self.capacity)
    }

    /// Each pass's payload and which of its tokens are still seen, oldest first.
    pub fn visible(&self) -> impl Iterator<Item = (&T, std::ops::Range<usize>)> {
        let mut dropped = self.held() - self.len();
        let seen = move |tokens| std::mem::take(&mut dropped)..tokens;
        let ranges = self.passes.iter().map(|(tokens, _)| *tokens).map(seen);
        self.passes.iter().map(|(_, payload)| payload).zip(ranges)
    }

    /// The distance from the next pass to each visible token: the square root of its age.
    pub fn distances(&self) -> Vec<f32> {
        let ages = (1..=self.passes.len()).rev();
        let repeated = |((_, seen), age): ((_, std::ops::Range<usize>), usize)| {
            std::iter::repeat_n((age as f32).sqrt(), seen.len())
        };
        self.visible().zip(ages).flat_map(repeated).collect()
    }
}
