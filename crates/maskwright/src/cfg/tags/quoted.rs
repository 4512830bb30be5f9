//! A regex or grammar as the value of a string parameter.

use super::fields::JsonPointer;
use super::writer::Writer;
use crate::cfg::syntax::{Expr, Syntax};
use crate::error::{CompileError, CompileErrorKind};
use crate::json::spelling::Style;
use crate::regular::{Language, StateId};

type Visit<'v> = dyn FnMut(&mut Expr) -> Result<(), CompileErrorKind> + 'v;

impl<'c> Writer<'_, 'c> {
    /// The texts of the grammar that `write` gives, as JSON strings.
    pub(crate) fn quoted(
        &mut self,
        pointer: &JsonPointer,
        write: impl FnOnce(&mut Syntax<'c>) -> Result<Expr, CompileError>,
    ) -> Result<Expr, CompileError> {
        let lexicon = self.syntax.lexicon;
        let text = self.rewritten(pointer, write, &mut |terminal| {
            match terminal {
                Expr::Text(text) => *text = escape(text),
                Expr::Language(language) => *language = lexicon.escaped(language)?,
                _ => return Err(NOT_TEXT),
            }
            Ok(())
        })?;
        Ok(Expr::Sequence(vec![Expr::Text("\"".into()), text, Expr::Text("\"".into())]))
    }

    /// The texts of the grammar that `write` gives, as raw strings.
    pub(crate) fn unquoted(
        &mut self,
        style: &Style<'_>,
        strings: &Language,
        pointer: &JsonPointer,
        write: impl FnOnce(&mut Syntax<'c>) -> Result<Expr, CompileError>,
    ) -> Result<Expr, CompileError> {
        // A grammar that is not regular cannot be intersected with `strings`. It is safe if, for each
        // terminator, there is a character that no terminal can write. Those are collected here.
        let mut unwritten: Vec<Vec<char>> =
            style.terminators.iter().map(|end| end.chars().collect()).collect();
        let text = self.rewritten(pointer, write, &mut |terminal| {
            for chars in &mut unwritten {
                match terminal {
                    Expr::Text(text) => chars.retain(|&c| !text.contains(c)),
                    Expr::Language(language) => chars.retain(|&c| !can_hold(language, c)),
                    _ => return Err(NOT_TEXT),
                }
            }
            Ok(())
        })?;
        match text {
            Expr::Text(text) if strings.contains(&text) => Ok(Expr::Text(text)),
            Expr::Language(language) => (self.syntax.lexicon.intersect(&language, strings))
                .map(Expr::Language)
                .map_err(|error| pointer.error(error)),
            _ if unwritten.iter().any(|chars| chars.is_empty()) => Err(pointer.unsupported(
                "grammar",
                "this family writes strings raw, and the grammar could spell their terminator",
            )),
            text => Ok(text),
        }
    }

    /// Visits each terminal of the grammar that `write` gives.
    fn rewritten(
        &mut self,
        pointer: &JsonPointer,
        write: impl FnOnce(&mut Syntax<'c>) -> Result<Expr, CompileError>,
        visit: &mut Visit<'_>,
    ) -> Result<Expr, CompileError> {
        let first_rule = self.syntax.rules.len();
        let mut start = write(self.syntax).map_err(|error| pointer.enclose(error))?;
        let bodies = self.syntax.rules[first_rule..].iter_mut().map(|rule| &mut rule.0);
        for body in bodies.chain([&mut start]) {
            visit_terminals(body, visit).map_err(|kind| pointer.error(kind))?;
        }
        Ok(start)
    }
}

fn visit_terminals(expr: &mut Expr, visit: &mut Visit<'_>) -> Result<(), CompileErrorKind> {
    match expr {
        Expr::Sequence(parts) | Expr::Choice(parts) => {
            parts.iter_mut().try_for_each(|part| visit_terminals(part, visit))
        }
        Expr::Repeat(content, _) => visit_terminals(content, visit),
        Expr::Rule(_) => Ok(()),
        terminal => visit(terminal),
    }
}

fn can_hold(Language { dfa, .. }: &Language, c: char) -> bool {
    (0..dfa.state_count()).any(|state| dfa.next(StateId::new(state), dfa.class_of(c)).is_some())
}

/// Text as it stands between the quotes of a JSON string.
pub(crate) fn escape(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

const NOT_TEXT: CompileErrorKind = CompileErrorKind::Unsupported {
    keyword: "grammar",
    reason: "a custom tool's input is a string, which can hold neither `%json` nor a token",
};
