//! Compiles a pattern to a Thompson NFA over its classes of characters.
//!
//! `regex-automata`'s compiler knows neither such classes, nor look-around, nor finished automata
//! as parts of a pattern.

use super::alphabet::{Alphabet, ClassId};
use super::budget::{Budget, TooLarge};
use super::char_set::{CodeRange, LAST_CODE};
use super::dfa::Dfa;
use super::pattern::{Assertion, CharSetId, Direction, LookId, Node, Pattern};
use crate::util::counts::Counts;
use crate::util::id::id;

/// Counted repeats are unrolled, and it is this cost that stops them.
const STEPS_PER_STATE: usize = 16;

id! {
    /// A state of the NFA.
    NfaState
}

/// What a state does.
#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Waits for a character.
    Read {
        set: CharSetId,
        next: NfaState,
        last_copy: NfaState,
    },
    Fork([NfaState; 2]),
    Fail,
    AtStart(NfaState),
    AtEnd(NfaState),
    Assert(Assertion, NfaState),
    /// The pattern or a look-ahead has matched, whatever follows.
    Match,
    /// A look-behind's body ends here.
    MatchBehind,
}

pub(super) struct Nfa {
    actions: Vec<Action>,
    start: NfaState,
    looks: Vec<(Direction, NfaState)>,
    /// By set of characters: its classes, in order.
    classes: Vec<Vec<ClassId>>,
}

/// The NFA finds a match of `root` anywhere in the text.
pub(super) fn compile(
    mut pattern: Pattern,
    root: &Node,
    budget: &Budget,
) -> Result<(Alphabet, Nfa), TooLarge> {
    let any = pattern.char_set(&[(0, LAST_CODE)]);
    let alphabet = Alphabet::splitting(pattern.char_sets.slices(), budget)?;
    let classes = pattern.char_sets.slices().iter().map(|set| classes_of(set, &alphabet)).collect();

    let mut builder = Builder { actions: Vec::new(), any, budget };
    let mut looks = Vec::with_capacity(pattern.looks.len());
    for look in &pattern.looks {
        let start = match look.direction {
            Direction::Ahead => {
                let end = builder.push(Action::Match)?;
                builder.node(&look.body, end)?
            }
            Direction::Behind => builder.search(&look.body, Action::MatchBehind)?,
        };
        looks.push((look.direction, start));
    }
    let start = builder.search(root, Action::Match)?;
    Ok((alphabet, Nfa { actions: builder.actions, start, looks, classes }))
}

impl Nfa {
    pub(super) fn state_count(&self) -> usize {
        self.actions.len()
    }

    pub(super) fn start(&self) -> NfaState {
        self.start
    }

    /// A look-behind's start first skips any text, so it is entered once, before the text.
    pub(super) fn start_of(&self, look: LookId) -> NfaState {
        self.looks[look.index()].1
    }

    pub(super) fn direction(&self, look: LookId) -> Direction {
        self.looks[look.index()].0
    }

    /// Inner ones first.
    pub(super) fn look_behinds(&self) -> impl Iterator<Item = LookId> {
        let looks = (0..self.looks.len()).map(LookId::new);
        looks.filter(|&look| self.direction(look) == Direction::Behind)
    }

    /// Among the unrolled copies of a class, as in `[a-z]{1,9}`, the last. An earlier copy accepts
    /// all that a later one does, so a set needs only its earliest; were all kept,
    /// `^.{1,40}@.{1,40}$` would remember where each `@` was. Any other state is its own last copy.
    pub(super) fn last_copy(&self, state: NfaState) -> NfaState {
        match self.actions.get(state.index()) {
            Some(&Action::Read { last_copy, .. }) => last_copy,
            _ => state,
        }
    }

    #[inline]
    pub(super) fn action(&self, state: NfaState) -> Action {
        self.actions[state.index()]
    }

    /// Where `state` goes on a character of `class`.
    #[inline]
    pub(super) fn read(&self, state: NfaState, class: ClassId) -> Option<NfaState> {
        let Action::Read { set, next, .. } = self.action(state) else { return None };
        self.classes[set.index()].binary_search(&class).is_ok().then_some(next)
    }
}

fn classes_of(set: &[CodeRange], alphabet: &Alphabet) -> Vec<ClassId> {
    let runs = set.iter().flat_map(|&(first, last)| alphabet.runs(first..=last));
    let mut classes: Vec<_> = runs.map(|(_, class)| class).collect();
    classes.sort_unstable();
    classes.dedup();
    classes
}

/// Whether every match begins where the text does.
fn is_anchored(node: &Node) -> bool {
    match node {
        Node::Start => true,
        Node::Sequence(items) => items.iter().any(is_anchored),
        Node::Choice(options) => options.iter().all(is_anchored),
        _ => false,
    }
}

/// Works backwards: each method is given the state that follows, and returns where to begin.
struct Builder<'a> {
    actions: Vec<Action>,
    any: CharSetId,
    budget: &'a Budget,
}

type Built = Result<NfaState, TooLarge>;

impl Builder<'_> {
    /// Any text, then `node`.
    fn search(&mut self, node: &Node, end: Action) -> Built {
        let end = self.push(end)?;
        let start = self.node(node, end)?;
        if is_anchored(node) {
            return Ok(start);
        }
        self.repeat(&Node::Char(self.any), Counts::ANY, start)
    }

    fn node(&mut self, node: &Node, next: NfaState) -> Built {
        self.budget.spend(1)?;
        match node {
            Node::Char(set) => self.read(*set, next),
            Node::Sequence(items) => {
                items.iter().rev().try_fold(next, |next, item| self.node(item, next))
            }
            Node::Choice(options) => {
                let starts: Result<_, _> = options.iter().map(|one| self.node(one, next)).collect();
                self.fork(starts?)
            }
            Node::Repeat(body, count) => self.repeat(body, *count, next),
            Node::Automaton(dfa, sets) => self.automaton(dfa, sets, next),
            Node::Start => self.push(Action::AtStart(next)),
            Node::End => self.push(Action::AtEnd(next)),
            Node::Assert(assertion) => self.push(Action::Assert(*assertion, next)),
        }
    }

    fn repeat(&mut self, body: &Node, count: Counts, exit: NfaState) -> Built {
        let mut required = count.min;
        let mut start = exit;
        if !count.is_bounded() {
            let again = self.push(Action::Fail)?;
            let turn = self.node(body, again)?;
            self.actions[again.index()] = Action::Fork([turn, exit]);
            start = if required == 0 { again } else { turn };
            required = required.saturating_sub(1);
        } else if let Node::Char(set) = body {
            start = self.optional_chars(*set, count.max - count.min, exit)?;
        } else {
            for _ in count.min..count.max {
                let turn = self.node(body, start)?;
                start = self.push(Action::Fork([turn, exit]))?;
            }
        }
        (0..required).try_fold(start, |next, _| self.node(body, next))
    }

    /// The copies lie in a row, earliest first, which is how sets of states find redundant ones.
    fn optional_chars(&mut self, set: CharSetId, copies: u32, exit: NfaState) -> Built {
        self.budget.spend((copies as usize).saturating_mul(2 * STEPS_PER_STATE))?;
        let (first, end) = (self.actions.len(), self.actions.len() + 2 * copies as usize);
        let state = |index| if index < end { NfaState::new(index) } else { exit };
        for fork in (first..end).step_by(2) {
            let read = Action::Read { set, next: state(fork + 2), last_copy: state(end - 1) };
            self.actions.extend([Action::Fork([state(fork + 1), exit]), read]);
        }
        Ok(state(first))
    }

    fn automaton(&mut self, dfa: &Dfa, sets: &[CharSetId], exit: NfaState) -> Built {
        let entries: Vec<_> =
            dfa.table.states().map(|_| self.push(Action::Fail)).collect::<Result<_, _>>()?;
        for (state, entry) in dfa.table.states().zip(&entries) {
            self.budget.spend(sets.len())?;
            let mut ways = Vec::from_iter(dfa.is_accepting(state).then_some(exit));
            for (class, target) in dfa.table.edges(state) {
                ways.push(self.read(sets[class.index()], entries[target.index()])?);
            }
            self.actions[entry.index()] = Action::Fork([self.fork(ways)?; 2]);
        }
        self.fork(Vec::from_iter(dfa.start().map(|start| entries[start.index()])))
    }

    fn fork(&mut self, mut ways: Vec<NfaState>) -> Built {
        let Some(last) = ways.pop() else { return self.push(Action::Fail) };
        ways.into_iter().try_fold(last, |others, way| self.push(Action::Fork([way, others])))
    }

    fn read(&mut self, set: CharSetId, next: NfaState) -> Built {
        self.push(Action::Read { set, next, last_copy: NfaState::new(self.actions.len()) })
    }

    fn push(&mut self, action: Action) -> Built {
        self.budget.spend(STEPS_PER_STATE)?;
        self.actions.push(action);
        Ok(NfaState::new(self.actions.len() - 1))
    }
}
