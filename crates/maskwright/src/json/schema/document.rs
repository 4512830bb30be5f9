//! JSON text parsed into two flat buffers, keeping the order of keys and the text of numbers.
//!
//! Invariants:
//! - A container's children are adjacent entries, and come before it. The root is last.
//! - No object has a key twice. Of duplicates in the text, the last is kept.

use std::ops::Range;
use std::sync::OnceLock;

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use crate::error::{CompileError, CompileErrorKind, Location};
use crate::limits::{Limit, Limits};
use crate::util::digest::Digester;

pub(super) struct Document {
    /// The URI it was supplied under; `None` for the schema itself.
    pub(super) uri: Option<String>,
    /// Every key, string and number, unescaped and run together.
    text: String,
    /// Every value in the document.
    pub(super) entries: Vec<Entry>,
    /// By entry, its container. Built on first use, since only locations and misplaced `$defs` need
    /// it.
    parents: OnceLock<Vec<Option<usize>>>,
}

/// A value, with its key if its parent is an object.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) key: Span,
    pub(super) kind: Kind,
    /// A string's or number's text, or a container's entries.
    pub(super) content: Span,
    /// An index for binary search, stored in the members themselves: an object's `n`th member holds
    /// the position of the member whose key sorts `n`th.
    by_key: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Null,
    False,
    True,
    Number,
    String,
    Array,
    Object,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Document {
    /// The text must be within `limits.input_bytes`.
    pub(super) fn parse(
        json: &str,
        uri: Option<&str>,
        limits: &Limits,
    ) -> Result<Self, CompileError> {
        let json = json.strip_prefix('\u{feff}').unwrap_or(json);

        let mut parser = Parser {
            json: Jiter::new(json.as_bytes()),
            document: Self {
                uri: uri.map(str::to_owned),
                text: String::with_capacity(json.len()),
                entries: Vec::with_capacity(json.len() / 16),
                parents: OnceLock::new(),
            },
            open: Vec::with_capacity(32),
            order: Vec::with_capacity(32),
            max_depth: limits.nesting,
        };
        match parser.root() {
            Ok(()) => Ok(parser.document),
            Err(error) => {
                Err(CompileError::new(position(json, error.index, uri), reason(&error, limits)))
            }
        }
    }

    pub(super) fn text(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// The index of the entry with this key, among an object's `members`.
    pub(super) fn find(&self, members: Span, key: &str) -> Option<usize> {
        let entries = &self.entries[members.range()];
        let rank = entries.binary_search_by(|entry| {
            let other = entries[entry.by_key as usize].key;
            other.range().len().cmp(&key.len()).then_with(|| self.bytes(other).cmp(key.as_bytes()))
        });
        Some(members.range().start + entries[rank.ok()?].by_key as usize)
    }

    /// The index of the container that holds an entry.
    pub(super) fn parent(&self, index: usize) -> Option<usize> {
        self.parents.get_or_init(|| {
            let mut parents = vec![None; self.entries.len()];
            for (parent, entry) in self.entries.iter().enumerate() {
                if matches!(entry.kind, Kind::Array | Kind::Object) {
                    parents[entry.content.range()].fill(Some(parent));
                }
            }
            parents
        })[index]
    }

    /// The document as bytes to be hashed. Different documents give different bytes.
    pub(super) fn description(&self) -> Digester {
        let mut bytes = Vec::with_capacity(128 + self.text.len() + 17 * self.entries.len());
        bytes.extend((self.text.len() as u32).to_le_bytes());
        bytes.extend((self.entries.len() as u32).to_le_bytes());
        bytes.extend(self.text.as_bytes());
        for Entry { key, kind, content, .. } in &self.entries {
            let offsets = [key.start, key.end, content.start, content.end];
            bytes.extend(offsets.map(u32::to_le_bytes).as_flattened());
            bytes.push(*kind as u8);
        }
        Digester::from(bytes)
    }

    fn bytes(&self, span: Span) -> &[u8] {
        &self.text.as_bytes()[span.range()]
    }

    fn store(&mut self, text: &str) -> Span {
        self.text.push_str(text);
        Span::new(self.text.len() - text.len(), self.text.len())
    }
}

struct Parser<'j> {
    json: Jiter<'j>,
    document: Document,
    /// The children of containers that have not closed yet.
    open: Vec<Entry>,
    /// Scratch for sorting one object's keys.
    order: Vec<u32>,
    max_depth: usize,
}

impl Parser<'_> {
    fn root(&mut self) -> Result<(), JiterError> {
        let peek = self.json.peek()?;
        self.value(Span::default(), peek, 0)?;
        self.close(0);
        self.json.finish()
    }

    /// Reads one value onto `open`.
    fn value(&mut self, key: Span, peek: Peek, depth: usize) -> Result<(), JiterError> {
        let (kind, content) = match peek {
            Peek::Array | Peek::Object if depth == self.max_depth => {
                let error_type = JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded);
                return Err(JiterError { error_type, index: self.json.current_index() });
            }
            Peek::Array => (Kind::Array, self.items(depth + 1)?),
            Peek::Object => (Kind::Object, self.members(depth + 1)?),
            _ => self.scalar(peek)?,
        };
        self.open.push(Entry { key, kind, content, by_key: 0 });
        Ok(())
    }

    fn scalar(&mut self, peek: Peek) -> Result<(Kind, Span), JiterError> {
        Ok(match peek {
            Peek::String => (Kind::String, self.document.store(self.json.known_str()?)),
            Peek::Null => self.json.known_null().map(|()| (Kind::Null, Span::default()))?,
            Peek::True | Peek::False => {
                let kind = if self.json.known_bool(peek)? { Kind::True } else { Kind::False };
                (kind, Span::default())
            }
            _ => {
                let text = String::from_utf8_lossy(self.json.known_number_bytes(peek)?);
                (Kind::Number, self.document.store(&text))
            }
        })
    }

    fn items(&mut self, depth: usize) -> Result<Span, JiterError> {
        let first = self.open.len();
        let mut next = self.json.known_array()?;
        while let Some(peek) = next {
            self.value(Span::default(), peek, depth)?;
            next = self.json.array_step()?;
        }
        Ok(self.close(first))
    }

    fn members(&mut self, depth: usize) -> Result<Span, JiterError> {
        let first = self.open.len();
        let mut next = self.json.known_object()?;
        while let Some(key) = next {
            let key = self.document.store(key);
            let peek = self.json.peek()?;
            self.value(key, peek, depth)?;
            next = self.json.next_key()?;
        }
        self.index_keys(first);
        Ok(self.close(first))
    }

    /// Fills in `by_key` for the members from `first` on, keeping the last of those with one key.
    fn index_keys(&mut self, first: usize) {
        let members = &self.open[first..];
        let key = |position: &u32| {
            let key = self.document.bytes(members[*position as usize].key);
            // Sorting by length first decides most comparisons without reading the text.
            (key.len(), key)
        };
        self.order.clear();
        self.order.extend((0..members.len() as u32).rev());
        self.order.sort_by_key(key);
        self.order.dedup_by_key(|position| key(position));
        if self.order.len() < members.len() {
            self.order.sort_unstable();
            let kept: Vec<_> = self.order.iter().map(|&at| members[at as usize]).collect();
            self.open.splice(first.., kept);
            return self.index_keys(first);
        }
        for (member, &position) in self.open[first..].iter_mut().zip(&self.order) {
            member.by_key = position;
        }
    }

    /// Moves the entries from `first` on into the document.
    fn close(&mut self, first: usize) -> Span {
        let start = self.document.entries.len();
        self.document.entries.extend_from_slice(&self.open[first..]);
        self.open.truncate(first);
        Span::new(start, self.document.entries.len())
    }
}

fn position(json: &str, offset: usize, uri: Option<&str>) -> Location {
    let before = &json[..json.floor_char_boundary(offset)];
    Location::Text {
        resource: uri.map(str::to_owned),
        line: 1 + before.matches('\n').count(),
        column: 1 + before.chars().rev().take_while(|&c| c != '\n').count(),
    }
}

fn reason(error: &JiterError, limits: &Limits) -> CompileErrorKind {
    match &error.error_type {
        JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => {
            limits.exceeded(Limit::Nesting).into()
        }
        other => CompileErrorKind::MalformedJson { reason: other.to_string() },
    }
}
