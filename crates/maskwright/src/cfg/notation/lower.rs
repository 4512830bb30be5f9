//! Turns the tree into rules, and chooses which parts become lexemes.
//!
//! Masks are cached for each state of a lexeme's automaton. So they are fast when a word, a number
//! or a string is one automaton, and slow when the parser sees it a character at a time. Each
//! maximal regular part therefore becomes an automaton, and one that costs too much is tried again
//! in pieces.
//!
//! The exception is a *word*: a named rule or terminal that holds a repeat, such as `ws` or `name`.
//! It is not folded into its neighbours in a rule. One automaton for `ws`, whose masks all its uses
//! share, is quicker than one each for `"," ws`, `name ws "="` and so on.

use std::slice;

use super::automata::{Automata, Effort};
use super::source::Parsed;
use super::survey::{MAX_DEPTH, Survey, Traits};
use super::tree::{NameId, Node, NodeId, Tree};
use super::{loops, print};
use crate::cfg::syntax::{Expr, RuleId, Syntax};
use crate::error::CompileErrorKind;
use crate::regular::Language;
use crate::util::counts::Counts;

/// A rule made of literals is inlined if it is within this size and depth, which saves the parser a
/// call. Heuristics, exercised by the grammar rows of the `kinds` benchmark.
const MAX_COPIED_SIZE: u32 = 64;
const MAX_COPIED_DEPTH: u32 = 3;

pub(super) fn lower(syntax: &mut Syntax<'_>, mut tree: Tree<'_>, start: NodeId) -> Parsed<Expr> {
    loops::replace_with_repeats(&mut tree);
    let survey = Survey::of(&tree, start)?;
    let mut lowering = Lowering {
        syntax,
        tree: &tree,
        survey: &survey,
        automata: Automata::new(&tree, &survey),
        uses: vec![None; tree.definitions.len()],
        pending: Vec::new(),
        ignored: None,
        at: 0,
    };
    if let Some(ignored) = &tree.ignored {
        let body = lowering.lower(ignored, Effort::Generous)?;
        lowering.ignored = Some(lowering.share(body));
    }
    let (start_node, start) = (start, lowering.lower(&start, Effort::Modest)?);
    // Report this here: later errors are located by rule, and a lone automaton has no rule.
    if matches!(&start, Expr::Language(language) if language.dfa.is_empty()) {
        return tree.source.fail(0, CompileErrorKind::Unsatisfiable);
    }
    let start = lowering.share(start);
    while let Some((name, rule)) = lowering.pending.pop() {
        let body = lowering.lower_body(name)?;
        lowering.syntax.define(rule, body);
    }
    if let Some(record) = &lowering.syntax.record {
        let start = (start_node, &start);
        let definitions = print::definitions(lowering.syntax, &tree, start, &lowering.uses);
        record.borrow_mut().definitions.extend(definitions);
    }
    Ok(start)
}

struct Lowering<'a, 'c> {
    syntax: &'a mut Syntax<'c>,
    tree: &'a Tree<'a>,
    survey: &'a Survey,
    automata: Automata<'a>,
    /// By name, the expression that a reference to it becomes.
    uses: Vec<Option<Expr>>,
    /// Rules whose bodies are still to be lowered. Recursing instead could overflow the stack on a
    /// long chain of rules.
    pending: Vec<(NameId, RuleId)>,
    ignored: Option<Expr>,
    /// The offset in the source of the definition being lowered, for errors.
    at: usize,
}

impl<'a> Lowering<'a, '_> {
    fn lower(&mut self, id: &'a NodeId, effort: Effort) -> Parsed<Expr> {
        let node = &self.tree[*id];
        if matches!(node, Node::Choice(_) | Node::Repeat(..))
            && (effort == Effort::Generous || !self.survey[*id].has_word)
            && node.children().iter().all(|&child| !self.survey[child].has_long_count)
            && let Some(language) = self.automata.attempt(slice::from_ref(id), effort)
        {
            return Ok(Expr::Language(language));
        }
        match node {
            Node::Text(text) => Ok(Expr::Text(text.clone())),
            Node::Token(class) => Ok(Expr::Token(class.clone())),
            Node::Json(index) => Ok(Expr::Json(self.tree.schemas[*index].clone())),
            Node::Class(_)
            | Node::Whole { .. }
            | Node::Start
            | Node::End
            | Node::LookAround { .. } => self.indivisible(*id).map(Expr::Language),
            Node::Sequence(items) => self.sequence(items, effort),
            Node::Choice(options) => {
                let mut lowered = Vec::with_capacity(options.len());
                self.lower_into(&mut lowered, options, effort).map(|()| Expr::Choice(lowered))
            }
            Node::Repeat(body, counts) => {
                self.lower(body, effort).map(|body| Expr::Repeat(Box::new(body), *counts))
            }
            Node::Name(name) => self.name(*name),
            Node::Terminal(inner) => self.terminal(inner),
        }
    }

    fn lower_into(&mut self, to: &mut Vec<Expr>, ids: &'a [NodeId], effort: Effort) -> Parsed<()> {
        for id in ids {
            to.push(self.lower(id, effort)?);
        }
        Ok(())
    }

    /// The automaton of a node that cannot be split. It is an error if that is too large.
    fn indivisible(&mut self, id: NodeId) -> Parsed<Language> {
        let source = self.tree.source;
        if !self.survey[id].is_regular {
            let what = "levels of names and groups in a terminal";
            return source.over_limit(self.at, what, MAX_DEPTH as usize);
        }
        self.automata.require(id).or_else(|error| source.fail(self.at, error.into()))
    }

    /// Lowers a sequence, folding each run of items that `belong_together` into one automaton.
    fn sequence(&mut self, items: &'a [NodeId], effort: Effort) -> Parsed<Expr> {
        let survey = self.survey;
        let mut parts = Vec::with_capacity(items.len());
        for run in items.chunk_by(|&a, &b| belong_together(survey[a], survey[b], effort)) {
            match (run.len() > 1).then(|| self.automata.attempt(run, effort)).flatten() {
                Some(language) => parts.push(Expr::Language(language)),
                None => self.lower_into(&mut parts, run, effort)?,
            }
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expr::Sequence(parts) })
    }

    /// Lowers a terminal, and the `%ignore`d text after it. Ignored text always belongs to the
    /// terminal before it, which avoids ambiguity.
    fn terminal(&mut self, id: &'a NodeId) -> Parsed<Expr> {
        let Some(ignored) = self.ignored.clone() else { return self.lower(id, Effort::Generous) };
        if !self.survey[*id].is_nullable {
            return Ok(Expr::Sequence(vec![self.lower(id, Effort::Generous)?, ignored]));
        }
        // If this terminal is empty, the ignored text belongs to the one before it.
        let mut language = self.indivisible(*id)?;
        language.length = language.length.intersect(Counts::at_least(1));
        let written = Expr::Sequence(vec![Expr::Language(language), ignored]);
        Ok(Expr::Repeat(Box::new(written), Counts::at_most(1)))
    }

    fn name(&mut self, name: NameId) -> Parsed<Expr> {
        if let Some(known) = &self.uses[name.index()] {
            return Ok(known.clone());
        }
        let traits = self.survey[self.tree.body(name)];
        let is_small = traits.size <= MAX_COPIED_SIZE && traits.depth <= MAX_COPIED_DEPTH;
        let expr = if !traits.is_regular {
            let rule = self.declare(self.tree.definitions[name.index()].at);
            self.pending.push((name, rule));
            Expr::Rule(rule)
        } else if traits.is_literal() && is_small {
            self.lower_body(name)?
        } else {
            let body = self.lower_body(name)?;
            self.share(body)
        };
        self.uses[name.index()] = Some(expr.clone());
        Ok(expr)
    }

    fn lower_body(&mut self, name: NameId) -> Parsed<Expr> {
        let definition = &self.tree.definitions[name.index()];
        let effort = if definition.is_terminal { Effort::Generous } else { Effort::Modest };
        let outer = std::mem::replace(&mut self.at, definition.at);
        let body = self.lower(definition.body.as_ref().expect("every name is defined"), effort);
        self.at = outer;
        body
    }

    /// Moves `expr` into a rule of its own, unless it is already cheap to clone.
    fn share(&mut self, expr: Expr) -> Expr {
        if matches!(expr, Expr::Language(_) | Expr::Rule(_)) {
            return expr;
        }
        let rule = self.declare(self.at);
        self.syntax.define(rule, expr);
        Expr::Rule(rule)
    }

    fn declare(&mut self, at: usize) -> RuleId {
        self.syntax.declare(self.tree.source.locate(at))
    }
}

/// Whether two neighbours in a sequence should be tried as one automaton.
fn belong_together(left: Traits, right: Traits, effort: Effort) -> bool {
    // As in `[a-z] rest`, where `left` is the first character of the word.
    let begins_word = left.has_class && !left.has_loop;
    let spans_words = left.has_word || (right.has_word && !begins_word);
    let can_fold = |traits: Traits| traits.is_regular && !traits.has_long_count;
    can_fold(left) && can_fold(right) && (effort == Effort::Generous || !spans_words)
}
