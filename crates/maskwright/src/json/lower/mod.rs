//! Builds the automaton from shapes: first a draft of all that the root can reach, then the
//! part of it that can be finished.

mod array;
mod closing;
mod draft;
mod inhabit;
mod object;
mod variety;

use std::rc::Rc;

use foldhash::HashMap;

use self::draft::{Draft, KeyScope};
use crate::error::CompileError;
use crate::json::automaton::{ArrayId, Automaton, Node, NodeId, ObjectId, StringId};
use crate::json::options::SchemaOptions;
use crate::json::schema::Rules;
use crate::json::schema::rules::RuleId;
use crate::json::shape::{ArrayShape, Normalizer, ObjectShape, Shapes, TermId};
use crate::lexeme::{Encoding, Lexicon, Literals};
use crate::number::NumberPrefix;
use crate::regular::Language;
use crate::util::byte_set::ByteSet;

type Result<T> = std::result::Result<T, CompileError>;

pub(crate) fn lower(
    rules: &Rules<'_>,
    lexicon: &Lexicon,
    options: &SchemaOptions,
) -> Result<Automaton> {
    let mut lowering = Lowering {
        shapes: Normalizer::new(rules, lexicon, options.close_objects),
        lexicon,
        options,
        draft: Draft { nodes: vec![Node::default()], ..Draft::default() },
        terms: vec![TermId::NOTHING],
        node_ids: HashMap::from_iter([(TermId::NOTHING, NodeId::NOTHING)]),
        string_ids: HashMap::default(),
        array_ids: HashMap::default(),
        object_ids: HashMap::default(),
    };
    let root = lowering.shapes.and(TermId::ANYTHING, rules.root());
    let root = lowering.node(root);
    loop {
        while let Some(&term) = lowering.terms.get(lowering.draft.nodes.len()) {
            let node = lowering.draft_node(term)?;
            lowering.draft.nodes.push(node);
        }
        let draft = std::mem::take(&mut lowering.draft);
        let found = lowering.inhabit(&draft)?;
        let too_narrow = lowering.objects_to_widen(&draft, &found)?;
        if too_narrow.is_empty() {
            return lowering.finish(draft, &found, root);
        }
        lowering.draft = draft;
        too_narrow.into_iter().try_for_each(|(id, scope)| lowering.widen(id, scope))?;
    }
}

struct Lowering<'a> {
    shapes: Normalizer<'a>,
    lexicon: &'a Lexicon,
    options: &'a SchemaOptions,
    draft: Draft<'a>,
    /// By node. Those past the draft's last node are waiting their turn.
    terms: Vec<TermId>,
    node_ids: HashMap<TermId, NodeId>,
    string_ids: HashMap<Language, Option<StringId>>,
    array_ids: HashMap<Rc<ArrayShape>, Option<ArrayId>>,
    object_ids: HashMap<Rc<ObjectShape<'a>>, Option<ObjectId>>,
}

impl<'a> Lowering<'a> {
    fn node(&mut self, term: TermId) -> NodeId {
        *self.node_ids.entry(term).or_insert_with(|| {
            self.terms.push(term);
            NodeId::new(self.terms.len() - 1)
        })
    }

    fn draft_node(&mut self, term: TermId) -> Result<Node> {
        let origin = self.shapes.origin(term);
        let shapes = self.shapes.expand(term)?;
        self.shapes.spend(8 + shapes.weight(), origin)?;
        let mut node = self.scalar_node(&shapes, origin)?;
        for shape in &shapes.arrays {
            if !self.array_ids.contains_key(shape) {
                let id = self.draft_array(shape, origin)?;
                self.array_ids.insert(shape.clone(), id);
            }
            node.arrays.extend(self.array_ids[shape]);
        }
        for shape in &shapes.objects {
            if !self.object_ids.contains_key(shape) {
                let is_closed = self.shapes.is_closed(shape);
                let scope = if is_closed { KeyScope::Named } else { KeyScope::All };
                let object = self.draft_object(shape, scope, origin)?;
                let id = object.is_some().then_some(ObjectId::new(self.draft.objects.len()));
                self.draft.objects.extend(object);
                self.object_ids.insert(shape.clone(), id);
            }
            node.objects.extend(self.object_ids[shape]);
        }

        Ok(node)
    }

    fn scalar_node(&mut self, shapes: &Shapes<'a>, origin: RuleId) -> Result<Node> {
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
            let texts = strings.literals.iter().filter(|text| lexicon.can_spell(text, false));
            let spell = |text: &str, into: &mut _| lexicon.spell(text, false, into);
            node.literals = Literals::new(texts.map(|&text| (text, ())), spell).0;
            for language in
                strings.languages(self.lexicon).map_err(|error| self.shapes.error(origin, error))?
            {
                node.strings.extend(self.string(language, origin)?);
            }
        }
        if node.literals.len() + node.strings.len() > 0 {
            node.first.insert(b'"');
        }
        Ok(node)
    }

    /// `None` if no member can be written.
    fn string(&mut self, language: Language, origin: RuleId) -> Result<Option<StringId>> {
        if let Some(&id) = self.string_ids.get(&language) {
            return Ok(id);
        }
        let string = self
            .lexicon
            .string(&language, Encoding::Json)
            .map_err(|error| self.shapes.error(origin, error))?;

        let id = string.map(|string| {
            self.draft.strings.push(string);
            StringId::new(self.draft.strings.len() - 1)
        });
        self.string_ids.insert(language, id);
        Ok(id)
    }
}
