//! Loads a vocabulary from a file or a model, and never the model's weights.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use maskwright::{
    CompileErrorKind, Compiler, Grammar, Vocabulary, VocabularyBuilder, VocabularyError,
};
use maskwright_model::ModelFiles;

use crate::constraint::UserConstraint;
use crate::failure::Failure;
use crate::{input, terminal};

/// For the commands that can do without a tokenizer.
#[derive(clap::Args)]
pub struct TokenizerArgs {
    /// For a constraint that names tokens: a tokenizer.json, a Tekken, GGUF or tiktoken file, or a
    /// model's folder or Hugging Face name [default: one token for each byte]
    #[arg(long, visible_alias = "model")]
    tokenizer: Option<String>,
}

impl TokenizerArgs {
    pub fn compile(&self, constraint: &UserConstraint) -> Result<(Compiler, Grammar), Failure> {
        let vocabulary =
            self.tokenizer.as_deref().map(|name| load(name)?.for_text()).transpose()?;
        let compiler = Compiler::new(vocabulary.unwrap_or_else(Vocabulary::bytes));
        match constraint.compile(&compiler) {
            Ok(grammar) => {
                note_unwritable(&grammar);
                Ok((compiler, grammar))
            }
            Err(failure) if self.tokenizer.is_none() && blames_vocabulary(&failure) => {
                Err(Failure::NoTokenizer(failure.into()))
            }
            Err(failure) => Err(failure),
        }
    }
}

/// Warns of the branches that were dropped because the vocabulary cannot write them.
pub fn note_unwritable(grammar: &Grammar) {
    if let texts @ [_, ..] = grammar.unwritable_texts() {
        let texts = Vec::from_iter(texts.iter().map(terminal::quoted)).join(", ");
        terminal::note(format_args!("The tokenizer cannot write {texts}, so they are left out."));
    }
}

fn blames_vocabulary(failure: &Failure) -> bool {
    let Failure::Compile { source, .. } = failure else { return false };
    matches!(
        source.kind(),
        CompileErrorKind::UnknownToken { .. } | CompileErrorKind::TokenOutOfRange { .. }
    )
}

/// A tokenizer's tokens, read but not yet indexed.
#[derive(Clone)]
pub struct Tokens<'n> {
    name: &'n str,
    builder: VocabularyBuilder,
}

impl Tokens<'_> {
    /// The vocabulary that a model is masked with.
    pub fn for_model(self) -> Result<Vocabulary, Failure> {
        let Self { name, builder } = self;
        let vocabulary = match builder.clone().build() {
            // Some formats name no stop token. No model runs here, so a made-up one will do.
            Err(VocabularyError::NoStopToken) => {
                let stop = builder.next_id();
                builder.stop_tokens([stop]).build()
            }
            built => built,
        };
        vocabulary.map_err(|source| Failure::Tokenizer { name: name.into(), source })
    }

    /// The vocabulary for checking and sampling texts, in which a token writes the same bytes in any
    /// position. Ignoring that a decoder strips the first space changes no verdict: under such a
    /// decoder, any text can still be written, after a lone space token.
    pub fn for_text(self) -> Result<Vocabulary, Failure> {
        Self { builder: self.builder.first_token_bytes([]), ..self }.for_model()
    }
}

/// Tells the formats apart by the file's name, as their own libraries do.
pub fn load(name: &str) -> Result<Tokens<'_>, Failure> {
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
    let builder = builder.map_err(|source| Failure::Tokenizer { name: name.into(), source })?;
    Ok(Tokens { name, builder })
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
