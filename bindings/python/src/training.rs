//! What `turnstate-train` calls for its tokens, candidates and masks.

use crate::conversation::Engine;
use crate::raise;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::collections::HashMap;
use std::path::PathBuf;
use turnstate::metrics::{Report, Trial};
use turnstate::training::{self, Tensor, Tensors};
use turnstate::{Dialogue, DialogueReader, Schema};

/// For each name: a NumPy dtype, a shape and the bytes.
type Arrays<'py> = HashMap<&'static str, (&'static str, Vec<usize>, Bound<'py, PyBytes>)>;

fn arrays(py: Python<'_>, tensors: Tensors) -> Arrays<'_> {
    let array = |tensor| match tensor {
        Tensor::Ints(shape, values) => {
            let bytes: Vec<_> = values.into_iter().map(i32::to_ne_bytes).collect();
            ("int32", shape, PyBytes::new(py, bytes.as_flattened()))
        }
        Tensor::Floats(shape, values) => {
            let bytes: Vec<_> = values.into_iter().map(f32::to_ne_bytes).collect();
            ("float32", shape, PyBytes::new(py, bytes.as_flattened()))
        }
    };
    tensors.into_iter().map(|(name, tensor)| (name, array(tensor))).collect()
}

#[pyclass(frozen, module = "turnstate._native")]
pub struct Featurizer(training::Featurizer);

#[pymethods]
impl Featurizer {
    #[new]
    fn new(tokenizer: &str, window: usize, schema: &str) -> PyResult<Self> {
        let schema = Schema::from_json(schema).map_err(raise)?;
        training::Featurizer::new(tokenizer.as_bytes(), window, schema).map(Self).map_err(raise)
    }

    fn with_schema(&self, schema: &str) -> PyResult<Self> {
        Schema::from_json(schema).and_then(|it| self.0.with_schema(it)).map(Self).map_err(raise)
    }

    fn descriptions<'py>(&self, py: Python<'py>) -> PyResult<Vec<Arrays<'py>>> {
        let passes = self.0.descriptions().map_err(raise)?;
        Ok(passes.into_iter().map(|tensors| arrays(py, tensors)).collect())
    }

    fn slots(&self) -> Vec<(&str, &str)> {
        self.0.slots()
    }

    fn row_texts(&self) -> PyResult<Vec<usize>> {
        self.0.row_texts().map_err(raise)
    }

    fn example<'py>(&self, py: Python<'py>, dialogue: &str) -> PyResult<Arrays<'py>> {
        let tensors = dialogue.parse().and_then(|it| self.0.example(&it)).map_err(raise)?;
        Ok(arrays(py, tensors))
    }

    fn extract(&self, text: &str) -> PyResult<Vec<training::Found<'_>>> {
        let mut found = self.0.extract(text).map_err(raise)?;
        for (start, end, ..) in &mut found {
            (*start, *end) = (crate::index(text, *start), crate::index(text, *end));
        }
        Ok(found)
    }
}

#[pyclass(frozen, module = "turnstate._native")]
pub struct PromptFeaturizer(training::PromptFeaturizer);

#[pymethods]
impl PromptFeaturizer {
    #[new]
    fn new(tokenizer: &str, positions: usize) -> PyResult<Self> {
        training::PromptFeaturizer::new(tokenizer.as_bytes(), positions).map(Self).map_err(raise)
    }

    fn examples<'py>(
        &self,
        py: Python<'py>,
        schema: &str,
        dialogues: Vec<String>,
        lesson: &str,
    ) -> PyResult<Vec<Arrays<'py>>> {
        let lesson = serde_json::from_str(lesson).map_err(raise)?;
        let examples = || {
            let dialogues = dialogues.iter().map(|it| it.parse()).collect::<Result<Vec<_>, _>>()?;
            self.0.examples(Schema::from_json(schema)?, &dialogues, &lesson)
        };
        Ok(examples().map_err(raise)?.into_iter().map(|tensors| arrays(py, tensors)).collect())
    }
}

#[pyfunction]
pub fn tracker_files(folder: Option<PathBuf>) -> PyResult<HashMap<String, Vec<u8>>> {
    Ok(training::tracker_files(folder.as_deref()).map_err(raise)?.into_iter().collect())
}

/// The dialogues of a file as JSON, each with its place in the file.
#[pyfunction]
pub fn read_dialogues(path: PathBuf) -> PyResult<Vec<(String, String)>> {
    let checked = |(place, dialogue): (String, turnstate::Result<Dialogue>)| match dialogue
        .and_then(|it| it.labels().map(|_| it.into_json().to_string()))
    {
        Ok(json) => Ok((place, json)),
        Err(why) => Err(raise(format!("{}, {place}: {why}", path.display()))),
    };
    DialogueReader::open(&path).map_err(raise)?.map(checked).collect()
}

/// A schema file as JSON that names no other file.
#[pyfunction]
pub fn standalone_schema(path: PathBuf) -> PyResult<String> {
    training::standalone_schema(&path).map_err(raise)
}

/// The figures of `turnstate eval`, as JSON.
#[pyfunction]
pub fn evaluate(
    engine: &Engine,
    dialogues: Vec<String>,
    no_domain: bool,
    summaries: bool,
) -> PyResult<String> {
    let mut report = Report::new(false, no_domain);
    for dialogue in dialogues {
        report.add(
            &dialogue
                .parse()
                .and_then(|it| Trial::run(&engine.0, &it, summaries))
                .map_err(raise)?,
        );
    }
    serde_json::to_string(&report.figures()).map_err(raise)
}

#[pyfunction]
pub fn spelling(slot: &str, value: &str) -> String {
    turnstate::metrics::spelling(slot, value)
}

#[pyclass(frozen, module = "turnstate._native")]
pub struct SummaryFeaturizer(training::SummaryFeaturizer);

#[pymethods]
impl SummaryFeaturizer {
    #[new]
    fn new(tokenizer: &str, source_tokens: usize, both_speakers: bool) -> PyResult<Self> {
        training::SummaryFeaturizer::new(tokenizer.as_bytes(), source_tokens, both_speakers)
            .map(Self)
            .map_err(raise)
    }

    fn example(&self, dialogue: &str, targets: &str) -> PyResult<(Vec<u32>, Vec<u32>)> {
        let targets: Vec<_> = serde_json::from_str(targets).map_err(raise)?;
        dialogue.parse().and_then(|it| self.0.example(&it, &targets)).map_err(raise)
    }

    fn slots_example(&self, state: &str, summary: &str) -> PyResult<(Vec<u32>, Vec<u32>)> {
        self.0.slots_example(&serde_json::from_str(state).map_err(raise)?, summary).map_err(raise)
    }
}

#[pyclass(frozen, module = "turnstate._native")]
pub struct SummaryChecker(training::SummaryChecker);

#[pymethods]
impl SummaryChecker {
    #[new]
    fn new(schema: &str, wording: &str) -> PyResult<Self> {
        let schema = Schema::from_json(schema).map_err(raise)?;
        training::SummaryChecker::new(schema, wording).map(Self).map_err(raise)
    }

    fn passed(&self, dialogue: &str) -> PyResult<Vec<training::Passed>> {
        dialogue.parse().and_then(|it| self.0.passed(&it)).map_err(raise)
    }

    fn phrases(&self, state: &str) -> PyResult<(String, Vec<training::Phrased>)> {
        self.0.phrases(&serde_json::from_str(state).map_err(raise)?).map_err(raise)
    }
}

#[pyfunction]
pub fn rouge(reference: &str, summary: &str) -> [f64; 3] {
    let mut rouge = turnstate::metrics::Rouge::default();
    rouge.add(reference, summary);
    rouge.means()
}
