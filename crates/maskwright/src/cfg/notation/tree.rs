//! The syntax tree of a grammar, in the same form for every dialect.
//!
//! Invariants: nodes are interned, so equal subexpressions have one id. After [`Tree::finish`],
//! every name has a body.

use std::hash::BuildHasher;
use std::ops::Index;
use std::slice;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::source::{Parsed, Source};
use crate::cfg::syntax::{JsonValue, TokenClass};
use crate::regular::regex::{Class, Direction};
use crate::util::counts::Counts;
use crate::util::id::id;

id! {
    /// A node of the tree.
    NodeId
}

id! {
    /// A rule or a terminal.
    NameId
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Node {
    Text(String),
    /// One character.
    Class(Class),
    Sequence(Vec<NodeId>),
    Choice(Vec<NodeId>),
    Repeat(NodeId, Counts),
    Name(NameId),
    Token(TokenClass),
    /// An index into [`Tree::schemas`].
    Json(usize),
    /// What a lexer would yield in one piece. Ignored text may follow it.
    Terminal(NodeId),
    /// The anchor `^`. Like `End` and `LookAround`, it sees only the text of the nearest enclosing
    /// `Whole`.
    Start,
    End,
    LookAround {
        direction: Direction,
        negated: bool,
        body: NodeId,
    },
    /// The intersection of `parts`, or its complement if `negated`. Context-free rules cannot
    /// express either, so it has to be one automaton.
    Whole {
        parts: Vec<NodeId>,
        negated: bool,
    },
}

impl Node {
    pub(super) fn children(&self) -> &[NodeId] {
        match self {
            Self::Sequence(parts) | Self::Choice(parts) | Self::Whole { parts, .. } => parts,
            Self::Repeat(child, _)
            | Self::Terminal(child)
            | Self::LookAround { body: child, .. } => slice::from_ref(child),
            _ => &[],
        }
    }
}

pub(super) struct Definition<'s> {
    pub(super) name: &'s str,
    /// Where it is defined or, until then, first used.
    pub(super) at: usize,
    pub(super) body: Option<NodeId>,
    pub(super) is_terminal: bool,
}

pub(super) struct Tree<'s> {
    pub(super) source: &'s Source<'s>,
    nodes: Vec<Node>,
    node_ids: HashTable<NodeId>,
    hasher: RandomState,
    pub(super) definitions: Vec<Definition<'s>>,
    name_ids: HashMap<&'s str, NameId>,
    pub(super) schemas: Vec<JsonValue>,
    /// The `%ignore`d text that may follow each terminal, if there is any.
    pub(super) ignored: Option<NodeId>,
}

impl Index<NodeId> for Tree<'_> {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl<'s> Tree<'s> {
    pub(super) fn new(source: &'s Source<'s>) -> Self {
        // An initial capacity only, and an untuned guess.
        const USUAL_NODES: usize = 200;
        Self {
            source,
            nodes: Vec::with_capacity(USUAL_NODES),
            node_ids: HashTable::with_capacity(USUAL_NODES),
            hasher: RandomState::default(),
            definitions: Vec::new(),
            name_ids: HashMap::default(),
            schemas: Vec::new(),
            ignored: None,
        }
    }

    pub(super) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn add(&mut self, node: Node) -> NodeId {
        let Self { nodes, node_ids, hasher, .. } = self;
        let entry = node_ids.entry(
            hasher.hash_one(&node),
            |id| nodes[id.index()] == node,
            |id| hasher.hash_one(&nodes[id.index()]),
        );
        let push = || {
            nodes.push(node);
            NodeId::new(nodes.len() - 1)
        };
        *entry.or_insert_with(push).get()
    }

    pub(super) fn empty(&mut self) -> NodeId {
        self.add(Node::Text(String::new()))
    }

    pub(super) fn is_empty(&self, node: NodeId) -> bool {
        matches!(&self[node], Node::Text(text) if text.is_empty())
    }

    pub(super) fn sequence(&mut self, mut items: Vec<NodeId>) -> NodeId {
        items.retain(|&item| !self.is_empty(item));
        match items[..] {
            [] => self.empty(),
            [only] => only,
            _ => self.add(Node::Sequence(items)),
        }
    }

    pub(super) fn choice(&mut self, options: Vec<NodeId>) -> NodeId {
        if let [only] = options[..] { only } else { self.add(Node::Choice(options)) }
    }

    pub(super) fn repeat(&mut self, body: NodeId, counts: Counts) -> NodeId {
        self.add(Node::Repeat(body, counts))
    }

    fn name(&mut self, name: &'s str, at: usize) -> NameId {
        *self.name_ids.entry(name).or_insert_with(|| {
            self.definitions.push(Definition { name, at, body: None, is_terminal: false });
            NameId::new(self.definitions.len() - 1)
        })
    }

    pub(super) fn refer(&mut self, name: &'s str, at: usize) -> NodeId {
        let id = self.name(name, at);
        self.add(Node::Name(id))
    }

    pub(super) fn define(
        &mut self,
        name: &'s str,
        at: usize,
        body: NodeId,
        is_terminal: bool,
    ) -> Parsed<()> {
        let id = self.name(name, at);
        let definition = &mut self.definitions[id.index()];
        if definition.body.is_some() {
            let first = self.source.locate(definition.at);
            return self.source.invalid(at, format!("`{name}` is already defined {first}"));
        }
        *definition = Definition { name, at, body: Some(body), is_terminal };
        Ok(())
    }

    /// Checks that every name is defined, and returns a reference to the start rule.
    pub(super) fn finish(&mut self, start: &'s str) -> Parsed<NodeId> {
        if !self.name_ids.contains_key(start) {
            return self.source.invalid(0, format!("the grammar needs a rule named `{start}`"));
        }
        if let Some(Definition { name, at, .. }) =
            self.definitions.iter().find(|definition| definition.body.is_none())
        {
            return self.source.invalid(*at, format!("`{name}` is not defined"));
        }
        Ok(self.refer(start, 0))
    }

    pub(super) fn body(&self, name: NameId) -> NodeId {
        self.definitions[name.index()].body.expect("`finish` found every name defined")
    }

    /// Appends each name that occurs in `node`, without following names into their definitions.
    pub(super) fn collect_names(&self, node: NodeId, names: &mut Vec<NameId>) {
        match &self[node] {
            Node::Name(name) => names.push(*name),
            other => other.children().iter().for_each(|&child| self.collect_names(child, names)),
        }
    }
}
