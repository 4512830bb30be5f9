//! Reads regexes in the syntax of Rust's `regex` crate.

use std::ops::Range;

use regex_syntax::ast::{self, Ast, ClassSetItem};
use regex_syntax::hir::{self, Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look};

use super::source::Parsed;
use super::tree::{Boundary, Node, NodeId, Tree};
use crate::error::CompileError;
use crate::regular::char_set;
use crate::util::counts::Counts;

const MAX_REGEX_BYTES: usize = 1 << 20;

/// Repeats, sequences and choices count as levels too.
const MAX_REGEX_NESTING: u32 = 128;

/// Two bytes such as `\w` stand for some 800 ranges, all of which the parser writes out.
const MAX_UNICODE_CLASSES: usize = 4096;
const WORK_PER_UNICODE_CLASS: usize = 2_000;

/// To ignore case in a class, the parser visits each of its characters.
const FOLDED_CLASS_WEIGHT: usize = 16;
const WIDE_RANGE: u32 = 256;

#[derive(Clone, Copy, Default)]
pub(super) struct Flags<'s> {
    /// Any of `i`, `m`, `s` and `x`, set for the whole regex.
    pub(super) letters: &'s str,
    /// To a lexer `*?` means the shortest match, which a grammar without one cannot honour.
    pub(super) refuse_lazy: bool,
}

/// Reads the regex that fills `span` of the source.
pub(super) fn read(tree: &mut Tree<'_>, span: Range<usize>, flags: Flags<'_>) -> Parsed<NodeId> {
    let (source, at) = (tree.source, span.start);
    let pattern = &source.text()[span];
    if pattern.len() > MAX_REGEX_BYTES {
        return source.over_limit(at, "bytes in a regex", MAX_REGEX_BYTES);
    }
    let has = |letter| flags.letters.contains(letter);
    let parsed = ast::parse::ParserBuilder::new()
        .nest_limit(MAX_REGEX_NESTING)
        .ignore_whitespace(has('x'))
        .build()
        .parse(pattern);
    let ast = parsed.or_else(|error| {
        let at = at + error.span().start.offset;
        match error.kind() {
            ast::ErrorKind::NestLimitExceeded(limit) => {
                source.over_limit(at, "levels of nesting in a regex", *limit as usize)
            }
            ast::ErrorKind::UnsupportedLookAround => {
                source.unsupported(at, "look-around", "Rust's regex syntax has none")
            }
            ast::ErrorKind::UnsupportedBackreference => {
                source.unsupported(at, "back-reference", "it is not regular")
            }
            kind => source.invalid(at, format!("invalid regex: {kind}")),
        }
    })?;
    ast::visit(&ast, Check { tree, at, refuse_lazy: flags.refuse_lazy, is_caseless: has('i') })?;
    let translated = hir::translate::TranslatorBuilder::new()
        .case_insensitive(has('i'))
        .multi_line(has('m'))
        .dot_matches_new_line(has('s'))
        .build()
        .translate(pattern, &ast);
    let hir = translated.or_else(|error| {
        let at = at + error.span().start.offset;
        match error.kind() {
            hir::ErrorKind::InvalidUtf8 => {
                source.unsupported(at, "(?-u)", "this could match bytes that are not UTF-8")
            }
            kind => source.invalid(at, format!("invalid regex: {kind}")),
        }
    })?;
    Ok(add_whole(tree, &hir))
}

/// Adds a regex that is part of this crate.
pub(super) fn add_builtin(tree: &mut Tree<'_>, pattern: &str) -> NodeId {
    add_whole(tree, &regex_syntax::parse(pattern).expect("the regex is valid"))
}

/// `text` in any case, as the `i` flag reads it.
pub(super) fn add_caseless(tree: &mut Tree<'_>, text: &str) -> NodeId {
    let letters = text.chars().map(|c| {
        let mut class = ClassUnicode::new([ClassUnicodeRange::new(c, c)]);
        class.case_fold_simple();
        add_class(tree, &class)
    });
    let letters = letters.collect();
    tree.sequence(letters)
}

/// Refuses what must not reach the translator.
struct Check<'a, 's> {
    tree: &'a mut Tree<'s>,
    at: usize,
    refuse_lazy: bool,
    /// Whether the `i` flag has been mentioned.
    is_caseless: bool,
}

impl Check<'_, '_> {
    fn count_class(&mut self, span: &ast::Span, is_folded: bool) -> Parsed<()> {
        let weight = if is_folded { FOLDED_CLASS_WEIGHT } else { 1 };
        self.tree.unicode_classes += weight;
        if self.tree.unicode_classes <= MAX_UNICODE_CLASSES {
            return self
                .tree
                .source
                .spend(self.at + span.start.offset, WORK_PER_UNICODE_CLASS * weight);
        }
        let what = r"Unicode classes such as `\w` and `\p{L}`";
        self.tree.source.over_limit(self.at + span.start.offset, what, MAX_UNICODE_CLASSES)
    }

    fn note_flags(&mut self, flags: Option<&ast::Flags>) {
        let state = flags.and_then(|flags| flags.flag_state(ast::Flag::CaseInsensitive));
        self.is_caseless |= state.is_some();
    }
}

impl ast::Visitor for Check<'_, '_> {
    type Output = ();
    type Err = CompileError;

    fn finish(self) -> Parsed<()> {
        Ok(())
    }

    fn visit_pre(&mut self, ast: &Ast) -> Parsed<()> {
        match ast {
            Ast::Flags(set) => self.note_flags(Some(&set.flags)),
            Ast::Group(group) => self.note_flags(group.flags()),
            Ast::ClassPerl(_) => self.count_class(ast.span(), false)?,
            Ast::ClassUnicode(_) => self.count_class(ast.span(), self.is_caseless)?,
            Ast::Repetition(repeat) if self.refuse_lazy && !repeat.greedy => {
                let reason = "it depends on a lexer; exclude the closing text instead";
                let at = self.at + repeat.op.span.start.offset;
                return self.tree.source.unsupported(at, "lazy quantifier", reason);
            }
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Parsed<()> {
        let is_costly = match item {
            ClassSetItem::Perl(_) | ClassSetItem::Unicode(_) => true,
            ClassSetItem::Range(range) => {
                self.is_caseless && u32::from(range.end.c) - u32::from(range.start.c) > WIDE_RANGE
            }
            ClassSetItem::Bracketed(inner) => self.is_caseless && inner.negated,
            ClassSetItem::Ascii(inner) => self.is_caseless && inner.negated,
            _ => false,
        };
        if is_costly { self.count_class(item.span(), self.is_caseless) } else { Ok(()) }
    }
}

/// Drops a leading `^` and a trailing `$`, which say nothing when the whole text must match.
fn add_whole(tree: &mut Tree<'_>, hir: &Hir) -> NodeId {
    let mut items = match hir.kind() {
        HirKind::Concat(items) => items,
        _ => std::slice::from_ref(hir),
    };
    let is = |item: &&Hir, look| *item.kind() == HirKind::Look(look);
    items = &items[items.iter().take_while(|item| is(item, Look::Start)).count()..];
    items =
        &items[..items.len() - items.iter().rev().take_while(|item| is(item, Look::End)).count()];

    let parts = add_all(tree, items);
    let body = tree.sequence(parts);
    if items.iter().all(|item| item.properties().look_set().is_empty()) {
        return body;
    }
    tree.add(Node::Whole { parts: vec![body], negated: false })
}

fn add_all(tree: &mut Tree<'_>, hirs: &[Hir]) -> Vec<NodeId> {
    hirs.iter().map(|hir| add(tree, hir)).collect()
}

fn add(tree: &mut Tree<'_>, hir: &Hir) -> NodeId {
    const IS_UTF8: &str = "the translator refuses all that could match other bytes";
    let node = match hir.kind() {
        HirKind::Empty => return tree.empty(),
        HirKind::Capture(group) => return add(tree, &group.sub),
        HirKind::Class(Class::Unicode(class)) => return add_class(tree, class),
        HirKind::Class(Class::Bytes(class)) => {
            return add_class(tree, &class.to_unicode_class().expect(IS_UTF8));
        }
        HirKind::Literal(text) => Node::Text(str::from_utf8(&text.0).expect(IS_UTF8).to_owned()),
        HirKind::Look(look) => Node::Boundary(Boundary(*look)),
        HirKind::Repetition(repeat) => {
            let counts = Counts { min: repeat.min, max: repeat.max.unwrap_or(Counts::ANY.max) };
            Node::Repeat(add(tree, &repeat.sub), counts)
        }
        HirKind::Concat(items) => Node::Sequence(add_all(tree, items)),
        HirKind::Alternation(options) => Node::Choice(add_all(tree, options)),
    };
    tree.add(node)
}

fn add_class(tree: &mut Tree<'_>, class: &ClassUnicode) -> NodeId {
    tree.add(Node::Class(char_set::of_class(class)))
}
