//! Loads a vocabulary from a file or a model, and never the model's weights.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use maskwright::{Compiler, Grammar, Vocabulary, VocabularyBuilder, VocabularyError};
use maskwright_model::ModelFiles;

use crate::constraint::Constraint;
use crate::failure::Failure;
use crate::input;

/// For the commands that can do without a tokenizer.
#[derive(clap::Args)]
pub struct TokenizerArgs {
    /// For a constraint that names tokens: a tokenizer.json, a Tekken, GGUF or tiktoken file, or a
    /// model's folder or Hugging Face name [default: one token for each byte]
    #[arg(long, visible_alias = "model")]
    tokenizer: Option<String>,
}

impl TokenizerArgs {
    pub fn compile(&self, constraint: &Constraint) -> Result<(Compiler, Grammar), Failure> {
        let vocabulary = self.tokenizer.as_deref().map(load).transpose()?;
        let compiler = Compiler::new(vocabulary.unwrap_or_else(Vocabulary::bytes));
        match constraint.compile(&compiler) {
            Ok(grammar) => Ok((compiler, grammar)),
            Err(failure) if self.tokenizer.is_none() && blames_vocabulary(&failure) => {
                Err(Failure::NoTokenizer(failure.into()))
            }
            Err(failure) => Err(failure),
        }
    }
}

fn blames_vocabulary(failure: &Failure) -> bool {
    let Failure::Compile { source, .. } = failure else { return false };
    source.kind().to_string().contains("the vocabulary")
}

/// Tells the formats apart by the file's name, as their own libraries do.
pub fn load(name: &str) -> Result<Vocabulary, Failure> {
    let path = Path::new(name);
    let file_name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let builder = match file_name.rsplit_once('.') {
        Some((_, "gguf")) => {
            read_gguf(path).map_err(|source| Failure::Read { name: name.into(), source })?
        }
        Some((stem, "json")) if stem.contains("tekken") => {
            VocabularyBuilder::from_tekken(&input::read(path)?)
        }
        Some((_, "json")) => VocabularyBuilder::from_tokenizer_json(&input::read(path)?),
        _ if path.is_file() => VocabularyBuilder::from_tiktoken(&input::read(path)?),
        _ => {
            VocabularyBuilder::from_tokenizer_json(&ModelFiles::open(name)?.text("tokenizer.json")?)
        }
    };
    let vocabulary = builder.and_then(|builder| match builder.clone().build() {
        // Some formats do not say which token stops a model, and no model is here to care.
        Err(VocabularyError::NoStopToken) => {
            let stop = builder.next_id();
            builder.stop_tokens([stop]).build()
        }
        built => built,
    });
    vocabulary.map_err(|source| Failure::Tokenizer { name: name.into(), source })
}

/// Reads ever longer prefixes until one holds the metadata.
fn read_gguf(path: &Path) -> io::Result<Result<VocabularyBuilder, VocabularyError>> {
    let (file, mut prefix) = (File::open(path)?, Vec::new());
    loop {
        let builder = VocabularyBuilder::from_gguf(&prefix);
        match builder {
            Err(VocabularyError::TruncatedGguf { needed })
                if (&file).take(needed as u64).read_to_end(&mut prefix)? > 0 => {}
            _ => return Ok(builder),
        }
    }
}
