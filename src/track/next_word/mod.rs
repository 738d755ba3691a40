//! The next-word read-out: GPT-2 names the slot of each value, or writes the whole state.

pub(crate) mod baseline;
mod choose;
mod generate;
mod network;
pub(crate) mod offers;
mod score;
mod settings;
#[cfg(test)]
mod tests;
pub(crate) mod wording;

pub(crate) use settings::{Method, RESERVE};

use super::cache::Cached;
use super::{Memory, Step, Turn};
use crate::Result;
use crate::bundle::Bundle;
use crate::prompt::{Packer, TEXT_TOKENS, Window};
use crate::runtime::Placement;
use network::Network;
use settings::{Settings, Slots};
use wording::Template;

pub(crate) struct NextWord {
    network: Network,
    settings: Settings,
    /// The templates in use, with weights that add up to 1.
    templates: Vec<(Template, f32)>,
    /// The cache that every conversation starts from: the demonstrations, if there are any.
    pub opening: Window<Cached>,
}

impl NextWord {
    pub fn open(bundle: &Bundle, placement: Placement, packer: &Packer) -> Result<Self> {
        let settings: Settings = bundle.settings()?;
        bundle.check_sizes(&[settings.positions, settings.cache_width, settings.vocabulary])?;
        let invalid = |why| bundle.invalid_settings(why);
        let templates = settings.checked_templates(&packer.vocabulary).map_err(invalid)?;
        let mut shown = Vec::new();
        if settings.demonstrations > 0 {
            let (file, template) = (bundle.file("demonstrations.json")?, &templates[0].0);
            shown = wording::demonstrations(&file, settings.demonstrations, template, packer)
                .map_err(invalid)?;
        }
        if shown.len() + 2 * TEXT_TOKENS + RESERVE > settings.positions {
            let why = format!("{} positions leave no room for a dialogue", settings.positions);
            return Err(invalid(why));
        }
        let network = Network::open(bundle, placement, &settings)?;
        let mut opening = Window::new(settings.positions);
        network.append(&mut opening, &[&shown])?;
        Ok(Self { network, settings, templates, opening })
    }

    pub fn placement(&self) -> Placement {
        self.network.placement()
    }

    pub fn cache_width(&self) -> usize {
        self.settings.cache_width
    }

    pub(super) fn pass(&self, step: &mut Step) -> Result<Turn> {
        let (Memory { window, belief, .. }, scene) = (&mut *step.memory, step.scene);
        let pack = &mut step.pack;
        self.make_room(window, pack.text_len)?;
        let (mut run, free) = (self.network.after(window), self.settings.slots == Slots::Free);
        let mut turn = Turn::default();
        if self.settings.method == Method::Value {
            let offers = offers::collect(scene, belief, pack, free);
            let answers = match free {
                true => self.generate_slots(&mut run, pack, scene, &offers, belief.turn)?,
                false => self.score_slots(&mut run, pack, scene, &offers)?,
            };
            turn.decisions = self.choose(scene, belief, &offers, &answers);
            turn.candidates = Some(offers.iter().map(|it| it.value.text.to_string()).collect());
        } else if pack.decides {
            let (text, confidence) = self.generate_state(&mut run, pack, scene, belief.turn)?;
            turn.decisions = baseline::changes(scene, &belief.written, &text, confidence, free);
            belief.written = text;
        }
        window.push(pack.text_len, run.finish(pack)?);
        Ok(turn)
    }

    /// Positions run on, so when they are about to run out, the newest passes are encoded again
    /// from the start. They take half the room, which keeps that rare.
    fn make_room(&self, window: &mut Window<Cached>, tokens: usize) -> Result<()> {
        let limit = self.settings.positions - RESERVE;
        if window.len() + tokens <= limit {
            return Ok(());
        }
        let own = window.visible().skip(self.opening.visible().count());
        let mut passes: Vec<&[u32]> = own.map(|(cached, _)| &*cached.ids).collect();
        let mut room = (limit - self.opening.len()) / 2;
        let too_old = |ids: &&[u32]| room.checked_sub(ids.len()).map(|left| room = left).is_none();
        passes.drain(..passes.iter().rposition(too_old).map_or(0, |at| at + 1));
        let mut fresh = self.opening.clone();
        self.network.append(&mut fresh, &passes)?;
        *window = fresh;
        Ok(())
    }
}
