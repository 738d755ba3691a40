//! The manifest of a next-word bundle. `docs/soloist.md` explains each setting.

use super::wording::Template;
use crate::prompt::Vocabulary;
use serde::Deserialize;

/// Positions kept free after the text, for a prompt and its answer.
pub(crate) const RESERVE: usize = 192;
const MOST_TOP_K: usize = 1000;
const MOST_TEMPLATES: usize = 16;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    pub positions: usize,
    /// Values that the cache holds for each token.
    pub cache_width: usize,
    pub width: usize,
    pub vocabulary: usize,
    pub method: Method,
    pub slots: Slots,
    templates: Vec<String>,
    weights: Vec<f32>,
    pub combine: Combine,
    pub demonstrations: usize,
    /// Added to the logit of "none".
    pub keep_bias: f32,
    /// Added to the logits of the slots, for a value that the user has not just said.
    pub offer_bias: f32,
    pub top_k: usize,
    pub top_p: f32,
    pub seed: u64,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Method {
    /// A sub-prompt for each value asks for its slot.
    Value,
    /// The whole state is written as text.
    Baseline,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Slots {
    Schema,
    Free,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Combine {
    Average,
    Vote,
}

impl Settings {
    /// The templates that have any weight, heaviest first, or why the settings cannot be used.
    pub fn checked_templates(
        &self,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<(Template, f32)>, String> {
        if !(1..=MOST_TOP_K).contains(&self.top_k) || self.top_p <= 0.0 || self.top_p > 1.0 {
            return Err(format!(
                "give a top_k of 1 to {MOST_TOP_K}, and a top_p above 0 and up to 1"
            ));
        }
        let (count, total) = (self.templates.len(), self.weights.iter().sum::<f32>());
        if count > MOST_TEMPLATES {
            return Err(format!("give {MOST_TEMPLATES} templates at most"));
        }
        if self.weights.len() != count
            || !total.is_normal()
            || self.weights.iter().any(|w| *w < 0.0)
        {
            return Err(format!("give {count} weights, one for each template, that are not all 0"));
        }
        let mut used = Vec::new();
        for (text, weight) in self.templates.iter().zip(&self.weights).filter(|(_, w)| **w > 0.0) {
            let template = Template::value(text, vocabulary).map_err(|why| why.to_string())?;
            used.push((template, weight / total));
        }
        used.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(used)
    }
}
