//! Finds a model's files, in a folder or on the Hugging Face hub.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, HFError, HFRepositorySync, RepoTypeModel};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::de::DeserializeOwned;

use crate::error::ModelError;

/// Smaller files arrive too quickly to be worth mentioning.
const ANNOUNCED_BYTES: u64 = 20_000_000;

/// Where a model's files come from. Each is downloaded when first needed, to the standard cache.
pub struct ModelFiles {
    name: String,
    /// `None` if the name is a folder.
    hub: Option<HFRepositorySync<RepoTypeModel>>,
}

impl ModelFiles {
    /// Takes a folder, or else a hub name such as `Qwen/Qwen3-0.6B`.
    pub fn open(name: &str) -> Result<Self, ModelError> {
        let mut files = Self { name: name.into(), hub: None };
        if !Path::new(name).is_dir() {
            let (owner, model) = name
                .split_once('/')
                .filter(|(owner, model)| is_hub_word(owner) && is_hub_word(model))
                .ok_or_else(|| ModelError::UnknownModel { name: name.into() })?;
            let client = HFClientSync::new().map_err(|error| files.failed("files", error))?;
            files.hub = Some(client.model(owner, model));
        }
        Ok(files)
    }

    /// The text of one file, such as `tokenizer.json`.
    pub fn text(&self, file: &str) -> Result<String, ModelError> {
        self.optional_text(file)?.ok_or_else(|| self.missing(file))
    }

    pub(crate) fn optional_text(&self, file: &str) -> Result<Option<String>, ModelError> {
        let text = self.find(file)?.map(fs::read_to_string).transpose();
        text.map_err(|error| ModelError::bad_file(file, error))
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, file: &str) -> Result<T, ModelError> {
        self.optional_json(file)?.ok_or_else(|| self.missing(file))
    }

    pub(crate) fn optional_json<T: DeserializeOwned>(
        &self,
        file: &str,
    ) -> Result<Option<T>, ModelError> {
        let value = self.optional_text(file)?.map(|text| serde_json::from_str(&text)).transpose();
        value.map_err(|error| ModelError::bad_file(file, error))
    }

    /// The file's path, or `None` if the model has no such file.
    pub(crate) fn find(&self, file: &str) -> Result<Option<PathBuf>, ModelError> {
        let Some(hub) = &self.hub else {
            return Ok(Some(Path::new(&self.name).join(file)).filter(|path| path.exists()));
        };
        let request = || hub.download_file().filename(file);
        // The cache is asked first, so that a downloaded model starts at once and offline.
        let path = match request().local_files_only(true).send() {
            Err(HFError::LocalEntryNotFound { .. }) => {
                request().progress(DownloadBar::new(&self.name, file)).send()
            }
            cached => cached,
        };
        match path {
            Ok(path) => Ok(Some(path)),
            Err(HFError::EntryNotFound { .. }) => Ok(None),
            Err(error) => Err(self.failed(file, error)),
        }
    }

    /// Whether the file can be had without asking the hub.
    pub(crate) fn is_at_hand(&self, file: &str) -> bool {
        match &self.hub {
            Some(hub) => hub.download_file().filename(file).local_files_only(true).send().is_ok(),
            None => Path::new(&self.name).join(file).exists(),
        }
    }

    pub(crate) fn missing(&self, file: &str) -> ModelError {
        ModelError::MissingFile { model: self.name.clone(), file: file.into() }
    }

    fn failed(&self, file: &str, error: HFError) -> ModelError {
        ModelError::Download { model: self.name.clone(), file: file.into(), source: error.into() }
    }
}

/// Keeps a mistyped path from being sent to the hub as part of a URL.
fn is_hub_word(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// A progress bar on standard error.
struct DownloadBar(ProgressBar);

impl DownloadBar {
    fn new(model: &str, file: &str) -> Self {
        let layout = "{msg}\n{wide_bar} {decimal_bytes}/{decimal_total_bytes}, {eta} left";
        let bar = ProgressBar::no_length()
            .with_style(ProgressStyle::with_template(layout).expect("the layout is valid"))
            .with_message(format!("Downloading {} of {model}", file.escape_debug()))
            .with_finish(ProgressFinish::AndClear);
        Self(bar)
    }
}

impl ProgressHandler for DownloadBar {
    fn on_progress(&self, event: &ProgressEvent) {
        let (Self(bar), ProgressEvent::Download(event)) = (self, event) else { return };
        match event {
            DownloadEvent::Start { total_bytes, .. } => {
                bar.set_length(*total_bytes);
                // With no terminal for a progress bar, print one line that explains the wait.
                if bar.is_hidden() && *total_bytes >= ANNOUNCED_BYTES {
                    let megabytes = total_bytes / 1_000_000;
                    _ = writeln!(io::stderr(), "{} ({megabytes} MB)", bar.message());
                }
            }
            DownloadEvent::Progress { files } => {
                files.iter().for_each(|file| bar.set_position(file.bytes_completed));
            }
            DownloadEvent::AggregateProgress { bytes_completed, .. } => {
                bar.set_position(*bytes_completed);
            }
            DownloadEvent::Complete => bar.finish_and_clear(),
        }
    }
}
