//! What can go wrong while compiling or matching.

use std::fmt;

/// A constraint could not be compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{location}: {kind}")]
pub struct CompileError {
    location: Location,
    kind: CompileErrorKind,
}

impl CompileError {
    pub(crate) fn new(location: Location, kind: CompileErrorKind) -> Self {
        Self { location, kind }
    }

    /// A problem with the constraint as a whole.
    pub(crate) fn at_root(kind: impl Into<CompileErrorKind>) -> Self {
        Self::new(Location::root(), kind.into())
    }

    /// Where the problem is.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// What the problem is.
    pub fn kind(&self) -> &CompileErrorKind {
        &self.kind
    }
}

/// A place in the constraint, or in one of its resources.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// A value in a well-formed document.
    Pointer {
        /// The resource's URI, or `None` for the constraint itself.
        resource: Option<String>,
        /// A JSON Pointer, such as `/properties/tags/uniqueItems`.
        pointer: String,
    },
    /// A position in a grammar or a regex, or in JSON that did not parse.
    Text {
        /// The resource's URI, or `None` for the constraint itself.
        resource: Option<String>,
        /// Counted from 1.
        line: usize,
        /// Counted from 1.
        column: usize,
    },
}

impl Location {
    pub(crate) fn root() -> Self {
        Self::Pointer { resource: None, pointer: String::new() }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Keys and URIs are the user's text, and may hold characters that a terminal would obey.
        let (Self::Pointer { resource, .. } | Self::Text { resource, .. }) = self;
        match self {
            Self::Pointer { pointer, .. } if pointer.is_empty() => write!(f, "at the root")?,
            Self::Pointer { pointer, .. } => write!(f, "at {}", pointer.escape_debug())?,
            Self::Text { line, column, .. } => write!(f, "at line {line}, column {column}")?,
        }
        match resource {
            Some(uri) => write!(f, " of {}", uri.escape_debug()),
            None => Ok(()),
        }
    }
}

/// Why a constraint could not be compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CompileErrorKind {
    /// The text is not JSON.
    #[error("malformed JSON: {reason}")]
    MalformedJson {
        /// What the parser expected.
        reason: String,
    },
    /// A keyword's value, or a subschema, has a form that the specification does not allow.
    #[error("invalid schema: expected {expected}")]
    InvalidSchema {
        /// The form that would do.
        expected: &'static str,
    },
    /// A reference leads nowhere.
    #[error(
        "cannot resolve {reference:?}: correct it, or supply its document as a resource \
         (nothing is fetched)"
    )]
    DanglingReference {
        /// The reference as written.
        reference: String,
    },
    /// References lead back to where they started without passing into an item or property.
    #[error("circular reference: a schema may contain itself only inside an item or a property")]
    CircularReference,
    /// A pattern is not a regular expression, or could be read in two ways.
    #[error("invalid pattern at character {offset}: {reason}")]
    InvalidPattern {
        /// Counted in characters, from 0.
        offset: usize,
        /// What is wrong there.
        reason: &'static str,
    },
    /// A grammar, a structural tag or a set of tools is not well formed.
    #[error("{reason}")]
    InvalidGrammar {
        /// What is wrong, with any of the user's text escaped.
        reason: String,
    },
    /// The constraint is valid, but this use of it cannot be enforced exactly.
    #[error("`{keyword}` is not supported here: {reason}")]
    Unsupported {
        /// The keyword.
        keyword: &'static str,
        /// What stands in the way.
        reason: &'static str,
    },
    /// No text satisfies the constraint.
    #[error("unsatisfiable: no text that can be written meets every constraint; relax one")]
    Unsatisfiable,
    /// The constraint needs a text for which the vocabulary has no tokens.
    #[error(
        "the vocabulary has no tokens that write {text:?}; do without it, or use another model"
    )]
    Unwritable {
        /// The text, or one of the characters that would do.
        text: String,
    },
    /// The constraint names a token that the vocabulary does not have.
    #[error("the vocabulary has no token named {name:?}; if it is text, write it as a string")]
    UnknownToken {
        /// The name as written.
        name: String,
    },
    /// The constraint gives a token id that lies beyond the logits.
    #[error("there is no token {token}: the vocabulary's ids are below {width}")]
    TokenOutOfRange {
        /// The id given.
        token: u32,
        /// The vocabulary's logits width.
        width: usize,
    },
    /// The constraint is too large.
    #[error("over the limit of {limit} {what}; simplify the constraint")]
    LimitExceeded {
        /// What was counted.
        what: Limit,
        /// How many are allowed.
        limit: usize,
    },
    /// The caller's [`Cancellation`](crate::Cancellation) stopped the compile.
    #[error("the compile was cancelled")]
    Cancelled,
}

impl CompileErrorKind {
    /// `what` is the plural of what was counted, such as "levels of brackets".
    pub(crate) fn over_fixed_limit(what: &'static str, limit: usize) -> Self {
        Self::LimitExceeded { what: Limit::Fixed(what), limit }
    }
}

/// The limit that a compile went over: a field of [`Limits`](crate::Limits), or a fixed one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// `input_bytes`.
    InputBytes,
    /// `nesting`.
    Nesting,
    /// `automaton_size`.
    AutomatonSize,
    /// `compile_work`.
    CompileWork,
    /// `step_work`, in the search that a vocabulary which lacks some characters can call for.
    StepWork,
    /// One that no setting raises. The text says what was counted, and may change.
    Fixed(&'static str),
}

impl Limit {
    /// The name of the field of [`Limits`](crate::Limits) that raises it, if there is one.
    pub fn setting(self) -> Option<&'static str> {
        self.words().1
    }

    fn words(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::InputBytes => ("bytes of input", Some("input_bytes")),
            Self::Nesting => ("levels of JSON nesting", Some("nesting")),
            Self::AutomatonSize => ("steps to build an automaton", Some("automaton_size")),
            Self::CompileWork => ("steps of compile work", Some("compile_work")),
            Self::StepWork => {
                ("moves in the search for a text that the vocabulary can write", Some("step_work"))
            }
            Self::Fixed(counted) => (counted, None),
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.words() {
            (counted, Some(setting)) => write!(f, "{counted} (`{setting}`)"),
            (counted, None) => f.write_str(counted),
        }
    }
}

/// A matcher was misused or gave up. Its position in the text is unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MatchError {
    /// A token id lies beyond the logits.
    #[error("token {token} is out of range: the vocabulary's ids are below {width}")]
    TokenOutOfRange {
        /// The id given.
        token: u32,
        /// The vocabulary's logits width.
        width: usize,
    },
    /// A mask or logits buffer cannot hold the whole vocabulary.
    #[error("the buffer holds {given} elements but needs at least {needed}")]
    BufferTooShort {
        /// The buffer's length.
        given: usize,
        /// The least length that would do.
        needed: usize,
    },
    /// A request's stop tokens would leave the text no way to end.
    #[error("unusable stop tokens: {reason}")]
    UnusableStopTokens {
        /// Why.
        reason: &'static str,
    },
    /// No valid text is known to fit in the budget.
    #[error("a budget of {max_tokens} tokens is too small: {needed} would do")]
    BudgetTooSmall {
        /// The budget given.
        max_tokens: usize,
        /// A budget that is enough, the stop token included. A valid text may be shorter.
        needed: usize,
    },
    /// The search for an ending, within any budget, found none.
    #[error("found no way to finish the text in the tokens that are left")]
    NoEnding,
    /// More tokens were to be taken back than have been accepted.
    #[error("cannot roll back {count} tokens: only {accepted} have been accepted")]
    RollbackTooFar {
        /// How many were asked for.
        count: usize,
        /// How many there are.
        accepted: usize,
    },
    /// A tree of drafts does not list each parent before its children.
    #[error("draft node {node} does not come after its parent")]
    DraftParentNotEarlier {
        /// The child's index.
        node: usize,
    },
    /// Forced tokens were asked for, but the vocabulary cannot split text as the model does.
    #[error("the vocabulary has no encoder; give it the model's tokenizer")]
    NoEncoder,
    /// Deciding what may come next took too much work.
    #[error("one step went over the limit of {limit} moves (`step_work`); simplify the constraint")]
    LimitExceeded {
        /// How many moves are allowed.
        limit: usize,
    },
    /// Remembering the text took too much memory.
    #[error(
        "the sequence went over the limit of {limit} bytes (`sequence_bytes`); simplify the constraint"
    )]
    SequenceTooLarge {
        /// How many bytes are allowed.
        limit: usize,
    },
}
