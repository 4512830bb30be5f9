//! Text that runs until the first trigger or terminator.
//!
//! It is not enough to forbid those strings inside the text. With the terminator `]]`, the text `a]`
//! holds none, but a parser would end `a]]]` one byte early. So the text may also not end in a prefix
//! of an excluded string whose rest is a prefix of the *follower*, the fixed text that comes next.

use std::cell::Cell;
use std::sync::Arc;

use foldhash::HashMap;

use super::compose::{choice, group, optional, repeat, sequence};
use super::fields::JsonPointer;
use super::writer::Writer;
use crate::cfg::syntax::{self, Expr, Specials};
use crate::error::CompileError;
use crate::lexeme::Lexicon;
use crate::regular::Language;
use crate::util::counts::Counts;
use crate::vocabulary::{TokenId, TokenSet};

/// Real triggers and terminators are a few dozen bytes long.
const MAX_STRING_BYTES: usize = 1024;
/// Followers that overlap the excluded strings differently each need an automaton of their own.
/// Real formats need one.
const MAX_OVERLAPS: usize = 64;
/// The size of all of a grammar's free-text automata. It is a total, since each of many nodes may
/// inherit the same long list of ends. A real one has a few hundred cells.
const MAX_CELLS: usize = 1 << 24;

/// A way out of free text.
pub(crate) struct Exit<'a> {
    /// The strings that `then` may begin with.
    pub(crate) openers: Vec<&'a str>,
    pub(crate) then: Expr,
}

/// How long free text may be.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bounds {
    pub(crate) max_chars: Option<u32>,
    pub(crate) max_tokens: Option<u32>,
}

/// The texts that hold none of some strings.
pub(crate) struct FreeText<'a> {
    lexicon: &'a Lexicon,
    cells: &'a Cell<usize>,
    pointer: &'a JsonPointer,
    excluded: Vec<&'a str>,
    /// The special tokens that may stand in it, if there are any.
    specials: Option<Arc<Specials>>,
    /// Every split of an excluded string into a head and a tail, keyed by the tail: `abc` gives
    /// `bc` → `a` and `c` → `ab`.
    heads: HashMap<&'a str, Vec<&'a str>>,
}

impl Writer<'_, '_> {
    /// Empty strings exclude nothing.
    pub(crate) fn free_text<'a>(
        &'a self,
        excluded: impl IntoIterator<Item = &'a str>,
        pointer: &'a JsonPointer,
    ) -> Result<FreeText<'a>, CompileError> {
        let mut excluded: Vec<_> = excluded.into_iter().filter(|text| !text.is_empty()).collect();
        excluded.sort_unstable();
        excluded.dedup();
        if excluded.iter().any(|text| text.len() > MAX_STRING_BYTES) {
            return Err(pointer.over_limit("bytes in a trigger or terminator", MAX_STRING_BYTES));
        }
        let mut heads: HashMap<_, Vec<_>> = HashMap::default();
        for text in &excluded {
            for (head, tail) in text.char_indices().skip(1).map(|(at, _)| text.split_at(at)) {
                heads.entry(tail).or_default().push(head);
            }
        }
        Ok(FreeText {
            lexicon: self.syntax.lexicon,
            cells: &self.free_text_cells,
            pointer,
            specials: self.specials(&excluded),
            excluded,
            heads,
        })
    }

    /// The special tokens that the text may hold: not stop tokens, nor those whose names hold an
    /// excluded string.
    fn specials(&self, excluded: &[&str]) -> Option<Arc<Specials>> {
        let vocabulary = self.syntax.vocabulary;
        let find = || {
            let is_usable = |&(name, token): &(&str, TokenId)| {
                vocabulary.token_bytes(token).is_none()
                    && !vocabulary.stop_tokens().contains(&token)
                    && self.syntax.lexicon.meter.spend(1 + excluded.len()).is_ok()
                    && !excluded.iter().any(|text| name.contains(text))
            };
            let overlaps = |name| {
                excluded.iter().any(|text| can_overlap(name, text) || can_overlap(text, name))
            };
            let (mut harmless, mut overlapping) = (Vec::new(), Vec::new());
            for (name, token) in vocabulary.special_tokens().filter(is_usable) {
                match overlaps(name) {
                    true => overlapping.push((token, name.to_owned())),
                    false => harmless.push(token),
                }
            }
            harmless.sort_unstable();
            harmless.dedup();
            // A token may have several names. If any of them overlaps, it is not harmless.
            harmless.retain(|token| overlapping.iter().all(|(other, _)| other != token));
            let has_any = !harmless.is_empty() || !overlapping.is_empty();
            let harmless = TokenSet::new(None, harmless, vocabulary.mask_words());
            has_any.then(|| Arc::new(Specials { harmless, overlapping }))
        };
        let key = excluded.iter().map(|&text| text.to_owned()).collect();
        self.specials.as_ref()?.borrow_mut().entry(key).or_insert_with(find).clone()
    }
}

/// Whether `later` can start inside `earlier`, agreeing with it wherever the two overlap.
fn can_overlap(earlier: &str, later: &str) -> bool {
    let (earlier, later) = (earlier.as_bytes(), later.as_bytes());
    (0..earlier.len()).any(|at| earlier[at..].iter().zip(later).all(|(left, right)| left == right))
}

impl<'a> FreeText<'a> {
    /// Text of a language that [`Self::before`] gave. Only unbounded text holds special tokens.
    pub(crate) fn expr(&self, text: Language, bounds: Bounds) -> Expr {
        let Bounds { max_chars, max_tokens } = bounds;
        if max_tokens == Some(0) {
            return sequence([]);
        }
        Expr::FreeText(syntax::FreeText {
            language: Language { length: max_chars.map_or(Counts::ANY, Counts::at_most), ..text },
            max_tokens,
            specials: self.specials.clone().filter(|_| max_chars.or(max_tokens).is_none()),
        })
    }

    /// The texts after which any of `followers` may stand.
    pub(crate) fn before(&self, followers: &[&str]) -> Result<Language, CompileError> {
        let tails = self.overlaps(followers);
        let suffixes: Vec<_> = tails.iter().flat_map(|tail| &self.heads[tail]).copied().collect();
        let text = self.lexicon.avoiding(&self.excluded, &suffixes);
        let text = text.map_err(|error| self.pointer.error(error))?;
        let bytes: usize = self.excluded.iter().map(|excluded| excluded.len()).sum();
        self.cells.update(|cells| cells + bytes + text.dfa.state_count() * text.dfa.class_count());
        if self.cells.get() > MAX_CELLS {
            return Err(self.pointer.over_limit("cells in the automata of free text", MAX_CELLS));
        }
        Ok(text)
    }

    /// The texts that do not begin with one of `openers`, even after line feeds.
    pub(crate) fn not_starting_with(&self, openers: &[String]) -> Result<Language, CompileError> {
        let escape = |text: &String| {
            let units = text.encode_utf16().map(|unit| format!(r"\u{unit:04x}"));
            (!text.is_empty()).then(|| units.collect::<String>())
        };
        let pattern =
            format!(r"^\n*(?:{})", Vec::from_iter(openers.iter().filter_map(escape)).join("|"));
        let opened = self.lexicon.pattern(&pattern).map_err(|error| self.pointer.error(error))?;
        (self.lexicon.intersect(&self.before(&[])?, &self.lexicon.complement(&opened.dfa)))
            .map_err(|error| self.pointer.error(error))
    }

    /// Text within `bounds`, and then one of the exits.
    pub(crate) fn until(&self, exits: Vec<Exit<'_>>, bounds: Bounds) -> Result<Expr, CompileError> {
        let ways = self.ways(exits)?.into_iter();
        Ok(choice(ways.map(|(text, exits)| sequence([self.expr(text, bounds), exits]))))
    }

    /// Text with an optional exit, or if it `resumes`, with any number of exits and text after each.
    /// `followers` are what may come after all of it.
    pub(crate) fn around(
        &self,
        exits: Vec<Exit<'_>>,
        resumes: bool,
        followers: &[&str],
    ) -> Result<Expr, CompileError> {
        let (last, mut ways) = (self.before(followers)?, self.ways(exits)?);
        let is_uniform = matches!(&ways[..], [(only, _)] if *only == last);
        let last = self.expr(last, Bounds::default());
        // If the same text may precede an exit and the end, write `text (exit text)*` and not
        // `(text exit)* text`, in which the parser would run two copies of the text side by side.
        if is_uniform {
            let (_, exits) = ways.remove(0);
            let rest = match resumes {
                true => repeat(sequence([exits, last.clone()]), Counts::ANY),
                false => optional(exits),
            };
            return Ok(sequence([last, rest]));
        }
        let taken = ways
            .into_iter()
            .map(|(text, exits)| sequence([self.expr(text, Bounds::default()), exits]));
        Ok(match resumes {
            true => sequence([repeat(choice(taken), Counts::ANY), last]),
            false => choice(taken.chain([last])),
        })
    }

    /// Groups the exits that may follow the same texts, each group with the language of those texts.
    fn ways(&self, exits: Vec<Exit<'_>>) -> Result<Vec<(Language, Expr)>, CompileError> {
        let groups = group(exits.into_iter().map(|exit| (self.overlaps(&exit.openers), exit)));
        if groups.len() > MAX_OVERLAPS {
            return Err(self.pointer.over_limit("ways in which triggers overlap", MAX_OVERLAPS));
        }
        let way = |exits: Vec<Exit<'_>>| {
            let text = self.before(&exits[0].openers)?;
            Ok((text, choice(exits.into_iter().map(|exit| exit.then))))
        };
        groups.into_iter().map(way).collect()
    }

    /// The tails of excluded strings that some follower begins with.
    fn overlaps(&self, followers: &[&str]) -> Vec<&'a str> {
        let mut tails = Vec::new();
        for follower in followers {
            let prefixes = (1..MAX_STRING_BYTES.min(follower.len() + 1))
                .filter_map(|length| follower.get(..length));
            tails.extend(prefixes.filter_map(|prefix| Some(*self.heads.get_key_value(prefix)?.0)));
        }
        tails.sort_unstable();
        tails.dedup();
        tails
    }
}
