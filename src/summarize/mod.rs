//! Summaries: BART writes, and each sentence is checked against the belief state.

mod bart;
pub(crate) mod check;
pub(crate) mod claims;
mod describer;
pub(crate) mod grounds;
mod model;
mod phrases;
mod plain;
mod search;
mod settings;
mod soft_prompt;
pub(crate) mod source;
mod writer;

pub(crate) use settings::{Reads, Wording};
pub(crate) use soft_prompt::SoftPrompt;

use crate::bundle::Bundle;
use crate::runtime::Placement;
use crate::track::layout::Layout;
use crate::{Date, Error, Message, Result, State, limits};
use check::Review;
use describer::Describer;
use grounds::Grounds;
use model::Model;
use once_cell::sync::OnceCell;
use serde::Serialize;
use settings::Settings;
use source::Outline;
use std::ops::ControlFlow;
use std::path::Path;
use writer::Writer;

/// The soft prompt that makes BART write the state.
const STATE_PROMPT: &str = "state";
const PROMPT_ENDING: &str = ".safetensors";

/// A summary of a conversation. It displays as its text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The summary.
    #[serde(rename = "summary")]
    pub text: String,
    /// Some or all of it was built from the state by rule, as the model left something out or
    /// got it wrong.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub plain: bool,
    /// The conversation was too long to read whole. The model read all of the state, and the
    /// newest of the turns that changed it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reduced: bool,
}

impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

/// What is summarised.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub state: &'a State,
    pub outline: &'a Outline,
    pub messages: &'a [Message],
    pub today: Option<Date>,
    pub layout: &'a Layout,
    pub prompt: Option<&'a SoftPrompt>,
}

/// Takes a summary's text piece by piece, and may stop it.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&str) -> ControlFlow<()>;

pub(crate) struct Summarizer {
    bundle: Bundle,
    placement: Placement,
    settings: Settings,
    /// Only a summary that needs the graphs loads them.
    model: OnceCell<Model>,
}

impl Summarizer {
    /// Reads the manifest alone. `beams` replaces its number.
    pub fn new(bundle: Bundle, placement: Placement, beams: Option<usize>) -> Result<Self> {
        let mut settings: Settings = bundle.settings()?;
        let Settings { vocabulary, width, heads, decoder_layers, source_tokens, .. } = settings;
        bundle.check_sizes(&[
            vocabulary,
            width,
            heads,
            decoder_layers,
            source_tokens,
            settings.summary_tokens,
        ])?;
        settings.beams = beams.unwrap_or(settings.beams);
        if !(1..=limits::BEAMS).contains(&settings.beams) {
            return Err(bundle.invalid_settings(format!("give 1 to {} beams", limits::BEAMS)));
        }
        Ok(Self { bundle, placement, settings, model: OnceCell::new() })
    }

    pub fn load(&self) -> Result<()> {
        self.model().map(drop)
    }

    fn model(&self) -> Result<&Model> {
        self.model.get_or_try_init(|| {
            let model = Model::open(&self.bundle, self.placement, &self.settings)?;
            self.bundle.check_unread().map(|()| model)
        })
    }

    pub fn wording(&self) -> &Wording {
        &self.settings.wording
    }

    pub fn skeleton_threshold(&self) -> f32 {
        self.bundle.skeleton_threshold()
    }

    /// The prompt that the manifest names, if the encoder takes one.
    pub fn first_prompt(&self) -> Result<Option<SoftPrompt>> {
        self.settings.prompt.as_ref().map(|name| self.prompt(name.as_ref())).transpose()
    }

    /// The bundle's prompt of this name, or the one in this `.safetensors` file.
    pub fn prompt(&self, name: &Path) -> Result<SoftPrompt> {
        let Settings { width, source_tokens, .. } = self.settings;
        if self.settings.prompt.is_none() {
            let why =
                "this summariser takes no soft prompt: give the SAPT bundle as the summarizer";
            return Err(Error::Input(why.into()));
        }
        let (shown, most) = (name.to_string_lossy(), source_tokens / 2);
        if shown.ends_with(PROMPT_ENDING) {
            return SoftPrompt::new(
                &shown,
                &std::fs::read(name).map_err(Error::io(name))?,
                width,
                most,
            );
        }
        let file = format!("{shown}{PROMPT_ENDING}");
        if !self.bundle.has(&file) {
            let own =
                Vec::from_iter(self.bundle.names().filter_map(|it| it.strip_suffix(PROMPT_ENDING)));
            return Err(Error::Input(format!(
                "the summariser has no prompt {shown:?}: use one of {}, or a {PROMPT_ENDING} file",
                own.join(", ")
            )));
        }
        SoftPrompt::new(&file, &self.bundle.file(&file)?, width, most)
    }

    /// The model's sentences that pass the check, then plain ones for what they miss.
    pub fn summarize(&self, subject: &Subject, sink: Sink) -> Result<Summary> {
        let Subject { state, outline, messages, today, layout, prompt } = *subject;
        let Settings { checked, beams, reads, wording, .. } = &self.settings;
        let grounds = Grounds { messages, outline, today };
        let state = &grounds.state(&claims::Reader { layout, wording, state });
        let subject = &Subject { state, ..*subject };
        let reader = claims::Reader { layout, wording, state };
        let summary = Summary { text: String::new(), plain: false, reduced: false };
        let review = Review::new(&reader, messages);
        let mut writer = Writer { subject, review, checked: *checked, sink, summary };
        if self.settings.knows(&layout.schema, state) && !(*checked && state.is_empty()) {
            writer.draft(self.model()?, *beams)?;
            // A second try has something new to go on only if the model can be told the state.
            if *checked && *reads == Reads::State {
                writer.mend(self.model()?)?;
            }
        }
        let book = wording.phrasebook.as_ref().filter(|_| !state.is_empty());
        let describer = |book| Ok::<_, Error>(Describer { model: self.model()?, prompt, book });
        writer.finish(book.map(describer).transpose()?)
    }

    /// The state that the model writes for `messages`, and then with each of `deleted` left out.
    pub fn states(&self, messages: &[Message], deleted: &[usize]) -> Result<(String, Vec<String>)> {
        let (prompt, model) = (self.prompt(STATE_PROMPT.as_ref())?, self.model()?);
        let encoding = model.encoding(Some(&prompt));
        let write = |messages: &[Message], draft: &[u32]| {
            let source = encoding.source(
                &State::default(),
                &Outline::default(),
                messages,
                0..messages.len(),
            )?;
            let what = "a dialogue's size in tokens, for BART's state,";
            let source = source
                .filter(|it| !it.reduced)
                .ok_or(Error::Limit { what, limit: encoding.limit })?;
            let mut written = draft.to_vec();
            let found = model.write(&source, Some(&prompt), model.search(1, draft), |ids| {
                ids.clone_into(&mut written);
                Ok(())
            })?;
            Ok::<_, Error>(found.into_iter().next().unwrap_or(written))
        };
        let whole = write(messages, &[])?;
        // Most probes write much the same, so one pass takes in all that agrees with the whole.
        let probe = |&at: &usize| {
            model.text(&write(&[&messages[..at], &messages[at + 1..]].concat(), &whole)?)
        };
        Ok((model.text(&whole)?, deleted.iter().map(probe).collect::<Result<_>>()?))
    }
}
