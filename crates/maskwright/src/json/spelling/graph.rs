//! A style compiled to a graph, much like an NFA. An *op* is a node that reads text. A *move* is an
//! empty transition between ops, with an action on the JSON machine.
//!
//! `<parameter=n>1</parameter>` takes this path, with each move's action in brackets:
//!
//! ```text
//! [Enter object] [First key] "<parameter=" Key [EndKey] [Enter number] ">" Json [EndJson]
//! "</parameter>" [Close] End
//! ```
//!
//! Invariants:
//! - An action comes before the text that announces it. `Enter number` is tried before `>` is read,
//!   so a form that the schema rules out is refused at its first byte, and every state stays live.
//! - An op that reads a fixed byte has no moves.

use foldhash::HashMap;

use super::SplitMarkers;
use super::style::{Body, Form, Kind, Piece, Site, Style};
use crate::error::CompileErrorKind;
use crate::number::NUMBER_BYTES;
use crate::util::byte_set::ByteSet;
use crate::util::cost::Cost;
use crate::vocabulary::TokenId;

/// Small enough to fit the spare bytes of the machine's frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct OpId(u16);

impl OpId {
    pub(crate) const END: Self = Self(0);
    /// The target of every `Close`. The real target is in the container's frame, so this op exists
    /// only to give the look-ahead the union of all of them.
    const RESUME: Self = Self(1);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Debug)]
pub(crate) struct Op {
    pub(crate) reads: Reads,
    /// The op after this one. Text is built back to front, so `then` has the lower index, and
    /// `costs` can go through the ops in order.
    pub(crate) then: OpId,
    pub(crate) moves: Vec<Move>,
    pub(crate) ahead: Ahead,
    /// Whether [`Reads::KeyAgain`] is still to come in this form.
    pub(crate) owes_key: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reads {
    Nothing,
    Byte(u8),
    Marker(TokenId),
    Blanks,
    Pad,
    /// The member's key again, in its closing tag.
    KeyAgain,
    Key,
    Raw,
    Json,
}

impl Reads {
    /// Those of [`Piece::Blanks`].
    pub(crate) const BLANKS: ByteSet = ByteSet::of(b" \t\n");
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub(crate) action: Action,
    pub(crate) to: OpId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Skip,
    SkipPad,
    /// Reads a marker's name as text. Only the reply parser may: a model must write the token.
    SpellMarker,
    /// Begins a value. For a container written in the style, the op is where to go once it closes.
    Enter(Kind, Option<OpId>),
    /// Begins an entry of a container.
    Entry {
        is_first: bool,
    },
    Close,
    EndKey,
    EndRaw,
    EndJson,
}

/// A superset of what may come next at an op, after any moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ahead {
    pub(crate) bytes: ByteSet,
    /// The first bytes of the markers' names.
    pub(crate) markers: ByteSet,
    pub(crate) may_end: bool,
}

struct Builder<'b> {
    ops: Vec<Op>,
    /// The first op of each run of pieces, by the op after it. Most forms of a site end alike.
    runs: HashMap<(&'b [Piece<'b>], OpId), OpId>,
    max_blanks: u32,
    split: &'b SplitMarkers<'b>,
}

type Result<T> = std::result::Result<T, CompileErrorKind>;

/// Returns the ops, and for each site those at which its value, its first entry and its later
/// entries begin.
pub(super) fn build(
    style: &Style<'_>,
    max_blanks: u32,
    split: &SplitMarkers<'_>,
) -> Result<(Vec<Op>, Vec<[OpId; 3]>)> {
    let mut builder = Builder { ops: Vec::new(), runs: HashMap::default(), max_blanks, split };
    for _ in [OpId::END, OpId::RESUME] {
        builder.op(Reads::Nothing, OpId::END, None)?;
    }
    builder.ops[OpId::END.index()].ahead.may_end = true;
    // Sites refer to one another in cycles. So each first gets an op for the choice between another
    // entry and the container's end, whose moves are filled in below.
    let mut gaps = Vec::new();
    for site in &style.sites {
        let choice = builder.op(Reads::Nothing, OpId::END, None)?;
        gaps.push((builder.pieces(&site.gap, choice)?, choice));
    }
    let mut entries = Vec::new();
    for (index, site) in style.sites.iter().enumerate() {
        let then = if index == 0 { OpId::END } else { gaps[index].0 };
        let forms = site.forms.iter().map(|form| builder.form(form, then, &gaps));
        let forms = forms.collect::<Result<_>>()?;
        entries.push(builder.site(site, forms, gaps[index].1)?);
    }
    builder.look_ahead();
    debug_assert!(
        builder.ops.iter().all(|op| !matches!(op.reads, Reads::Byte(_)) || op.moves.is_empty())
    );
    Ok((builder.ops, entries))
}

impl<'b> Builder<'b> {
    /// With `exit`, the op can also be left for `then` by that action.
    fn op(&mut self, reads: Reads, then: OpId, exit: Option<Action>) -> Result<OpId> {
        let (what, limit) = ("bytes of text in a style", u16::MAX.into());
        let id = u16::try_from(self.ops.len());
        let id = id.map_err(|_| CompileErrorKind::over_fixed_limit(what, limit))?;
        let bytes = match reads {
            Reads::Nothing | Reads::Marker(_) => ByteSet::EMPTY,
            Reads::Byte(byte) => ByteSet::of(&[byte]),
            Reads::Blanks => Reads::BLANKS,
            Reads::Pad => ByteSet::of(b"\n"),
            Reads::KeyAgain | Reads::Key | Reads::Raw | Reads::Json => ByteSet::ALL,
        };
        self.ops.push(Op {
            reads,
            then,
            moves: Vec::from_iter(exit.map(|action| Move { action, to: then })),
            ahead: Ahead { bytes, ..Ahead::default() },
            owes_key: reads == Reads::KeyAgain
                || self.ops.get(then.index()).is_some_and(|op| op.owes_key),
        });
        Ok(OpId(id))
    }

    fn bytes(&mut self, text: &str, then: OpId) -> Result<OpId> {
        text.bytes().rev().try_fold(then, |then, byte| self.op(Reads::Byte(byte), then, None))
    }

    fn text(&mut self, text: &str, mut then: OpId) -> Result<OpId> {
        for (text, token) in (self.split)(text).into_iter().rev() {
            let spelled = self.bytes(text, then)?;
            let Some(token) = token else {
                then = spelled;
                continue;
            };
            then = self.op(Reads::Marker(token), then, None)?;
            let marker = &mut self.ops[then.index()];
            marker.moves.push(Move { action: Action::SpellMarker, to: spelled });
            marker.ahead.markers.insert(text.as_bytes()[0]);
        }
        Ok(then)
    }

    fn pieces(&mut self, pieces: &'b [Piece<'b>], then: OpId) -> Result<OpId> {
        if let Some(&first) = self.runs.get(&(pieces, then)) {
            return Ok(first);
        }
        let first = pieces.iter().rev().try_fold(then, |then, piece| match piece {
            Piece::Text(text) => self.text(text, then),
            Piece::Blanks if self.max_blanks == 0 => Ok(then),
            Piece::Blanks => self.op(Reads::Blanks, then, Some(Action::Skip)),
            Piece::Pad => self.op(Reads::Pad, then, Some(Action::SkipPad)),
            Piece::Key => self.op(Reads::KeyAgain, then, None),
        })?;
        self.runs.insert((pieces, then), first);
        Ok(first)
    }

    fn form(&mut self, form: &'b Form<'b>, then: OpId, gaps: &[(OpId, OpId)]) -> Result<Move> {
        let (after, mut resume) = (self.pieces(&form.after, then)?, None);
        let body = match form.body {
            Body::Word(word) => self.bytes(word, after)?,
            Body::Raw => self.op(Reads::Raw, after, Some(Action::EndRaw))?,
            Body::Json => {
                let json = self.op(Reads::Json, after, Some(Action::EndJson))?;
                if form.kind == Kind::Number {
                    self.ops[json.index()].ahead.bytes = NUMBER_BYTES;
                }
                self.bytes(form.kind.opening(), json)?
            }
            Body::Entries(site) => {
                self.ops[OpId::RESUME.index()].moves.push(Move { action: Action::Skip, to: after });
                resume = Some(after);
                gaps[site.index()].0
            }
        };
        Ok(Move { action: Action::Enter(form.kind, resume), to: self.pieces(&form.before, body)? })
    }

    fn site(&mut self, site: &'b Site<'b>, forms: Vec<Move>, choice: OpId) -> Result<[OpId; 3]> {
        let value = self.op(Reads::Nothing, OpId::END, None)?;
        self.ops[value.index()].moves = forms;
        let key = match site.keys {
            Some(_) => self.op(Reads::Key, value, Some(Action::EndKey))?,
            None => value,
        };
        let first = self.pieces(&site.before_key, key)?;
        let next = self.pieces(&site.separator, first)?;
        self.ops[choice.index()].moves = vec![
            Move { action: Action::Entry { is_first: true }, to: first },
            Move { action: Action::Entry { is_first: false }, to: next },
            Move { action: Action::Close, to: OpId::RESUME },
        ];
        Ok([value, first, next])
    }

    /// Propagates each op's look-ahead back along the moves, to a fixed point.
    fn look_ahead(&mut self) {
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for index in 0..self.ops.len() {
                let mut ahead = self.ops[index].ahead;
                let moves = self.ops[index].moves.iter();
                for step in moves.filter(|step| step.action != Action::SpellMarker) {
                    let next = self.ops[step.to.index()].ahead;
                    ahead.bytes |= next.bytes;
                    ahead.markers |= next.markers;
                    ahead.may_end |= next.may_end;
                }
                is_settled &= std::mem::replace(&mut self.ops[index].ahead, ahead) == ahead;
            }
        }
    }
}

/// See [`super::Spelling::costs`].
pub(super) fn costs(ops: &[Op], tile: &impl Fn(&[u8], &mut [Cost])) -> Vec<Cost> {
    let mut costs: Vec<Cost> = Vec::with_capacity(ops.len());
    while let Some(op) = ops.get(costs.len()) {
        let then = costs.get(op.then.index()).copied().unwrap_or(Cost::ZERO);
        match op.reads {
            Reads::Nothing | Reads::Key => costs.push(Cost::ZERO),
            Reads::Marker(_) | Reads::Pad => costs.push(then + Cost::ONE),
            Reads::Blanks | Reads::KeyAgain | Reads::Raw | Reads::Json => costs.push(then),
            // A run of bytes is laid out from its last to its first.
            Reads::Byte(_) => {
                let start = costs.len();
                let run =
                    ops.iter().enumerate().skip(start).map_while(|(index, op)| match op.reads {
                        Reads::Byte(byte) if index == start || op.then.index() + 1 == index => {
                            Some(byte)
                        }
                        _ => None,
                    });
                let mut text: Vec<_> = run.collect();
                text.reverse();
                let mut run = vec![Cost::NEVER; text.len()];
                tile(&text, &mut run);
                costs.extend(run.into_iter().rev().map(|cost| cost + then));
            }
        }
    }
    costs
}
