//! Soft prompts: vectors that a frozen encoder reads before the source.

use crate::{Error, Result};
use half::f16;
use safetensors::{Dtype, SafeTensors};
use std::sync::Arc;

/// It is cheap to clone.
#[derive(Clone)]
pub(crate) struct SoftPrompt {
    pub(super) shape: [usize; 3],
    pub(super) values: Arc<[f32]>,
}

impl SoftPrompt {
    /// Reads a safetensors file with one float16 tensor, `prompt`, of `most` tokens or fewer.
    pub(super) fn new(name: &str, file: &[u8], width: usize, most: usize) -> Result<Self> {
        let bad = |why: String| {
            Error::Bundle(format!(
                "{name} is not a prompt for this summariser: {why}. Make one with `turnstate-train sapt tune`"
            ))
        };
        let tensor = SafeTensors::deserialize(file).and_then(|it| it.tensor("prompt"));
        let tensor = tensor.map_err(|why| bad(why.to_string()))?;
        let values = tensor.data().as_chunks().0.iter().map(|it| f16::from_le_bytes(*it).to_f32());
        match (tensor.dtype(), tensor.shape()) {
            (Dtype::F16, &[tokens, own]) if own == width && (1..=most).contains(&tokens) => {
                Ok(Self { shape: [1, tokens, width], values: values.collect() })
            }
            (dtype, shape) => {
                Err(bad(format!("it is {dtype} {shape:?}, and not F16 [1 to {most}, {width}]")))
            }
        }
    }

    pub(super) fn tokens(&self) -> usize {
        self.shape[1]
    }
}
