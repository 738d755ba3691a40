//! The error report of `eval --html`: one page, with no scripts and nothing to fetch.

use serde_json::{Map, Value};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use turnstate::metrics::Miss;
use turnstate::{Dialogue, Role, SlotValue};

/// Messages shown up to a mistake, so that the page grows with the mistakes alone.
const CONTEXT: usize = 24;

#[derive(Default)]
pub struct Page {
    /// The markup of each mistake, by slot: first extraction's, then the model's.
    misses: [BTreeMap<String, Vec<String>>; 2],
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Page {
    pub fn add(&mut self, dialogue: &Dialogue, misses: &[Miss]) {
        let id = dialogue.id().as_str().map_or_else(|| dialogue.id().to_string(), str::to_owned);
        let shown = |value: &Option<SlotValue>| match value {
            Some(value) => format!("<code>{}</code>", escaped(&value.to_string())),
            None => "<i>nothing</i>".to_owned(),
        };
        for Miss { message, difference, unextracted, .. } in misses {
            let said = dialogue.messages()[(message + 1).saturating_sub(CONTEXT)..=*message].iter();
            let lines = said.filter(|it| it.role != Role::System).map(|it| {
                let speaker = if it.role == Role::User { "user" } else { "assistant" };
                format!(
                    "<p class={speaker}><b>{speaker}</b><span>{}</span></p>",
                    escaped(&it.content)
                )
            });
            let markup = format!(
                "<details class=miss><summary>Labelled {}, predicted {} <small>{}, message {message}\
                 </small></summary>{}</details>\n",
                shown(&difference.gold),
                shown(&difference.predicted),
                escaped(&id),
                lines.collect::<String>(),
            );
            let slot = format!("{}.{}", difference.domain, difference.slot);
            self.misses[usize::from(!unextracted)].entry(slot).or_default().push(markup);
        }
    }

    pub fn render(self, figures: &Map<String, Value>) -> String {
        let mut sections = vec![
            (
                "Extraction errors",
                "The labelled value was never a candidate. Add it, or a synonym, to the schema.",
            ),
            ("Slot errors", "The model had the right answer to choose, and chose another."),
        ];
        // Stored predictions, and a model that writes the state as text, have no candidates.
        let split = figures.contains_key("extraction_precision") || !self.misses[0].is_empty();
        if !split {
            sections[1] =
                ("Errors", "These predictions have no candidates, so their causes are not split.");
        }
        let mut page = include_str!("html_head.html").to_owned();
        for (name, figure) in figures {
            page += &format!("<div><dt>{}</dt><dd>{figure}</dd></div>", name.replace('_', " "));
        }
        page += "</dl>\n<p>Each mistake stands once, at the turn where it first shows.</p>\n";
        for ((title, cause), slots) in
            sections.into_iter().zip(self.misses).skip(usize::from(!split))
        {
            let mut slots = Vec::from_iter(slots);
            slots.sort_by_key(|(_, misses)| Reverse(misses.len()));
            let count: usize = slots.iter().map(|(_, misses)| misses.len()).sum();
            page += &format!("<h2>{title} <small>{count}</small></h2><p>{cause}</p>\n");
            for (slot, misses) in slots {
                let (slot, count, misses) = (escaped(&slot), misses.len(), misses.concat());
                page += &format!(
                    "<details><summary>{slot} <small>{count}</small></summary>\n{misses}</details>\n"
                );
            }
        }
        page
    }
}
