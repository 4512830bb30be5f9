//! A schema's values in one of the styles.

use std::sync::Arc;

use super::compose::choice;
use super::fields::JsonPointer;
use super::styles::{STYLE_NAMES, named_style};
use super::writer::Writer;
use crate::cfg::syntax::{Expr, JsonValue};
use crate::error::CompileError;
use crate::json::spelling::{Spelling, Style};
use crate::lexeme::unspell;
use crate::util::byte_set::ByteSet;

type Result<T> = std::result::Result<T, CompileError>;

impl Writer<'_, '_> {
    /// `None` for plain JSON, which needs no spelling unless some strings are excluded.
    pub(super) fn named_spelling(
        &mut self,
        name: &str,
        excludes: &[String],
        max_blanks: u32,
        pointer: &JsonPointer,
    ) -> Result<Option<Arc<Spelling>>> {
        if name == "json" && excludes.is_empty() {
            return Ok(None);
        }
        let key = (name.to_owned(), excludes.to_vec(), max_blanks);
        if let Some(known) = self.spellings.get(&key) {
            return Ok(Some(known.clone()));
        }
        let unknown = || pointer.child("style").invalid(format!("the styles are {STYLE_NAMES}"));
        let style = named_style(name).ok_or_else(unknown)?;
        let excludes: Vec<_> = excludes.iter().map(String::as_str).collect();
        let spelling = self.spelling(&style, &excludes, max_blanks, pointer)?;
        self.spellings.insert(key, spelling.clone());
        Ok(Some(spelling))
    }

    /// No string or key of the spelling holds one of `excludes`.
    pub(crate) fn spelling(
        &self,
        style: &Style<'_>,
        excludes: &[&str],
        max_blanks: u32,
        pointer: &JsonPointer,
    ) -> Result<Arc<Spelling>> {
        let lexicon = self.syntax.lexicon;
        let closing = style.string_frame("").map(|[_, after]| after).unwrap_or_default();
        let strings = self.free_text(style.terminators.iter().copied(), pointer)?;
        let mut strings = strings.before(&[&closing])?;
        if !excludes.is_empty() {
            let others = self.free_text(excludes.iter().copied(), pointer)?.before(&[])?;
            strings = lexicon.intersect(&strings, &others).map_err(|error| pointer.error(error))?;
        }
        let spelling = Spelling::new(style, strings, max_blanks, &self.markers.splitter(), lexicon);
        spelling.map(Arc::new).map_err(|error| pointer.error(error))
    }
}

/// For a schema that allows no object, XGrammar's XML styles write the value with no tags around
/// it: `abc` for a string, and JSON for anything else.
pub(super) fn bare(value: JsonValue, style: &Style<'_>, pointer: &JsonPointer) -> Result<Expr> {
    let node = value.root();
    let is_xml = style.opening().is_some_and(|(opening, _)| opening.contains('<'));
    if !is_xml {
        return Err(
            pointer.unsupported("style", "it writes only objects, and the schema allows none")
        );
    } else if !node.first.contains(b'"') {
        return Ok(Expr::Json(value));
    } else if node.first != ByteSet::of(b"\"") {
        let reason = "without an object around it, a raw string cannot be told from other values";
        return Err(pointer.unsupported("style", reason));
    }
    let literals = node.literals.iter().map(|literal| Expr::Text(unspell(literal)));
    let open = node.strings.iter().map(|&id| Expr::Language(value.automaton.string(id).language()));
    Ok(choice(literals.chain(open)))
}
