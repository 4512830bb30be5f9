//! A constraint and a text to write under it. `examples/limits.rs` times the same jobs.

use std::error::Error;
use std::fmt::Display;

use maskwright::{
    CompileError, Compiler, Grammar, KeyOrder, MatcherOptions, SchemaOptions, TokenId, Tool,
    ToolFamily, ToolRequest, Vocabulary,
};

pub enum Constraint {
    Schema(String),
    AnyOrder(String),
    Regex(String),
    Choice(Vec<String>),
    Gbnf(String),
    Tools(Vec<Tool>),
}

pub struct Job {
    pub constraint: Constraint,
    text: String,
    options: MatcherOptions,
    forks: bool,
    ends: bool,
}

impl Constraint {
    pub fn compile(&self, compiler: &Compiler) -> Result<Grammar, CompileError> {
        let options = SchemaOptions::default();
        match self {
            Self::Schema(schema) => compiler.json_schema(schema, &options),
            Self::AnyOrder(schema) => {
                compiler.json_schema(schema, &options.key_order(KeyOrder::Any))
            }
            Self::Regex(pattern) => compiler.regex(pattern),
            Self::Choice(members) => compiler.choice(members),
            Self::Gbnf(grammar) => compiler.gbnf(grammar),
            Self::Tools(tools) => {
                let request = ToolRequest::new(ToolFamily::named("hermes")?, tools.clone());
                compiler.tools(&request, &options)
            }
        }
    }

    pub fn writing(self, text: impl Into<String>) -> Job {
        let options = MatcherOptions::default();
        Job { constraint: self, text: text.into(), options, forks: false, ends: false }
    }
}

impl Job {
    pub fn within(self, max_tokens: usize) -> Self {
        Self { options: self.options.max_tokens(max_tokens), ..self }
    }

    /// Goes on with a clone after each byte, and at last rolls all of them back.
    pub fn forking(self) -> Self {
        Self { forks: true, ..self }
    }

    /// Asks for an ending after the text.
    pub fn ending(self) -> Self {
        Self { ends: true, ..self }
    }

    /// Takes a mask before each byte of the text and after the last.
    pub fn write(&self, grammar: &Grammar) -> Result<(), Box<dyn Error>> {
        let tokens = byte_tokens(grammar.vocabulary());
        let mut matcher = grammar.matcher_with(&self.options)?;
        for (at, token) in self.text.bytes().map(|byte| tokens[usize::from(byte)]).enumerate() {
            assert!(matcher.mask()?.contains(token) && matcher.accept(token)?, "refused byte {at}");
            if self.forks {
                matcher = matcher.clone();
            }
        }
        assert!(matcher.mask()?.count() > 0);
        if self.ends {
            matcher.ending()?;
        }
        if self.forks {
            matcher.clone().rollback(self.text.len())?;
        }
        Ok(())
    }
}

fn byte_tokens(vocabulary: &Vocabulary) -> [TokenId; 256] {
    let mut tokens = [TokenId(0); 256];
    for token in (0..vocabulary.width() as u32).map(TokenId) {
        if let Some(&[byte]) = vocabulary.token_bytes(token) {
            tokens[usize::from(byte)] = token;
        }
    }
    tokens
}

/// Runs `work` on the smallest stack that the library supports.
pub fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(2 << 20).spawn_scoped(scope, work);
        thread.unwrap().join().unwrap()
    })
}

pub fn join<T: Display>(count: usize, separator: &str, item: impl Fn(usize) -> T) -> String {
    (0..count).map(|index| item(index).to_string()).collect::<Vec<_>>().join(separator)
}

pub fn list<T: Display>(count: usize, item: impl Fn(usize) -> T) -> String {
    join(count, ",", item)
}

pub fn nest(open: &str, depth: usize, core: &str, close: &str) -> String {
    [open.repeat(depth), core.to_owned(), close.repeat(depth)].concat()
}

pub fn schema(text: impl Into<String>) -> Constraint {
    Constraint::Schema(text.into())
}

pub fn gbnf(text: impl Into<String>) -> Constraint {
    Constraint::Gbnf(text.into())
}

/// `"k0", "k1", …`
pub fn names(count: usize) -> String {
    list(count, |n| format!(r#""k{n}""#))
}

/// An object with an integer under each of the `names`.
pub fn properties(count: usize, required: bool) -> String {
    let members = list(count, |n| format!(r#""k{n}":{{"type":"integer"}}"#));
    let required = names(if required { count } else { 0 });
    format!(r#"{{"type":"object","properties":{{{members}}},"required":[{required}]}}"#)
}

/// A schema of `count` subschemas under one keyword.
pub fn applying<T: Display>(keyword: &str, count: usize, item: impl Fn(usize) -> T) -> Constraint {
    schema(format!(r#"{{"{keyword}":[{}]}}"#, list(count, item)))
}
