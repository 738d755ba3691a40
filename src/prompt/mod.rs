//! Prompt decomposition: a turn's text and a sub-prompt for each candidate, in one sequence.

mod chunks;
mod pack;
#[cfg(test)]
mod tests;
mod vocabulary;
mod window;

pub(crate) use pack::{Pack, Stretch, SubPrompt};
pub(crate) use vocabulary::Vocabulary;
pub(crate) use window::{HIDDEN, Window};

use crate::extract::{Mention, words};
use crate::{Message, Result, Role};
use pack::Segment;
use std::ops::Range;

/// The most text tokens in a pack: both speakers' words, and the tags around them.
pub(crate) const TEXT_TOKENS: usize = 2 * chunks::TOKENS + 16;
/// The most tokens in a pack of the slot head, with its sub-prompts.
pub(crate) const PACK_TOKENS: usize = 1536;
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

/// A word with its tokens, and the readings that start at it.
struct Piece {
    message: usize,
    word: words::Word,
    ids: Vec<u32>,
    mentions: Vec<Mention>,
}

pub(crate) struct Packer {
    pub vocabulary: Vocabulary,
    style: Style,
}

/// How a model's family lays a turn out.
enum Style {
    Bert {
        start: u32,
        separator: u32,
        mask: u32,
    },
    /// SOLOIST's "system : ... user : ...", under a causal mask.
    Gpt {
        assistant: Vec<u32>,
        user: Vec<u32>,
    },
}

impl Packer {
    pub fn bert(vocabulary: Vocabulary) -> Result<Self> {
        let [start, separator, mask] = ["[CLS]", "[SEP]", "[MASK]"].map(|it| vocabulary.id(it));
        let style = Style::Bert { start: start?, separator: separator?, mask: mask? };
        Ok(Self { vocabulary, style })
    }

    pub fn gpt(vocabulary: Vocabulary) -> Result<Self> {
        let [assistant, user] = [" system :", " user :"].map(|tag| vocabulary.encode(tag));
        Ok(Self { style: Style::Gpt { assistant: assistant?, user: user? }, vocabulary })
    }

    /// Whether a folded word is one token, as common words are.
    pub fn knows(&self, word: &str) -> bool {
        match self.style {
            Style::Bert { .. } => self.vocabulary.has(word),
            // Byte-level BPE writes the space before a word as this letter.
            Style::Gpt { .. } => self.vocabulary.has(&format!("Ġ{word}")),
        }
    }

    fn encode(&self, word: &words::Word) -> Result<Vec<u32>> {
        let (text, vocabulary) = (&word.folded, &self.vocabulary);
        let plain = text.bytes().all(|it| it.is_ascii_lowercase() || text.len() == 1);
        match self.style {
            Style::Gpt { .. } if !word.glued => vocabulary.encode(&format!(" {text}")),
            // WordPiece takes the longest token first, so a word that is one needs no search.
            Style::Bert { .. } if plain => {
                vocabulary.find(text).map_or_else(|| vocabulary.encode(text), |id| Ok(vec![id]))
            }
            _ => vocabulary.encode(text),
        }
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
                let mut ids = self.encode(&word)?;
                ids.truncate(WORD_TOKENS);
                let starts_here = |mention: &Mention| mention.range.start < word.range.end;
                let mentions = std::iter::from_fn(|| mentions.next_if(starts_here)).collect();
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
        let mut pack = self.text(assistant, user);
        // A pass that is all ambiguous names keeps fewer readings of each. One always fits.
        let fits = |&most: &usize| {
            let count: usize =
                assistant.iter().chain(user).map(|it| it.mentions.len().min(most)).sum();
            pack.text_len + count * (VALUE_TOKENS + 1) <= PACK_TOKENS
        };
        let readings = (1..=READINGS).rfind(fits).unwrap_or(1);
        for piece in assistant.iter().chain(user) {
            for Mention { range, value } in piece.mentions.iter().take(readings) {
                let Some(mention) = pack.stretch(piece.message, range.clone()) else { continue };
                let mut tokens = 0..0;
                if let Style::Bert { mask, .. } = self.style {
                    let said = &messages[piece.message].content[range.clone()];
                    let mut ids = self.vocabulary.encode(value.prompted(said))?;
                    ids.truncate(VALUE_TOKENS);
                    ids.push(mask);
                    let segment = match mention.role {
                        Role::User => Segment::UserPrompt,
                        _ => Segment::AssistantPrompt,
                    };
                    // The mention's own positions tell the two 3s of "3 people, 3 nights" apart.
                    tokens = pack.push_group(&ids, mention.tokens.start, segment);
                }
                pack.prompts.push(SubPrompt { value: value.clone(), mention, tokens });
            }
        }
        Ok(pack)
    }

    fn text(&self, assistant: &[Piece], user: &[Piece]) -> Pack {
        let mut pack = Pack::default();
        pack.decides = !user.is_empty();
        let causal = matches!(self.style, Style::Gpt { .. });
        for (pieces, role, plain, capitalised) in [
            (assistant, Role::Assistant, Segment::Assistant, Segment::AssistantCapitalised),
            (user, Role::User, Segment::User, Segment::UserCapitalised),
        ] {
            let (before, after): (&[u32], &[u32]) = match (&self.style, role) {
                (Style::Bert { separator, .. }, Role::User) => (&[], &[*separator]),
                (Style::Bert { start, separator, .. }, _) => (&[*start], &[*separator]),
                (Style::Gpt { .. }, _) if pieces.is_empty() => continue,
                (Style::Gpt { user, .. }, Role::User) => (user, &[]),
                (Style::Gpt { assistant, .. }, _) => (assistant, &[]),
            };
            before.iter().for_each(|&id| pack.push_text(id, plain, causal));
            for Piece { message, word, ids, .. } in pieces {
                let (bytes, tokens) =
                    (word.range.clone(), pack.text_len..pack.text_len + ids.len());
                pack.words.push(Stretch { message: *message, role, bytes, tokens });
                let segment = if word.capitalised { capitalised } else { plain };
                ids.iter().for_each(|&id| pack.push_text(id, segment, causal));
            }
            after.iter().for_each(|&id| pack.push_text(id, plain, causal));
        }
        pack
    }

    /// Passes in which each of `texts` sees only itself, and where in them each text is.
    pub fn descriptions(&self, texts: &[String]) -> Result<Vec<(Pack, Vec<Range<usize>>)>> {
        let mut passes: Vec<(Pack, Vec<Range<usize>>)> = Vec::new();
        for text in texts {
            let mut ids = self.vocabulary.encode(text)?;
            ids.truncate(DESCRIPTION_TOKENS);
            if let (Style::Bert { mask, .. }, []) = (&self.style, &ids[..]) {
                ids.push(*mask);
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
