//! For an explanation: a regex's or grammar's tree as text, with what became of each definition.

use std::fmt::{self, Formatter};

use super::tree::{NameId, Node, NodeId, Tree};
use crate::cfg::print::{Precedence, write_tokens};
use crate::cfg::syntax::{Expr, RecordedDefinition, Syntax};
use crate::explanation::ExplainedRule;
use crate::regular::regex::Direction;
use crate::util::print::{self, escaped, join, quoted};

/// Lists the definitions in the order in which they are written, but the start first.
///
/// `start` is the start node with its lowered form. `uses` has, by name, the lowered form of each
/// definition that was lowered on its own and not folded into another's automaton.
pub(super) fn definitions(
    syntax: &Syntax<'_>,
    tree: &Tree<'_>,
    start: (NodeId, &Expr),
    uses: &[Option<Expr>],
) -> Vec<RecordedDefinition> {
    let mut waiting = Vec::new();
    [start.0].iter().chain(&tree.ignored).for_each(|&node| tree.collect_names(node, &mut waiting));
    let mut is_used = vec![false; tree.definitions.len()];
    while let Some(name) = waiting.pop() {
        if !std::mem::replace(&mut is_used[name.index()], true) {
            tree.collect_names(tree.body(name), &mut waiting);
        }
    }
    let printer = TreePrinter { syntax, tree };
    let describe = |name: &str, at, body, lowered: Option<&Expr>, is_used| {
        let automaton = match lowered {
            Some(Expr::Rule(rule)) => Some(&syntax.rules[rule.index()].0),
            other => other,
        };
        let states = match automaton {
            Some(Expr::Language(language)) => Some(language.dfa.state_count()),
            _ => None,
        };
        let body = print::line(fmt::from_fn(|f| printer.write(f, body, Precedence::Choice)));
        RecordedDefinition {
            shown: ExplainedRule { name: escaped(name), body, states },
            location: tree.source.locate(at),
            rule: if let Some(&Expr::Rule(rule)) = lowered { Some(rule) } else { None },
            is_used,
        }
    };

    let first = if let Node::Name(name) = tree[start.0] { Some(name) } else { None };
    let mut names = Vec::from_iter((0..tree.definitions.len()).map(NameId::new));
    names.sort_by_key(|&name| (Some(name) != first, tree.definitions[name.index()].at));
    let named = names.into_iter().map(|name| {
        let (definition, lowered) = (&tree.definitions[name.index()], uses[name.index()].as_ref());
        describe(definition.name, definition.at, tree.body(name), lowered, is_used[name.index()])
    });
    let title = if tree.definitions.is_empty() { "regex" } else { "%text" };
    let unnamed = first.is_none().then(|| describe(title, 0, start.0, Some(start.1), true));
    let ignored = tree.ignored.map(|node| describe("%ignore", 0, node, None, true));
    unnamed.into_iter().chain(named).chain(ignored).collect()
}

struct TreePrinter<'a> {
    syntax: &'a Syntax<'a>,
    tree: &'a Tree<'a>,
}

impl TreePrinter<'_> {
    fn write(&self, f: &mut Formatter<'_>, id: NodeId, place: Precedence) -> fmt::Result {
        let list = |f: &mut Formatter<'_>, parts: &[NodeId], separator, own| {
            join(f, parts, separator, |f, &part| self.write(f, part, own))
        };
        match &self.tree[id] {
            Node::Text(text) => f.write_str(&quoted(text)),
            Node::Class(class) => write!(f, "{class}"),
            Node::Sequence(parts) => {
                place.write(f, Precedence::Sequence, |f| list(f, parts, " ", Precedence::Sequence))
            }
            Node::Choice(parts) if parts.is_empty() => f.write_str("<nothing>"),
            Node::Choice(parts) => {
                place.write(f, Precedence::Choice, |f| list(f, parts, " | ", Precedence::Choice))
            }
            Node::Repeat(body, counts) => place.write(f, Precedence::Repeat, |f| {
                self.write(f, *body, Precedence::Repeat)?;
                write!(f, "{counts:?}")
            }),
            Node::Name(name) => f.write_str(&escaped(self.tree.definitions[name.index()].name)),
            Node::Token(class) => write_tokens(f, class, self.syntax.vocabulary),
            Node::Json(index) => write!(f, "<schema {}>", index + 1),
            Node::Terminal(inner) => self.write(f, *inner, place),
            Node::Start => f.write_str("^"),
            Node::End => f.write_str("$"),
            Node::LookAround { direction, negated, body } => {
                let behind = if *direction == Direction::Behind { "<" } else { "" };
                write!(f, "(?{behind}{} ", if *negated { "!" } else { "=" })?;
                self.write(f, *body, Precedence::Choice)?;
                f.write_str(")")
            }
            Node::Whole { parts, negated: false } if parts.len() == 1 => {
                self.write(f, parts[0], place)
            }
            Node::Whole { parts, negated } => {
                f.write_str(if *negated { "~(" } else { "(" })?;
                list(f, parts, " & ", Precedence::Sequence)?;
                f.write_str(")")
            }
        }
    }
}
