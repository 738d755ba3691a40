//! BART's encoder and decoder graphs.

use super::SoftPrompt;
use super::search::Tip;
use super::settings::Settings;
use crate::bundle::Bundle;
use crate::prompt::HIDDEN;
use crate::runtime::{Graph, Held, Input, Outputs, Placement, Profile};
use crate::{Result, limits};

pub(super) struct Bart {
    encoder: Graph,
    decoder: Graph,
    vocabulary: usize,
    /// The shape of one token's keys, or its values, in one layer.
    token: [usize; 4],
    /// The decoder's inputs that hold them, for the source and for its own tokens.
    memory_names: Vec<String>,
    past_names: Vec<String>,
}

/// The decoder, part of the way through one source. Its caches stay where the graphs run.
pub(super) struct Decoding<'a> {
    bart: &'a Bart,
    memory: Vec<Held>,
    past: Vec<Held>,
    cached: usize,
}

fn hold(outputs: &mut Outputs, names: &[String]) -> Result<Vec<Held>> {
    names.iter().map(|name| outputs.hold(&format!("held_{name}"))).collect()
}

impl Bart {
    pub fn open(bundle: &Bundle, placement: Placement, settings: &Settings) -> Result<Self> {
        let Settings { vocabulary, width, heads, source_tokens, summary_tokens, .. } = *settings;
        let names = |kind| {
            Vec::from_iter((0..2 * settings.decoder_layers).map(|it| format!("{kind}_{it}")))
        };
        let (memory_names, past_names) = (names("memory"), names("past"));
        let encoder = Profile::new(|size| {
            let prompt = ("prompt".into(), vec![1, size(50, source_tokens / 2), width]);
            let tokens = ("tokens".into(), vec![1, size(200, source_tokens), 2]);
            [tokens].into_iter().chain(settings.prompt.is_some().then_some(prompt)).collect()
        });
        let decoder = Profile::new(|size| {
            let new = size(settings.beams, summary_tokens.max(limits::BEAMS));
            let old = size(40 * settings.beams, (limits::BEAMS + 1) * summary_tokens);
            let cache =
                |name: &String, tokens| (name.clone(), vec![1, heads, tokens, width / heads]);
            [("tokens".into(), vec![1, new, 2]), ("bias".into(), vec![1, 1, new, old + new])]
                .into_iter()
                .chain(memory_names.iter().map(|name| cache(name, size(200, source_tokens))))
                .chain(past_names.iter().map(|name| cache(name, old)))
                .collect()
        });
        let encoder = Graph::open(bundle, "encoder", placement, encoder)?;
        let decoder = Graph::open(bundle, "decoder", encoder.placement(), decoder)?;
        let token = [1, heads, 1, width / heads];
        Ok(Self { encoder, decoder, vocabulary, token, memory_names, past_names })
    }

    pub fn encode(&self, source: &[u32], prompt: Option<&SoftPrompt>) -> Result<Decoding<'_>> {
        let positions = prompt.map_or(0, SoftPrompt::tokens) as i32..;
        let tokens = Vec::from_iter(source.iter().zip(positions).map(|(&id, at)| [id as i32, at]));
        let shape = [1, source.len(), 2];
        let mut inputs = vec![("tokens", Input::Ints(&shape, tokens.as_flattened()))];
        inputs.extend(prompt.map(|it| ("prompt", Input::Floats(&it.shape, &it.values))));
        let memory = self.encoder.run(&inputs, |outputs| hold(outputs, &self.memory_names))?;
        // The cache starts with one token that none sees, as some providers fail on an empty one.
        Ok(Decoding { bart: self, memory, past: Vec::new(), cached: 1 })
    }
}

impl Decoding<'_> {
    /// Adds `tips` to the cache, and gives each one's next-token logits.
    pub fn step(&mut self, tips: &[Tip]) -> Result<Vec<Vec<f32>>> {
        let Bart { decoder, vocabulary, token, memory_names, past_names, .. } = self.bart;
        let (new, old) = (tips.len(), self.cached);
        let tokens =
            Vec::from_iter(tips.iter().map(|it| [it.token as i32, it.ancestors.len() as i32]));
        let mut bias = vec![-HIDDEN; new * (old + new)];
        for (index, (row, tip)) in bias.chunks_mut(old + new).zip(tips).enumerate() {
            tip.ancestors.iter().for_each(|ancestor| row[1 + ancestor] = 0.0);
            row[old + index] = 0.0;
        }
        let (shapes, unseen) =
            (([1, new, 2], [1, 1, new, old + new]), vec![0.0; token.iter().product()]);
        let mut inputs = vec![
            ("tokens", Input::Ints(&shapes.0, tokens.as_flattened())),
            ("bias", Input::Floats(&shapes.1, &bias)),
        ];
        for (index, (memory, past)) in memory_names.iter().zip(past_names).enumerate() {
            inputs.push((memory, Input::Held(&self.memory[index])));
            inputs.push((
                past,
                self.past.get(index).map_or(Input::Floats(token, &unseen), Input::Held),
            ));
        }
        let (logits, past) = decoder.run(&inputs, |outputs| {
            let logits = outputs.get::<f32>("logits", new * vocabulary)?.chunks(*vocabulary);
            Ok((logits.map(<[f32]>::to_vec).collect(), hold(outputs, past_names)?))
        })?;
        (self.past, self.cached) = (past, old + new);
        Ok(logits)
    }
}
