//! Builds automata for the regular parts of the tree, each at most once.
//!
//! Most are optional: if one is too costly, [`Automata::attempt`] gives up and the Earley parser
//! matches that part in smaller pieces. `&`, `~` and look-around cannot be split, so for those
//! [`Automata::require`] fails the compile instead.
//!
//! Invariant: optional automata are given no work from the last half of the compile's limit.

use std::sync::Arc;

use foldhash::HashMap;

use super::survey::Survey;
use super::tree::{Node, NodeId, Tree};
use crate::limits::CompileMeter;
use crate::regular::regex::{Class, Side};
use crate::regular::{self, AutomatonMeter, Dfa, Language, Pattern, TooLarge};
use crate::util::counts::Counts;

/// The compile work for all of a grammar's optional automata is this, plus `SPARE_WORK_PER_BYTE`
/// for each byte of its source. Both are safety limits.
const SPARE_WORK: usize = 16 << 20;
const SPARE_WORK_PER_BYTE: usize = 256;

/// The work charged for each node or literal byte of a pattern. A heuristic; the `limits` example
/// shows the time that the charges allow.
const STEPS_PER_NODE: usize = 8;

/// How much to spend on one optional automaton. More makes masks faster and compiles slower. The
/// sizes are heuristics, exercised by the regex and grammar rows of the `kinds` benchmark.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Effort {
    /// For part of a rule: enough for a number or a string.
    Modest,
    /// For a terminal or a regex, which its author meant as one piece.
    Generous,
}

impl Effort {
    fn max_size(self) -> u32 {
        match self {
            Self::Modest => 96,
            Self::Generous => 1 << 15,
        }
    }

    fn max_steps(self) -> usize {
        match self {
            Self::Modest => 1 << 15,
            Self::Generous => 1 << 20,
        }
    }
}

/// The automata of the `Whole` nodes that occur inside another automaton.
type Embedded = HashMap<(NodeId, Side), Arc<Dfa>>;

pub(super) struct Automata<'a> {
    tree: &'a Tree<'a>,
    survey: &'a Survey,
    attempts: HashMap<(&'a [NodeId], Effort), Option<Language>>,
    meter: &'a CompileMeter,
    spare_work: usize,
    required: HashMap<NodeId, Language>,
    embedded: Embedded,
}

impl<'a> Automata<'a> {
    pub(super) fn new(tree: &'a Tree<'a>, survey: &'a Survey) -> Self {
        let meter = tree.source.meter;
        // Half of the compile's limit is kept for work that is not optional.
        let affordable = meter.left().saturating_sub(meter.limits.compile_work / 2);
        Self {
            tree,
            survey,
            attempts: HashMap::default(),
            meter,
            spare_work: affordable.min(SPARE_WORK + SPARE_WORK_PER_BYTE * tree.source.text().len()),
            required: HashMap::default(),
            embedded: HashMap::default(),
        }
    }

    /// One automaton for the sequence `items`. `None` if that is not regular, is too large, or is
    /// only literals, which a trie matches as quickly.
    pub(super) fn attempt(&mut self, items: &'a [NodeId], effort: Effort) -> Option<Language> {
        let traits = self.survey.of_sequence(items);
        if !traits.is_regular || traits.is_literal() || traits.size > effort.max_size() {
            return None;
        }
        if let Some(known) = self.attempts.get(&(items, effort)) {
            return known.clone();
        }
        let meter = AutomatonMeter::optional(
            effort.max_steps().min(self.meter.limits.automaton_size),
            self.spare_work,
        );
        let language = Writer::new(self.tree, &meter, &mut self.embedded).language(items).ok();
        self.spare_work = self.spare_work.saturating_sub(meter.work());
        self.meter.charge(meter.work());
        self.attempts.insert((items, effort), language.clone());
        language
    }

    /// The automaton of a regular node that cannot be split into smaller terminals.
    pub(super) fn require(&mut self, node: NodeId) -> Result<Language, TooLarge> {
        if let Some(known) = self.required.get(&node) {
            return Ok(known.clone());
        }
        let meter = &AutomatonMeter::within(self.meter);
        let mut writer = Writer::new(self.tree, meter, &mut self.embedded);
        let root = writer.alone(node, Side::Surely)?;
        let language = Language::of(writer.pattern, root, meter)?;
        self.meter.spend(meter.work())?;
        self.required.insert(node, language.clone());
        Ok(language)
    }
}

/// Translates nodes of the tree into one [`Pattern`].
struct Writer<'w> {
    tree: &'w Tree<'w>,
    meter: &'w AutomatonMeter,
    embedded: &'w mut Embedded,
    pattern: Pattern,
}

type Written = Result<regular::Node, TooLarge>;

impl<'w> Writer<'w> {
    fn new(tree: &'w Tree<'w>, meter: &'w AutomatonMeter, embedded: &'w mut Embedded) -> Self {
        Self { tree, meter, embedded, pattern: Pattern::new() }
    }

    fn language(mut self, items: &[NodeId]) -> Result<Language, TooLarge> {
        let root = regular::Node::sequence(self.write_all(items, Side::Surely)?);
        Language::of(self.pattern, root, self.meter)
    }

    /// Translates a node that spans the automaton's whole text. There, `A & B` is "the rest matches
    /// `A`" as a look-ahead and then `B`, and `~A` is the negated look-ahead and then any text.
    fn alone(&mut self, id: NodeId, side: Side) -> Written {
        let Node::Whole { parts, negated } = &self.tree[id] else { return self.write(id, side) };
        let mut parts = self.write_all(parts, side.swapped_if(*negated))?;
        let mut last = parts.pop().expect("a whole has at least one part");
        let mut items: Vec<_> =
            parts.into_iter().map(|part| self.pattern.rest_is(part, false)).collect();
        if *negated {
            items.push(last);
            items = vec![self.pattern.rest_is(regular::Node::sequence(items), true)];
            let any = self.pattern.class(&Class::any(), side, self.meter)?;
            last = regular::Node::Repeat(Box::new(any), Counts::ANY);
        }
        items.push(last);
        Ok(regular::Node::sequence(items))
    }

    fn write_all(&mut self, ids: &[NodeId], side: Side) -> Result<Vec<regular::Node>, TooLarge> {
        let mut nodes = Vec::with_capacity(ids.len());
        for &id in ids {
            nodes.push(self.write(id, side)?);
        }
        Ok(nodes)
    }

    fn write(&mut self, id: NodeId, side: Side) -> Written {
        self.meter.spend(STEPS_PER_NODE)?;
        match &self.tree[id] {
            Node::Text(text) => {
                self.meter.spend(STEPS_PER_NODE * text.len())?;
                Ok(self.pattern.text(text))
            }
            Node::Class(class) => self.pattern.class(class, side, self.meter),
            Node::Sequence(items) => self.write_all(items, side).map(regular::Node::sequence),
            Node::Choice(options) => {
                self.write_all(options, side).and_then(|all| self.pattern.choice(all, self.meter))
            }
            Node::Repeat(body, counts) => {
                self.write(*body, side).map(|body| regular::Node::Repeat(Box::new(body), *counts))
            }
            Node::Name(name) => self.write(self.tree.body(*name), side),
            Node::Terminal(inner) => self.write(*inner, side),
            Node::Start => Ok(regular::Node::Start),
            Node::End => Ok(regular::Node::End),
            &Node::LookAround { direction, negated, body } => {
                let body = self.write(body, side.swapped_if(negated))?;
                Ok(self.pattern.look_around(direction, negated, body))
            }
            Node::Whole { .. } => self.embed(id, side),
            Node::Token(_) | Node::Json(_) => unreachable!("the survey found this node regular"),
        }
    }

    /// Builds a `Whole` node's automaton by itself, and splices it into the pattern.
    fn embed(&mut self, id: NodeId, side: Side) -> Written {
        if !self.embedded.contains_key(&(id, side)) {
            let mut inner = Writer::new(self.tree, self.meter, self.embedded);
            let root = inner.alone(id, side)?;
            let dfa = Arc::new(Dfa::of(inner.pattern, root, self.meter)?);
            self.embedded.insert((id, side), dfa);
        }
        self.pattern.automaton(&self.embedded[&(id, side)], self.meter)
    }
}
