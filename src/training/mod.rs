//! Training examples, made by the same code that serves. `turnstate-train` is its only user, so
//! this module is not part of the stable API.

mod checker;
mod example;
mod oracle;
mod prompts;
mod sequence;
mod spans;
mod summaries;

pub use checker::{Passed, Phrased, SummaryChecker};
pub use prompts::{Lesson, PromptFeaturizer};
pub use summaries::{SummaryFeaturizer, Target};

use crate::bundle::Bundle;
use crate::extract::words;
use crate::prompt::{Packer, Vocabulary, Window};
use crate::schema::{Entry, from_json, read_text};
use crate::track::layout::Layout;
use crate::{Dialogue, Result, Schema};
use example::Example;
pub(crate) use sequence::Sequence;

/// A shape, and the values in row-major order.
pub enum Tensor {
    /// Ids and indices.
    Ints(Vec<usize>, Vec<i32>),
    /// Distances.
    Floats(Vec<usize>, Vec<f32>),
}

impl Tensor {
    fn rows<const N: usize>(rows: &[[i32; N]]) -> Self {
        Self::Ints(vec![rows.len(), N], rows.as_flattened().to_vec())
    }
}

/// Named tensors.
pub type Tensors = Vec<(&'static str, Tensor)>;

/// A value found in a text: its byte range, its canonical form, and the names of its types.
pub type Found<'a> = (usize, usize, String, Vec<&'a str>);

/// The files of the tracker bundle in `folder`, or of the embedded one, each checked.
pub fn tracker_files(folder: Option<&std::path::Path>) -> Result<Vec<(String, Vec<u8>)>> {
    Bundle::tracker(folder)?.files()
}

/// The schema file at `path`, with the entries of its entity files written into it.
pub fn standalone_schema(path: &std::path::Path) -> Result<String> {
    let schema = Schema::from_file(path)?;
    let text = read_text(path)?;
    let text = text.trim_start_matches('\u{feff}');
    let mut json: serde_json::Value = from_json(text)?;
    let mut inlined = false;
    for entity in &schema.entities {
        if let Some(listed) = json
            .get_mut("entities")
            .map(|all| &mut all[&entity.name])
            .filter(|it| it["file"].is_string())
        {
            let entry = |entry: &Entry| serde_json::json!({"value": entry.value, "synonyms": entry.synonyms});
            *listed = entity.entries.iter().map(entry).collect();
            inlined = true;
        }
    }
    Ok(if inlined { format!("{json:#}\n") } else { text.to_owned() })
}

/// Turns dialogues over one schema into tensors.
pub struct Featurizer {
    layout: Layout,
    packer: std::sync::Arc<Packer>,
    window: usize,
}

impl Featurizer {
    /// A featurizer for a `tokenizer.json` and a cache of `window` tokens.
    pub fn new(tokenizer: &[u8], window: usize, schema: Schema) -> Result<Self> {
        let packer = Packer::bert(Vocabulary::new(tokenizer)?)?.into();
        Ok(Self { layout: Layout::new(schema)?, packer, window })
    }

    /// The same tokenizer and window with another schema.
    pub fn with_schema(&self, schema: Schema) -> Result<Self> {
        Ok(Self { layout: Layout::new(schema)?, packer: self.packer.clone(), window: self.window })
    }

    /// One sequence for each pass over the schema's texts. `ranges` says where its texts are.
    pub fn descriptions(&self) -> Result<Vec<Tensors>> {
        let passes = self.packer.descriptions(&self.layout.texts)?;
        let tensors = |(pack, ranges): &(_, Vec<std::ops::Range<usize>>)| {
            let mut sequence = Sequence::default();
            sequence.push(pack, &Window::new(0));
            let ranges: Vec<_> = ranges.iter().map(|at| [at.start as i32, at.end as i32]).collect();
            sequence.tensors().into_iter().chain([("ranges", Tensor::rows(&ranges))]).collect()
        };
        Ok(passes.iter().map(tensors).collect())
    }

    /// The domain and the name of each slot.
    pub fn slots(&self) -> Vec<(&str, &str)> {
        let schema = &self.layout.schema;
        schema.slots.iter().map(|slot| (&*schema.domains[slot.domain].name, &*slot.name)).collect()
    }

    /// The index of each row's text.
    pub fn row_texts(&self) -> Result<Vec<usize>> {
        Ok(self.layout.scope(None)?.rows.iter().map(|row| row.text).collect())
    }

    /// One labelled dialogue.
    pub fn example(&self, dialogue: &Dialogue) -> Result<Tensors> {
        Ok(Example::new(self, dialogue)?.tensors())
    }

    /// The candidate values in `text`.
    pub fn extract(&self, text: &str) -> Result<Vec<Found<'_>>> {
        let types = self.layout.scope(None)?.types;
        let lexicon = |word: &str| self.packer.knows(word);
        let mentions =
            self.layout.extractor.extract(text, &words::split(text), &types, None, &lexicon);
        let found = mentions.into_iter().map(|mention| {
            let types = mention.value.types.iter().map(|&kind| self.layout.schema.type_name(kind));
            (
                mention.range.start,
                mention.range.end,
                mention.value.text.to_string(),
                types.collect(),
            )
        });
        Ok(found.collect())
    }
}
