//! Compiles constraints: picks the front end (`input`), meters its work, and keeps the result
//! (`cache`). On request it says what a constraint became (`explain`).
//!
//! Invariant: whether a constraint compiles never depends on what the caches hold. A part that is
//! found in a cache is charged the work that it took to build.

mod cache;
mod explain;
mod input;

use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use self::cache::GrammarCache;
use self::input::{GrammarInput, Input};
use crate::cancellation::Cancellation;
use crate::cfg::network::Network;
use crate::cfg::syntax::Syntax;
use crate::constraint::{ANY_OBJECT, ANY_VALUE, Constraint};
use crate::error::{CompileError, CompileErrorKind};
use crate::grammar::{Compiled, Grammar, GrammarSource};
use crate::json::automaton::Automaton;
use crate::json::lower::lower;
use crate::json::options::SchemaOptions;
use crate::json::schema::Source;
use crate::json::spelling::Spelling;
use crate::lexeme::{Alphabet, LexemeCaches, Lexicon};
use crate::limits::{CompileMeter, Limit, Limits};
use crate::mask::Masker;
use crate::runner::Program;
use crate::tools::{ReplyParser, ToolRequest};
use crate::util::digest::{Digester, text_bytes};
use crate::vocabulary::Vocabulary;

/// Turns constraints into [`Grammar`]s for one vocabulary.
///
/// Keep one per model and share it between threads. Its caches hold compiled grammars, and
/// also the masks of strings and numbers, which make even a schema never seen before fast.
pub struct Compiler {
    grammars: GrammarCache,
    limits: Limits,
    lexemes: Arc<LexemeCaches>,
    masker: Arc<Masker>,
}

/// How a [`Compiler`]'s caches are doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// Requests that were answered without compiling.
    pub hits: u64,
    /// Requests that were compiled, successfully or not.
    pub misses: u64,
    /// Grammars in the cache now.
    pub grammars: usize,
    /// The size of all the caches together.
    pub bytes: usize,
    /// Masks that were found in the mask cache. A matcher reports its lookups 64 at a time, and the
    /// rest when it is dropped. Near the end of a token budget, masks are not looked up.
    pub mask_hits: u64,
    /// Masks that were looked up and had to be computed.
    pub mask_misses: u64,
    /// Masks of single strings, numbers and terminals that were found in the cache which all
    /// grammars share. They are looked up to compute a mask.
    pub lexeme_mask_hits: u64,
    /// Those that had to be computed, by a scan of the vocabulary. These are the slow steps.
    pub lexeme_mask_misses: u64,
}

impl Compiler {
    /// A compiler with the default [`Limits`].
    pub fn new(vocabulary: Vocabulary) -> Self {
        Self::with_limits(vocabulary, Limits::default())
    }

    /// A compiler that keeps to `limits`, as do the matchers of its grammars.
    pub fn with_limits(vocabulary: Vocabulary, limits: Limits) -> Self {
        let eighths = |count| limits.cache_bytes / 8 * count;
        let alphabet = Alphabet::new(vocabulary.single_bytes(), vocabulary.texts());
        Self {
            grammars: GrammarCache::new(eighths(3)),
            limits: limits.capped(),
            lexemes: Arc::new(LexemeCaches::new(alphabet.clone(), eighths(1))),
            masker: Arc::new(Masker::new(vocabulary, alphabet, eighths(4))),
        }
    }

    /// The vocabulary that grammars are compiled for.
    pub fn vocabulary(&self) -> &Vocabulary {
        self.masker.vocabulary()
    }

    /// Compiles a constraint of any kind. All of it is enforced, or this fails.
    ///
    /// `options` apply to the JSON Schemas in it, if it has any. The methods for each kind, such as
    /// [`Self::json_schema`], do the same with borrowed text.
    pub fn compile(
        &self,
        constraint: &Constraint,
        options: &SchemaOptions,
    ) -> Result<Grammar, CompileError> {
        self.compile_input(Input::new(constraint, options), None)
    }

    /// As [`Self::compile`], but fails with [`CompileErrorKind::Cancelled`] soon after another
    /// thread calls [`Cancellation::cancel`].
    ///
    /// Other calls are not affected, even those for the same constraint. If this call is waiting
    /// for one of those, it goes on waiting. A compile that is nearly done may still succeed.
    pub fn compile_cancellable(
        &self,
        constraint: &Constraint,
        options: &SchemaOptions,
        cancellation: &Cancellation,
    ) -> Result<Grammar, CompileError> {
        if cancellation.is_cancelled() {
            return Err(CompileError::at_root(CompileErrorKind::Cancelled));
        }
        self.compile_input(Input::new(constraint, options), Some(cancellation))
    }

    /// Compiles the text of a JSON Schema. Every constraint in it is enforced, or this fails.
    pub fn json_schema(
        &self,
        schema: &str,
        options: &SchemaOptions,
    ) -> Result<Grammar, CompileError> {
        self.compile_schema(schema, options, None)
    }

    /// JSON mode: any value.
    pub fn json_value(&self, options: &SchemaOptions) -> Result<Grammar, CompileError> {
        self.json_schema(ANY_VALUE, options)
    }

    /// JSON mode: any object.
    pub fn json_object(&self, options: &SchemaOptions) -> Result<Grammar, CompileError> {
        self.json_schema(ANY_OBJECT, options)
    }

    /// Compiles a regex written for Python, JavaScript or Rust. The whole text must match it.
    pub fn regex(&self, pattern: &str) -> Result<Grammar, CompileError> {
        self.compile_grammar(&GrammarInput::Regex(pattern), None)
    }

    /// Allows exactly one of `members`, each taken as plain text.
    pub fn choice(
        &self,
        members: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Grammar, CompileError> {
        let members: Vec<_> = members.into_iter().collect();
        let texts = members.iter().map(AsRef::as_ref).collect();
        self.compile_grammar(&GrammarInput::Choice(texts), None)
    }

    /// Compiles a grammar in llama.cpp's GBNF or XGrammar's EBNF. It starts at the rule `root`.
    pub fn gbnf(&self, grammar: &str) -> Result<Grammar, CompileError> {
        self.compile_grammar(&GrammarInput::Gbnf(grammar), None)
    }

    /// Compiles a grammar in llguidance's dialect of Lark. It starts at the rule `start`, and
    /// `options` apply to its `%json` schemas.
    pub fn lark(&self, grammar: &str, options: &SchemaOptions) -> Result<Grammar, CompileError> {
        self.compile_grammar(&GrammarInput::Lark(grammar, options), None)
    }

    /// Compiles a structural tag in XGrammar's JSON format. `options` apply to its schemas.
    pub fn structural_tag(
        &self,
        tag: &str,
        options: &SchemaOptions,
    ) -> Result<Grammar, CompileError> {
        self.compile_grammar(&GrammarInput::StructuralTag(tag, options), None)
    }

    /// Compiles the replies that a request allows: reasoning, an answer and tool calls.
    pub fn tools(
        &self,
        request: &ToolRequest,
        options: &SchemaOptions,
    ) -> Result<Grammar, CompileError> {
        self.compile_grammar(&GrammarInput::Tools(request, options), None)
    }

    /// A parser for what [`Self::tools`] allows with the same arguments.
    pub fn reply_parser(
        &self,
        request: &ToolRequest,
        options: &SchemaOptions,
    ) -> Result<ReplyParser, CompileError> {
        self.check_length((request, options))?;
        self.with_syntax(&self.lexicon(None), |syntax| ReplyParser::new(syntax, request, options))
    }

    /// Counts since the compiler was made, and sizes now.
    pub fn cache_stats(&self) -> CacheStats {
        let (hits, misses) = self.grammars.hits_and_misses();
        let [(mask_hits, mask_misses), (lexeme_mask_hits, lexeme_mask_misses)] =
            self.masker.counts();
        CacheStats {
            hits,
            misses,
            grammars: self.grammars.len(),
            bytes: self.grammars.size_bytes()
                + self.lexemes.size_bytes()
                + self.masker.size_bytes(),
            mask_hits,
            mask_misses,
            lexeme_mask_hits,
            lexeme_mask_misses,
        }
    }

    fn compile_input(
        &self,
        input: Input<'_>,
        cancellation: Option<&Cancellation>,
    ) -> Result<Grammar, CompileError> {
        match input {
            Input::Schema(schema, options) => self.compile_schema(schema, options, cancellation),
            Input::Grammar(input) => self.compile_grammar(&input, cancellation),
        }
    }

    fn compile_schema(
        &self,
        schema: &str,
        options: &SchemaOptions,
        cancellation: Option<&Cancellation>,
    ) -> Result<Grammar, CompileError> {
        self.check_length((schema, &options.resources))?;
        let text_hash = Digester::default().add((schema, options)).finish_blake3();
        if let Some(grammar) = self.grammars.get_by_text(text_hash) {
            return Ok(grammar);
        }
        let lexicon = self.lexicon(cancellation);
        let source = unless_cancelled(&lexicon, || Source::parse(schema, options, &lexicon.meter))?;
        let key = source.fingerprint();
        let grammar = self.grammars.get_or_wait(key, || {
            let constraint = Constraint::JsonSchema(schema.into());
            let kept = GrammarSource { constraint, options: options.clone() };
            self.lower(&source, &lexicon, options, None, Some(kept))
        })?;
        self.grammars.remember_text(text_hash, key);
        Ok(grammar)
    }

    fn compile_grammar(
        &self,
        input: &GrammarInput<'_>,
        cancellation: Option<&Cancellation>,
    ) -> Result<Grammar, CompileError> {
        self.check_length(input)?;
        self.grammars.get_or_wait(Digester::default().add(input).finish_blake3(), || {
            let lexicon = self.lexicon(cancellation);
            let network = unless_cancelled(&lexicon, || {
                self.with_syntax(&lexicon, |syntax| {
                    let start = input.write(syntax)?;
                    Network::new(syntax, &start).map_err(|it| lexicon.blame_vocabulary(it))
                })
            })?;
            self.grammar(
                Program::Network(Box::new(network)),
                input.to_source(),
                lexicon.meter.spent(),
            )
        })
    }

    fn check_length(&self, input: impl Hash) -> Result<(), CompileError> {
        if text_bytes(input) > self.limits.input_bytes {
            return Err(CompileError::at_root(self.limits.exceeded(Limit::InputBytes)));
        }
        Ok(())
    }

    /// The lexicon of a new compile, whose meter is at zero.
    fn lexicon(&self, cancellation: Option<&Cancellation>) -> Lexicon {
        let meter = CompileMeter::new(self.limits).cancelled_by(cancellation.cloned());
        Lexicon::new(self.lexemes.clone(), meter)
    }

    /// Gives `work` an empty grammar, whose JSON Schemas this compiler compiles.
    fn with_syntax<T>(&self, lexicon: &Lexicon, work: impl FnOnce(&mut Syntax<'_>) -> T) -> T {
        let compile_json =
            |schema: &str, options: &SchemaOptions, spelling: Option<&Arc<Spelling>>| {
                self.embedded_schema(schema, options, spelling, &lexicon.meter)
            };
        work(&mut Syntax::new(self.vocabulary(), lexicon, &compile_json))
    }

    /// Compiles a schema that is part of a larger constraint, and charges that constraint's `meter`.
    /// It does not wait for another thread's compile of the schema, which could fail only because
    /// that thread's meter has less left.
    fn embedded_schema(
        &self,
        schema: &str,
        options: &SchemaOptions,
        spelling: Option<&Arc<Spelling>>,
        meter: &CompileMeter,
    ) -> Result<Arc<Automaton>, CompileError> {
        meter.charge(text_bytes(options) / 4);
        let options = &*options.embedded();
        let lexicon = Lexicon::new(self.lexemes.clone(), meter.clone());
        let source = Source::parse(schema, options, &lexicon.meter)?;
        let parsing = lexicon.meter.spent() - meter.spent();
        // This differs from the key of the same schema alone, whose grammar keeps its text.
        let spelled = spelling.map(|spelling| spelling.fingerprint);
        let key = Digester::default().add((source.fingerprint(), spelled)).finish_blake3();
        let grammar = self
            .grammars
            .get_or_compile(key, || self.lower(&source, &lexicon, options, spelling, None))?;
        meter.spend(parsing + grammar.0.compile_work).map_err(CompileError::at_root)?;
        match &grammar.0.program {
            Program::Json(automaton) => Ok(automaton.clone()),
            Program::Network(_) => unreachable!("a schema compiles to an automaton"),
        }
    }

    fn lower(
        &self,
        source: &Source<'_>,
        lexicon: &Lexicon,
        options: &SchemaOptions,
        spelling: Option<&Arc<Spelling>>,
        kept: Option<GrammarSource>,
    ) -> Result<Grammar, CompileError> {
        let before = lexicon.meter.spent();
        let automaton = unless_cancelled(lexicon, || {
            lower(&source.rules()?, lexicon, options, spelling)
                .map_err(|it| lexicon.blame_vocabulary(it))
        })?;
        self.grammar(Program::Json(Arc::new(automaton)), kept, lexicon.meter.spent() - before)
    }

    fn grammar(
        &self,
        program: Program,
        source: Option<GrammarSource>,
        compile_work: usize,
    ) -> Result<Grammar, CompileError> {
        let grammar = Grammar(Arc::new(Compiled {
            id: Grammar::next_id(),
            program,
            masker: self.masker.clone(),
            lexemes: self.lexemes.clone(),
            source,
            compile_work,
            limits: self.limits,
        }));
        grammar.check_start().map_err(CompileError::at_root).map(|()| grammar)
    }
}

/// To the code in `work`, a cancellation looks like a limit: it fails, or skips an optional step.
/// Either way its result must not be used or cached.
fn unless_cancelled<T>(
    lexicon: &Lexicon,
    work: impl FnOnce() -> Result<T, CompileError>,
) -> Result<T, CompileError> {
    let result = work();
    if lexicon.meter.is_cancelled() {
        return Err(CompileError::at_root(CompileErrorKind::Cancelled));
    }
    result
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler")
            .field("vocabulary", self.vocabulary())
            .field("caches", &self.cache_stats())
            .finish()
    }
}
