//! Explains a compiled JSON Schema. Nothing here runs in an ordinary compile.
//!
//! The `offers` come from the automaton itself, so they are what the masks allow. The notes come
//! from reading the schema's text once more. `tables` prints the automaton as it is stored.

mod offers;
mod strings;
mod tables;

use self::strings::StringNames;
use super::automaton::Automaton;
use super::lower::{dropped, list_shapes};
use super::options::SchemaOptions;
use super::schema::Source;
use super::spelling::Spelling;
use crate::error::CompileError;
use crate::explanation::{NoteKind, Notes, Offer};
use crate::lexeme::Lexicon;
use crate::limits::{CompileMeter, Limits};
use crate::util::print::Listing;

/// For all the schemas of a constraint together. It comes to a few thousand lines.
const MAX_OFFERS: usize = 5_000;

/// A schema, and what it was compiled to.
#[derive(Clone, Copy)]
pub(crate) struct CompiledSchema<'a> {
    pub(crate) text: &'a str,
    pub(crate) options: &'a SchemaOptions,
    pub(crate) spelling: Option<&'a Spelling>,
    pub(crate) automaton: &'a Automaton,
}

/// Explains the schemas of one constraint, within one bound on size and work.
pub(crate) struct SchemaExplainer {
    /// The next two have a meter each, so that neither job can use up the other's share.
    for_names: Lexicon,
    for_lowering: Lexicon,
    room: usize,
}

impl SchemaExplainer {
    pub(crate) fn new(lexicon: impl Fn() -> Lexicon) -> Self {
        Self { for_names: lexicon(), for_lowering: lexicon(), room: MAX_OFFERS }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.room == 0
    }

    /// The notes' locations are within the schema.
    pub(crate) fn explain(
        &mut self,
        schema: CompiledSchema<'_>,
    ) -> Result<(Vec<Offer>, Notes), CompileError> {
        let meter = self.reading_meter();
        let source = Source::parse(schema.text, schema.options, &meter)?;
        let (rules, survey) = source.surveyed_rules()?;
        let (mut notes, names) =
            (survey.notes, StringNames::new(&rules, schema.spelling, &self.for_names));
        let (offers, is_truncated) = offers::offers(schema.automaton, &names, &mut self.room);
        notes.is_truncated |= is_truncated;
        match dropped(&rules, &self.for_lowering, schema.options, &survey.alternatives) {
            Ok(dropped) => {
                for it in dropped {
                    notes.add(NoteKind::Dropped, || it.location(), it.message.into());
                }
            }
            // The tests are more work than the schema, and can meet a limit that it does not.
            Err(_) => notes.is_truncated = true,
        }
        Ok((offers, notes))
    }

    /// Adds each form that the schema passes through.
    pub(crate) fn list(
        &self,
        schema: CompiledSchema<'_>,
        listing: &mut Listing,
    ) -> Result<(), CompileError> {
        let meter = self.reading_meter();
        let source = Source::parse(schema.text, schema.options, &meter)?;
        let rules = source.rules()?;
        listing.section("Rules", rules.listing());
        if let Err(error) = list_shapes(&rules, &self.for_lowering, schema.options, listing) {
            listing.section("Shapes", [format!("not shown: {error}")]);
        }
        schema.automaton.list(listing);
        Ok(())
    }

    /// The schema has been read within the limits before, and a survey adds only a little.
    fn reading_meter(&self) -> CompileMeter {
        CompileMeter::new(Limits::compile_work(self.for_names.meter.limits, usize::MAX))
    }
}
