//! References to tokens: `<name>`, `<[7]>`, `<[1-5,9]>`, `<[^7]>` and `<[*]>`.

use std::ops::RangeInclusive;

use super::scanner::Scanner;
use super::source::Parsed;
use crate::cfg::syntax::TokenClass;
use crate::error::CompileErrorKind;
use crate::vocabulary::{TokenId, Vocabulary};

pub(super) fn read(scanner: &mut Scanner<'_>, vocabulary: &Vocabulary) -> Parsed<TokenClass> {
    if scanner.eat("<[*]>") {
        return Ok(TokenClass { ids: Vec::new(), negated: true });
    }
    if !scanner.eat("<[") {
        let token = named(scanner, vocabulary)?;
        return Ok(TokenClass { ids: vec![token..=token], negated: false });
    }
    let negated = scanner.eat("^");
    let mut ids = vec![range(scanner, vocabulary)?];
    while scanner.eat_symbol(",") {
        ids.push(range(scanner, vocabulary)?);
    }
    scanner.expect_symbol("]>")?;
    Ok(TokenClass { ids, negated })
}

/// The angle brackets are part of the name.
fn named(scanner: &mut Scanner<'_>, vocabulary: &Vocabulary) -> Parsed<TokenId> {
    let (at, rest) = (scanner.at(), scanner.rest());
    let inside = scanner.take_while(|c| c != '>' && c != '\n');
    if !inside.starts_with('<') || !scanner.eat(">") {
        return scanner.source.invalid(at, "expected a token, such as `<think>` or `<[7]>`");
    }
    let name = &rest[..=inside.len()];
    let Some(token) = vocabulary.token_named(name) else {
        return scanner.source.fail(at, CompileErrorKind::UnknownToken { name: name.into() });
    };
    Ok(token)
}

fn range(scanner: &mut Scanner<'_>, vocabulary: &Vocabulary) -> Parsed<RangeInclusive<TokenId>> {
    let at = scanner.at();
    let first = scanner.number()?;
    let last = if scanner.eat_symbol("-") { scanner.number()? } else { first };
    scanner.ordered(at, first, last)?;
    let width = vocabulary.width();
    if last as usize >= width {
        return scanner.source.fail(at, CompileErrorKind::TokenOutOfRange { token: last, width });
    }
    Ok(TokenId(first)..=TokenId(last))
}
