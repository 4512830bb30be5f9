//! A regular language as an automaton and bounds on length. The bounds are kept apart because
//! counting characters is cheaper than having a state for each count.

use std::sync::Arc;

use super::dfa::Dfa;
use super::meter::{AutomatonMeter, TooLarge};
use super::pattern::{Node, Pattern};
use super::regex::{self, Dialect, Regex, Side};
use super::{lengths, nfa, subsets};
use crate::error::CompileErrorKind;
use crate::util::counts::Counts;

/// The work for one byte of a pattern, in all the passes before determinization. An estimate; check
/// it with the `limits` example.
const STEPS_PER_BYTE: usize = 16;

/// The members of `dfa` whose length in code points is within `length`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Language {
    pub(crate) dfa: Arc<Dfa>,
    pub(crate) length: Counts,
}

impl Language {
    /// The strings in which an ECMA-262 pattern finds a match.
    pub(crate) fn from_pattern(
        ecma: &str,
        meter: &AutomatonMeter,
    ) -> Result<Self, CompileErrorKind> {
        let regex = Regex::of_pattern(ecma, Dialect::ECMA, meter)?;
        Ok(Self::found_by(&regex, Side::Surely, meter)?)
    }

    /// The strings in which `regex` finds a match.
    pub(crate) fn found_by(
        regex: &Regex,
        side: Side,
        meter: &AutomatonMeter,
    ) -> Result<Self, TooLarge> {
        let mut pattern = Pattern::new();
        let root = pattern.regex(regex, side, meter)?;
        Self::search(pattern, root, meter)
    }

    /// The strings that `root` matches from start to end.
    pub(crate) fn of(
        pattern: Pattern,
        root: Node,
        meter: &AutomatonMeter,
    ) -> Result<Self, TooLarge> {
        Self::search(pattern, anchored(root), meter)
    }

    fn search(
        mut pattern: Pattern,
        mut root: Node,
        meter: &AutomatonMeter,
    ) -> Result<Self, TooLarge> {
        let length = lengths::extract(&mut pattern, &mut root);
        Ok(Self { dfa: Arc::new(Dfa::search(pattern, &root, meter)?), length })
    }

    pub(crate) fn contains(&self, text: &str) -> bool {
        let length = u32::try_from(text.chars().count()).unwrap_or(u32::MAX);
        self.length.contains(length) && self.dfa.matches(text)
    }

    /// All other strings, in disjoint pieces: those outside `dfa`, then those too short or too long.
    pub(crate) fn complement(&self) -> Vec<Self> {
        self.complement_with(Arc::new(self.dfa.complement()))
    }

    /// The same, given the complement of `dfa`.
    pub(crate) fn complement_with(&self, outside: Arc<Dfa>) -> Vec<Self> {
        if self.length.is_empty() {
            return vec![Self { dfa: Dfa::any(), length: Counts::ANY }];
        }
        let outside = Self { dfa: outside, length: Counts::ANY };
        let misfits = self.length.complement().map(|length| Self { length, ..self.clone() });
        [outside].into_iter().chain(misfits).filter(|piece| !piece.dfa.is_empty()).collect()
    }
}

impl Regex {
    /// Reads the value of a schema's `pattern`.
    pub(crate) fn of_pattern(
        text: &str,
        dialect: Dialect,
        meter: &AutomatonMeter,
    ) -> Result<Self, CompileErrorKind> {
        meter.spend(text.len().saturating_mul(STEPS_PER_BYTE))?;
        regex::read(text, dialect, "", meter).map_err(|fault| match fault.kind {
            CompileErrorKind::Unsupported { reason, .. } => {
                CompileErrorKind::Unsupported { keyword: "pattern", reason }
            }
            kind => kind,
        })
    }
}

impl Dfa {
    /// Like [`Language::of`], with all counts made into states.
    pub(crate) fn of(
        pattern: Pattern,
        root: Node,
        meter: &AutomatonMeter,
    ) -> Result<Self, TooLarge> {
        Self::search(pattern, &anchored(root), meter)
    }

    fn search(pattern: Pattern, root: &Node, meter: &AutomatonMeter) -> Result<Self, TooLarge> {
        let (char_classes, nfa) = nfa::compile(pattern, root, meter)?;
        Ok(Self::new(&subsets::determinize(char_classes, &nfa, meter)?))
    }
}

fn anchored(root: Node) -> Node {
    Node::sequence([Node::Start, root, Node::End])
}
