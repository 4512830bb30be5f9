//! Turns a counted repeat that only bounds the whole text's length into a star and that bound.
//! `^[a-z]\w{0,62}$` becomes `^[a-z]\w*$` with 1 to 63 characters, which takes two states and not
//! 64.
//!
//! Invariant: the new pattern, together with the returned length, matches exactly what the old one
//! did.

use super::pattern::{Assertion, Node, Pattern};
use super::regex::Direction;
use crate::util::counts::Counts;

/// An exact count below this, such as `\d{4}`, stays as states, which are few and need no counter.
/// Not tuned; it affects compile and step times on patterns in the `corpus` benchmark.
const MIN_FIXED_COUNT: u32 = 16;

/// A star followed by `n` more characters can take 2ⁿ states. A suffix this short is always
/// accepted. An untuned guess.
const SHORT_SUFFIX: u32 = 4;

/// Simplifies `root`, and returns the bounds on length that it took out.
pub(super) fn extract(pattern: &mut Pattern, root: &mut Node) -> Counts {
    let Node::Sequence(items) = root else { return Counts::ANY };
    let is_assertion = |item: &&Node| matches!(item, Node::Start | Node::Assert(_));
    let assertions = items.iter().take_while(is_assertion).count();
    let (assertions, rest) = items.split_at_mut(assertions);
    if !assertions.iter().any(|item| matches!(item, Node::Start)) {
        return Counts::ANY;
    }
    let mut length = extract_from_whole_text(rest).unwrap_or(Counts::ANY);
    // A look-ahead at the start, as in `^(?=.{1,253}$)`, reads the whole text too.
    for item in assertions {
        if let Node::Assert(Assertion { look, negated: false }) = item
            && let look = &mut pattern.looks[look.index()]
            && let (Direction::Ahead, Node::Sequence(items)) = (look.direction, &mut look.body)
            && let Some(bounds) = extract_from_whole_text(items)
        {
            length = length.intersect(bounds);
        }
    }
    if length.is_bounded() {
        drop_unreachable_counts(root, length.max);
    }
    length
}

/// Removes each maximum count that no text of up to `longest` characters could exceed. Returns a
/// lower bound on the length of the node's matches.
fn drop_unreachable_counts(node: &mut Node, longest: u32) -> u32 {
    let visit = |node| drop_unreachable_counts(node, longest);
    match node {
        Node::Char(_) => 1,
        Node::Start | Node::End | Node::Assert(_) | Node::Automaton(..) => 0,
        Node::Sequence(items) => items.iter_mut().map(visit).fold(0, u32::saturating_add),
        Node::Choice(options) => options.iter_mut().map(visit).min().unwrap_or(0),
        Node::Repeat(body, count) => {
            let shortest = visit(body);
            if count.max > count.min.max(1)
                && longest.checked_div(shortest).is_some_and(|fit| fit <= count.max)
            {
                *count = Counts::at_least(count.min);
            }
            shortest.saturating_mul(count.min)
        }
    }
}

/// `items` are matched from the start of the text.
fn extract_from_whole_text(items: &mut [Node]) -> Option<Counts> {
    let [items @ .., Node::End] = items else { return None };
    let (index, count) = items
        .iter()
        .enumerate()
        .filter_map(|(index, item)| match item {
            Node::Repeat(body, count) if matches!(**body, Node::Char(_)) => Some((index, *count)),
            _ => None,
        })
        .max_by_key(|(_, count)| (count.max - count.min, count.max))?;
    let (prefix, suffix) = (total_length(&items[..index])?, total_length(&items[index + 1..])?);

    let states = if count.is_bounded() { count.max } else { count.min };
    let spread = states - count.min;
    let least_states = if count.min == count.max { MIN_FIXED_COUNT } else { 2 };
    if states < least_states || suffix > spread.max(SHORT_SUFFIX) {
        return None;
    }
    let fixed = prefix.checked_add(suffix)?;
    let length =
        Counts { min: count.min.checked_add(fixed)?, max: count.max.saturating_add(fixed) };
    if let Node::Repeat(_, count) = &mut items[index] {
        *count = Counts::ANY;
    }
    Some(length)
}

fn total_length(items: &[Node]) -> Option<u32> {
    items.iter().try_fold(0u32, |total, item| total.checked_add(fixed_length(item)?))
}

/// The length of every match, if they all have the same.
fn fixed_length(node: &Node) -> Option<u32> {
    match node {
        Node::Char(_) => Some(1),
        Node::Start | Node::End | Node::Assert(_) => Some(0),
        Node::Sequence(items) => total_length(items),
        Node::Choice(options) => {
            options.iter().map(fixed_length).reduce(|a, b| a.filter(|_| a == b))?
        }
        Node::Repeat(body, count) if count.min == count.max => {
            fixed_length(body)?.checked_mul(count.min)
        }
        Node::Repeat(..) | Node::Automaton(..) => None,
    }
}
