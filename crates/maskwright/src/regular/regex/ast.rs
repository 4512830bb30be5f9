//! The syntax tree of a regex, with its flags already applied and no nodes for groups.

use super::class::Class;
use crate::util::counts::Counts;

pub(crate) enum Regex {
    Text(String),
    Class(Class),
    Sequence(Vec<Regex>),
    /// In the order written, which is the order in which a backtracking engine tries them.
    Choice(Vec<Regex>),
    Repeat {
        body: Box<Regex>,
        counts: Counts,
        #[expect(dead_code, reason = "it changes where a match ends, not which texts match")]
        is_lazy: bool,
    },
    /// The start of the text.
    Start,
    /// The end of the text.
    End,
    LookAround {
        direction: Direction,
        negated: bool,
        body: Box<Regex>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Direction {
    Ahead,
    Behind,
}

impl Regex {
    pub(super) const EMPTY: Self = Self::Text(String::new());

    pub(super) fn class(class: Class) -> Self {
        class.only_char().map_or(Self::Class(class), |c| Self::Text(c.into()))
    }

    pub(super) fn sequence(mut items: Vec<Self>) -> Self {
        match items.len() {
            0 => Self::EMPTY,
            1 => items.remove(0),
            _ => Self::Sequence(items),
        }
    }

    /// Neighbouring options of one character become one class. That makes their repeats cheap to
    /// count, and lets `\s|\S` hold the characters about which the engines disagree.
    pub(super) fn choice(options: Vec<Self>) -> Self {
        let mut merged = Vec::with_capacity(options.len());
        let mut run = Vec::new();
        for option in options.into_iter().map(Some).chain([None]) {
            match option.map(Self::into_class) {
                Some(Ok(class)) => run.push(class),
                other => {
                    if !run.is_empty() {
                        merged.push(Self::class(Class::union(run.drain(..))));
                    }
                    merged.extend(other.and_then(Result::err));
                }
            }
        }
        if merged.len() == 1 { merged.remove(0) } else { Self::Choice(merged) }
    }

    fn into_class(self) -> Result<Class, Self> {
        match self {
            Self::Class(class) => Ok(class),
            Self::Text(ref text) => text.parse().map(Class::of_char).map_err(|_| self),
            other => Err(other),
        }
    }

    pub(super) fn repeat(self, counts: Counts, is_lazy: bool) -> Self {
        match (counts.min, counts.max) {
            (0, 0) => Self::EMPTY,
            (1, 1) => self,
            _ => Self::Repeat { body: Box::new(self), counts, is_lazy },
        }
    }

    pub(super) fn look_around(self, direction: Direction, negated: bool) -> Self {
        Self::LookAround { direction, negated, body: Box::new(self) }
    }

    /// Drops each `^` that comes first and each `$` that comes last. They say nothing when the
    /// whole text must match.
    pub(crate) fn drop_outer_anchors(&mut self) {
        self.drop_anchors(true, true);
    }

    fn drop_anchors(&mut self, is_first: bool, is_last: bool) {
        match self {
            _ if !is_first && !is_last => {}
            Self::Start if is_first => *self = Self::EMPTY,
            Self::End if is_last => *self = Self::EMPTY,
            Self::Choice(options) => {
                options.iter_mut().for_each(|option| option.drop_anchors(is_first, is_last));
            }
            Self::Sequence(items) => {
                let first = items.iter().take_while(|item| matches!(item, Self::Start)).count();
                let last = items.iter().rposition(|item| !matches!(item, Self::End)).unwrap_or(0);
                for (index, item) in items.iter_mut().enumerate() {
                    item.drop_anchors(is_first && index <= first, is_last && index >= last);
                }
            }
            _ => {}
        }
    }

    /// Whether it has any anchor or look-around.
    pub(crate) fn has_assertion(&self) -> bool {
        match self {
            Self::Text(_) | Self::Class(_) => false,
            Self::Sequence(parts) | Self::Choice(parts) => parts.iter().any(Self::has_assertion),
            Self::Repeat { body, .. } => body.has_assertion(),
            Self::Start | Self::End | Self::LookAround { .. } => true,
        }
    }

    /// Whether both [`Side`](super::Side)s are known to match the same texts.
    pub(crate) fn is_exact(&self) -> bool {
        match self {
            Self::Text(_) | Self::Start | Self::End => true,
            Self::Class(class) => matches!(class, Class::Exact(_)),
            Self::Sequence(parts) | Self::Choice(parts) => parts.iter().all(Self::is_exact),
            Self::Repeat { body, .. } | Self::LookAround { body, .. } => body.is_exact(),
        }
    }
}
