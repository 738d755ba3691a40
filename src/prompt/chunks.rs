//! Cuts a long message into chunks that each fit one pass, so that all of it is read.

use super::Piece;

/// The most tokens that one speaker has in a pass.
pub(super) const TOKENS: usize = 80;

/// Cuts at the last sentence end that fits. Failing that, between any two words outside a mention.
pub(super) fn split(mut pieces: &[Piece]) -> Vec<&[Piece]> {
    let mut chunks = Vec::new();
    while !pieces.is_empty() {
        let (mut tokens, mut fits) = (0, 0);
        let (mut sentence, mut gap) = (None, None);
        let mut mention_end = (0, 0);
        for piece in pieces {
            tokens += piece.ids.len();
            if tokens > TOKENS {
                break;
            }
            fits += 1;
            for mention in &piece.mentions {
                mention_end = mention_end.max((piece.message, mention.range.end));
            }
            let next = pieces.get(fits);
            if mention_end <= (piece.message, piece.word.range.end) {
                gap = Some(fits);
                let stop = matches!(piece.word.folded.as_str(), "." | "!" | "?");
                if next.is_none_or(|n| n.message != piece.message || (stop && !n.word.glued)) {
                    sentence = gap;
                }
            }
        }
        let (chunk, rest) = pieces.split_at(sentence.or(gap).unwrap_or(fits).max(1));
        chunks.push(chunk);
        pieces = rest;
    }
    chunks
}
