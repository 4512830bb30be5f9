//! Compiles constraints, and remembers them.

use std::fmt;
use std::hash::Hash;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;

use crate::cfg::network::Network;
use crate::cfg::syntax::{Expr, Syntax};
use crate::cfg::{notation, tags};
use crate::error::{CompileError, CompileErrorKind, Location};
use crate::grammar::Grammar;
use crate::json::automaton::Automaton;
use crate::json::lower::lower;
use crate::json::options::SchemaOptions;
use crate::json::schema::Source;
use crate::json::spelling::Spelling;
use crate::lexeme::{Alphabet, LexemeCaches, Lexicon};
use crate::limits::{CompileMeter, Limit, Limits};
use crate::mask::Masker;
use crate::runner::Program;
use crate::tools::{self, ReplyParser, ToolRequest};
use crate::util::cache::{Cache, Weigh};
use crate::util::digest::{Digester, text_bytes};
use crate::vocabulary::Vocabulary;

const WORK_PER_CHOICE: usize = 8;

/// A BLAKE3 hash of a constraint and its options.
type SourceHash = [u8; 32];

/// Turns constraints into [`Grammar`]s for one vocabulary.
///
/// Keep one per model and share it between threads. Its caches hold compiled grammars, and
/// also the masks of strings and numbers, which make even a schema never seen before fast.
pub struct Compiler {
    grammars: Cache<SourceHash, Grammar>,
    /// By a hash of the very text that a schema was compiled from, the hash that it has once parsed.
    spellings: Cache<SourceHash, SourceHash>,
    /// Lets threads that want the same grammar wait for one compile.
    in_progress: DashMap<
        SourceHash,
        Arc<OnceLock<Result<Grammar, CompileError>>>,
        foldhash::fast::RandomState,
    >,
    limits: Limits,
    lexemes: Arc<LexemeCaches>,
    masker: Arc<Masker>,
    requests: AtomicU64,
    misses: AtomicU64,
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
}

impl Compiler {
    /// A compiler with the default [`Limits`].
    pub fn new(vocabulary: Vocabulary) -> Self {
        Self::with_limits(vocabulary, Limits::default())
    }

    /// A compiler that keeps to `limits`, as do the matchers of its grammars.
    pub fn with_limits(vocabulary: Vocabulary, limits: Limits) -> Self {
        let eighths = |count| limits.cache_bytes / 8 * count;
        let for_spellings = eighths(3) / 32;
        let alphabet = Alphabet::new(vocabulary.single_bytes(), vocabulary.texts());
        Self {
            grammars: Cache::new(eighths(3) - for_spellings),
            spellings: Cache::new(for_spellings),
            in_progress: DashMap::default(),
            limits: limits.capped(),
            lexemes: Arc::new(LexemeCaches::new(alphabet.clone(), eighths(1))),
            masker: Arc::new(Masker::new(vocabulary, alphabet, eighths(4))),
            requests: AtomicU64::new(0),
            misses: AtomicU64::new(0),
        }
    }

    /// The vocabulary that grammars are compiled for.
    pub fn vocabulary(&self) -> &Vocabulary {
        self.masker.vocabulary()
    }

    /// Compiles the text of a JSON Schema. Every constraint in it is enforced, or this fails.
    pub fn json_schema(
        &self,
        schema: &str,
        options: &SchemaOptions,
    ) -> Result<Grammar, CompileError> {
        let lexicon = self.begin((schema, &options.resources))?;
        let spelling = Digester::default().add((schema, options)).finish_blake3();
        if let Some(grammar) =
            self.spellings.get(&spelling).and_then(|hash| self.grammars.get(&hash))
        {
            self.requests.fetch_add(1, Relaxed);
            return Ok(grammar);
        }
        let source = Source::parse(schema, options, &lexicon.meter)?;
        let hash = source.fingerprint();
        self.once(hash, || {
            self.spellings.insert(spelling, hash);
            self.lower(&source, &lexicon, options, None)
        })
    }

    /// JSON mode: any value.
    pub fn json_value(&self, options: &SchemaOptions) -> Result<Grammar, CompileError> {
        self.json_schema("{}", options)
    }

    /// JSON mode: any object.
    pub fn json_object(&self, options: &SchemaOptions) -> Result<Grammar, CompileError> {
        self.json_schema(r#"{"type": "object"}"#, options)
    }

    /// Compiles a regex written for Python, JavaScript or Rust. The whole text must match it.
    pub fn regex(&self, pattern: &str) -> Result<Grammar, CompileError> {
        self.syntax("regex", pattern, |syntax| notation::regex(syntax, pattern))
    }

    /// Allows exactly one of `members`, each taken as plain text.
    pub fn choice(
        &self,
        members: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Grammar, CompileError> {
        let members: Vec<_> = members.into_iter().collect();
        let texts: Vec<&str> = members.iter().map(AsRef::as_ref).collect();
        self.syntax("choice", &texts, |syntax| {
            syntax.lexicon.meter.spend(WORK_PER_CHOICE * texts.len()).map_err(whole)?;
            // Without one of its members, a choice would turn that answer into another.
            if let Some(index) = texts.iter().position(|text| !syntax.lexicon.can_write(text)) {
                let at = Location::Pointer { resource: None, pointer: format!("/{index}") };
                let kind = CompileErrorKind::Unwritable { text: texts[index].into() };
                return Err(CompileError::new(at, kind));
            }
            Ok(Expr::Choice(texts.iter().map(|&text| Expr::Text(text.to_owned())).collect()))
        })
    }

    /// Compiles a grammar in llama.cpp's GBNF or XGrammar's EBNF. It starts at the rule `root`.
    pub fn gbnf(&self, grammar: &str) -> Result<Grammar, CompileError> {
        self.syntax("gbnf", grammar, |syntax| notation::gbnf(syntax, grammar))
    }

    /// Compiles a grammar in llguidance's dialect of Lark. It starts at the rule `start`, and
    /// `options` apply to its `%json` schemas.
    pub fn lark(&self, grammar: &str, options: &SchemaOptions) -> Result<Grammar, CompileError> {
        self.syntax("lark", (grammar, options), |syntax| notation::lark(syntax, grammar, options))
    }

    /// Compiles a structural tag in XGrammar's JSON format. `options` apply to its schemas.
    pub fn structural_tag(
        &self,
        tag: &str,
        options: &SchemaOptions,
    ) -> Result<Grammar, CompileError> {
        self.syntax("tag", (tag, options), |syntax| tags::structural_tag(syntax, tag, options))
    }

    /// Compiles the replies that a request allows: reasoning, an answer and tool calls.
    pub fn tools(
        &self,
        request: &ToolRequest,
        options: &SchemaOptions,
    ) -> Result<Grammar, CompileError> {
        self.syntax("tools", (request, options), |syntax| {
            tools::constraint(syntax, request, options)
        })
    }

    /// A parser for what [`Self::tools`] allows with the same arguments.
    pub fn reply_parser(
        &self,
        request: &ToolRequest,
        options: &SchemaOptions,
    ) -> Result<ReplyParser, CompileError> {
        let lexicon = self.begin((request, options))?;
        let compile_json =
            |schema: &str, options: &SchemaOptions, spelling: Option<&Arc<Spelling>>| {
                self.automaton(schema, options, spelling, &lexicon.meter)
            };
        ReplyParser::new(
            &mut Syntax::new(self.vocabulary(), &lexicon, &compile_json),
            request,
            options,
        )
    }

    /// Opens the account of one compile, unless its input is too long.
    fn begin(&self, input: impl Hash) -> Result<Lexicon, CompileError> {
        if text_bytes(input) > self.limits.input_bytes {
            return Err(whole(self.limits.exceeded(Limit::InputBytes)));
        }
        Ok(Lexicon::new(self.lexemes.clone(), CompileMeter::new(self.limits)))
    }

    fn lower(
        &self,
        source: &Source<'_>,
        lexicon: &Lexicon,
        options: &SchemaOptions,
        spelling: Option<&Arc<Spelling>>,
    ) -> Result<Grammar, CompileError> {
        let before = lexicon.meter.spent();
        let automaton = lower(&source.rules()?, lexicon, options, spelling)
            .map_err(|it| lexicon.explain(it))?;
        self.grammar(Program::Json(Arc::new(automaton)), lexicon.meter.spent() - before)
    }

    fn grammar(&self, program: Program, compile_work: usize) -> Result<Grammar, CompileError> {
        let grammar = Grammar::new(program, self.masker.clone(), compile_work, self.limits);
        grammar.check_start().map_err(whole).map(|()| grammar)
    }

    /// A schema that is part of a larger constraint, which is charged the same whether or not the
    /// schema is cached. It waits for no other thread, whose meter may have less left.
    fn automaton(
        &self,
        schema: &str,
        options: &SchemaOptions,
        spelling: Option<&Arc<Spelling>>,
        meter: &CompileMeter,
    ) -> Result<Arc<Automaton>, CompileError> {
        self.requests.fetch_add(1, Relaxed);
        meter.charge(text_bytes(options) / 4);
        let options = &*options.embedded();
        let lexicon = Lexicon::new(self.lexemes.clone(), meter.clone());
        let source = Source::parse(schema, options, &lexicon.meter)?;
        let parsing = lexicon.meter.spent() - meter.spent();
        let mut hash = source.fingerprint();
        if let Some(spelling) = spelling {
            hash = Digester::default().add((hash, spelling.fingerprint)).finish_blake3();
        }
        let grammar = self.cached(hash, || self.lower(&source, &lexicon, options, spelling))?;
        meter.spend(parsing + grammar.0.compile_work).map_err(whole)?;
        match &grammar.0.program {
            Program::Json(automaton) => Ok(automaton.clone()),
            Program::Network(_) => unreachable!("a schema compiles to an automaton"),
        }
    }

    /// Compiles the grammar that `write` gives the start of. The cache knows it by its `kind` and
    /// its `source`, which must hold all that `write` reads.
    fn syntax(
        &self,
        kind: &str,
        source: impl Hash,
        write: impl FnOnce(&mut Syntax<'_>) -> Result<Expr, CompileError>,
    ) -> Result<Grammar, CompileError> {
        let lexicon = self.begin(&source)?;
        self.once(Digester::default().add((kind, source)).finish_blake3(), || {
            let compile_json =
                |schema: &str, options: &SchemaOptions, spelling: Option<&Arc<Spelling>>| {
                    self.automaton(schema, options, spelling, &lexicon.meter)
                };
            let mut syntax = Syntax::new(self.vocabulary(), &lexicon, &compile_json);
            let start = write(&mut syntax)?;
            let network = Network::new(&syntax, &start).map_err(|it| lexicon.explain(it))?;
            self.grammar(Program::Network(Box::new(network)), lexicon.meter.spent())
        })
    }

    /// Counts since the compiler was made, and sizes now.
    pub fn cache_stats(&self) -> CacheStats {
        let misses = self.misses.load(Relaxed);
        CacheStats {
            hits: self.requests.load(Relaxed).saturating_sub(misses),
            misses,
            grammars: self.grammars.len(),
            bytes: self.grammars.size_bytes()
                + self.spellings.size_bytes()
                + self.lexemes.size_bytes()
                + self.masker.size_bytes(),
        }
    }

    fn once(
        &self,
        hash: SourceHash,
        compile: impl FnOnce() -> Result<Grammar, CompileError>,
    ) -> Result<Grammar, CompileError> {
        self.requests.fetch_add(1, Relaxed);
        if let Some(grammar) = self.grammars.get(&hash) {
            return Ok(grammar);
        }
        let slot = self.in_progress.entry(hash).or_default().clone();
        let result = slot.get_or_init(|| self.cached(hash, compile));
        self.in_progress.remove_if(&hash, |_, current| Arc::ptr_eq(current, &slot));
        result.clone()
    }

    fn cached(
        &self,
        hash: SourceHash,
        compile: impl FnOnce() -> Result<Grammar, CompileError>,
    ) -> Result<Grammar, CompileError> {
        self.grammars.get_or_try_insert(hash, || {
            self.misses.fetch_add(1, Relaxed);
            compile()
        })
    }
}

impl Weigh for SourceHash {
    fn size_bytes(&self) -> usize {
        0
    }
}

/// Blames the constraint as a whole.
fn whole(error: impl Into<CompileErrorKind>) -> CompileError {
    CompileError::new(Location::Pointer { resource: None, pointer: String::new() }, error.into())
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler")
            .field("vocabulary", self.vocabulary())
            .field("caches", &self.cache_stats())
            .finish()
    }
}
