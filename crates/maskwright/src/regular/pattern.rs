//! A regular expression that is ready to be compiled. Unlike a parsed [`Regex`], it has one
//! definite set of characters for each class, and it can contain finished automata.
//!
//! Invariant: a [`Node`]'s ids refer to the [`Pattern`] that made it.

use std::sync::Arc;

use foldhash::HashMap;

use super::char_set::{self, CodeRange, LAST_CODE};
use super::dfa::Dfa;
use super::interner::Interner;
use super::meter::{AutomatonMeter, TooLarge};
use super::regex::{Class, Direction, Regex, Side};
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
    /// The look-arounds whose body is one character, so that equal ones are shared. Each `\b` makes
    /// several.
    neighbours: HashMap<(CharSetId, Direction), LookId>,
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

impl Node {
    /// Flattens nested sequences.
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
            neighbours: HashMap::default(),
        }
    }

    pub(super) fn regex(
        &mut self,
        regex: &Regex,
        side: Side,
        meter: &AutomatonMeter,
    ) -> Result<Node, TooLarge> {
        let mut all = |parts: &[Regex]| -> Result<Vec<Node>, TooLarge> {
            let mut nodes = Vec::with_capacity(parts.len());
            for part in parts {
                nodes.push(self.regex(part, side, meter)?);
            }
            Ok(nodes)
        };
        Ok(match regex {
            Regex::Text(text) => self.text(text),
            Regex::Class(class) => self.class(class, side, meter)?,
            Regex::Sequence(items) => Node::sequence(all(items)?),
            Regex::Choice(options) => all(options).and_then(|all| self.choice(all, meter))?,
            Regex::Repeat { body, counts, .. } => {
                Node::Repeat(Box::new(self.regex(body, side, meter)?), *counts)
            }
            Regex::Start => Node::Start,
            Regex::End => Node::End,
            Regex::LookAround { direction, negated, body } => {
                let body = self.regex(body, side.swapped_if(*negated), meter)?;
                self.look_around(*direction, *negated, body)
            }
        })
    }

    pub(crate) fn class(
        &mut self,
        class: &Class,
        side: Side,
        meter: &AutomatonMeter,
    ) -> Result<Node, TooLarge> {
        Ok(self.char_in(&class.ranges(side, meter)?))
    }

    /// The ranges must be normalized.
    fn char_in(&mut self, ranges: &[CodeRange]) -> Node {
        debug_assert!(char_set::is_normalized(ranges));
        Node::Char(self.char_set(ranges))
    }

    pub(crate) fn text(&mut self, text: &str) -> Node {
        Node::sequence(text.chars().map(|c| self.char_in(&[(c.into(), c.into())])))
    }

    /// Options of one character become one class, whose repeats are cheap to count.
    pub(crate) fn choice(
        &mut self,
        mut options: Vec<Node>,
        meter: &AutomatonMeter,
    ) -> Result<Node, TooLarge> {
        if options.iter().filter(|option| matches!(option, Node::Char(_))).count() > 1 {
            let mut ranges = Vec::new();
            for option in options.extract_if(.., |option| matches!(option, Node::Char(_))) {
                if let Node::Char(set) = option {
                    let set = &self.char_sets.slices()[set.index()];
                    meter.spend(set.len())?;
                    ranges.extend_from_slice(set);
                }
            }
            char_set::normalize(&mut ranges);
            options.push(self.char_in(&ranges));
        }
        Ok(if options.len() == 1 { options.remove(0) } else { Node::Choice(options) })
    }

    /// A node that matches a finished automaton. Its classes are registered as sets, so that the
    /// pattern's classes refine them.
    pub(crate) fn automaton(
        &mut self,
        dfa: &Arc<Dfa>,
        meter: &AutomatonMeter,
    ) -> Result<Node, TooLarge> {
        let mut classes = vec![Vec::new(); dfa.class_count()];
        for (codes, class) in dfa.runs(0..=LAST_CODE) {
            meter.spend(1)?;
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
        self.look_around(Direction::Ahead, negated, Node::sequence([body, Node::End]))
    }

    pub(crate) fn look_around(&mut self, direction: Direction, negated: bool, body: Node) -> Node {
        let new = LookId::new(self.looks.len());
        let look = match body {
            Node::Char(set) => *self.neighbours.entry((set, direction)).or_insert(new),
            _ => new,
        };
        if look == new {
            self.looks.push(Look { direction, body });
        }
        Node::Assert(Assertion { look, negated })
    }

    fn char_set(&mut self, ranges: &[CodeRange]) -> CharSetId {
        CharSetId::new(self.char_sets.intern(ranges))
    }
}
