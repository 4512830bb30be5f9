//! An object's members as XML-like elements, derived from the schema's automaton.

use std::sync::Arc;

use foldhash::HashMap;

use super::compose::{choice, optional, repeat, sequence};
use super::fields::Place;
use super::readings::{
    Reading, Readings, offered_slots, offers_undeclared_keys, python_words, unspell,
};
use super::style::Style;
use super::writer::Writer;
use crate::cfg::syntax::{Expr, JsonValue, RuleId};
use crate::error::CompileError;
use crate::json::automaton::{Automaton, ClauseSet, NodeId, Object, Progress, SlotId, StringId};
use crate::lexeme::Lexicon;
use crate::regular::{Language, TooLarge};
use crate::util::byte_set::ByteSet;

type Result<T> = std::result::Result<T, CompileError>;

/// Only objects whose keys depend on each other, or are counted, have stages.
const MAX_STAGES: usize = 20_000;

/// A style, ready to write the parameters of any number of schemas.
pub(crate) struct Spelling<'s> {
    pub(super) style: &'s Style,
    begin: Expr,
    key_ends: [Expr; 2],
    end: Expr,
    /// The keys and the raw strings that do not end early.
    keys: Language,
    pub(super) strings: Language,
}

impl Spelling<'_> {
    /// A parameter whose value is written raw.
    pub(crate) fn string(&self, key: Expr, value: Expr) -> Expr {
        sequence([self.begin.clone(), key, self.key_ends[0].clone(), value, self.end.clone()])
    }
}

impl Writer<'_, '_> {
    /// `trailer` follows each parameter.
    pub(crate) fn spelling<'s>(
        &self,
        style: &'s Style,
        trailer: Expr,
        place: &Place,
    ) -> Result<Spelling<'s>> {
        let lexicon = self.syntax.lexicon;
        // Other readers of these formats end a value at the tag, whatever whitespace surrounds it.
        let terminators = [style.end.as_str(), style.end.trim()];
        let mut strings = self.free_text(terminators, place)?.before(&[&style.end])?;
        if style.trimmed {
            let trimmed = lexicon.pattern(r"^(?:[^\n](?:[^]*[^\n])?)?$");
            let trimmed = trimmed.map_err(|error| place.error(error))?;
            strings = lexicon.intersect(&strings, &trimmed).map_err(|error| place.error(error))?;
        }
        Ok(Spelling {
            style,
            begin: self.fixed(&style.begin),
            key_ends: style.key_ends().map(|end| self.fixed(end)),
            end: sequence([self.fixed(&style.end), trailer]),
            keys: self.free_text(style.key_ends(), place)?.before(&style.key_ends())?,
            strings,
        })
    }

    /// The objects of a schema, with their keys in declared order.
    pub(crate) fn parameters(
        &mut self,
        automaton: &Arc<Automaton>,
        spellings: &[Spelling<'_>],
        place: &Place,
    ) -> Result<Expr> {
        let lexicon = self.syntax.lexicon;
        let readings = Readings::new(automaton, spellings[0].style, lexicon);
        let elements = Elements { automaton, spellings, readings, lexicon, place };
        let objects = automaton.node(automaton.root).objects.iter().map(|&id| {
            let object = automaton.object(id);
            let (slots, size) = (offered_slots(object), object.keys.size);
            let owed = object.keys.owed(Progress(object.keys.start()));
            if offers_undeclared_keys(object) {
                elements.undeclared(object, owed)
            } else if owed.is_empty() && size.min == 0 && size.max as usize >= slots.len() {
                elements.independent(object)
            } else {
                self.staged(&elements, object, owed)
            }
        });
        Ok(choice(objects.collect::<Result<Vec<_>>>()?))
    }

    /// Decides the keys one by one, with a rule for each count and set of clauses still owed.
    fn staged(
        &mut self,
        elements: &Elements<'_>,
        object: &Object,
        owed: ClauseSet,
    ) -> Result<Expr> {
        let (keys, slots, place) = (&object.keys, offered_slots(object), elements.place);
        let (names, size) = (unspell(&object.names), keys.size);
        let most_counted = if (size.max as usize) < slots.len() { size.max } else { size.min };
        let mut meetable = vec![ClauseSet::EMPTY; slots.len() + 1];
        for (turn, &slot) in slots.iter().enumerate().rev() {
            let later = meetable[turn + 1] | keys.met_by_absence(slot);
            meetable[turn] = keys.choices(slot).fold(later, |all, value| all | value.meets);
        }

        let start = self.syntax.declare(place.location());
        let (mut stages, mut stage_count) = (vec![((owed, 0), start)], 0);
        for (turn, &slot) in slots.iter().enumerate() {
            let mut moves = Vec::new();
            for value in keys.choices(slot) {
                let element = elements.declared(&names[slot.index()], value.node)?;
                moves.push((self.shared(element, place), value.meets, 1));
            }
            if !keys.is_required(slot) {
                moves.push((sequence([]), keys.met_by_absence(slot), 0));
            }
            let mut rules: HashMap<(ClauseSet, u32), RuleId> = HashMap::default();
            for ((owed, count), rule) in std::mem::take(&mut stages) {
                let mut ways = Vec::new();
                for (element, meets, written) in &moves {
                    let stage = (owed - *meets, most_counted.min(count + written));
                    if (stage.0 - meetable[turn + 1]).is_empty() && count + written <= size.max {
                        let next = *rules.entry(stage).or_insert_with(|| {
                            let next = self.syntax.declare(place.location());
                            stages.push((stage, next));
                            next
                        });
                        ways.push(sequence([element.clone(), Expr::Rule(next)]));
                    }
                }
                self.syntax.define(rule, choice(ways));
                if stage_count + stages.len() > MAX_STAGES {
                    return Err(place.over_limit("combinations of XML parameters", MAX_STAGES));
                }
            }
            stage_count += stages.len();
        }
        for ((owed, count), rule) in stages {
            if owed.is_empty() && count >= size.min {
                self.syntax.define(rule, sequence([]));
            }
        }
        Ok(Expr::Rule(start))
    }
}

/// Writes the single parameters of one schema.
struct Elements<'a> {
    automaton: &'a Arc<Automaton>,
    spellings: &'a [Spelling<'a>],
    readings: Readings,
    lexicon: &'a Lexicon,
    place: &'a Place,
}

impl Elements<'_> {
    fn independent(&self, object: &Object) -> Result<Expr> {
        let names = unspell(&object.names);
        let member = |&slot: &SlotId| {
            let values = object.keys.choices(slot);
            let elements = values.map(|value| self.declared(&names[slot.index()], value.node));
            let element = choice(elements.collect::<Result<Vec<_>>>()?);
            Ok(if object.keys.is_required(slot) { element } else { optional(element) })
        };
        Ok(sequence(offered_slots(object).iter().map(member).collect::<Result<Vec<_>>>()?))
    }

    fn declared(&self, key: &str, value: NodeId) -> Result<Expr> {
        let reading = self.readings.of(Some(key));
        let spellings = self.spellings.iter().filter(|spelling| spelling.keys.contains(key));
        let elements = spellings
            .map(|spelling| self.element(spelling, Expr::Text(key.into()), value, reading))
            .collect::<std::result::Result<Vec<_>, _>>();
        Ok(choice(elements.map_err(|error| self.place.error(error))?))
    }

    /// No grammar can keep such keys from repeating, so nothing may depend on their number.
    fn undeclared(&self, object: &Object, owed: ClauseSet) -> Result<Expr> {
        let reason = "XML parameters with undeclared keys cannot be kept distinct";
        if object.keys.size.min > 1 {
            return Err(self.place.unsupported("minProperties", reason));
        } else if !owed.is_empty() {
            return Err(self.place.unsupported("not", reason));
        }
        let elements = self.undeclared_elements(object).map_err(|error| self.place.error(error))?;
        Ok(repeat(choice(elements), object.keys.size))
    }

    fn undeclared_elements(&self, object: &Object) -> std::result::Result<Vec<Expr>, TooLarge> {
        let forbidden = unspell(&object.names);
        let allowed =
            self.lexicon.excluding(&forbidden.iter().map(String::as_str).collect::<Vec<_>>())?;
        let mut elements = Vec::new();
        for &(slot, region) in &object.regions {
            let keys = self.lexicon.intersect(&self.language(region), &allowed)?;
            for spelling in self.spellings {
                let key = Expr::Language(self.lexicon.intersect(&keys, &spelling.keys)?);
                for value in object.keys.choices(slot) {
                    let reading = self.readings.of(None);
                    elements.push(self.element(spelling, key.clone(), value.node, reading)?);
                }
            }
        }
        Ok(elements)
    }

    fn element(
        &self,
        spelling: &Spelling<'_>,
        key: Expr,
        value: NodeId,
        reading: &Reading,
    ) -> std::result::Result<Expr, TooLarge> {
        let node = self.automaton.node(value);
        let mut raw = spelling.strings.clone();
        if let Reading::Either(json) = reading {
            raw = self.lexicon.intersect(&raw, &self.lexicon.complement(json))?;
        }
        let literals = unspell(&node.literals).into_iter();
        let mut strings: Vec<_> =
            literals.filter(|text| raw.contains(text)).map(Expr::Text).collect();
        for &string in &node.strings {
            strings.push(Expr::Language(self.lexicon.intersect(&self.language(string), &raw)?));
        }

        let words = python_words(node.first, spelling.style);
        let mut others: Vec<_> = words.map(|word| Expr::Text(word.into())).collect();
        if !(node.first - ByteSet::of(b"\"")).is_empty() {
            let automaton = self.automaton.clone();
            others.push(Expr::Json(JsonValue { automaton, node: value, strings: false }));
        }
        if spelling.style.after_json_key.is_none() || others.is_empty() {
            return Ok(spelling.string(key, choice(strings.into_iter().chain(others))));
        }
        let values = (spelling.key_ends.iter().zip([strings, others]))
            .filter(|(_, values)| !values.is_empty())
            .map(|(key_end, values)| sequence([key_end.clone(), choice(values)]));
        Ok(sequence([spelling.begin.clone(), key, choice(values), spelling.end.clone()]))
    }

    fn language(&self, string: StringId) -> Language {
        self.automaton.string(string).language()
    }
}
