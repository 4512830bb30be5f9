//! Computes, for each node, whether it is regular and the other facts that `lower` decides by.
//!
//! Invariant: a node is marked regular only if expanding its names gives a finite expression, at
//! most [`MAX_DEPTH`] deep, with no token or JSON terminal.

use std::ops::Index;

use super::source::Parsed;
use super::tree::{Definition, NameId, Node, NodeId, Tree};

/// A safety limit for the stack, since building an automaton recurses through names.
pub(super) const MAX_DEPTH: u32 = 320;

/// A character class with a larger maximum count, such as `[a-z]{0,500}`, stays a lexeme of its
/// own. It can then use a counter, and not a state for each count. A heuristic; the nearest
/// benchmark is "Regex: bounded lines" in `kinds`.
const MAX_UNROLLED: u32 = 100;

/// Facts about a node, with all its names expanded.
#[derive(Clone, Copy)]
pub(super) struct Traits {
    /// Whether it can be made into one automaton.
    pub(super) is_regular: bool,
    pub(super) has_class: bool,
    /// Whether it holds a repeat that may match more than once.
    pub(super) has_loop: bool,
    /// Whether it refers, outside any loop, to a *word*: a rule or terminal that holds a loop, such
    /// as a name, a number or whitespace. Other rules are likely to share that word's automaton.
    pub(super) has_word: bool,
    /// Whether it repeats a class up to more than [`MAX_UNROLLED`] times.
    pub(super) has_long_count: bool,
    /// Whether it matches the empty text. Known only for regular nodes and terminals.
    pub(super) is_nullable: bool,
    /// Its nodes and literal bytes. A repeat counts its body once.
    pub(super) size: u32,
    pub(super) depth: u32,
}

impl Traits {
    const EMPTY: Self = Self {
        is_regular: true,
        has_class: false,
        has_loop: false,
        has_word: false,
        has_long_count: false,
        is_nullable: true,
        size: 1,
        depth: 1,
    };
    const CLASS: Self = Self { has_class: true, is_nullable: false, ..Self::EMPTY };
    const IRREGULAR: Self = Self { is_regular: false, ..Self::CLASS };

    /// Whether it is a finite set of literals, which a trie matches as quickly as an automaton.
    pub(super) fn is_literal(self) -> bool {
        !self.has_class && !self.has_loop
    }

    fn as_word(self) -> Self {
        Self { has_word: self.has_loop, ..self }
    }
}

pub(super) struct Survey(Vec<Option<Traits>>);

impl Index<NodeId> for Survey {
    type Output = Traits;

    /// A node with no traits yet is the body of a rule that is still being visited. That rule is
    /// recursive, and so not regular.
    fn index(&self, node: NodeId) -> &Traits {
        self.0[node.index()].as_ref().unwrap_or(&Traits::IRREGULAR)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Unseen,
    Open,
    Done,
}

impl Survey {
    /// Visits each definition after those that it uses. The stack is explicit because chains of
    /// rules can be long.
    pub(super) fn of(tree: &Tree<'_>, start: NodeId) -> Parsed<Self> {
        let mut survey = Self(vec![None; tree.node_count()]);
        let mut progress = vec![Progress::Unseen; tree.definitions.len()];
        let mut pending: Vec<_> = (0..progress.len()).rev().map(NameId::new).collect();
        let mut used = Vec::new();
        while let Some(name) = pending.pop() {
            match progress[name.index()] {
                Progress::Unseen => {
                    progress[name.index()] = Progress::Open;
                    pending.push(name);
                    tree.collect_names(tree.body(name), &mut used);
                }
                Progress::Open => {
                    progress[name.index()] = Progress::Done;
                    survey.visit(tree, tree.body(name));
                }
                Progress::Done => {}
            }
            for id in used.drain(..) {
                let Definition { name, at, is_terminal, .. } = tree.definitions[id.index()];
                match progress[id.index()] {
                    Progress::Unseen => pending.push(id),
                    Progress::Open if is_terminal => {
                        let reason = format!("terminal `{name}` is recursive; only rules may be");
                        return tree.source.invalid(at, reason);
                    }
                    _ => {}
                }
            }
        }
        for root in tree.ignored.into_iter().chain([start]) {
            survey.visit(tree, root);
        }
        Ok(survey)
    }

    fn visit(&mut self, tree: &Tree<'_>, id: NodeId) {
        if self.0[id.index()].is_some() {
            return;
        }
        let node = &tree[id];
        node.children().iter().for_each(|&child| self.visit(tree, child));
        let all = self.of_sequence(node.children());
        let traits = match *node {
            Node::Text(ref text) => {
                Traits { is_nullable: text.is_empty(), size: text.len().max(1) as u32, ..all }
            }
            Node::Class(_) => Traits::CLASS,
            Node::Token(_) | Node::Json(_) => Traits::IRREGULAR,
            Node::Sequence(_) => all,
            Node::Choice(ref options) => {
                Traits { is_nullable: options.iter().any(|&id| self[id].is_nullable), ..all }
            }
            Node::Repeat(body, counts) => Traits {
                has_long_count: all.has_long_count
                    || matches!(tree[body], Node::Class(_))
                        && counts.is_bounded()
                        && counts.max > MAX_UNROLLED,
                has_loop: all.has_loop || counts.max > 1,
                has_word: all.has_word && counts.max <= 1,
                is_nullable: all.is_nullable || counts.min == 0,
                ..all
            },
            Node::Name(name) => self.of_sequence(&[tree.body(name)]).as_word(),
            Node::Terminal(_) => {
                Traits { is_regular: all.is_regular && tree.ignored.is_none(), ..all.as_word() }
            }
            Node::Start | Node::End => Traits { is_nullable: true, ..Traits::CLASS },
            Node::Whole { negated, .. } | Node::LookAround { negated, .. } => {
                Traits { has_class: true, is_nullable: all.is_nullable != negated, ..all }
            }
        };
        self.0[id.index()] = Some(traits);
    }

    pub(super) fn of_sequence(&self, items: &[NodeId]) -> Traits {
        let mut all = Traits::EMPTY;
        for item in items.iter().map(|&item| self[item]) {
            all.is_regular &= item.is_regular && item.depth < MAX_DEPTH;
            all.has_class |= item.has_class;
            all.has_loop |= item.has_loop;
            all.has_word |= item.has_word;
            all.has_long_count |= item.has_long_count;
            all.is_nullable &= item.is_nullable;
            all.size = all.size.saturating_add(item.size);
            all.depth = all.depth.max(item.depth + 1);
        }
        all
    }
}
