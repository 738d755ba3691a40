//! Has the model write about one domain of any schema, from its state alone.

use super::SoftPrompt;
use super::claims::sentences;
use super::model::Model;
use super::phrases::{Phrasebook, Phrases};
use super::writer::RETRY_BEAMS;
use crate::{Result, SlotValue};

/// The most slots that the model learned to read at once.
const SLOTS_AT_ONCE: usize = 10;

type Slot<'a> = (&'a str, &'a SlotValue);

pub(super) struct Describer<'a> {
    pub model: &'a Model,
    pub prompt: Option<&'a SoftPrompt>,
    pub book: &'a Phrasebook,
}

impl Describer<'_> {
    /// Gives `add` each sentence that passes, with no full stop. Returns the slots left unstated.
    pub fn describe<'s>(
        &self,
        domain: &str,
        slots: &[Slot<'s>],
        mut add: impl FnMut(&str) -> Result<()>,
    ) -> Result<Vec<Slot<'s>>> {
        let phrases = self.book.phrases(domain, slots);
        let (mut missed, mut opened) = (Vec::new(), false);
        for mut open in slots.chunks(SLOTS_AT_ONCE).map(<[_]>::to_vec) {
            for beams in [1, RETRY_BEAMS] {
                let texts = self.write(domain, &open, beams)?;
                let tried = texts.iter().map(|text| passing(text, &phrases, &open, opened));
                let best = tried.min_by_key(|(_, left)| left.len());
                if let Some((kept, left)) = best.filter(|(_, left)| left.len() < open.len()) {
                    kept.iter().try_for_each(|it| add(it.strip_suffix('.').unwrap_or(it)))?;
                    (open, opened) = (left, true);
                }
                if open.is_empty() {
                    break;
                }
            }
            missed.extend(open);
        }
        Ok(missed)
    }

    fn write(&self, domain: &str, slots: &[Slot], beams: usize) -> Result<Vec<String>> {
        let Self { model, prompt, .. } = *self;
        let Some(source) = model.encoding(prompt).slots(domain, slots)? else { return Ok(vec![]) };
        let found = model.write(&source, prompt, model.search(beams, &[]), |_| Ok(()))?;
        found.iter().map(|ids| model.text(ids)).collect()
    }
}

/// The sentences of `text` that pass and state only `open` slots, and the slots still open after
/// them. Unless the domain is `opened`, the first has to name it, and may do no more.
fn passing<'s>(
    text: &str,
    phrases: &Phrases,
    open: &[Slot<'s>],
    opened: bool,
) -> (Vec<String>, Vec<Slot<'s>>) {
    let (mut kept, mut left) = (Vec::new(), open.to_vec());
    for (sentence, slots) in sentences(text).filter_map(|it| phrases.fill(it)) {
        let new = slots.iter().all(|slot| left.iter().any(|it| it.0 == *slot));
        let first = !opened && kept.is_empty();
        if new && if first { phrases.opening(&sentence).is_some() } else { !slots.is_empty() } {
            left.retain(|(slot, _)| !slots.contains(slot));
            kept.push(sentence);
        }
    }
    (kept, left)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::summarize::Wording;

    #[test]
    fn the_domain_comes_first_and_no_slot_comes_twice() {
        let (red, two) = (SlotValue::One("Red".into()), SlotValue::One("2".into()));
        let slots = [("colour", &red), ("size", &two)];
        let phrases = Wording::embedded().phrasebook.unwrap().phrases("hat", &slots);
        let opening = "the user is asking about a hat";
        // What the model wrote, whether the domain was opened, what is kept, and how many are left.
        for (text, opened, kept, left) in [
            ("@. the colour is #. the size is #.", false, "@|the colour is Red|the size is 2", 0),
            ("@. the colour is #. the size is #.", true, "the colour is Red|the size is 2", 0),
            (
                "@. @. the size is #. the size is # and the colour is #.",
                false,
                "@|the size is 2",
                1,
            ),
            ("@ on #. the colour is #.", false, "", 2),
        ] {
            let found = passing(&text.replace('@', opening), &phrases, &slots, opened);
            assert_eq!((found.0.join("|"), found.1.len()), (kept.replace('@', opening), left));
        }
    }
}
