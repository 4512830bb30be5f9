//! What tags and tool families write their grammars with.

use std::cell::Cell;

use super::compose::{one_token, sequence};
use super::fields::Place;
use super::markers::{Markers, Piece};
use crate::cfg::syntax::{Expr, Syntax};
use crate::json::options::SchemaOptions;

pub(crate) struct Writer<'w, 'c> {
    pub(crate) syntax: &'w mut Syntax<'c>,
    pub(crate) options: &'w SchemaOptions,
    pub(crate) markers: Markers<'c>,
    /// The size of all the free text's automata so far.
    pub(super) free_text_cells: Cell<usize>,
}

impl<'w, 'c> Writer<'w, 'c> {
    pub(crate) fn new(syntax: &'w mut Syntax<'c>, options: &'w SchemaOptions) -> Self {
        Self {
            markers: Markers::new(syntax.vocabulary),
            syntax,
            options,
            free_text_cells: Cell::new(0),
        }
    }

    /// Text in which each marker must be the model's own token.
    pub(crate) fn fixed(&self, text: &str) -> Expr {
        sequence(self.markers.split(text).map(Piece::expr))
    }

    /// Makes an expression cheap to use in several places.
    pub(crate) fn shared(&mut self, body: Expr, place: &Place) -> Expr {
        let rule = self.syntax.declare(place.location());
        self.syntax.define(rule, body);
        Expr::Rule(rule)
    }
}

impl Piece<'_> {
    pub(crate) fn expr(self) -> Expr {
        self.token.map_or_else(|| Expr::Text(self.text.to_owned()), one_token)
    }
}
