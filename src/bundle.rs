//! Model bundles: a manifest, graphs, weights and a tokenizer, in a folder or in the binary.

use crate::{Error, Result};
use indexmap::IndexMap;
use serde::{Deserialize, de::DeserializeOwned};
use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// The newest format that this release reads.
const FORMAT: u64 = 1;
const MANIFEST: &str = "manifest.json";

pub(crate) type Settings = serde_json::Map<String, serde_json::Value>;
type Embedded = &'static [(&'static str, &'static [u8])];

#[cfg(any(feature = "embedded-tracker", feature = "embedded-summarizer"))]
macro_rules! embed {
    ($folder:literal: $($file:literal),*) => {
        &[$(($file, include_bytes!(concat!("../models/", $folder, "/", $file)))),*]
    };
}

#[cfg(feature = "embedded-tracker")]
static TRACKER: Embedded = embed!("tracker":
    "manifest.json", "tokenizer.json", "schema.json", "tracker.onnx", "tracker.gpu.onnx",
    "tracker.fused.onnx", "tracker.weights");
#[cfg(not(feature = "embedded-tracker"))]
static TRACKER: Embedded = &[];

#[cfg(feature = "embedded-summarizer")]
static SUMMARIZER: Embedded = embed!("summarizer":
    "manifest.json", "tokenizer.json", "encoder.onnx", "encoder.gpu.onnx", "encoder.fused.onnx",
    "encoder.weights", "decoder.onnx", "decoder.gpu.onnx", "decoder.fused.onnx", "decoder.weights");
#[cfg(not(feature = "embedded-summarizer"))]
static SUMMARIZER: Embedded = &[];

/// A file's contents.
#[derive(Clone)]
pub(crate) struct Bytes(Arc<Cow<'static, [u8]>>);

impl std::ops::Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    #[serde(rename = "format")]
    _format: u64,
    kind: String,
    settings: Settings,
    /// The median similarity of its model's probes. See [`Skeleton`](crate::Skeleton).
    skeleton_threshold: Option<f32>,
    /// The weight files of each graph.
    weights: IndexMap<String, Vec<String>>,
    /// The BLAKE3 hash of each file.
    files: IndexMap<String, String>,
    /// The hash of the manifest's own bytes, with this one left empty.
    hash: String,
}

enum Store {
    Embedded(Embedded),
    Folder(PathBuf),
}

pub(crate) struct Bundle {
    store: Store,
    manifest: Manifest,
    /// Whether the caller changed its settings.
    adjusted: bool,
    checked: Mutex<HashSet<String>>,
}

impl Store {
    fn read(&self, name: &str) -> Result<Bytes> {
        let bytes = match self {
            Self::Embedded(files) => (files.iter().find(|(file, _)| *file == name))
                .map(|&(_, bytes)| Cow::Borrowed(bytes))
                .ok_or_else(|| std::io::ErrorKind::NotFound.into()),
            Self::Folder(folder) => std::fs::read(folder.join(name)).map(Cow::Owned),
        };
        bytes.map(|bytes| Bytes(bytes.into())).map_err(|why: std::io::Error| {
            Error::Bundle(format!(
                "cannot read {name} of {self}: {why}. Give a folder that turnstate-train wrote"
            ))
        })
    }

    fn damaged(&self, why: impl std::fmt::Display) -> Error {
        Error::Bundle(format!("{self} is damaged: {why}. Copy or export it again"))
    }
}

impl std::fmt::Display for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Embedded(_) => f.write_str("the embedded bundle"),
            Self::Folder(folder) => write!(f, "the bundle at {}", folder.display()),
        }
    }
}

impl Bundle {
    /// The tracker in `folder`, or the embedded one.
    pub fn tracker(folder: Option<&Path>) -> Result<Self> {
        Self::open(folder, TRACKER, "tracker", &["slot-head", "next-word"])
    }

    /// The summariser in `folder`, or the embedded one. Only its manifest is read.
    pub fn summarizer(folder: Option<&Path>) -> Result<Self> {
        Self::open(folder, SUMMARIZER, "summarizer", &["bart"])
    }

    fn open(folder: Option<&Path>, embedded: Embedded, role: &str, kinds: &[&str]) -> Result<Self> {
        let store = match folder {
            // Files are read on first use, by when the process may be in another folder.
            Some(folder) => Store::Folder(std::path::absolute(folder).map_err(Error::io(folder))?),
            None if embedded.is_empty() => return Err(Self::not_embedded(role)),
            None => Store::Embedded(embedded),
        };
        let invalid = |why| store.damaged(format!("{MANIFEST} is not valid ({why})"));
        let bytes = store.read(MANIFEST)?;
        let json: serde_json::Value = serde_json::from_slice(&bytes).map_err(invalid)?;
        // A newer format may change every other field, so it is checked before any is read.
        if let Some(format) = json["format"].as_u64().filter(|&format| format != FORMAT) {
            return Err(Error::Bundle(format!(
                "{store} has format {format}, and this release reads {FORMAT}: upgrade turnstate"
            )));
        }
        let manifest = Manifest::deserialize(json).map_err(invalid)?;
        let unsigned = String::from_utf8_lossy(&bytes).replacen(&manifest.hash, "", 1);
        if blake3::hash(unsigned.as_bytes()).to_hex().as_str() != manifest.hash {
            return Err(store.damaged(format!("{MANIFEST} does not match its hash")));
        }
        if !kinds.contains(&&*manifest.kind) {
            return Err(Error::Bundle(format!(
                "{store} is a {:?} model, which is not a {role}: give a bundle of kind {}",
                manifest.kind,
                kinds.join(" or ")
            )));
        }
        Ok(Self { store, manifest, adjusted: false, checked: Mutex::default() })
    }

    pub fn not_embedded(role: &str) -> Error {
        Error::Bundle(format!(
            "this build has no {role}: give a bundle's folder, or build with the feature embedded-{role}"
        ))
    }

    pub fn kind(&self) -> &str {
        &self.manifest.kind
    }

    /// A hash of its files.
    pub fn hash(&self) -> &str {
        &self.manifest.hash
    }

    /// A hash of its files and of the settings in force.
    pub fn fingerprint(&self) -> String {
        let Manifest { hash, settings, .. } = &self.manifest;
        blake3::hash(format!("{hash} {}", serde_json::json!(settings)).as_bytes()).to_string()
    }

    /// Puts the caller's settings in place of the manifest's.
    pub fn adjusted(mut self, settings: &Settings) -> Self {
        self.adjusted = !settings.is_empty();
        self.manifest.settings.extend(settings.clone());
        self
    }

    pub fn settings<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.manifest.settings).map_err(|why| self.invalid_settings(why))
    }

    pub fn invalid_settings(&self, why: impl std::fmt::Display) -> Error {
        match self.adjusted {
            true => Error::Input(format!("bad settings for {}: {why}", self.store)),
            false => self.store.damaged(format!("its settings are not valid ({why})")),
        }
    }

    /// Refuses settings that would size a buffer at nothing, or at far more than any model needs.
    pub fn check_sizes(&self, sizes: &[usize]) -> Result<()> {
        match sizes.iter().find(|size| !(1..=1 << 18).contains(*size)) {
            Some(size) => Err(self.invalid_settings(format!("they give a size of {size}"))),
            None => Ok(()),
        }
    }

    /// With none stored, a turn is in the skeleton if the state is at all different without it.
    pub fn skeleton_threshold(&self) -> f32 {
        self.manifest.skeleton_threshold.unwrap_or(1.0)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.manifest.files.keys().map(String::as_str)
    }

    pub fn has(&self, name: &str) -> bool {
        self.manifest.files.contains_key(name)
    }

    /// A file of the bundle, checked against its hash.
    pub fn file(&self, name: &str) -> Result<Bytes> {
        let plain = Path::new(name).file_name().is_some_and(|file| file == name) && name.is_ascii();
        let hash = (self.manifest.files.get(name).filter(|_| plain))
            .ok_or_else(|| self.store.damaged(format!("its manifest does not list {name:?}")))?;
        let bytes = self.store.read(name)?;
        // Embedded files are as sound as the code beside them, and hashing would slow every start.
        if matches!(self.store, Store::Folder(_)) && blake3::hash(&bytes).to_hex().as_str() != hash
        {
            return Err(self.store.damaged(format!("{name} does not match its hash")));
        }
        self.checked.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned());
        Ok(bytes)
    }

    /// Checks the files that nothing has asked for, so that a damaged copy shows at once.
    pub fn check_unread(&self) -> Result<()> {
        let checked = self.checked.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let mut unread = self.manifest.files.keys().filter(|name| !checked.contains(*name));
        unread.try_for_each(|name| self.file(name).map(drop))
    }

    /// The manifest, and every file that it lists.
    #[cfg(any(test, feature = "training"))]
    pub fn files(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let listed =
            self.manifest.files.keys().map(|name| Ok((name.clone(), self.file(name)?.to_vec())));
        listed.chain([Ok((MANIFEST.to_owned(), self.store.read(MANIFEST)?.to_vec()))]).collect()
    }

    /// The weight files that `graph` points into, by name.
    pub fn weights(&self, graph: &str) -> Result<Vec<(String, Bytes)>> {
        let names = (self.manifest.weights.get(graph))
            .ok_or_else(|| self.store.damaged(format!("its manifest has no graph {graph:?}")))?;
        names.iter().map(|name| Ok((name.clone(), self.file(name)?))).collect()
    }
}
