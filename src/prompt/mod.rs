//! Prompt decomposition: a turn's text and a sub-prompt for each candidate, in one sequence.

mod chunks;
mod mask;
#[cfg(test)]
mod tests;
mod vocabulary;

pub(crate) use mask::{HIDDEN, Window};
pub(crate) use vocabulary::Vocabulary;

use crate::extract::{Mention, Value, words};
use crate::schema::ValueType;
use crate::{Message, Result, Role};
use std::ops::Range;

/// Tokens of a value that its sub-prompt repeats.
const VALUE_TOKENS: usize = 3;
/// Tokens kept of one word, so that a pasted URL or hash cannot fill a pass.
const WORD_TOKENS: usize = 12;
/// Tokens kept of a description.
const DESCRIPTION_TOKENS: usize = 48;
/// Tokens of descriptions in one pass. Attention is quadratic, so short passes are faster.
const DESCRIPTION_PASS: usize = 96;
/// Readings kept of one stretch of text, when many entries share a synonym.
const READINGS: usize = 8;

/// What a token is part of. The graph has an embedding for each.
#[derive(Clone, Copy)]
enum Segment {
    Assistant,
    AssistantCapitalised,
    User,
    UserCapitalised,
    AssistantPrompt,
    UserPrompt,
    Description,
}

/// The new tokens of one forward pass: text first, then sub-prompts.
#[derive(Default)]
pub(crate) struct Pack {
    /// Id, position and segment.
    pub tokens: Vec<[i32; 3]>,
    /// 0 for text, and a number of its own for each sub-prompt.
    groups: Vec<usize>,
    /// How many tokens are text, and so join the cache.
    pub text_len: usize,
    pub words: Vec<Stretch>,
    pub prompts: Vec<SubPrompt>,
    /// Whether the user speaks in it. Slots are decided only then.
    pub decides: bool,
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
    pub tokens: Range<usize>,
}

/// A word with its tokens, and the readings that start at it.
struct Piece {
    message: usize,
    word: words::Word,
    ids: Vec<u32>,
    mentions: Vec<Mention>,
}

pub(crate) struct Packer {
    pub vocabulary: Vocabulary,
    start: u32,
    separator: u32,
    mask: u32,
}

impl Pack {
    fn push(&mut self, id: u32, position: usize, segment: Segment, group: usize) {
        self.tokens.push([id as i32, position as i32, segment as i32]);
        self.groups.push(group);
    }

    fn push_text(&mut self, id: u32, segment: Segment) {
        self.push(id, self.text_len, segment, 0);
        self.text_len += 1;
    }

    /// Adds tokens that nothing else sees, and returns where they are.
    fn push_group(&mut self, ids: &[u32], position: usize, segment: Segment) -> Range<usize> {
        let start = self.tokens.len();
        for (offset, &id) in ids.iter().enumerate() {
            self.push(id, position + offset, segment, start + 1);
        }
        start..self.tokens.len()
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
}

impl Packer {
    pub fn new(vocabulary: Vocabulary) -> Result<Self> {
        Ok(Self {
            start: vocabulary.id("[CLS]")?,
            separator: vocabulary.id("[SEP]")?,
            mask: vocabulary.id("[MASK]")?,
            vocabulary,
        })
    }

    /// The passes for `messages[first..]`: what the assistant said, then the user's message.
    /// There is one pass unless a side says more than [`chunks::TOKENS`].
    pub fn turn(
        &self,
        messages: &[Message],
        first: usize,
        extract: impl Fn(&str, &[words::Word]) -> Vec<Mention>,
    ) -> Result<Vec<Pack>> {
        let (mut assistant, mut user) = (Vec::new(), Vec::new());
        for (message, Message { role, content }) in messages.iter().enumerate().skip(first) {
            let words = words::split(content);
            let mut mentions = extract(content, &words).into_iter().peekable();
            for word in words {
                let mut ids = self.vocabulary.encode(&word.folded)?;
                ids.truncate(WORD_TOKENS);
                let starts_here = |mention: &Mention| mention.range.start < word.range.end;
                let mut mentions: Vec<_> =
                    std::iter::from_fn(|| mentions.next_if(starts_here)).collect();
                mentions.truncate(READINGS);
                if !ids.is_empty() {
                    let side = if *role == Role::User { &mut user } else { &mut assistant };
                    side.push(Piece { message, word, ids, mentions });
                }
            }
        }
        let (assistant, user) = (chunks::split(&assistant), chunks::split(&user));
        // The assistant's last chunk shares a pass with the user's first, which answers it.
        let alone = assistant.len().saturating_sub(1);
        (0..assistant.len().max(alone + user.len()))
            .map(|pass| {
                let reply = pass.checked_sub(alone).and_then(|index| user.get(index));
                self.pack(
                    messages,
                    assistant.get(pass).unwrap_or(&&[][..]),
                    reply.unwrap_or(&&[][..]),
                )
            })
            .collect()
    }

    fn pack(&self, messages: &[Message], assistant: &[Piece], user: &[Piece]) -> Result<Pack> {
        let mut pack = Pack { decides: !user.is_empty(), ..Pack::default() };
        pack.push_text(self.start, Segment::Assistant);
        for (pieces, role, plain, capitalised) in [
            (assistant, Role::Assistant, Segment::Assistant, Segment::AssistantCapitalised),
            (user, Role::User, Segment::User, Segment::UserCapitalised),
        ] {
            for Piece { message, word, ids, .. } in pieces {
                let tokens = pack.text_len..pack.text_len + ids.len();
                pack.words.push(Stretch {
                    message: *message,
                    role,
                    bytes: word.range.clone(),
                    tokens,
                });
                for &id in ids {
                    pack.push_text(id, if word.capitalised { capitalised } else { plain });
                }
            }
            pack.push_text(self.separator, plain);
        }
        for piece in assistant.iter().chain(user) {
            for Mention { range, value } in &piece.mentions {
                let Some(mention) = pack.stretch(piece.message, range.clone()) else { continue };
                // A date is repeated as said, so that a reference date cannot change a decision.
                let said = &messages[piece.message].content[range.clone()];
                let text = if value.types.contains(&ValueType::Date) { said } else { &value.text };
                let mut ids = self.vocabulary.encode(text)?;
                ids.truncate(VALUE_TOKENS);
                ids.push(self.mask);
                let segment = match mention.role {
                    Role::User => Segment::UserPrompt,
                    _ => Segment::AssistantPrompt,
                };
                // The mention's own positions tell the two 3s of "3 people, 3 nights" apart.
                let tokens = pack.push_group(&ids, mention.tokens.start, segment);
                pack.prompts.push(SubPrompt { value: value.clone(), mention, tokens });
            }
        }
        Ok(pack)
    }

    /// Passes in which each of `texts` sees only itself, and where in them each text is.
    pub fn descriptions(&self, texts: &[String]) -> Result<Vec<(Pack, Vec<Range<usize>>)>> {
        let mut passes: Vec<(Pack, Vec<Range<usize>>)> = Vec::new();
        for text in texts {
            let mut ids = self.vocabulary.encode(text)?;
            ids.truncate(DESCRIPTION_TOKENS);
            if ids.is_empty() {
                ids.push(self.mask);
            }
            if passes
                .last()
                .is_none_or(|(pack, _)| pack.tokens.len() + ids.len() > DESCRIPTION_PASS)
            {
                passes.push(Default::default());
            }
            if let Some((pack, ranges)) = passes.last_mut() {
                ranges.push(pack.push_group(&ids, 1, Segment::Description));
            }
        }
        Ok(passes)
    }
}
