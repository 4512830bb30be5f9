//! Sets of code points, as lists of ranges.

use regex_syntax::hir::{Class, ClassUnicode, HirKind};

/// The first and last code point of a range. Surrogates may be named, though no text holds one.
pub(crate) type CodeRange = (u32, u32);

pub(super) const LAST_CODE: u32 = char::MAX as u32;

pub(super) const ASCII_WORD: &[CodeRange] =
    &[(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)];

/// Sorts the ranges and joins those that touch.
pub(crate) fn normalize(ranges: &mut Vec<CodeRange>) {
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1 + 1;
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
}

/// Everything outside normalized `ranges`.
pub(crate) fn negate(ranges: &[CodeRange]) -> Vec<CodeRange> {
    let starts = [0].into_iter().chain(ranges.iter().map(|range| range.1 + 1));
    let ends = ranges.iter().map(|range| range.0).chain([LAST_CODE + 1]);
    starts
        .zip(ends)
        .filter(|(start, end)| start < end)
        .map(|(start, end)| (start, end - 1))
        .collect()
}

/// The code points with a Unicode property, such as `Letter` or `Script=Greek`.
pub(super) fn property(name: &str) -> Option<Vec<CodeRange>> {
    if !name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '=')) {
        return None;
    }
    of_escape(&format!(r"\p{{{name}}}"))
}

pub(crate) fn of_class(class: &ClassUnicode) -> Vec<CodeRange> {
    class.iter().map(|range| (range.start().into(), range.end().into())).collect()
}

/// What an escape stands for in Rust's regex syntax.
pub(super) fn of_escape(escape: &str) -> Option<Vec<CodeRange>> {
    match regex_syntax::parse(escape).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(of_class(&class)),
        HirKind::Literal(only) => {
            Some(str::from_utf8(&only.0).ok()?.chars().map(|c| (c.into(), c.into())).collect())
        }
        _ => None,
    }
}
