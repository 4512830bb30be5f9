//! How values are written when they are not plain JSON.
//!
//! `{"path": "a.txt"}`, `<parameter=path>a.txt</parameter>` and `{path:<|"|>a.txt<|"|>}` are three
//! spellings of one object. A [`Style`] describes one, and a [`Spelling`] is that description
//! compiled: a small graph that reads the style's fixed text and tells the JSON machine what it
//! stands for. So keys, their order, conditions and lengths are the machine's work in every style.
//!
//! Invariants:
//! - A spelling cannot write every value: a raw string cannot hold its own terminator. The automaton
//!   is built without such strings and keys (`json/lower/writable.rs`), so all that it offers can
//!   be written.
//! - Every text that it accepts reads back as a valid value. Where `5` would be read as a number,
//!   the string `"5"` is not offered.
//! - A spelling knows no schema, so one serves all the tools of a request.

mod graph;
mod style;

use std::sync::OnceLock;

pub(crate) use graph::{Action, Ahead, Move, Op, OpId, Reads};
pub(crate) use style::{Body, Form, Kind, Piece, Site, SiteId, Style};

use crate::error::CompileErrorKind;
use crate::lexeme::{Encoding, Lexicon};
use crate::regular::Language;
use crate::util::cost::Cost;
use crate::util::digest::Digester;
use crate::vocabulary::TokenId;

/// The longest run of blanks that a style may allow between its elements. Templates write one or
/// two, and a bound keeps a model from writing them forever.
pub(crate) const MAX_BLANKS: u32 = 16;

/// Cuts fixed text into runs of plain text and markers, which come with their tokens.
pub(crate) type SplitMarkers<'s> = dyn Fn(&str) -> Vec<(&str, Option<TokenId>)> + 's;

#[derive(Debug)]
pub(crate) struct Spelling {
    /// Equal for spellings that compile a schema alike.
    pub(crate) fingerprint: [u8; 32],
    /// The strings that may be written, raw or in JSON.
    pub(crate) strings: Language,
    /// Empty for JSON, which has no graph.
    sites: Vec<SiteTable>,
    ops: Vec<Op>,
    /// The tokens that its fixed text names.
    pub(crate) markers: Vec<TokenId>,
    /// As [`Style::key_ends`].
    key_ends: Vec<String>,
    /// As [`Style::lookalikes`].
    lookalikes: Vec<(Kind, String)>,
    /// Whether the vocabulary can write all of its fixed text.
    pub(crate) is_writable: bool,
    /// At most [`MAX_BLANKS`].
    pub(crate) max_blanks: u32,
    /// How its quoted strings are escaped.
    pub(crate) quoting: Encoding,
    /// As [`Style::sorts_keys`].
    pub(crate) sorts_keys: bool,
    /// Whether some closing text repeats its key.
    pub(crate) repeats_keys: bool,
    /// By op, the tokens of the fixed text that follows it. Only a token budget needs them.
    costs: OnceLock<Vec<Cost>>,
}

/// One [`Site`], compiled.
#[derive(Debug)]
pub(crate) struct SiteTable {
    /// Where a value is chosen.
    pub(crate) value: OpId,
    /// Where the first entry of a container begins, and where each later one does.
    pub(crate) first: OpId,
    pub(crate) next: OpId,
    /// As [`Site::keys`].
    pub(crate) key_pattern: Option<&'static str>,
    /// How its strings are written.
    pub(crate) encoding: Encoding,
    pub(crate) repeats_key: bool,
    /// The site inside each container that is not written as JSON.
    inner: Vec<(Kind, SiteId)>,
    /// The kinds of value that can be written here.
    kinds: Vec<Kind>,
}

impl SiteTable {
    pub(crate) fn has(&self, kind: Kind) -> bool {
        self.kinds.contains(&kind)
    }

    /// `None` if the container's content is JSON.
    pub(crate) fn inner(&self, container: Kind) -> Option<SiteId> {
        self.inner.iter().find(|(kind, _)| *kind == container).map(|&(_, site)| site)
    }
}

impl Spelling {
    /// `strings` must leave out the style's terminators.
    pub(crate) fn new(
        style: &Style<'_>,
        strings: Language,
        max_blanks: u32,
        split: &SplitMarkers<'_>,
        lexicon: &Lexicon,
    ) -> Result<Self, CompileErrorKind> {
        let (ops, entries) = graph::build(style, max_blanks, split)?;
        let is_writable = style
            .texts()
            .flat_map(split)
            .all(|(text, marker)| marker.is_some() || lexicon.can_write(text));
        debug_assert!(max_blanks <= MAX_BLANKS);
        let quoting = if style.has_python_strings { Encoding::Python } else { Encoding::Json };
        let mut sites = Vec::new();
        for (site, [value, first, next]) in style.sites.iter().zip(entries) {
            let repeats_key = site.forms.iter().any(|form| form.after.contains(&Piece::Key));
            let is_raw = site.forms.iter().any(|form| form.body == Body::Raw);
            let inner = site.forms.iter().filter_map(|form| match form.body {
                Body::Entries(inner) => Some((form.kind, inner)),
                _ => None,
            });
            sites.push(SiteTable {
                value,
                first,
                next,
                key_pattern: site.keys,
                encoding: if is_raw { Encoding::Utf8 } else { quoting },
                repeats_key,
                inner: inner.collect(),
                kinds: site.forms.iter().map(|form| form.kind).collect(),
            });
        }
        let markers = ops.iter().filter_map(|op| match op.reads {
            Reads::Marker(token) => Some(token),
            _ => None,
        });
        let mut markers: Vec<_> = markers.collect();
        markers.sort_unstable();
        markers.dedup();
        let description = (style, strings.dfa.fingerprint(), max_blanks);
        Ok(Self {
            fingerprint: Digester::default().add(description).finish_blake3(),
            strings,
            repeats_keys: sites.iter().any(|site| site.repeats_key),
            sites,
            ops,
            markers,
            key_ends: style.key_ends.iter().map(|&end| end.into()).collect(),
            lookalikes: style
                .lookalikes
                .iter()
                .map(|&(kind, pattern)| (kind, pattern.into()))
                .collect(),
            is_writable,
            max_blanks,
            quoting,
            sorts_keys: style.sorts_keys,
            costs: OnceLock::new(),
        })
    }

    /// The site of the whole value, or `None` if that is JSON.
    pub(crate) fn root(&self) -> Option<SiteId> {
        (!self.sites.is_empty()).then_some(SiteId::ROOT)
    }

    #[inline]
    pub(crate) fn site(&self, id: SiteId) -> &SiteTable {
        &self.sites[id.index()]
    }

    #[inline]
    pub(crate) fn op(&self, id: OpId) -> &Op {
        &self.ops[id.index()]
    }

    /// What the whole text may begin with.
    pub(crate) fn start(&self) -> OpId {
        self.site(SiteId::ROOT).value
    }

    /// The languages that each key of an object at `site` must be in.
    pub(crate) fn key_languages(
        &self,
        site: &SiteTable,
        lexicon: &Lexicon,
    ) -> Result<Vec<Language>, CompileErrorKind> {
        let ends = Vec::from_iter(self.key_ends.iter().map(String::as_str));
        let mut languages =
            Vec::from_iter(site.key_pattern.map(|it| lexicon.pattern(it)).transpose()?);
        languages.extend([self.strings.clone(), lexicon.avoiding(&ends, &[])?]);
        languages.extend(site.repeats_key.then(|| repeatable(lexicon)).transpose()?);
        Ok(languages)
    }

    /// Whether a key is an identifier with none of the style's `key_ends`. Of its
    /// [`Self::key_languages`], only `strings` can then exclude it. Nearly all real keys are such,
    /// and not building the other automata takes about a sixth off the time to a first mask.
    pub(crate) fn is_plain_key(&self, key: &str) -> bool {
        key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !self.key_ends.iter().any(|end| key.contains(end.as_str()))
    }

    /// Whether a string and a value of another kind can be written alike.
    pub(crate) fn has_lookalikes(&self) -> bool {
        !self.lookalikes.is_empty()
    }

    /// The raw strings that do not look like a value of another allowed kind. If numbers are
    /// allowed, `5` is left out, since a reader would take it for one.
    pub(crate) fn strings_unlike(
        &self,
        is_allowed: impl Fn(Kind) -> bool,
        lexicon: &Lexicon,
    ) -> Result<Language, CompileErrorKind> {
        let looks = self.lookalikes.iter().filter(|(kind, _)| is_allowed(*kind));
        let looks: Vec<_> = looks.map(|(_, pattern)| pattern.as_str()).collect();
        if looks.is_empty() {
            return Ok(self.strings.clone());
        }
        let pattern = format!(r"^[ \t\n\r]*(?:{})[ \t\n\r]*$", looks.join("|"));
        let others = lexicon.complement(&lexicon.pattern(&pattern)?.dfa);
        Ok(lexicon.intersect(&self.strings, &others)?)
    }

    /// By op, the tokens of the fixed text from there to the next key, value or entry. `tile` is to
    /// fill in the cost of each suffix of a text.
    pub(crate) fn costs(&self, tile: &impl Fn(&[u8], &mut [Cost])) -> &[Cost] {
        self.costs.get_or_init(|| graph::costs(&self.ops, tile))
    }

    pub(crate) fn known_costs(&self) -> &[Cost] {
        self.costs.get().expect("an automaton's costs include its spelling's")
    }
}

/// The keys that a closing tag may repeat. The budget counts a token for each of their bytes, so
/// each byte must have one.
fn repeatable(lexicon: &Lexicon) -> Result<Language, CompileErrorKind> {
    let has = |byte: &u8| lexicon.alphabet().has(&[*byte]);
    let ascii = (b' '..=b'~').filter(has).filter(|byte| !br#""\"#.contains(byte));
    let ascii: String = ascii.map(|byte| format!(r"\x{byte:02x}")).collect();
    let has_wide = (0x80..=0xBF).chain(0xC2..=0xF4).all(|byte| has(&byte));
    lexicon.pattern(&format!(r"^(?:[{ascii}]{})*$", if has_wide { r"|[^\x00-\x7f]" } else { "" }))
}
