//! The front ends for regexes, GBNF and Lark.
//!
//! 1. `regex`, `gbnf` or `lark` reads the text into a `tree`, which is the same for all three.
//! 2. `loops` rewrites simple left and right recursion as repeats.
//! 3. `survey` finds the parts that are regular.
//! 4. `lower` writes the grammar's rules, and has `automata` fold regular parts into lexemes.
//!
//! Invariant: steps 2 to 4 choose only how the language is represented. They affect speed, and
//! never which texts match.

mod automata;
mod common;
mod gbnf;
mod lark;
mod loops;
mod lower;
mod macros;
mod print;
mod regex;
mod scanner;
mod source;
mod survey;
#[cfg(test)]
mod tests;
mod tokens;
mod tree;

use self::source::Source;
use self::tree::{Node, Tree};
use super::syntax::{Expr, Syntax};
use crate::error::CompileError;
use crate::json::options::SchemaOptions;
use crate::json::spelling::SplitMarkers;
use crate::regular::regex::Dialect;

/// The texts that a regex matches from start to end.
pub(crate) fn regex(syntax: &mut Syntax<'_>, pattern: &str) -> Result<Expr, CompileError> {
    regex_in(syntax, pattern, Dialect::REGEX, None)
}

/// The same for a regex in a structural tag, whose classes are XGrammar's, and whose literal text
/// may spell markers.
pub(crate) fn tag_regex(
    syntax: &mut Syntax<'_>,
    pattern: &str,
    split: &SplitMarkers<'_>,
) -> Result<Expr, CompileError> {
    regex_in(syntax, pattern, Dialect::TAG, Some(split))
}

fn regex_in(
    syntax: &mut Syntax<'_>,
    pattern: &str,
    dialect: Dialect,
    split: Option<&SplitMarkers<'_>>,
) -> Result<Expr, CompileError> {
    let source = Source::verbatim(pattern, &syntax.lexicon.meter)?;
    let mut tree = Tree::new(&source);
    let regex = regex::read_text(&tree, pattern, |at| at, dialect, "")?;
    let regex = regex::add_with_markers(&mut tree, regex, split);
    let start = tree.add(Node::Terminal(regex));
    lower::lower(syntax, tree, start)
}

/// The language of a GBNF grammar's `root` rule.
pub(crate) fn gbnf(syntax: &mut Syntax<'_>, grammar: &str) -> Result<Expr, CompileError> {
    let source = Source::file(grammar, &syntax.lexicon.meter)?;
    let (tree, start) = gbnf::read(&source, syntax.vocabulary)?;
    lower::lower(syntax, tree, start)
}

/// The language of a Lark grammar's `start` rule. The options are for its `%json` schemas.
pub(crate) fn lark(
    syntax: &mut Syntax<'_>,
    grammar: &str,
    options: &SchemaOptions,
) -> Result<Expr, CompileError> {
    let source = Source::file(grammar, &syntax.lexicon.meter)?;
    let (tree, start) = lark::read(&source, syntax, options)?;
    lower::lower(syntax, tree, start)
}
