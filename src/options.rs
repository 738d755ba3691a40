use crate::bundle::Settings;
use crate::{Device, EngineBuilder, Result, Schema};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::path::PathBuf;

/// An engine's options in the form of a JSON object, as C and Python give them. Each field is the
/// [`EngineBuilder`] method of that name. `schema` is a path, or the schema itself, and
/// `settings` is an object of [`EngineBuilder::setting`]s.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EngineOptions {
    model: Option<PathBuf>,
    summarizer: Option<PathBuf>,
    schema: Option<Box<RawValue>>,
    runtime: Option<PathBuf>,
    device: Device,
    threads: Option<usize>,
    beams: Option<usize>,
    settings: Option<Settings>,
}

impl EngineOptions {
    /// A builder with these options. This reads the schema.
    pub fn builder(self) -> Result<EngineBuilder> {
        let Self { model, summarizer, schema, runtime, device, threads, beams, settings } = self;
        let read = |json: &str| match serde_json::from_str::<PathBuf>(json) {
            Ok(path) => Schema::from_file(path),
            Err(_) => Schema::from_json(json),
        };
        let schema = schema.map(|json| read(json.get())).transpose()?;
        let settings = settings.unwrap_or_default();
        let rehearsal = false;
        Ok(EngineBuilder {
            model,
            summarizer,
            schema,
            runtime,
            device,
            threads,
            beams,
            settings,
            rehearsal,
        })
    }
}
