//! Joins expressions, keeping them flat and small.

use std::hash::Hash;

use foldhash::HashMap;

use crate::cfg::syntax::{Expr, TokenClass};
use crate::util::counts::Counts;
use crate::vocabulary::TokenId;

pub(crate) fn sequence(parts: impl IntoIterator<Item = Expr>) -> Expr {
    let mut flat = Vec::new();
    parts.into_iter().for_each(|part| append(&mut flat, part));
    <[Expr; 1]>::try_from(flat).map_or_else(Expr::Sequence, |[only]| only)
}

fn append(flat: &mut Vec<Expr>, part: Expr) {
    match (flat.last_mut(), part) {
        (_, Expr::Sequence(parts)) => parts.into_iter().for_each(|part| append(flat, part)),
        (Some(Expr::Text(before)), Expr::Text(text)) => before.push_str(&text),
        (_, Expr::Text(text)) if text.is_empty() => {}
        (_, part) => flat.push(part),
    }
}

pub(crate) fn choice(members: impl IntoIterator<Item = Expr>) -> Expr {
    <[Expr; 1]>::try_from(Vec::from_iter(members)).map_or_else(Expr::Choice, |[only]| only)
}

pub(crate) fn repeat(content: Expr, counts: Counts) -> Expr {
    Expr::Repeat(Box::new(content), counts)
}

pub(super) fn one_token(token: TokenId) -> Expr {
    Expr::Token(TokenClass { ids: vec![token..=token], negated: false })
}

pub(crate) fn optional(content: Expr) -> Expr {
    repeat(content, Counts::at_most(1))
}

/// Gathers the values with equal keys, in order of first appearance.
pub(super) fn group<K: Eq + Hash, V>(pairs: impl Iterator<Item = (K, V)>) -> Vec<Vec<V>> {
    let (mut groups, mut positions) = (Vec::<Vec<V>>::new(), HashMap::default());
    for (key, value) in pairs {
        let position = *positions.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(value);
    }
    groups
}
