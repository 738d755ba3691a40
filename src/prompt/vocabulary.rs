use crate::{Error, Result};
use tokenizers::{DecodeOptions, EncodeOptions, Tokenizer};

/// A bundle's tokenizer. Text that looks like a control token, such as `[SEP]`, stays text.
pub(crate) struct Vocabulary {
    tokenizer: Tokenizer,
    options: EncodeOptions,
}

fn damaged(why: impl std::fmt::Display) -> Error {
    Error::Bundle(format!("the bundle's tokenizer is not valid ({why}): export the bundle again"))
}

impl Vocabulary {
    pub fn new(json: &[u8]) -> Result<Self> {
        let options = EncodeOptions::no_specials()
            .with_encode_special_tokens(true)
            .without_padding()
            .without_truncation();
        Ok(Self { tokenizer: tokenizers::from_bytes(json).map_err(damaged)?, options })
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let mut tokens = Vec::new();
        self.tokenizer.encode_into(text, &self.options, &mut tokens).map_err(damaged)?;
        Ok(tokens.into_iter().map(u32::from).collect())
    }

    pub fn decode(&self, ids: &[u32]) -> Result<String> {
        self.tokenizer.decode(ids, &DecodeOptions::default()).map_err(damaged)
    }

    /// The id of a control token.
    pub fn id(&self, token: &str) -> Result<u32> {
        self.find(token).ok_or_else(|| damaged(format!("it has no {token}")))
    }

    pub fn has(&self, token: &str) -> bool {
        self.find(token).is_some()
    }

    pub fn find(&self, token: &str) -> Option<u32> {
        self.tokenizer.token_to_id(token)
    }
}
