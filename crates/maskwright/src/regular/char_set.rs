//! Sets of code points, as lists of ranges.
//!
//! A list is *normalized* if its ranges are sorted and neither overlap nor touch.

use regex_syntax::hir::{Class, ClassUnicode, HirKind};

/// The first and last code point of a range. Surrogates may be named, though no text holds one.
pub(crate) type CodeRange = (u32, u32);

pub(super) const LAST_CODE: u32 = char::MAX as u32;

/// Sorts the ranges and joins those that touch.
pub(super) fn normalize(ranges: &mut Vec<CodeRange>) {
    // The stable sort merges the runs that are in order already.
    ranges.sort();
    ranges.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1 + 1;
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
}

pub(super) fn is_normalized(ranges: &[CodeRange]) -> bool {
    ranges.is_sorted_by(|before, after| before.1 + 1 < after.0)
}

/// Everything outside normalized `ranges`.
pub(super) fn negate(ranges: &[CodeRange]) -> Vec<CodeRange> {
    debug_assert!(is_normalized(ranges));
    let starts = [0].into_iter().chain(ranges.iter().map(|range| range.1 + 1));
    let ends = ranges.iter().map(|range| range.0).chain([LAST_CODE + 1]);
    starts
        .zip(ends)
        .filter(|(start, end)| start < end)
        .map(|(start, end)| (start, end - 1))
        .collect()
}

pub(super) fn union(left: &[CodeRange], right: &[CodeRange]) -> Vec<CodeRange> {
    let mut ranges = [left, right].concat();
    normalize(&mut ranges);
    ranges
}

/// Both must be normalized. It is quickest with the shorter on the left.
pub(super) fn intersect(left: &[CodeRange], right: &[CodeRange]) -> Vec<CodeRange> {
    let within = |&(first, last): &CodeRange| {
        let later = &right[right.partition_point(|range| range.1 < first)..];
        let meeting = later.iter().take_while(move |range| range.0 <= last);
        meeting.map(move |range| (range.0.max(first), range.1.min(last)))
    };
    left.iter().flat_map(within).collect()
}

/// The code points with a Unicode property, such as `Letter` or `Script=Greek`.
pub(super) fn property(name: &str) -> Option<Vec<CodeRange>> {
    if !name.chars().all(|c| c.is_ascii_alphanumeric() || "_=:-. ".contains(c)) {
        return None;
    }
    look_up(&format!(r"\p{{{name}}}"))
}

/// The code points of a class that this crate has written, in Rust's regex syntax.
pub(super) fn known(class: &str) -> Vec<CodeRange> {
    look_up(class).expect("the class is valid")
}

pub(super) fn of_class(class: &ClassUnicode) -> Vec<CodeRange> {
    class.iter().map(|range| (range.start().into(), range.end().into())).collect()
}

/// `regex-syntax` has Unicode's tables, and gives them out only through its parser.
fn look_up(class: &str) -> Option<Vec<CodeRange>> {
    match regex_syntax::parse(class).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(class)) => Some(of_class(&class)),
        HirKind::Literal(only) => {
            Some(str::from_utf8(&only.0).ok()?.chars().map(|c| (c.into(), c.into())).collect())
        }
        _ => None,
    }
}
