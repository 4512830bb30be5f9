//! Rewrites a rule that refers to itself only at its start, or only at its end, as a repeat.
//!
//! By Arden's rule, `r ::= a r | b` is `a* b` and `r ::= r a | b` is `b a*`. The rule may then be
//! regular, and is cheaper to parse even if not. A rule is replaced only if no reference to itself
//! remains.

use super::tree::{NameId, Node, NodeId, Tree};
use crate::util::counts::Counts;

pub(super) fn replace_with_repeats(tree: &mut Tree<'_>) {
    let mut names = Vec::new();
    for rule in (0..tree.definitions.len()).map(NameId::new) {
        let mut is_recursive = |tree: &Tree<'_>, body| {
            names.clear();
            tree.collect_names(body, &mut names);
            names.contains(&rule)
        };
        let body = tree.body(rule);
        if tree.definitions[rule.index()].is_terminal || !is_recursive(tree, body) {
            continue;
        }
        for end in [End::First, End::Last] {
            let solved = Equation { tree, rule, end }.solve(body);
            if !is_recursive(tree, solved) {
                tree.definitions[rule.index()].body = Some(solved);
                break;
            }
        }
    }
}

#[derive(Clone, Copy)]
enum End {
    First,
    Last,
}

struct Equation<'a, 's> {
    tree: &'a mut Tree<'s>,
    rule: NameId,
    /// Where in a sequence the rule is looked for.
    end: End,
}

/// The alternatives of an expression, divided by whether they recurse.
#[derive(Default)]
struct Split {
    /// Those that have the rule at one end, with that reference removed: `a` above.
    loops: Vec<NodeId>,
    /// The others: `b` above.
    exits: Vec<NodeId>,
}

impl Equation<'_, '_> {
    fn solve(&mut self, body: NodeId) -> NodeId {
        let Split { loops, exits } = self.split(body);
        let (turn, exit) = (self.tree.choice(loops), self.tree.choice(exits));
        let turns = self.tree.repeat(turn, Counts::ANY);
        self.join(&[turns], exit)
    }

    fn split(&mut self, node: NodeId) -> Split {
        let mut split = Split::default();
        match self.tree[node] {
            Node::Name(name) if name == self.rule => split.loops.push(self.tree.empty()),
            Node::Repeat(body, counts) if counts == Counts::at_most(1) => {
                split = self.split(body);
                split.exits.push(self.tree.empty());
            }
            Node::Choice(ref options) => {
                for option in options.clone() {
                    let Split { loops, exits } = self.split(option);
                    split.loops.extend(loops);
                    split.exits.extend(exits);
                }
            }
            Node::Sequence(ref items) => {
                let mut others = items.clone();
                let outermost = others.remove(match self.end {
                    End::First => 0,
                    End::Last => others.len() - 1,
                });
                let Split { loops, exits } = self.split(outermost);
                for (from, to) in [(loops, &mut split.loops), (exits, &mut split.exits)] {
                    if !from.is_empty() {
                        let outermost = self.tree.choice(from);
                        to.push(self.join(&others, outermost));
                    }
                }
            }
            _ => {}
        }
        if split.loops.is_empty() { Split { loops: Vec::new(), exits: vec![node] } } else { split }
    }

    fn join(&mut self, others: &[NodeId], outermost: NodeId) -> NodeId {
        self.tree.sequence(match self.end {
            End::First => [&[outermost], others].concat(),
            End::Last => [others, &[outermost]].concat(),
        })
    }
}
