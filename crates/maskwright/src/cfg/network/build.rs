//! Builds a [`Network`] from a grammar's rules, and establishes its invariants.
//!
//! Each expression is laid out between two points, much as in Thompson's construction. Then the
//! edges that cannot lead to the end of their rule are removed. If that leaves the root unable to
//! end, the grammar is unsatisfiable.

use std::collections::hash_map::Entry;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::distance::{Link, distances};
use super::{
    Edge, Fixed, FixedId, JsonId, Label, Network, Point, PointId, Text, TextId, Tokens, TokensId,
};
use crate::cfg::syntax::{Expr, FreeText, JsonValue, RuleId, Specials, Syntax, TokenClass};
use crate::error::{CompileError, CompileErrorKind, Location};
use crate::json::automaton::Automaton;
use crate::lexeme::{Coverage, Encoding, Literals};
use crate::regular::Language;
use crate::util::byte_set::ByteSet;
use crate::util::cost::Cost;
use crate::util::counts::Counts;
use crate::vocabulary::{TokenId, TokenSet};

/// The compile work charged for one edge, its target point and the later passes over both. A
/// heuristic; the `limits` example shows the time that the charges allow.
const WORK_PER_LINK: usize = 48;
/// If a byte can both continue a text and follow it, a maximum length up to this is unrolled into
/// the automaton's states. That costs compile time, and spares masks the extra context-dependent
/// tokens of `Text::counts_overlap`. A heuristic, exercised by bounded repeats in grammars; no
/// benchmark isolates it.
const SHORT_LENGTH: u32 = 64;
/// The same threshold where the byte is a letter, a digit or non-ASCII, so that most of the
/// vocabulary could end the text. Also a heuristic.
const LONG_LENGTH: u32 = 4_096;
/// A safety limit, since each class may take a bitset as large as a mask.
const MAX_TOKEN_CLASSES: usize = 1_024;

type Result<T> = std::result::Result<T, CompileErrorKind>;

/// What an edge reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Symbol<'s> {
    Fixed(&'s str),
    Label(Label),
}

/// What makes two regular terminals the same: the language, the limit on tokens and the special
/// tokens.
type TextKey<'s> = (&'s Language, Option<u32>, Option<*const Specials>);

struct Builder<'s> {
    syntax: &'s Syntax<'s>,
    network: Network,
    /// By rule, its body and the location for its errors. `lay_repeat` appends helper rules.
    bodies: Vec<(&'s Expr, &'s Location)>,
    /// The rule being laid out.
    rule: RuleId,
    links: Vec<(PointId, Symbol<'s>, PointId)>,
    /// The point that each symbol leads to, so that alternatives can share a common prefix.
    successors: HashMap<(PointId, Symbol<'s>), PointId>,
    text_ids: HashMap<TextKey<'s>, Option<TextId>>,
    token_ids: HashMap<&'s TokenClass, Option<TokensId>>,
    json_ids: HashMap<*const Automaton, JsonId>,
}

impl Network {
    /// The network whose root is `start`.
    pub(crate) fn new(
        syntax: &Syntax<'_>,
        start: &Expr,
    ) -> std::result::Result<Self, CompileError> {
        let whole = Location::Pointer { resource: None, pointer: String::new() };
        let origin =
            if let Expr::Rule(rule) = start { &syntax.rules[rule.index()].1 } else { &whole };
        let network = Self {
            root: RuleId::new(syntax.rules.len()),
            points: Vec::new(),
            rules: Vec::new(),
            edges: Vec::new(),
            fixed: Vec::new(),
            texts: Vec::new(),
            token_limited: Vec::new(),
            tokens: Vec::new(),
            json: Vec::new(),
            markers: Vec::new(),
            non_ascii_starts: ByteSet::EMPTY,
            coverage: Coverage::default(),
            costs: OnceLock::new(),
        };
        let mut builder = Builder {
            syntax,
            bodies: syntax
                .rules
                .iter()
                .map(|(body, at)| (body, at))
                .chain([(start, origin)])
                .collect(),
            rule: network.root,
            network,
            links: Vec::new(),
            successors: HashMap::default(),
            text_ids: HashMap::default(),
            token_ids: HashMap::default(),
            json_ids: HashMap::default(),
        };
        while let Some(&(body, at)) = builder.bodies.get(builder.network.rules.len()) {
            builder.rule = RuleId::new(builder.network.rules.len());
            let (start, end) = (builder.point(), builder.point());
            builder.network.rules.push((start, end));
            builder.lay(body, start, end).map_err(|kind| CompileError::new(at.clone(), kind))?;
        }
        builder.finish().map_err(|kind| CompileError::new(origin.clone(), kind))
    }
}

impl<'s> Builder<'s> {
    fn point(&mut self) -> PointId {
        self.network.points.push(Point {
            rule: self.rule,
            edges: 0..0,
            fixed: None,
            is_nullable: false,
            ahead: ByteSet::EMPTY,
        });
        PointId::new(self.network.points.len() - 1)
    }

    fn link(&mut self, from: PointId, symbol: Symbol<'s>, to: PointId) -> Result<()> {
        self.links.push((from, symbol, to));
        let text = if let Symbol::Fixed(text) = symbol { text.len() } else { 0 };
        self.spend(WORK_PER_LINK + text)
    }

    fn spend(&self, work: usize) -> Result<()> {
        Ok(self.syntax.lexicon.meter.spend(work)?)
    }

    /// Adds an edge that reads nothing.
    fn skip(&mut self, from: PointId, to: PointId) -> Result<()> {
        self.link(from, Symbol::Label(Label::Empty), to)
    }

    /// Adds paths from `from` to `to` that match `expr`. No edge is added into `from` or out of
    /// `to`, so several alternatives can share both points.
    fn lay(&mut self, expr: &'s Expr, from: PointId, to: PointId) -> Result<()> {
        match expr {
            Expr::Choice(members) => {
                members.iter().try_for_each(|member| self.lay(member, from, to))
            }
            Expr::Sequence(members) => {
                let Some((last, others)) = members.split_last() else { return self.skip(from, to) };
                let from =
                    others.iter().try_fold(from, |from, member| self.lay_onward(member, from))?;
                self.lay(last, from, to)
            }
            Expr::Repeat(body, counts) => self.lay_repeat(body, *counts, from, to),
            terminal => {
                self.symbol(terminal)?.map_or(Ok(()), |symbol| self.lay_symbol(symbol, from, to))
            }
        }
    }

    /// Adds an edge, and an empty one beside it if the terminal can match the empty text.
    fn lay_symbol(&mut self, symbol: Symbol<'s>, from: PointId, to: PointId) -> Result<()> {
        if let Symbol::Label(Label::Text(id)) = symbol
            && let Text { string, .. } = &self.network.texts[id.index()]
            && string.can_close(string.start, 0)
        {
            self.skip(from, to)?;
        } else if let Symbol::Label(Label::Json(id)) = symbol
            && self.network.json[id.index()].may_be_empty()
        {
            self.skip(from, to)?;
        }
        self.link(from, symbol, to)
    }

    /// Lays `expr` out from `from`, and returns the point after it.
    fn lay_onward(&mut self, expr: &'s Expr, from: PointId) -> Result<PointId> {
        let symbol = self.symbol(expr)?;
        if let Some(&known) = symbol.and_then(|symbol| self.successors.get(&(from, symbol))) {
            return Ok(known);
        }
        let to = self.point();
        self.successors.extend(symbol.map(|symbol| ((from, symbol), to)));
        self.lay(expr, from, to).map(|()| to)
    }

    /// Unrolls a repeat into copies of its body, of which the last is a cycle if there is no
    /// maximum.
    fn lay_repeat(
        &mut self,
        body: &'s Expr,
        Counts { min, max }: Counts,
        mut from: PointId,
        to: PointId,
    ) -> Result<()> {
        let is_bounded = max != u32::MAX;
        let copies = if is_bounded { max } else { min.max(1) };
        if min > max {
            return Ok(());
        }
        // A compound body becomes a rule of its own, or else nested repeats would multiply in size.
        let call = (copies > 1 && self.symbol(body)?.is_none()).then(|| {
            self.bodies.push((body, self.bodies[self.rule.index()].1));
            Symbol::Label(Label::Call(RuleId::new(self.bodies.len() - 1)))
        });
        let lay_body = |builder: &mut Self, from, to| match call {
            Some(call) => builder.link(from, call, to),
            None => builder.lay(body, from, to),
        };
        if max == 0 {
            return self.skip(from, to);
        }
        for done in 0..copies {
            if done >= min {
                self.skip(from, to)?;
            }
            if done + 1 < copies {
                let next = self.point();
                lay_body(self, std::mem::replace(&mut from, next), next)?;
            }
        }
        if is_bounded {
            return lay_body(self, from, to);
        }
        let (head, tail) = (self.point(), self.point());
        lay_body(self, head, tail)?;
        [(from, head), (tail, head), (tail, to)]
            .into_iter()
            .try_for_each(|(from, to)| self.skip(from, to))
    }

    /// The label of the one edge that matches `expr`. `None` if it is compound, or matches nothing.
    fn symbol(&mut self, expr: &'s Expr) -> Result<Option<Symbol<'s>>> {
        let label = match expr {
            Expr::Text(text) if text.is_empty() => Some(Label::Empty),
            Expr::Text(text) => {
                return Ok(self.syntax.lexicon.can_write(text).then_some(Symbol::Fixed(text)));
            }
            Expr::Rule(rule) => Some(Label::Call(*rule)),
            Expr::Language(language) => self.text(language, None, None)?.map(Label::Text),
            Expr::FreeText(FreeText { language, max_tokens, specials }) => {
                self.text(language, *max_tokens, specials.as_ref())?.map(Label::Text)
            }
            Expr::Token(class) => self.tokens(class)?.map(Label::Tokens),
            Expr::Json(value) if value.automaton.spelling.iter().any(|it| !it.is_writable) => None,
            Expr::Json(value) => Some(Label::Json(self.json(value))),
            Expr::Sequence(_) | Expr::Choice(_) | Expr::Repeat(..) => None,
        };
        Ok(label.map(Symbol::Label))
    }

    fn text(
        &mut self,
        language: &'s Language,
        max_tokens: Option<u32>,
        specials: Option<&Arc<Specials>>,
    ) -> Result<Option<TextId>> {
        let Network { texts, token_limited, .. } = &mut self.network;
        Ok(match self.text_ids.entry((language, max_tokens, specials.map(Arc::as_ptr))) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                self.syntax.lexicon.meter.spend(language.dfa.cell_count() / 2)?;
                *new.insert(self.syntax.lexicon.string(language, Encoding::Utf8)?.map(|string| {
                    texts.push(Text {
                        string,
                        follow: ByteSet::EMPTY,
                        counts_overlap: false,
                        max_tokens,
                        specials: specials.cloned(),
                    });
                    token_limited.extend(max_tokens.map(|_| TextId::new(texts.len() - 1)));
                    TextId::new(texts.len() - 1)
                }))
            }
        })
    }

    fn tokens(&mut self, class: &'s TokenClass) -> Result<Option<TokensId>> {
        if let Some(&known) = self.token_ids.get(class) {
            return Ok(known);
        }
        if self.token_ids.len() == MAX_TOKEN_CLASSES {
            let (what, limit) = ("different references to tokens", MAX_TOKEN_CLASSES);
            return Err(CompileErrorKind::over_fixed_limit(what, limit));
        }
        let vocabulary = self.syntax.vocabulary;
        let mut ranges: Vec<_> = class
            .ids
            .iter()
            .map(|ids| ids.start().0..ids.end().0.saturating_add(1).min(vocabulary.width() as u32))
            .collect();
        ranges.sort_unstable_by_key(|ids| ids.start);
        let distinct = ranges.into_iter().scan(0, |next, ids| {
            Some(std::mem::replace(next, ids.end.max(*next)).max(ids.start)..ids.end)
        });
        let mut members: Vec<_> = distinct.flatten().map(TokenId).collect();
        self.spend(members.len() + if class.negated { 2 * vocabulary.width() } else { 0 })?;
        if class.negated {
            let with_text = (0..vocabulary.width() as u32)
                .map(TokenId)
                .filter(|&token| vocabulary.token_bytes(token).is_some());
            let known = with_text.chain(vocabulary.special_tokens().map(|(_, token)| token));
            members = known
                .filter(|token| {
                    members.binary_search(token).is_err()
                        && !vocabulary.stop_tokens().contains(token)
                })
                .collect();
        }
        let id = (!members.is_empty()).then(|| {
            self.network.tokens.push(Tokens {
                set: TokenSet::new(None, members, vocabulary.mask_words()),
                is_named: !class.negated,
            });
            TokensId::new(self.network.tokens.len() - 1)
        });
        self.token_ids.insert(class, id);
        Ok(id)
    }

    fn json(&mut self, value: &JsonValue) -> JsonId {
        let Network { json, markers, .. } = &mut self.network;
        *self.json_ids.entry(Arc::as_ptr(&value.automaton)).or_insert_with(|| {
            for marker in value.automaton.spelling.iter().flat_map(|spelling| &spelling.markers) {
                markers.extend((!markers.contains(marker)).then_some(marker));
            }
            json.push(value.clone());
            JsonId::new(json.len() - 1)
        })
    }

    /// Removes dead edges, and fills in the tables that the parser and masks read.
    fn finish(self) -> Result<Network> {
        let Self { syntax, mut network, mut links, .. } = self;
        let as_link = |&(from, symbol, to): &(PointId, Symbol<'_>, PointId)| match symbol {
            Symbol::Label(Label::Call(rule)) => {
                Link { from, to, call: Some(rule), cost: Cost::ZERO }
            }
            symbol => Link {
                from,
                to,
                call: None,
                cost: Cost((symbol != Symbol::Label(Label::Empty)).into()),
            },
        };
        let terminals_to_go = distances(&network, links.iter().map(as_link).collect());
        let can_end = |point: PointId| terminals_to_go[point.index()] != Cost::NEVER;
        if !can_end(network.start(network.root)) {
            return Err(CompileErrorKind::Unsatisfiable);
        }
        links.retain(|link| {
            can_end(link.2) && as_link(link).call.is_none_or(|rule| can_end(network.start(rule)))
        });
        links.sort_by_key(|&(from, ..)| from);
        for leaving in links.chunk_by(|left, right| left.0 == right.0) {
            let (from, first_edge, mut texts) =
                (leaving[0].0, network.edges.len() as u32, Vec::new());
            for &(_, symbol, to) in leaving {
                match symbol {
                    Symbol::Fixed(text) => texts.push((text, to)),
                    Symbol::Label(label) => network.edges.push(Edge { from, label, to }),
                }
            }
            let point = &mut network.points[from.index()];
            point.edges = first_edge..network.edges.len() as u32;
            if !texts.is_empty() {
                let (literals, targets) =
                    Literals::new(texts.into_iter(), |text, into| into.extend(text.as_bytes()));
                point.fixed = Some(FixedId::new(network.fixed.len()));
                network.fixed.push(Fixed { from, literals, targets });
            }
        }
        network
            .points
            .iter_mut()
            .zip(terminals_to_go)
            .for_each(|(point, to_go)| point.is_nullable = to_go == Cost::ZERO);
        debug_assert!(network.rules.iter().all(|&(_, end)| {
            network.edges(end).is_empty() && network.point(end).fixed.is_none()
        }));
        network.look_ahead(&syntax.lexicon.meter)?;

        // Choose between a counter and unrolled states for each maximum length. See `SHORT_LENGTH`.
        for Text { string, follow, counts_overlap, .. } in &mut network.texts {
            if !string.length.is_bounded() {
                continue;
            }
            let overlap = string.lexeme.first_bytes(None) & *follow;
            let is_common = overlap.iter().any(|byte| byte.is_ascii_alphanumeric() || byte >= 0x80);
            if string.length.max > if is_common { LONG_LENGTH } else { SHORT_LENGTH } {
                *counts_overlap = !overlap.is_empty();
            } else if !overlap.is_empty() {
                let dfa = syntax.lexicon.with_length(string.lexeme.dfa(), string.length)?;
                let unrolled = syntax
                    .lexicon
                    .string(&Language { dfa, length: Counts::ANY }, Encoding::Utf8)?;
                *string = unrolled.expect("it has the same members");
            }
        }
        network.coverage = syntax.lexicon.coverage.borrow().clone();
        network.json.iter().for_each(|json| network.coverage.merge(&json.automaton.coverage));
        network.points.shrink_to_fit();
        network.rules.shrink_to_fit();
        network.edges.shrink_to_fit();
        network.fixed.shrink_to_fit();
        network.texts.shrink_to_fit();
        Ok(network)
    }
}
