//! BART's encoder and decoder graphs.

use super::search::{Search, Tip};
use crate::Result;
use crate::bundle::Bundle;
use crate::prompt::HIDDEN;
use crate::runtime::{Graph, Input, Placement};
use indexmap::IndexMap;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    vocabulary: usize,
    width: usize,
    decoder_layers: usize,
    pub source_tokens: usize,
    summary_tokens: usize,
    /// The slots that it learned to write about, by domain.
    pub slots: IndexMap<String, Vec<String>>,
}

pub(super) struct Bart {
    encoder: Graph,
    decoder: Graph,
    pub settings: Settings,
}

impl Bart {
    pub fn open(bundle: &Bundle, placement: Placement) -> Result<Self> {
        let settings: Settings = bundle.settings()?;
        bundle.check_sizes(&[settings.vocabulary, settings.width, settings.decoder_layers])?;
        Ok(Self {
            encoder: Graph::open(bundle, "encoder", placement)?,
            decoder: Graph::open(bundle, "decoder", placement)?,
            settings,
        })
    }

    /// Summaries of `source`, best first. `end` is the token that starts and ends one.
    pub fn generate(&self, source: &[u32], end: u32, beams: usize) -> Result<Vec<Vec<u32>>> {
        let Settings { vocabulary, width, decoder_layers, summary_tokens, .. } = self.settings;
        let tokens: Vec<_> =
            (0..).zip(source).map(|(position, &id)| [id as i32, position]).collect();
        let names: Vec<_> =
            (0..2 * decoder_layers).map(|index| format!("memory_{index}")).collect();
        let inputs = [("tokens", Input::Ints(&[1, source.len(), 2], tokens.as_flattened()))];
        let memory = self.encoder.run(&inputs, |outputs| {
            let copy = |name: &String| Ok(outputs.get::<f32>(name, source.len() * width)?.to_vec());
            names.iter().map(copy).collect::<Result<Vec<_>>>()
        })?;
        let memory_shape = [1, source.len(), width];

        // The cache starts with one token that none sees, as some providers fail on an empty one.
        let cache_width = 2 * decoder_layers * width;
        let mut past = vec![0.0; cache_width];
        let step = |tips: &[Tip]| {
            let (new, old) = (tips.len(), past.len() / cache_width);
            let tokens: Vec<_> =
                tips.iter().map(|tip| [tip.token as i32, tip.ancestors.len() as i32]).collect();
            let mut bias = vec![-HIDDEN; new * (old + new)];
            for (index, (row, tip)) in bias.chunks_mut(old + new).zip(tips).enumerate() {
                tip.ancestors.iter().for_each(|ancestor| row[1 + ancestor] = 0.0);
                row[old + index] = 0.0;
            }
            let shapes = ([1, new, 2], [1, 1, new, old + new], [1, old, cache_width]);
            let mut inputs = vec![
                ("tokens", Input::Ints(&shapes.0, tokens.as_flattened())),
                ("bias", Input::Floats(&shapes.1, &bias)),
                ("past", Input::Floats(&shapes.2, &past)),
            ];
            for (name, values) in names.iter().zip(&memory) {
                inputs.push((name, Input::Floats(&memory_shape, values)));
            }
            let (logits, present) = self.decoder.run(&inputs, |outputs| {
                let logits = outputs.get::<f32>("logits", new * vocabulary)?.chunks(vocabulary);
                let present = outputs.get::<f32>("present", new * cache_width)?;
                Ok((logits.map(<[f32]>::to_vec).collect(), present.to_vec()))
            })?;
            past.extend(present);
            Ok(logits)
        };
        Search { beams, end, most_tokens: summary_tokens }.run(step)
    }
}
