//! Applies the rules about types, listed values, numbers and strings, each plain or negated.

use std::rc::Rc;

use super::normalizer::{Normalizer, Result};
use super::set::{STEPS_PER_NUMBER, Shapes};
use super::strings::text_steps;
use crate::json::schema::rules::{Rule, Scalar, Schema, Types};
use crate::number::{Decimal, NumberRange, NumberSet};
use crate::regular::regex::{Dialect, Side};
use crate::regular::{Dfa, Language};
use crate::util::counts::Counts;

impl<'a> Normalizer<'a> {
    pub(super) fn narrow_scalars(
        &mut self,
        within: &Shapes<'a>,
        schema: Schema,
    ) -> Result<Shapes<'a>> {
        let Schema { rule: id, negated } = schema;
        let range = match *self.rules.get(id) {
            Rule::Types(types) => return Ok(narrow_types(within, types, negated)),
            Rule::Scalars(ref scalars) => {
                self.spend((scalars.len() + within.weight()) / 2, id)?;
                return self.narrow_listed(within, scalars, schema);
            }
            Rule::Minimum { bound, exclusive } if negated => NumberRange::up_to(bound, !exclusive),
            Rule::Minimum { bound, exclusive } => NumberRange::from(bound, exclusive),
            Rule::Maximum { bound, exclusive } if negated => NumberRange::from(bound, !exclusive),
            Rule::Maximum { bound, exclusive } => NumberRange::up_to(bound, exclusive),
            Rule::MultipleOf(step) if negated => NumberRange::non_multiples(step),
            Rule::MultipleOf(step) => NumberRange::multiples(step),
            _ => return self.narrow_strings(within, schema),
        };
        self.spend(within.weight(), id)?;
        Ok(Shapes {
            numbers: map_numbers(within, |set| set.within(&[range])),
            ..within.other_types(schema)
        })
    }

    fn narrow_strings(&mut self, within: &Shapes<'a>, schema: Schema) -> Result<Shapes<'a>> {
        let Some(strings) = &within.strings else { return Ok(within.other_types(schema)) };
        let of_length = |length| Language { dfa: Dfa::any(), length };
        let languages = match (self.rules.get(schema.rule), schema.negated) {
            (Rule::Length(length), false) => vec![of_length(*length)],
            (Rule::Length(length), true) => Counts::complement(*length).map(of_length).collect(),
            (Rule::Format(format), false) => format.valid().to_vec(),
            (Rule::Format(format), true) => format.invalid().to_vec(),
            (&Rule::Pattern(source, dialect), false) => {
                vec![self.pattern(schema, source, dialect)?]
            }
            (&Rule::Pattern(source, dialect), true) => {
                let language = self.pattern(schema, source, dialect)?;
                language.complement_with(self.lexicon.complement(&language.dfa).dfa)
            }
            _ => unreachable!("the other rules are not about strings"),
        };
        self.spend((2 + strings.weight()) * languages.len(), schema.rule)?;
        let kept = strings
            .within(&languages, self.lexicon)
            .map_err(|error| self.error(schema.rule, error))?;

        Ok(Shapes {
            strings: (!kept.is_empty()).then(|| Rc::new(kept)),
            ..within.other_types(schema)
        })
    }

    /// The strings that match in every regex engine. For a negated rule, those that match in any,
    /// so that the complement is safe too.
    fn pattern(&mut self, schema: Schema, source: &str, dialect: Dialect) -> Result<Language> {
        if !self.patterns.contains_key(&schema) {
            let side = Side::Surely.swapped_if(schema.negated);
            let language = self.lexicon.pattern_in(source, dialect, side);
            let language = language.map_err(|kind| self.error(schema.rule, kind))?;
            self.spend(text_steps(source), schema.rule)?;
            self.patterns.insert(schema, language);
        }
        Ok(self.patterns[&schema].clone())
    }

    /// Applies the scalars of an `enum` or `const`.
    fn narrow_listed(
        &mut self,
        within: &Shapes<'a>,
        scalars: &[Scalar<'a>],
        schema: Schema,
    ) -> Result<Shapes<'a>> {
        let (mut null, mut booleans, mut numbers, mut texts) =
            (false, [false; 2], Vec::new(), Vec::new());
        for &scalar in scalars {
            match scalar {
                Scalar::Null => null = true,
                Scalar::Boolean(value) => booleans[usize::from(value)] = true,
                Scalar::Number(number) => numbers.push(number),
                Scalar::String(text) => texts.push(text),
            }
        }
        let to_find = |text| within.strings.as_ref().map_or(1, |set| set.steps_to_find(text));
        let comparisons = within
            .numbers
            .as_ref()
            .map_or(0, |set| if schema.negated { set.weight() } else { set.range_weight() });
        self.spend(
            texts.iter().copied().map(to_find).sum::<usize>()
                + STEPS_PER_NUMBER * numbers.len() * (3 + comparisons),
            schema.rule,
        )?;
        numbers.sort_unstable();
        texts.sort_unstable();
        texts.dedup();
        let negated = schema.negated;

        let strings = within
            .strings
            .as_ref()
            .map(|set| if negated { set.without(&texts) } else { set.only(texts) });
        Ok(Shapes {
            null: within.null && null != negated,
            booleans: [0, 1].map(|value| within.booleans[value] && booleans[value] != negated),
            numbers: map_numbers(within, |set| {
                if negated { set.without(&numbers) } else { set.only(&numbers) }
            }),
            strings: strings.filter(|set| !set.is_empty()).map(Rc::new),
            ..within.other_types(!schema)
        })
    }
}

fn narrow_types<'a>(within: &Shapes<'a>, types: Types, negated: bool) -> Shapes<'a> {
    let numbers = match (types.number, types.integer, negated) {
        (false, true, false) => map_numbers(within, |set| set.within(&[NumberRange::integers()])),
        (false, true, true) => {
            map_numbers(within, |set| set.within(&[NumberRange::non_multiples(Decimal::ONE)]))
        }
        _ => within.numbers.clone().filter(|_| types.number != negated),
    };
    Shapes {
        null: within.null && types.null != negated,
        booleans: within.booleans.map(|allowed| allowed && types.boolean != negated),
        numbers,
        strings: within.strings.clone().filter(|_| types.string != negated),
        arrays: if types.array != negated { within.arrays.clone() } else { Vec::new() },
        objects: if types.object != negated { within.objects.clone() } else { Vec::new() },
    }
}

fn map_numbers(
    within: &Shapes<'_>,
    narrow: impl FnOnce(&NumberSet) -> NumberSet,
) -> Option<Rc<NumberSet>> {
    within.numbers.as_deref().map(narrow).filter(|set| !set.is_empty()).map(Rc::new)
}
