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
use crate::error::CompileError;
use crate::grammar::Grammar;
use crate::json::automaton::Automaton;
use crate::json::lower::lower;
use crate::json::options::SchemaOptions;
use crate::json::schema::Source;
use crate::lexeme::{Alphabet, Lexicon};
use crate::mask::Masker;
use crate::runner::Program;
use crate::tools::{self, ReplyParser, ToolRequest};
use crate::util::cache::Cache;
use crate::util::digest::Digester;
use crate::vocabulary::Vocabulary;

const DEFAULT_CACHE_BYTES: usize = 512 << 20;

/// A BLAKE3 hash of a constraint and its options.
type SourceHash = [u8; 32];

/// Turns constraints into [`Grammar`]s for one vocabulary.
///
/// Keep one per model and share it between threads. Its caches hold compiled grammars, and
/// also the masks of strings and numbers, which make even a schema never seen before fast.
pub struct Compiler {
    grammars: Cache<SourceHash, Grammar>,
    /// Lets threads that want the same grammar wait for one compile.
    in_progress: DashMap<
        SourceHash,
        Arc<OnceLock<Result<Grammar, CompileError>>>,
        foldhash::fast::RandomState,
    >,
    lexicon: Lexicon,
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
    /// A compiler whose caches may grow to 512 MiB.
    pub fn new(vocabulary: Vocabulary) -> Self {
        Self::with_cache_bytes(vocabulary, DEFAULT_CACHE_BYTES)
    }

    /// A compiler whose caches together stay within `bytes`. Eviction never changes a mask.
    pub fn with_cache_bytes(vocabulary: Vocabulary, bytes: usize) -> Self {
        let eighths = |count| bytes / 8 * count;
        Self {
            grammars: Cache::new(eighths(3)),
            in_progress: DashMap::default(),
            lexicon: Lexicon::new(Alphabet::new(vocabulary.single_bytes(&[])), eighths(1)),
            masker: Arc::new(Masker::new(vocabulary, eighths(4))),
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
        let source = Source::parse(schema, options)?;
        self.once(source.fingerprint(), || {
            Ok(Program::Json(Arc::new(lower(&source.rules()?, &self.lexicon, options)?)))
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

    /// Compiles a regex in the syntax of Rust's `regex` crate. The whole text must match it.
    pub fn regex(&self, pattern: &str) -> Result<Grammar, CompileError> {
        self.syntax(("regex", pattern), |syntax| notation::regex(syntax, pattern))
    }

    /// Allows exactly one of `members`, each taken as plain text.
    pub fn choice(
        &self,
        members: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Grammar, CompileError> {
        let members: Vec<_> = members.into_iter().collect();
        let texts: Vec<&str> = members.iter().map(AsRef::as_ref).collect();
        self.syntax(("choice", &texts), |_| {
            Ok(Expr::Choice(texts.iter().map(|&text| Expr::Text(text.to_owned())).collect()))
        })
    }

    /// Compiles a grammar in llama.cpp's GBNF or XGrammar's EBNF. It starts at the rule `root`.
    pub fn gbnf(&self, grammar: &str) -> Result<Grammar, CompileError> {
        self.syntax(("gbnf", grammar), |syntax| notation::gbnf(syntax, grammar))
    }

    /// Compiles a grammar in llguidance's dialect of Lark. It starts at the rule `start`, and
    /// `options` apply to its `%json` schemas.
    pub fn lark(&self, grammar: &str, options: &SchemaOptions) -> Result<Grammar, CompileError> {
        self.syntax(("lark", grammar, options), |syntax| notation::lark(syntax, grammar, options))
    }

    /// Compiles a structural tag in XGrammar's JSON format. `options` apply to its schemas.
    pub fn structural_tag(
        &self,
        tag: &str,
        options: &SchemaOptions,
    ) -> Result<Grammar, CompileError> {
        self.syntax(("tag", tag, options), |syntax| tags::structural_tag(syntax, tag, options))
    }

    /// Compiles the replies that a request allows: reasoning, an answer and tool calls.
    pub fn tools(
        &self,
        request: &ToolRequest,
        options: &SchemaOptions,
    ) -> Result<Grammar, CompileError> {
        self.syntax(("tools", request, options), |syntax| {
            tools::constraint(syntax, request, options)
        })
    }

    /// A parser for what [`Self::tools`] allows with the same arguments.
    pub fn reply_parser(
        &self,
        request: &ToolRequest,
        options: &SchemaOptions,
    ) -> Result<ReplyParser, CompileError> {
        let compile_json = |schema: &str, options: &SchemaOptions| self.automaton(schema, options);
        ReplyParser::new(
            &Syntax::new(self.vocabulary(), &self.lexicon, &compile_json),
            request,
            options,
        )
    }

    fn automaton(
        &self,
        schema: &str,
        options: &SchemaOptions,
    ) -> Result<Arc<Automaton>, CompileError> {
        match &self.json_schema(schema, options)?.0.program {
            Program::Json(automaton) => Ok(automaton.clone()),
            Program::Network(_) => unreachable!("a schema compiles to an automaton"),
        }
    }

    /// Compiles the grammar that `write` gives the start of. The cache knows it by `source`,
    /// which must hold all that `write` reads, and tell one kind of constraint from another.
    fn syntax(
        &self,
        source: impl Hash,
        write: impl FnOnce(&mut Syntax<'_>) -> Result<Expr, CompileError>,
    ) -> Result<Grammar, CompileError> {
        self.once(Digester::default().add(source).finish_blake3(), || {
            let compile_json =
                |schema: &str, options: &SchemaOptions| self.automaton(schema, options);
            let mut syntax = Syntax::new(self.vocabulary(), &self.lexicon, &compile_json);
            let start = write(&mut syntax)?;
            Ok(Program::Network(Box::new(Network::new(&syntax, &start)?)))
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
                + self.lexicon.size_bytes()
                + self.masker.size_bytes(),
        }
    }

    fn once(
        &self,
        hash: SourceHash,
        compile: impl FnOnce() -> Result<Program, CompileError>,
    ) -> Result<Grammar, CompileError> {
        self.requests.fetch_add(1, Relaxed);
        if let Some(grammar) = self.grammars.get(&hash) {
            return Ok(grammar);
        }
        let slot = self.in_progress.entry(hash).or_default().clone();
        let result = slot.get_or_init(|| {
            self.grammars.get_or_try_insert(hash, || {
                self.misses.fetch_add(1, Relaxed);
                Ok(Grammar::new(compile()?, self.masker.clone()))
            })
        });
        self.in_progress.remove_if(&hash, |_, current| Arc::ptr_eq(current, &slot));
        result.clone()
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler")
            .field("vocabulary", self.vocabulary())
            .field("caches", &self.cache_stats())
            .finish()
    }
}
