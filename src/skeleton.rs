//! Skeletons: the turns that carry a dialogue's state, found by deleting one turn at a time.

use crate::metrics::rouge_l;
use crate::{Conversation, Error, Message, Result, Role, State};
use serde::{Deserialize, Serialize};

/// A tracker's probe follows this many of the user's turns, which keeps the cost of a long
/// conversation linear. What differs by then is taken to differ until the slot changes again.
const HORIZON: usize = 16;

/// What turns a dialogue into a state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StateModel {
    /// The engine's tracker.
    #[default]
    Tracker,
    /// The summariser's BART with its prompt called `state`, which the SAPT bundle has.
    Summarizer,
}

/// How to find a [`Skeleton`].
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SkeletonOptions {
    /// The model that is probed.
    pub model: StateModel,
    /// In place of the one in that model's bundle. Above 1, every turn is kept.
    pub threshold: Option<f32>,
}

/// The turns without which the state would be another.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Skeleton {
    /// Each turn whose similarity is under the threshold, in order.
    pub turns: Vec<SkeletonTurn>,
    /// The threshold that was used.
    pub threshold: f32,
}

/// One message of a [`Skeleton`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SkeletonTurn {
    /// Its place in the conversation, from 0.
    pub message: usize,
    /// Who wrote it.
    pub role: Role,
    /// Its text.
    pub content: String,
    /// ROUGE-L F1 between the final states with it and without it, from 0 to 1.
    pub similarity: f32,
}

impl Skeleton {
    /// The median similarity of a collection's turns. Give it skeletons that kept every turn.
    pub fn median<'a>(collection: impl IntoIterator<Item = &'a Self>) -> Option<f32> {
        let turns = collection.into_iter().flat_map(|it| &it.turns);
        let mut all = Vec::from_iter(turns.map(|turn| turn.similarity));
        all.sort_by(f32::total_cmp);
        Some((all.get(all.len() / 2)? + all[(all.len() - 1) / 2]) / 2.0)
    }

    /// Those of its turns that are under a lower threshold.
    #[must_use]
    pub fn under(mut self, threshold: f32) -> Self {
        self.turns.retain(|turn| turn.similarity < threshold);
        Self { threshold, ..self }
    }
}

impl Conversation {
    /// The turns that carry the state, by the tracker and its bundle's threshold.
    pub fn skeleton(&self) -> Result<Skeleton> {
        self.skeleton_with(SkeletonOptions::default())
    }

    /// The same, with options. It replays the messages, so what the host set or closed is no part
    /// of it.
    pub fn skeleton_with(&self, options: SkeletonOptions) -> Result<Skeleton> {
        if options.threshold.is_some_and(|it| !it.is_finite()) {
            return Err(Error::Input("the threshold must be a number, such as 0.9".into()));
        }
        let is_read = |&at: &usize| self.messages[at].role != Role::System;
        let deleted = Vec::from_iter((0..self.messages.len()).filter(is_read));
        let (stored, (whole, probes)) = match options.model {
            StateModel::Tracker => (self.core.tracker.skeleton_threshold, self.tracked_states()?),
            StateModel::Summarizer => {
                let summarizer = self.core.summarizer()?;
                (summarizer.skeleton_threshold(), summarizer.states(&self.messages, &deleted)?)
            }
        };
        let turn = |(message, state): (usize, String)| {
            let Message { role, content } = self.messages[message].clone();
            // ROUGE reads Latin letters and digits alone, and gives two empty texts 0.
            let similarity = if state == whole { 1.0 } else { rouge_l(&whole, &state).min(0.9999) };
            SkeletonTurn {
                message,
                role,
                content,
                similarity: (similarity * 1e4).round() as f32 / 1e4,
            }
        };
        let all = Skeleton {
            turns: deleted.into_iter().zip(probes).map(turn).collect(),
            threshold: stored,
        };
        Ok(all.under(options.threshold.unwrap_or(stored)))
    }

    /// The final state as text, and the same with each message deleted. A probe forks where its
    /// message would have come, and all the live ones read each later message in one batch.
    fn tracked_states(&self) -> Result<(String, Vec<String>)> {
        let mut whole = self.emptied();
        // Each live probe, with the turns that it has left; and each ended one's state beside the
        // whole conversation's at that time.
        let (mut live, mut ended) = (Vec::<(Self, usize)>::new(), Vec::new());
        for message in self.messages.iter().filter(|it| it.role != Role::System) {
            let fork = whole.clone();
            let chats = live.iter_mut().map(|(chat, _)| chat).chain([&mut whole]);
            if message.role == Role::User {
                Self::users(chats.map(|chat| (chat, &*message.content)).collect())?;
                live.iter_mut().for_each(|(_, left)| *left -= 1);
            } else {
                chats.into_iter().try_for_each(|chat| chat.assistant(&message.content))?;
            }
            let over = live.extract_if(.., |(_, left)| *left == 0);
            ended.extend(over.map(|(chat, _)| (chat.state(), whole.state())));
            live.push((fork, HORIZON));
            if live.len() > 4 * HORIZON {
                // Only a long run of the assistant's messages gets here.
                ended.push((live.remove(0).0.state(), whole.state()));
            }
        }
        let last = whole.state();
        let ended = ended.iter().map(|(own, then)| carried(own, then, &last));
        let probes = ended.chain(live.iter().map(|(chat, _)| chat.state()));
        Ok((last.sentence(), probes.map(|state| state.sentence()).collect()))
    }
}

/// A probe's state, after the changes that took the whole conversation from `then` to `last`.
fn carried(own: &State, then: &State, last: &State) -> State {
    let mut state = State::default();
    for (domain, slot, _) in own.iter().chain(last.iter()) {
        let from = if then.get(domain, slot) == last.get(domain, slot) { own } else { last };
        from.get(domain, slot).into_iter().for_each(|it| state.insert(domain, slot, it.clone()));
    }
    state
}
