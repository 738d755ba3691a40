use crate::bundle::{Bundle, Settings};
use crate::runtime::Placement;
use crate::summarize::{SoftPrompt, Summarizer};
use crate::track::{Focus, Tracker};
use crate::{Conversation, Date, Device, Error, Result, Runtime, Schema, Update, limits};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The models and a schema. It is cheap to clone, and any number of threads can share it.
#[derive(Clone)]
pub struct Engine {
    pub(crate) core: Arc<Core>,
    pub(crate) focus: Focus,
    pub(crate) prompt: Option<SoftPrompt>,
}

pub(crate) struct Core {
    pub tracker: Tracker,
    /// A build with none embedded may have none.
    summarizer: Option<Summarizer>,
}

/// Options for an [`Engine`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct EngineBuilder {
    pub(crate) model: Option<PathBuf>,
    pub(crate) summarizer: Option<PathBuf>,
    pub(crate) schema: Option<Schema>,
    pub(crate) runtime: Option<PathBuf>,
    pub(crate) device: Device,
    pub(crate) threads: Option<usize>,
    pub(crate) beams: Option<usize>,
    pub(crate) settings: Settings,
    pub(crate) rehearsal: bool,
}

impl EngineBuilder {
    /// The folder of a tracker bundle, in place of the embedded one.
    pub fn model(self, folder: impl Into<PathBuf>) -> Self {
        Self { model: Some(folder.into()), ..self }
    }

    /// A setting of the tracker bundle, in place of its manifest's. With `summarizer.` before its
    /// name, it is the summariser's. `docs/bundles.md` lists them.
    pub fn setting(mut self, name: &str, value: impl Into<serde_json::Value>) -> Self {
        self.settings.insert(name.to_owned(), value.into());
        self
    }

    /// The folder of a summariser bundle, in place of the embedded one.
    pub fn summarizer(self, folder: impl Into<PathBuf>) -> Self {
        Self { summarizer: Some(folder.into()), ..self }
    }

    /// What to track, in place of the tracker bundle's own schema.
    pub fn schema(self, schema: Schema) -> Self {
        Self { schema: Some(schema), ..self }
    }

    /// The ONNX Runtime library to load, if the process has none yet. See [`Runtime::load`].
    pub fn runtime(self, library: impl Into<PathBuf>) -> Self {
        Self { runtime: Some(library.into()), ..self }
    }

    /// Where graphs run. The default is the CPU.
    pub fn device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// Threads that work on each call. The default, 1, suits a server with many conversations.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// The width of the summariser's beam search, in place of its bundle's. 1 is greedy search.
    pub fn beams(self, beams: usize) -> Self {
        Self { beams: Some(beams), ..self }
    }

    /// Loads the tracker and encodes the schema. The summariser loads on first use.
    pub fn build(self) -> Result<Engine> {
        let threads = count("the number of threads", self.threads, limits::THREADS)?;
        count("the number of beams", self.beams, limits::BEAMS)?;
        let (mut own, mut summarizer_settings) = (Settings::new(), Settings::new());
        for (name, value) in self.settings {
            match name.strip_prefix("summarizer.") {
                Some(name) => summarizer_settings.insert(name.to_owned(), value),
                None => own.insert(name, value),
            };
        }
        let bundle = Bundle::tracker(self.model.as_deref())?.adjusted(&own);
        let summarizer = (self.summarizer.is_some() || cfg!(feature = "embedded-summarizer"))
            .then(|| Bundle::summarizer(self.summarizer.as_deref()))
            .transpose()?;
        let schema = match self.schema {
            Some(schema) => schema,
            None => Schema::from_json(&String::from_utf8_lossy(&bundle.file("schema.json")?))?,
        };
        let runtime = Runtime::load(self.runtime.as_deref())?;
        let placement =
            Placement { runtime, device: self.device, threads, rehearsal: self.rehearsal };
        let open =
            |it: Bundle| Summarizer::new(it.adjusted(&summarizer_settings), placement, self.beams);
        let summarizer = summarizer.map(open).transpose()?;
        let prompt = summarizer.as_ref().map_or(Ok(None), Summarizer::first_prompt)?;
        let tracker = Tracker::open(&bundle, placement)?;
        bundle.check_unread()?;
        let focus = tracker.focus(schema)?;
        Ok(Engine { core: Arc::new(Core { tracker, summarizer }), focus, prompt })
    }
}

fn count(what: &'static str, given: Option<usize>, limit: usize) -> Result<usize> {
    match given.unwrap_or(1) {
        0 => Err(Error::Input(format!("{what} must be at least 1"))),
        count => limits::check(what, count, limit).map(|()| count),
    }
}

impl Engine {
    /// An engine with the embedded models and the default schema.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Starts a set of options.
    pub fn builder() -> EngineBuilder {
        EngineBuilder::default()
    }

    /// Starts a conversation.
    pub fn conversation(&self) -> Conversation {
        Conversation::new(self.clone())
    }

    /// Starts a conversation that tracks only `domains`, if given, and counts words such as
    /// "tomorrow" from `today`, if given.
    pub fn conversation_with(
        &self,
        domains: Option<&[String]>,
        today: Option<Date>,
    ) -> Result<Conversation> {
        let focus = match domains {
            Some([]) | None => self.focus.clone(),
            Some(domains) => self.focus.narrowed(domains)?,
        };
        let mut chat = Conversation::new(Self { focus, ..self.clone() });
        (chat.domains, chat.today) = (domains.map(<[_]>::to_vec), today);
        Ok(chat)
    }

    /// An engine that also knows these entries of one of the schema's entities, and shares this
    /// one's models. `entries` is a JSON list, as in a schema, or CSV.
    pub fn with_entities(&self, entity: &str, entries: &str) -> Result<Self> {
        let mut engine = self.clone();
        engine.focus.layout.add_entities(entity, entries)?;
        Ok(engine)
    }

    /// An engine whose summariser reads another soft prompt, and shares this one's models.
    /// `prompt` is the name of one in the summariser's bundle, or a `.safetensors` file.
    pub fn with_prompt(&self, prompt: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { prompt: Some(self.core.summarizer()?.prompt(prompt.as_ref())?), ..self.clone() })
    }

    /// Adds what the user said to each of many conversations, with the results that
    /// [`Conversation::user`] gives one by one. It applies to all of them or to none.
    ///
    /// A GPU runs them together. So does a CPU with those of equal size, for little gain: there,
    /// use threads.
    pub fn user_batch<'a>(
        &self,
        turns: impl IntoIterator<Item = (&'a mut Conversation, &'a str)>,
    ) -> Result<Vec<Update>> {
        let turns = Vec::from_iter(turns);
        match turns.iter().position(|(chat, _)| !Arc::ptr_eq(&chat.core, &self.core)) {
            Some(at) => {
                Err(Error::Input(format!("conversation {at} of the batch is another engine's")))
            }
            None => Conversation::users(turns),
        }
    }

    /// What it tracks.
    pub fn schema(&self) -> &Schema {
        &self.focus.layout.schema
    }

    /// The values that the tracker can give a slot though nobody names them, such as `yes`.
    pub fn implied_values(&self, domain: &str, slot: &str) -> Vec<&str> {
        let slot = self.schema().slot(domain, slot);
        slot.map_or(Vec::new(), |slot| self.core.tracker.implied_values(&self.focus, slot))
    }

    /// Where the tracker runs. This is never [`Device::Auto`].
    pub fn device(&self) -> Device {
        self.core.tracker.placement().device
    }

    /// Loads the summariser now, so that the first summary is as quick as the rest.
    pub fn load_summarizer(&self) -> Result<()> {
        self.core.summarizer()?.load()
    }
}

impl Core {
    pub fn summarizer(&self) -> Result<&Summarizer> {
        self.summarizer.as_ref().ok_or_else(|| Bundle::not_embedded("summarizer"))
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").field("device", &self.device()).finish_non_exhaustive()
    }
}
