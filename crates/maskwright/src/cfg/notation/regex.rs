//! Adds regexes to the tree.

use std::ops::Range;

use super::source::Parsed;
use super::tree::{Node, NodeId, Tree};
use crate::cfg::syntax::TokenClass;
use crate::error::CompileErrorKind;
use crate::json::spelling::SplitMarkers;
use crate::regular::AutomatonMeter;
use crate::regular::regex::{self, Dialect, Fault, Regex};

/// A safety limit.
const MAX_REGEX_BYTES: usize = 1 << 20;

/// Reads the regex that fills `span` of the source. `flags` are letters that hold for all of it.
pub(super) fn read(
    tree: &mut Tree<'_>,
    span: Range<usize>,
    dialect: Dialect,
    flags: &str,
) -> Parsed<NodeId> {
    let (text, start) = (&tree.source.text()[span.clone()], span.start);
    let regex = read_text(tree, text, |at| start + at, dialect, flags)?;
    Ok(add_whole(tree, regex))
}

/// Parses a regex. `locate` maps an offset in `text` to one in the source, for errors.
pub(super) fn read_text(
    tree: &Tree<'_>,
    text: &str,
    locate: impl Fn(usize) -> usize,
    dialect: Dialect,
    flags: &str,
) -> Parsed<Regex> {
    let source = tree.source;
    if text.len() > MAX_REGEX_BYTES {
        return source.over_limit(locate(0), "bytes in a regex", MAX_REGEX_BYTES);
    }
    let meter = AutomatonMeter::within(source.meter);
    let regex =
        regex::read(text, dialect, flags, &meter).or_else(|Fault { at, kind }| match kind {
            CompileErrorKind::InvalidPattern { reason, .. } => {
                source.invalid(locate(at), format!("invalid regex: {reason}"))
            }
            kind => source.fail(locate(at), kind),
        })?;
    source.spend(locate(0), meter.work())?;
    Ok(regex)
}

/// Adds one of the terminals of `common`, whose regexes are known to be valid.
pub(super) fn add_builtin(tree: &mut Tree<'_>, text: &str) -> NodeId {
    let regex = regex::read(text, Dialect::LARK, "", &AutomatonMeter::default());
    add_whole(tree, regex.expect("the regex is valid"))
}

/// Adds `text` as a case-insensitive literal. `at` is its offset in the source.
pub(super) fn add_caseless(tree: &mut Tree<'_>, at: usize, text: &str) -> Parsed<NodeId> {
    let (source, mut letters) = (tree.source, Vec::new());
    let meter = AutomatonMeter::within(source.meter);
    for code in text.chars().map(u32::from) {
        let class = regex::caseless(&[(code, code)], &meter);
        letters.push(tree.add(Node::Class(class.or_else(|error| source.fail(at, error.into()))?)));
    }
    source.spend(at, meter.work())?;
    Ok(tree.sequence(letters))
}

pub(super) fn add_whole(tree: &mut Tree<'_>, regex: Regex) -> NodeId {
    add_with_markers(tree, regex, None)
}

/// Adds a regex. Where `split` finds a marker, such as `<think>`, in its literal text, that becomes
/// a token terminal. A regex with an assertion has to be one automaton, so its markers stay text.
pub(super) fn add_with_markers(
    tree: &mut Tree<'_>,
    mut regex: Regex,
    split: Option<&SplitMarkers<'_>>,
) -> NodeId {
    regex.drop_outer_anchors();
    if !regex.has_assertion() {
        return add(tree, regex, split);
    }
    let parts = vec![add(tree, regex, None)];
    tree.add(Node::Whole { parts, negated: false })
}

fn add(tree: &mut Tree<'_>, regex: Regex, split: Option<&SplitMarkers<'_>>) -> NodeId {
    if let (Regex::Text(text), Some(split)) = (&regex, split) {
        let pieces = split(text).into_iter().map(|(text, token)| match token {
            Some(id) => tree.add(Node::Token(TokenClass { ids: vec![id..=id], negated: false })),
            None => tree.add(Node::Text(text.into())),
        });
        let pieces = pieces.collect();
        return tree.sequence(pieces);
    }
    let mut add_all =
        |parts: Vec<Regex>| parts.into_iter().map(|part| add(tree, part, split)).collect();
    let node = match regex {
        Regex::Text(text) => Node::Text(text),
        Regex::Class(class) => Node::Class(class),
        Regex::Sequence(items) => {
            let items = add_all(items);
            return tree.sequence(items);
        }
        Regex::Choice(options) => Node::Choice(add_all(options)),
        Regex::Repeat { body, counts, .. } => Node::Repeat(add(tree, *body, split), counts),
        Regex::Start => Node::Start,
        Regex::End => Node::End,
        Regex::LookAround { direction, negated, body } => {
            Node::LookAround { direction, negated, body: add(tree, *body, split) }
        }
    };
    tree.add(node)
}
