//! Why a command could not do its job, and the exit codes.

use std::io;
use std::process::ExitCode;

use maskwright::{CompileError, MatchError, VocabularyError};
use maskwright_model::ModelError;

use crate::terminal;

/// The text is refused, or the reply is incomplete.
pub const NO: u8 = 1;
/// The schema or the call is bad. clap uses the same code.
const BAD_CALL: u8 = 2;
/// What a shell reports of any program whose reader has left.
const CLOSED_PIPE: u8 = 141;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("cannot read {name}: {source}")]
    Read { name: String, source: io::Error },
    #[error("{name} is not UTF-8 at line {line}; save it as UTF-8")]
    NotUtf8 { name: String, line: usize },
    #[error("standard input can be read only once; give `-` for one file at most")]
    InputUsedTwice,
    #[error("{name}: {source}")]
    Compile { name: String, source: CompileError },
    #[error("{name}: {source}")]
    Tokenizer { name: String, source: VocabularyError },
    #[error(
        "the reply was cut off at {max_tokens} tokens and is not complete; raise --max-tokens, \
         or if the model repeats itself, raise --temperature or add maxLength and maxItems"
    )]
    CutOff { max_tokens: usize },
    #[error("found no way to finish the sample {text:?}")]
    NoEnding { text: String },
    #[error(transparent)]
    Match(#[from] MatchError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("cannot write the output: {0}")]
    Write(#[from] io::Error),
}

impl Failure {
    /// Tells the user, unless they have stopped listening.
    pub fn report(self) -> ExitCode {
        let code = match &self {
            Self::Write(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return CLOSED_PIPE.into();
            }
            Self::CutOff { .. } => NO,
            _ => BAD_CALL,
        };
        terminal::note(format_args!("error: {self}"));
        code.into()
    }
}
