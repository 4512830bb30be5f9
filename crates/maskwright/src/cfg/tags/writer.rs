//! The state shared while one structural tag or tool request is turned into a grammar.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use foldhash::HashMap;

use super::compose::{one_token, sequence};
use super::fields::JsonPointer;
use super::markers::{Markers, Piece};
use crate::cfg::syntax::{Expr, Specials, Syntax};
use crate::json::options::SchemaOptions;
use crate::json::spelling::Spelling;

type SpecialsByExcludes = HashMap<Vec<String>, Option<Arc<Specials>>>;

pub(crate) struct Writer<'w, 'c> {
    pub(crate) syntax: &'w mut Syntax<'c>,
    pub(crate) options: &'w SchemaOptions,
    pub(crate) markers: Markers<'c>,
    /// The size of all the free text's automata so far.
    pub(super) free_text_cells: Cell<usize>,
    /// By the strings that free text excludes, the special tokens that it may hold. `None` if it
    /// never holds any.
    pub(super) specials: Option<RefCell<SpecialsByExcludes>>,
    /// By a style's name, its excludes and its longest run of blanks. A tag repeats them for each tool.
    pub(super) spellings: HashMap<(String, Vec<String>, u32), Arc<Spelling>>,
}

impl<'w, 'c> Writer<'w, 'c> {
    pub(crate) fn new(syntax: &'w mut Syntax<'c>, options: &'w SchemaOptions) -> Self {
        Self {
            markers: Markers::new(syntax.vocabulary),
            syntax,
            options,
            free_text_cells: Cell::new(0),
            specials: None,
            spellings: HashMap::default(),
        }
    }

    /// Lets free text hold special tokens. Hosts write their tags for XGrammar, which does, and
    /// list under `excludes` those that they do not want.
    pub(super) fn with_specials_in_text(self) -> Self {
        Self { specials: Some(RefCell::default()), ..self }
    }

    /// Text in which each marker must be the model's own token.
    pub(crate) fn fixed(&self, text: &str) -> Expr {
        sequence(self.markers.split(text).map(Piece::expr))
    }

    /// Makes an expression cheap to use in several places.
    pub(crate) fn shared(&mut self, body: Expr, pointer: &JsonPointer) -> Expr {
        let rule = self.syntax.declare(pointer.location());
        self.syntax.define(rule, body);
        Expr::Rule(rule)
    }
}

impl Piece<'_> {
    pub(crate) fn expr(self) -> Expr {
        self.token.map_or_else(|| Expr::Text(self.text.to_owned()), one_token)
    }
}
