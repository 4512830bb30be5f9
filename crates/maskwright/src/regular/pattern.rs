//! A parsed regular expression, whatever its dialect.

use std::sync::Arc;

use super::budget::{Budget, TooLarge};
use super::char_set::{self, CodeRange, LAST_CODE};
use super::dfa::Dfa;
use super::interner::Interner;
use crate::util::counts::Counts;
use crate::util::id::id;

id! {
    /// One of a pattern's sets of characters.
    CharSetId
}

id! {
    /// One of a pattern's look-arounds.
    LookId
}

id! {
    /// One of the finished automata that stand in a pattern.
    AutomatonId
}

/// Makes the nodes of one regular expression, and holds what they refer to.
pub(crate) struct Pattern {
    /// A look-around comes after those nested in it.
    pub(super) looks: Vec<Look>,
    pub(super) automata: Vec<Arc<Dfa>>,
    /// Each is normalized.
    pub(super) char_sets: Interner<CodeRange>,
    /// The look-arounds that ask about one character, which all boundaries share.
    pub(super) neighbours: Vec<(CharSetId, [LookId; 2])>,
}

pub(crate) enum Node {
    Char(CharSetId),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Repeat(Box<Node>, Counts),
    Automaton(AutomatonId),
    /// The start of the text.
    Start,
    /// The end of the text.
    End,
    Assert(Assertion),
}

#[derive(Clone, Copy)]
pub(crate) struct Assertion {
    pub(super) look: LookId,
    pub(super) negated: bool,
}

pub(super) struct Look {
    pub(super) direction: Direction,
    pub(super) body: Node,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Ahead,
    Behind,
}

impl Node {
    /// Takes in the items of nested sequences.
    pub(crate) fn sequence(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts = parts.into_iter();
        let mut items = Vec::with_capacity(parts.size_hint().0);
        for part in parts {
            match part {
                Self::Sequence(inner) => items.extend(inner),
                item => items.push(item),
            }
        }
        if items.len() == 1 { items.remove(0) } else { Self::Sequence(items) }
    }
}

impl Pattern {
    pub(crate) fn new() -> Self {
        Self {
            looks: Vec::new(),
            automata: Vec::new(),
            char_sets: Interner::new(),
            neighbours: Vec::new(),
        }
    }

    /// The ranges must be normalized.
    pub(crate) fn char_in(&mut self, ranges: &[CodeRange]) -> Node {
        Node::Char(self.char_set(ranges))
    }

    pub(crate) fn text(&mut self, text: &str) -> Node {
        Node::sequence(text.chars().map(|c| self.char_in(&[(c.into(), c.into())])))
    }

    /// Options of one character become one class, whose repeats are cheap to count.
    pub(crate) fn choice(
        &mut self,
        mut options: Vec<Node>,
        budget: &Budget,
    ) -> Result<Node, TooLarge> {
        if options.iter().filter(|option| matches!(option, Node::Char(_))).count() > 1 {
            let mut ranges = Vec::new();
            for option in options.extract_if(.., |option| matches!(option, Node::Char(_))) {
                if let Node::Char(set) = option {
                    let set = &self.char_sets.slices()[set.index()];
                    budget.spend(set.len())?;
                    ranges.extend_from_slice(set);
                }
            }
            char_set::normalize(&mut ranges);
            options.push(self.char_in(&ranges));
        }
        Ok(if options.len() == 1 { options.remove(0) } else { Node::Choice(options) })
    }

    pub(crate) fn automaton(&mut self, dfa: &Arc<Dfa>, budget: &Budget) -> Result<Node, TooLarge> {
        let mut classes = vec![Vec::new(); dfa.class_count()];
        for (codes, class) in dfa.runs(0..=LAST_CODE) {
            budget.spend(1)?;
            classes[class.index()].push(codes.into_inner());
        }
        for ranges in classes {
            self.char_set(&ranges);
        }
        self.automata.push(Arc::clone(dfa));
        Ok(Node::Automaton(AutomatonId::new(self.automata.len() - 1)))
    }

    /// Asserts that `body` matches all the rest of the text or, if `negated`, that it does not.
    pub(crate) fn rest_is(&mut self, body: Node, negated: bool) -> Node {
        let look = self.look(Direction::Ahead, Node::sequence([body, Node::End]));
        Node::Assert(Assertion { look, negated })
    }

    pub(super) fn char_set(&mut self, ranges: &[CodeRange]) -> CharSetId {
        CharSetId::new(self.char_sets.intern(ranges))
    }

    pub(super) fn look(&mut self, direction: Direction, body: Node) -> LookId {
        self.looks.push(Look { direction, body });
        LookId::new(self.looks.len() - 1)
    }
}
