//! The table of rules as text.

use std::fmt::{self, Display};

use super::rules::{RuleId, Schema};
use super::table::Rules;

/// `r3` is rule 3, and `!r3` its negation.
impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::ANYTHING => f.write_str("true"),
            Self::NOTHING => f.write_str("false"),
            Self { rule, negated } => {
                write!(f, "{}r{}", if negated { "!" } else { "" }, rule.index())
            }
        }
    }
}

impl Rules<'_> {
    /// The root, and then a line for each rule.
    pub(crate) fn listing(&self) -> impl Iterator<Item = impl Display> {
        (0..self.len()).map(move |index| {
            fmt::from_fn(move |f| match RuleId::new(index) {
                _ if index == 0 => write!(f, "root = {:?}", self.root()),
                id => write!(f, "r{index} = {:?}  # {}", self.get(id), self.locate(id)),
            })
        })
    }
}
