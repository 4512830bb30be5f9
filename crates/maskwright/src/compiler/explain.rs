//! Says what a constraint became.
//!
//! A grammar keeps nothing for this but the text that it was compiled from. On request the front
//! end runs on that text again, and this time records what it does.

use std::sync::Arc;

use super::Compiler;
use super::cache::GrammarCache;
use super::input::Input;
use crate::cfg::network::Network;
use crate::cfg::print::SyntaxPrinter;
use crate::cfg::syntax::{JsonValue, Record, RecordedSchema};
use crate::constraint::Constraint;
use crate::error::{CompileError, Location};
use crate::explanation::{ExplainedRule, ExplainedSchema, Explanation, Note, NoteKind, Notes};
use crate::grammar::Grammar;
use crate::json::explain::{CompiledSchema, SchemaExplainer};
use crate::lexeme::Lexicon;
use crate::limits::CompileMeter;
use crate::runner::Program;
use crate::util::print::{self, Listing, quoted};

const MAX_RULES: usize = 1_000;
/// The search for dropped branches gets this fraction of `compile_work`. It takes more memory for
/// each step than a compile does: with all of the default, 10,000 properties took 600 MB.
const WORK_DIVISOR: usize = 4;

/// What the front end did with a constraint.
#[derive(Default)]
struct Replay {
    record: Record,
    /// By schema of the record.
    names: Vec<String>,
    /// The context-free rules, one more than `MAX_RULES` at most.
    rules: Vec<ExplainedRule>,
}

impl Grammar {
    /// Says what the constraint became: the keys, values and rules that are offered, the branches
    /// that were dropped, what was read loosely, and what is only an annotation.
    ///
    /// It is worked out on each call, which takes several times as long as compiling did. The result
    /// is of bounded size. It fails only if compiling the same text would.
    ///
    /// ```
    /// use maskwright::{Compiler, NoteKind, SchemaOptions, Vocabulary};
    ///
    /// let schema = r#"{"type": "string", "enum": ["yes", 0]}"#;
    /// let grammar = Compiler::new(Vocabulary::bytes()).json_schema(schema, &SchemaOptions::default())?;
    /// let explanation = grammar.explain()?;
    /// assert_eq!(explanation.schemas[0].offers[0].text, r#""yes""#);
    /// assert_eq!(explanation.notes[0].kind, NoteKind::Dropped);
    /// assert_eq!(explanation.notes[0].location.to_string(), "at /enum/1");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn explain(&self) -> Result<Explanation, CompileError> {
        let compiler = self.uncached_compiler();
        let Replay { record, names, mut rules } = self.replay(&compiler)?;
        let mut notes = Notes::default();
        if let Program::Network(network) = &self.0.program
            && self.has_named_rules()
        {
            rules = named_rules(&record, network, &mut notes);
        }
        for text in self.unwritable_texts() {
            let message = format!("the vocabulary has no tokens that write {}", quoted(text));
            notes.add(NoteKind::Dropped, Location::root, message);
        }
        let is_cut = |rule: &ExplainedRule| rule.body.ends_with('…');
        notes.is_truncated |= rules.len() > MAX_RULES || rules.iter().any(is_cut);
        rules.truncate(MAX_RULES);

        let mut explainer = self.schema_explainer();
        let mut schemas: Vec<ExplainedSchema> = Vec::new();
        for (schema, name) in record.schemas.iter().zip(names) {
            if explainer.is_full() {
                notes.is_truncated = true;
                break;
            }
            let (offers, own_notes) = explainer.explain(compiled(schema))?;
            notes.is_truncated |= own_notes.is_truncated;
            match schemas.last_mut() {
                // A tool's schema is compiled a second time if it must be narrowed to objects.
                Some(wider) if wider.location == schema.location && wider.name == name => {
                    wider.offers = offers;
                }
                _ => {
                    own_notes
                        .notes
                        .into_iter()
                        .for_each(|it| add_within(&schema.location, it, &mut notes));
                    schemas.push(ExplainedSchema {
                        name,
                        location: schema.location.clone(),
                        offers,
                    });
                }
            }
        }
        Ok(Explanation { rules, schemas, notes: notes.notes, is_truncated: notes.is_truncated })
    }

    /// Prints each form that the compiler turned the constraint into, for those who work on the
    /// compiler. The text is of bounded size, and its layout may change in any release.
    pub fn intermediate_forms(&self) -> Result<String, CompileError> {
        let (compiler, mut listing) = (self.uncached_compiler(), Listing::default());
        let Replay { record, names, rules } = self.replay(&compiler)?;
        if let Program::Network(network) = &self.0.program {
            listing.section("Tree", record.definitions.iter().map(|it| &it.shown));
            listing.section("Context-free rules", &rules);
            network.list(&mut listing);
        }
        let explainer = self.schema_explainer();
        for (schema, name) in record.schemas.iter().zip(names) {
            if !listing.is_full() {
                listing.section("Schema", [format!("{name}, {}", schema.location)]);
                explainer.list(compiled(schema), &mut listing)?;
            }
        }
        Ok(listing.finish())
    }

    /// One that compiles as this grammar's did, and leaves that one's counts and grammars alone.
    fn uncached_compiler(&self) -> Compiler {
        Compiler {
            grammars: GrammarCache::new(0),
            limits: self.0.limits,
            lexemes: self.0.lexemes.clone(),
            masker: self.0.masker.clone(),
        }
    }

    fn schema_explainer(&self) -> SchemaExplainer {
        let limits = self.0.limits.compile_work(self.0.limits.compile_work / WORK_DIVISOR);
        SchemaExplainer::new(|| Lexicon::new(self.0.lexemes.clone(), CompileMeter::new(limits)))
    }

    fn has_named_rules(&self) -> bool {
        let constraint = self.0.source.as_ref().map(|source| &source.constraint);
        matches!(constraint, Some(Constraint::Regex(_) | Constraint::Gbnf(_) | Constraint::Lark(_)))
    }

    fn replay(&self, compiler: &Compiler) -> Result<Replay, CompileError> {
        let source = self.0.source.as_ref();
        let input = source.map(|source| Input::new(&source.constraint, &source.options));
        match (input, &self.0.program) {
            (Some(Input::Schema(text, options)), Program::Json(automaton)) => {
                let schemas = vec![RecordedSchema {
                    text: text.into(),
                    options: Arc::new(options.clone()),
                    spelling: None,
                    automaton: automaton.clone(),
                    location: Location::root(),
                }];
                let record = Record { schemas, ..Record::default() };
                Ok(Replay { record, names: vec!["the schema".into()], ..Replay::default() })
            }
            (Some(Input::Grammar(input)), _) => {
                compiler.with_syntax(&compiler.lexicon(None), |syntax| {
                    syntax.record = Some(Default::default());
                    let start = input.write(syntax)?;
                    let record = syntax.record.take().unwrap_or_default().into_inner();
                    let names =
                        Vec::from_iter((1..).zip(&record.schemas).map(|(number, schema)| {
                            self.tool_schema_name(&schema.location)
                                .unwrap_or(format!("schema {number}"))
                        }));
                    let name_of_schema = &|value: &JsonValue| {
                        let mut named = record.schemas.iter().zip(&names);
                        let found = named.find(|it| Arc::ptr_eq(&it.0.automaton, &value.automaton));
                        found.map_or("a schema".into(), |it| it.1.clone())
                    };
                    let rules =
                        SyntaxPrinter { syntax, name_of_schema }.rules(&start, MAX_RULES + 1);
                    Ok(Replay { record, names, rules })
                })
            }
            (_, Program::Network(choice)) => {
                Ok(Replay { rules: vec![choice.as_choice()], ..Replay::default() })
            }
            (_, Program::Json(_)) => {
                unreachable!("an embedded schema's grammar is never handed out")
            }
        }
    }

    /// `None` unless the constraint is a request's tools.
    fn tool_schema_name(&self, location: &Location) -> Option<String> {
        let (Constraint::Tools(request), Location::Pointer { pointer, .. }) =
            (&self.0.source.as_ref()?.constraint, location)
        else {
            return None;
        };
        let Some(rest) = pointer.strip_prefix("/tools/") else { return Some("the answer".into()) };
        let tool = request.tools.get(rest.split('/').next()?.parse::<usize>().ok()?)?;
        Some(format!("arguments of {}", quoted(tool.name())))
    }
}

fn compiled(schema: &RecordedSchema) -> CompiledSchema<'_> {
    let RecordedSchema { text, options, spelling, automaton, .. } = schema;
    CompiledSchema { text, options, spelling: spelling.as_deref(), automaton }
}

/// The definitions that some text uses. The others become notes.
fn named_rules(record: &Record, network: &Network, notes: &mut Notes) -> Vec<ExplainedRule> {
    let mut rules = Vec::new();
    for definition in &record.definitions {
        let is_empty = definition.shown.states == Some(0)
            || definition.rule.is_some_and(|rule| !network.is_productive(rule));
        let fate = if !definition.is_used {
            "is not used by the start rule"
        } else if is_empty {
            "matches no text of finite length, so every alternative that needs it is dropped too"
        } else {
            rules.push(definition.shown.clone());
            continue;
        };
        let message = format!("`{}` {fate}", definition.shown.name);
        notes.add(NoteKind::Dropped, || definition.location.clone(), message);
    }
    rules
}

/// Adds a note on the schema at `place`, with its location made one in the whole constraint.
fn add_within(place: &Location, Note { kind, location, message }: Note, notes: &mut Notes) {
    match (place, &location) {
        (
            Location::Pointer { pointer: outer, .. },
            Location::Pointer { resource: None, pointer },
        ) => {
            let whole =
                || Location::Pointer { resource: None, pointer: format!("{outer}{pointer}") };
            notes.add(kind, whole, message);
        }
        (_, Location::Pointer { resource: None, .. }) => {
            notes.add(
                kind,
                || place.clone(),
                format!("{} of this schema: {message}", print::line(location)),
            );
        }
        _ => notes.add(kind, || location, message),
    }
}
