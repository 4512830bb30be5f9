//! Builds the automaton from shapes.
//!
//! 1. Starting from the root, each term that is reached becomes a node of an [`Unpruned`] automaton
//!    (this file, `array`, `object`).
//! 2. A least fixed point finds the nodes that have a finite value (`emptiness`).
//! 3. Closed objects that turned out empty get more keys, and step 1 resumes (`closing`).
//! 4. Whatever is still empty is dropped (`emptiness`).
//!
//! Invariants:
//! - A node's id is its index in `Lowering::terms`. Ids are handed out before their nodes are
//!   built, which is how recursive schemas terminate.
//! - The automaton offers only valid values. Where a dead end cannot be ruled out, lowering fails
//!   with `Unsupported`.

mod array;
mod closing;
mod distinct;
mod emptiness;
mod inspect;
mod object;
mod unpruned;
mod writable;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

pub(crate) use self::inspect::{dropped, list_shapes};
use self::unpruned::{KeyScope, NonEmpty, Unpruned};
use self::writable::{ValueSite, Writable};
use crate::error::CompileError;
use crate::json::automaton::{ArrayId, Automaton, Node, NodeId, ObjectId, StringId};
use crate::json::options::SchemaOptions;
use crate::json::schema::Rules;
use crate::json::schema::rules::RuleId;
use crate::json::shape::{ArrayShape, Normalizer, ObjectShape, Shapes, TermId};
use crate::json::spelling::{Kind, SiteId, Spelling};
use crate::lexeme::{Encoding, Lexicon, Literals};
use crate::number::NumberPrefix;
use crate::regular::Language;
use crate::util::byte_set::ByteSet;

type Result<T> = std::result::Result<T, CompileError>;

/// With a `spelling`, the automaton has only the values that it can write.
pub(crate) fn lower(
    rules: &Rules<'_>,
    lexicon: &Lexicon,
    options: &SchemaOptions,
    spelling: Option<&Arc<Spelling>>,
) -> Result<Automaton> {
    let (mut lowering, root) = Lowering::new(rules, lexicon, options, spelling);
    let (unpruned, found) = lowering.solve()?;
    lowering.prune(unpruned, &found, root)
}

struct Lowering<'a> {
    shapes: Normalizer<'a>,
    lexicon: &'a Lexicon,
    options: &'a SchemaOptions,
    spelling: Option<&'a Arc<Spelling>>,
    /// The part of the spelling that writes the entries of the container being lowered. `None` if
    /// they are plain JSON.
    site: Option<SiteId>,
    unpruned: Unpruned<'a>,
    /// By node, what it is built from. Entries beyond `unpruned.nodes` are the work queue.
    terms: Vec<(TermId, Option<ValueSite>)>,
    node_ids: HashMap<(TermId, Option<ValueSite>), NodeId>,
    string_ids: HashMap<(Language, Encoding), Option<StringId>>,
    array_ids: HashMap<(Rc<ArrayShape>, Option<SiteId>), Option<ArrayId>>,
    object_ids: HashMap<(Rc<ObjectShape<'a>>, Option<SiteId>), Option<ObjectId>>,
}

impl<'a> Lowering<'a> {
    /// Also returns the root's node, which is the only one waiting to be lowered.
    fn new(
        rules: &'a Rules<'a>,
        lexicon: &'a Lexicon,
        options: &'a SchemaOptions,
        spelling: Option<&'a Arc<Spelling>>,
    ) -> (Self, NodeId) {
        let mut lowering = Self {
            shapes: Normalizer::new(rules, lexicon, options.close_objects),
            lexicon,
            options,
            spelling,
            site: spelling.and_then(|spelling| spelling.root()),
            unpruned: Unpruned { nodes: vec![Node::default()], ..Unpruned::default() },
            terms: vec![(TermId::NOTHING, None)],
            node_ids: HashMap::from_iter([((TermId::NOTHING, None), NodeId::NOTHING)]),
            string_ids: HashMap::default(),
            array_ids: HashMap::default(),
            object_ids: HashMap::default(),
        };
        let root = lowering.shapes.and(TermId::ANYTHING, rules.root());
        let root = lowering.node(root);
        (lowering, root)
    }

    /// Lowers the waiting nodes and all that they reach, and finds which of them hold a value.
    fn solve(&mut self) -> Result<(Unpruned<'a>, NonEmpty)> {
        loop {
            while let Some(&(term, value_site)) = self.terms.get(self.unpruned.nodes.len()) {
                let node = self.lower_node(term, value_site)?;
                self.unpruned.nodes.push(node);
            }
            let unpruned = std::mem::take(&mut self.unpruned);
            let found = self.find_non_empty(&unpruned)?;
            let too_narrow = self.objects_to_widen(&unpruned, &found)?;
            if too_narrow.is_empty() {
                return Ok((unpruned, found));
            }
            self.unpruned = unpruned;
            too_narrow.into_iter().try_for_each(|(id, scope)| self.widen(id, scope))?;
        }
    }

    /// The id of the term's node, which is queued to be built if it is new.
    fn node(&mut self, term: TermId) -> NodeId {
        self.node_within(term, term)
    }

    /// Like [`Self::node`], where `term` is only a subset of the values allowed there. `whole` is
    /// all of them.
    fn node_within(&mut self, term: TermId, whole: TermId) -> NodeId {
        let key = (term, self.value_site(whole).filter(|_| term != TermId::NOTHING));
        *self.node_ids.entry(key).or_insert_with(|| {
            self.terms.push(key);
            NodeId::new(self.terms.len() - 1)
        })
    }

    fn lower_node(&mut self, term: TermId, value_site: Option<ValueSite>) -> Result<Node> {
        let origin = self.shapes.origin(term);
        let shapes = self.shapes.expand(term)?;
        self.shapes.spend(8 + shapes.weight(), origin)?;
        let site = value_site.map(|value_site| value_site.site);
        // Only a spelling's root can lack a way to write arrays, and it then writes nothing but
        // objects.
        let has_only_objects = self.site_table(site).is_some_and(|site| !site.has(Kind::Array));
        let mut node = Node::default();
        if !has_only_objects {
            let strings = self.writable_strings(term, value_site, origin)?;
            node = self.scalar_node(&shapes, strings, origin)?;
        }
        node.site = site;
        self.site = self.site_table(site).and_then(|site| site.inner(Kind::Array));
        for shape in shapes.arrays.iter().filter(|_| !has_only_objects) {
            let key = (shape.clone(), self.site);
            if !self.array_ids.contains_key(&key) {
                let id = self.lower_array(shape, origin)?;
                self.array_ids.insert(key.clone(), id);
            }
            node.arrays.extend(self.array_ids[&key]);
        }
        self.site = self.site_table(site).and_then(|site| site.inner(Kind::Object));
        for shape in &shapes.objects {
            let key = (shape.clone(), self.site);
            if !self.object_ids.contains_key(&key) {
                let needs_closing = self.shapes.needs_closing(shape);
                let scope = if needs_closing { KeyScope::Named } else { KeyScope::All };
                let object = self.lower_object(shape, scope, origin)?;
                let id = object.is_some().then_some(ObjectId::new(self.unpruned.objects.len()));
                self.unpruned.objects.extend(object);
                self.object_ids.insert(key.clone(), id);
            }
            node.objects.extend(self.object_ids[&key]);
        }

        Ok(node)
    }

    fn scalar_node(
        &mut self,
        shapes: &Shapes<'a>,
        writable: Writable,
        origin: RuleId,
    ) -> Result<Node> {
        let lexicon = self.lexicon;
        let words =
            [(shapes.null, "null"), (shapes.booleans[0], "false"), (shapes.booleans[1], "true")];
        let words = words.into_iter().filter(|(allowed, word)| *allowed && lexicon.can_write(word));
        let mut node =
            Node { first: words.map(|(_, word)| word.as_bytes()[0]).collect(), ..Node::default() };

        let numbers = shapes.numbers.as_ref().map(|set| self.lexicon.number(set));
        node.numbers =
            numbers.filter(|numbers| numbers.is_live(NumberPrefix::default())).map(Box::new);
        if node.numbers.is_some() {
            node.first |= ByteSet::of(b"-0123456789");
        }
        if let Some(strings) = &shapes.strings {
            let texts =
                strings.literals.iter().filter(|text| writable.contains(text, false, lexicon));
            let spell = |text: &str, into: &mut _| lexicon.spell(text, false, into);
            node.literals = Literals::new(texts.map(|&text| (text, ())), spell).0;
            for language in
                strings.languages(self.lexicon).map_err(|error| self.shapes.error(origin, error))?
            {
                let language = self.narrowed(language, &writable, origin)?;
                node.strings.extend(self.string(language, writable.encoding, origin)?);
            }
        }
        if node.literals.len() + node.strings.len() > 0 {
            node.first.insert(b'"');
        }
        Ok(node)
    }

    /// `None` if no member can be written.
    fn string(
        &mut self,
        language: Language,
        encoding: Encoding,
        origin: RuleId,
    ) -> Result<Option<StringId>> {
        let key = (language, encoding);
        if let Some(&id) = self.string_ids.get(&key) {
            return Ok(id);
        }
        let string = self
            .lexicon
            .string(&key.0, encoding)
            .map_err(|error| self.shapes.error(origin, error))?;

        let id = string.map(|string| {
            self.unpruned.strings.push(string);
            StringId::new(self.unpruned.strings.len() - 1)
        });
        self.string_ids.insert(key, id);
        Ok(id)
    }
}
