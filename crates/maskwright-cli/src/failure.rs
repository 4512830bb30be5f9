//! Why a command could not do its job, and the exit codes.

use std::io;
use std::process::ExitCode;

use maskwright::{CompileError, MatchError, VocabularyError};
use maskwright_model::ModelError;
use maskwright_server::ServeError;

use crate::terminal;

/// The text is refused, or the budget shortened the reply.
pub const NO: u8 = 1;
/// The constraint or the call is bad. clap uses the same code.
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
    #[error("{0}; give --tokenizer to use a model's own tokens")]
    NoTokenizer(Box<Self>),
    #[error("--family, --tool-choice and --no-parallel-calls apply only to --tools")]
    NoTools,
    #[error("--thinking-budget applies only to --tools, --schema, --json and --json-object")]
    NoRoomToThink,
    #[error("{name} defines no tools; expected an array of them, or an object with one as `tools`")]
    EmptyTools { name: String },
    #[error("{name}: {source}")]
    Tokenizer { name: String, source: VocabularyError },
    #[error("--max-tokens {max_tokens} is too small for a valid reply: {needed} would do")]
    BudgetTooSmall { max_tokens: usize, needed: usize },
    #[error(
        "the reply is valid, but not what the model meant: after {after_tokens} tokens it was \
         steered to an end within {max_tokens}. Raise --max-tokens, or if the model repeats \
         itself, raise --temperature or bound the constraint's lengths and counts"
    )]
    Shortened { after_tokens: usize, max_tokens: usize },
    #[error("the reply is valid, but cannot be read back as calls")]
    Unreadable,
    #[error(transparent)]
    Match(#[from] MatchError),
    #[error(transparent)]
    Model(ModelError),
    #[error("{0}; set MASKWRIGHT_API_KEY, or give --api-key-file")]
    NoKey(ServeError),
    #[error(transparent)]
    Serve(ServeError),
    #[error("cannot write the output: {0}")]
    Write(#[from] io::Error),
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        match error {
            ModelError::Match(MatchError::BudgetTooSmall { max_tokens, needed }) => {
                Self::BudgetTooSmall { max_tokens, needed }
            }
            error => Self::Model(error),
        }
    }
}

impl From<ServeError> for Failure {
    fn from(error: ServeError) -> Self {
        match error {
            ServeError::KeyRequired { .. } => Self::NoKey(error),
            error => Self::Serve(error),
        }
    }
}

impl Failure {
    /// Tells the user, unless they have stopped listening.
    pub fn report(self) -> ExitCode {
        let code = match &self {
            Self::Write(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return CLOSED_PIPE.into();
            }
            Self::Shortened { .. } => NO,
            _ => BAD_CALL,
        };
        terminal::note(format_args!("error: {self}"));
        code.into()
    }
}
