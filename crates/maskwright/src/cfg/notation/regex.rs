//! Adds regexes to the tree.

use std::ops::Range;

use super::source::Parsed;
use super::tree::{Node, NodeId, Tree};
use crate::error::CompileErrorKind;
use crate::regular::Budget;
use crate::regular::regex::{self, Dialect, Fault, Regex};

const MAX_REGEX_BYTES: usize = 1 << 20;

/// Reads the regex that fills `span` of the source. `flags` are letters that hold for all of it.
pub(super) fn read(
    tree: &mut Tree<'_>,
    span: Range<usize>,
    dialect: Dialect,
    flags: &str,
) -> Parsed<NodeId> {
    let (source, start) = (tree.source, span.start);
    let text = &source.text()[span];
    if text.len() > MAX_REGEX_BYTES {
        return source.over_limit(start, "bytes in a regex", MAX_REGEX_BYTES);
    }
    let budget = Budget::within(source.allowance);
    let regex =
        regex::read(text, dialect, flags, &budget).or_else(|Fault { at, kind }| match kind {
            CompileErrorKind::InvalidPattern { reason, .. } => {
                source.invalid(start + at, format!("invalid regex: {reason}"))
            }
            kind => source.fail(start + at, kind),
        })?;
    source.spend(start, budget.work())?;
    Ok(add_whole(tree, regex))
}

/// Adds a Lark terminal that is part of this crate.
pub(super) fn add_builtin(tree: &mut Tree<'_>, text: &str) -> NodeId {
    let regex = regex::read(text, Dialect::LARK, "", &Budget::default());
    add_whole(tree, regex.expect("the regex is valid"))
}

/// `text` in any case, as the `i` flag reads it. It stands at `at` in the source.
pub(super) fn add_caseless(tree: &mut Tree<'_>, at: usize, text: &str) -> Parsed<NodeId> {
    let (source, mut letters) = (tree.source, Vec::new());
    let budget = Budget::within(source.allowance);
    for code in text.chars().map(u32::from) {
        let class = regex::caseless(&[(code, code)], &budget);
        letters.push(tree.add(Node::Class(class.or_else(|error| source.fail(at, error.into()))?)));
    }
    source.spend(at, budget.work())?;
    Ok(tree.sequence(letters))
}

fn add_whole(tree: &mut Tree<'_>, mut regex: Regex) -> NodeId {
    regex.drop_outer_anchors();
    let has_assertion = regex.has_assertion();
    let body = add(tree, regex);
    if has_assertion { tree.add(Node::Whole { parts: vec![body], negated: false }) } else { body }
}

fn add(tree: &mut Tree<'_>, regex: Regex) -> NodeId {
    let mut add_all = |parts: Vec<Regex>| parts.into_iter().map(|part| add(tree, part)).collect();
    let node = match regex {
        Regex::Text(text) => Node::Text(text),
        Regex::Class(class) => Node::Class(class),
        Regex::Sequence(items) => {
            let items = add_all(items);
            return tree.sequence(items);
        }
        Regex::Choice(options) => Node::Choice(add_all(options)),
        Regex::Repeat { body, counts, .. } => Node::Repeat(add(tree, *body), counts),
        Regex::Start => Node::Start,
        Regex::End => Node::End,
        Regex::LookAround { direction, negated, body } => {
            Node::LookAround { direction, negated, body: add(tree, *body) }
        }
    };
    tree.add(node)
}
