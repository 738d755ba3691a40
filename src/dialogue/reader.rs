use super::Dialogue;
use crate::{Error, Result, limits};
use flate2::bufread::MultiGzDecoder;
use serde_json::Value;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

const GZIP_MAGIC: u8 = 0x1f;

/// Streams the dialogues of a JSONL file, plain or gzipped, or of a file that is one JSON array.
///
/// Each item comes with its place in the file ("line 7"). A bad line is an error of its own, and
/// the lines after it are still read.
pub struct DialogueReader {
    input: Box<dyn BufRead + Send>,
    line: usize,
    started: bool,
    ended: bool,
    array: std::iter::Enumerate<std::vec::IntoIter<Value>>,
}

impl DialogueReader {
    /// Reads the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        std::fs::File::open(path).and_then(Self::new).map_err(Error::io(path))
    }

    /// Reads any stream, such as standard input.
    pub fn new(input: impl Read + Send + 'static) -> std::io::Result<Self> {
        let mut input = BufReader::new(input);
        let input: Box<dyn BufRead + Send> = match input.fill_buf()?.first() {
            Some(&GZIP_MAGIC) => Box::new(BufReader::new(MultiGzDecoder::new(input))),
            _ => Box::new(input),
        };
        let array = Vec::new().into_iter().enumerate();
        Ok(Self { input, line: 0, started: false, ended: false, array })
    }

    /// The next line that is not blank, or the whole file if it opens an array.
    fn record(&mut self) -> Result<Option<String>> {
        const LIMIT: usize = limits::DIALOGUE_BYTES;
        while !self.ended {
            self.line += 1;
            let mut bytes = Vec::new();
            let mut input = self.input.by_ref().take(LIMIT as u64 + 1);
            let mut read = input.read_until(b'\n', &mut bytes);
            let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
            let blank = text.is_empty();
            if !self.started && text.starts_with(b"[") {
                read = input.read_to_end(&mut bytes);
            }
            // After a failed or oversized read there is no line start to go on from.
            self.ended = read.is_err() || bytes.is_empty() || bytes.len() > LIMIT;
            read.map_err(|why| Error::Input(format!("cannot read on: {why}")))?;
            limits::check("its size in bytes", bytes.len(), LIMIT)?;
            if !blank {
                let text = String::from_utf8(bytes)
                    .map_err(|_| Error::Input("not UTF-8 text: save the file as UTF-8".into()))?;
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    fn dialogue(&mut self) -> Result<Option<Dialogue>> {
        let Some(record) = self.record()? else { return Ok(None) };
        let record = record.trim_start_matches('\u{feff}').trim();
        if !std::mem::replace(&mut self.started, true) && record.starts_with('[') {
            let items: Vec<Value> = serde_json::from_str(record)
                .map_err(|why| Error::Input(format!("not a valid JSON array: {why}")))?;
            self.array = items.into_iter().enumerate();
            return Ok(None);
        }
        record.parse().map(Some)
    }
}

impl Iterator for DialogueReader {
    type Item = (String, Result<Dialogue>);

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(dialogue) = self.dialogue().transpose() {
            return Some((format!("line {}", self.line), dialogue));
        }
        let (index, json) = self.array.next()?;
        Some((format!("item {}", index + 1), Dialogue::from_json(json)))
    }
}
