//! Compiles a pattern to a Thompson NFA over its classes of characters.
//!
//! `regex-automata` does the compiling, but knows neither our classes nor look-around. So it is
//! given class `n` as the character `n`, each look-around's body as a pattern of its own, and each
//! assertion or finished automaton as an empty capture group whose number says which it is.
//!
//! Invariant: that encoding stays in this file. Others see only [`Action`] and [`Nfa::read`].

use regex_automata::PatternID;
use regex_automata::nfa::thompson::{self, State, Transition};
use regex_automata::util::look;
use regex_automata::util::primitives::StateID;
use regex_syntax::hir::{self, ClassUnicode, ClassUnicodeRange, Hir};

use super::char_classes::{CharClasses, ClassId};
use super::char_set::CodeRange;
use super::embedded::{Embedded, classes_in};
use super::meter::{AutomatonMeter, TooLarge};
use super::pattern::{Assertion, AutomatonId, LookId, Node, Pattern};
use super::regex::Direction;

/// Turns the steps left on the meter into a limit on the NFA's size, which stops counted repeats
/// from being unrolled without end. An estimate; check it with the `limits` example.
const NFA_BYTES_PER_STEP: usize = 4;
/// The work for one NFA state. An estimate too.
const STEPS_PER_STATE: usize = 16;

pub(super) type NfaState = StateID;

pub(super) struct Nfa {
    inner: thompson::NFA,
    directions: Vec<Direction>,
    /// Their states are numbered after those of `inner`.
    embedded: Vec<Embedded>,
    /// By state: see [`Self::last_copy`].
    last_copies: Vec<NfaState>,
}

/// What a state does.
pub(super) enum Action<'a> {
    /// Waits for a character.
    Read,
    Skip(NfaState),
    Fork(&'a [NfaState]),
    ForkInTwo([NfaState; 2]),
    AtStart(NfaState),
    AtEnd(NfaState),
    Assert(Assertion, NfaState),
    /// The pattern or a look-ahead has matched, whatever follows.
    Match,
    /// A look-behind's body ends here.
    MatchBehind,
}

/// What an empty capture group stands for.
enum Marker {
    Assertion(Assertion),
    Automaton(AutomatonId),
}

impl Marker {
    fn to_hir(&self) -> Hir {
        let number = match *self {
            Self::Assertion(Assertion { look, negated }) => 3 * look.index() + usize::from(negated),
            Self::Automaton(id) => 3 * id.index() + 2,
        };
        // Group 0 is the whole pattern.
        Hir::capture(hir::Capture {
            index: 1 + number as u32,
            name: None,
            sub: Box::new(Hir::empty()),
        })
    }

    /// The marker that a state opens, which it does with an even slot, and the state after it.
    fn of(state: &State) -> Option<(Self, NfaState)> {
        let State::Capture { next, group_index, slot, .. } = *state else { return None };
        let number =
            group_index.as_usize().checked_sub(1).filter(|_| slot.as_usize().is_multiple_of(2))?;
        let marker = match number % 3 {
            2 => Self::Automaton(AutomatonId::new(number / 3)),
            kind => {
                Self::Assertion(Assertion { look: LookId::new(number / 3), negated: kind == 1 })
            }
        };
        Some((marker, next))
    }
}

/// The NFA finds a match of `root` anywhere in the text.
pub(super) fn compile(
    pattern: Pattern,
    root: &Node,
    meter: &AutomatonMeter,
) -> Result<(CharClasses, Nfa), TooLarge> {
    // Every body has a table of capture groups, as long as the last assertion's number.
    meter.spend(
        (pattern.looks.len() + 1).saturating_mul(pattern.looks.len() + pattern.automata.len()),
    )?;
    let char_classes = CharClasses::splitting(pattern.char_sets.slices(), meter)?;
    let last_class =
        symbol(ClassId::new(char_classes.class_count() - 1)).ok_or_else(|| meter.exhaust())?;
    let sets = pattern.char_sets.slices().iter().map(|set| symbols(set, &char_classes)).collect();
    let lowering = Lowering { sets, last_class, meter };

    let bodies = pattern.looks.iter().map(|look| match look.direction {
        Direction::Ahead => lowering.lower(&look.body),
        Direction::Behind => lowering.search(&look.body),
    });
    let hirs: Vec<Hir> = bodies.chain([lowering.search(root)]).collect::<Result<_, _>>()?;
    let most_bytes = meter.left().saturating_mul(NFA_BYTES_PER_STEP);
    let inner = thompson::Compiler::new()
        .configure(thompson::Config::new().nfa_size_limit(Some(most_bytes)))
        .build_many_from_hir(&hirs)
        .map_err(|_| meter.exhaust())?;
    let directions = pattern.looks.iter().map(|look| look.direction).collect();
    let last_copies = last_copies(inner.states());
    meter.spend(
        STEPS_PER_STATE * inner.states().len()
            + pattern.automata.len() * char_classes.class_count(),
    )?;
    let classes: Vec<_> =
        pattern.automata.iter().map(|dfa| classes_in(dfa, &char_classes)).collect();
    let mut nfa = Nfa { inner, directions, embedded: Vec::new(), last_copies };
    for marker in (0..nfa.inner.states().len()).map(NfaState::must) {
        if let Some((Marker::Automaton(id), exit)) = Marker::of(nfa.inner.state(marker)) {
            let (dfa, classes) =
                (pattern.automata[id.index()].clone(), classes[id.index()].clone());
            meter.spend(STEPS_PER_STATE * dfa.state_count())?;
            nfa.embedded.push(Embedded { marker, first: nfa.state_count(), dfa, classes, exit });
        }
    }
    Ok((char_classes, nfa))
}

impl Nfa {
    pub(super) fn state_count(&self) -> usize {
        self.embedded.last().map_or(self.inner.states().len(), Embedded::end)
    }

    /// The automaton that a state belongs to, unless it is one of `inner`'s.
    #[inline]
    fn owner(&self, state: NfaState) -> Option<&Embedded> {
        let earlier = self.embedded.partition_point(|embedded| embedded.first <= state.as_usize());
        self.embedded[..earlier].last()
    }

    pub(super) fn start(&self) -> NfaState {
        self.start_of(LookId::new(self.directions.len()))
    }

    /// A look-behind's start first skips any text, so it is entered once, before the text.
    pub(super) fn start_of(&self, look: LookId) -> NfaState {
        let start = self.inner.start_pattern(PatternID::must(look.index()));
        start.expect("each look-around was compiled as a pattern")
    }

    pub(super) fn direction(&self, look: LookId) -> Direction {
        self.directions[look.index()]
    }

    /// Inner ones first.
    pub(super) fn look_behinds(&self) -> impl Iterator<Item = LookId> {
        let looks = (0..self.directions.len()).map(LookId::new);
        looks.filter(|&look| self.direction(look) == Direction::Behind)
    }

    /// For one of the optional unrolled copies of a class, as in `[a-z]{1,9}`, the last copy. For
    /// any other state, itself.
    ///
    /// An earlier copy accepts all that a later one does, so a subset needs only its earliest. If
    /// all were kept, the automaton for `^.{1,40}@.{1,40}$` would remember where each `@` was.
    pub(super) fn last_copy(&self, state: NfaState) -> NfaState {
        self.last_copies.get(state.as_usize()).copied().unwrap_or(state)
    }

    #[inline]
    pub(super) fn action(&self, state: NfaState) -> Action<'_> {
        if let Some(embedded) = self.owner(state) {
            return embedded.action(state);
        }
        match *self.inner.state(state) {
            State::ByteRange { .. } | State::Sparse(_) | State::Dense(_) => Action::Read,
            State::Fail => Action::Fork(&[]),
            State::Union { ref alternates } => Action::Fork(alternates),
            State::BinaryUnion { alt1, alt2 } => Action::ForkInTwo([alt1, alt2]),
            State::Look { look: look::Look::Start, next } => Action::AtStart(next),
            State::Look { next, .. } => Action::AtEnd(next),
            State::Capture { next, .. } => match Marker::of(self.inner.state(state)) {
                Some((Marker::Assertion(assertion), _)) => Action::Assert(assertion, next),
                Some((Marker::Automaton(_), _)) => self.embedded
                    [self.embedded.partition_point(|embedded| embedded.marker < state)]
                .enter(),
                None => Action::Skip(next),
            },
            State::Match { pattern_id } => match self.directions.get(pattern_id.as_usize()) {
                Some(Direction::Behind) => Action::MatchBehind,
                _ => Action::Match,
            },
        }
    }

    /// Where `state` goes on a character of `class`.
    #[inline]
    pub(super) fn read(&self, state: NfaState, class: ClassId) -> Option<NfaState> {
        if let Some(embedded) = self.owner(state) {
            return embedded.read(state, class);
        }
        let read_byte = |state, byte| match self.inner.state(state) {
            State::ByteRange { trans } => trans.matches_byte(byte).then_some(trans.next),
            State::Sparse(transitions) => transitions.matches_byte(byte),
            State::Dense(transitions) => transitions.matches_byte(byte),
            _ => None,
        };
        match symbol(class)? {
            symbol if symbol.is_ascii() => read_byte(state, symbol as u8),
            symbol => symbol.encode_utf8(&mut [0; 4]).bytes().try_fold(state, read_byte),
        }
    }
}

/// Recognizes unrolled copies by their layout: a state that reads, then a fork to the next copy or
/// to the common exit, and so on.
fn last_copies(states: &[State]) -> Vec<NfaState> {
    let ranges = |transition: &Transition| (transition.start, transition.end);
    let mut last_copies: Vec<_> = (0..states.len()).map(NfaState::must).collect();
    for (index, row) in states.windows(3).enumerate().rev() {
        if let State::BinaryUnion { alt1: next_copy, alt2: exit } = row[1]
            && next_copy.as_usize() == index + 2
            && let Some((ours, fork)) = as_class(&row[0])
            && let Some((theirs, _)) = as_class(&row[2])
            && fork.as_usize() == index + 1
            && ours.iter().map(ranges).eq(theirs.iter().map(ranges))
            && let last = last_copies[index + 2]
            && as_class(&states[last.as_usize()]).is_some_and(|(_, after)| after == exit)
        {
            last_copies[index] = last;
        }
    }
    last_copies
}

/// A state's transitions and their target, if they have only one.
fn as_class(state: &State) -> Option<(&[Transition], NfaState)> {
    let transitions = match state {
        State::ByteRange { trans } => std::slice::from_ref(trans),
        State::Sparse(sparse) => &sparse.transitions,
        _ => return None,
    };
    let next = transitions.first()?.next;
    transitions.iter().all(|transition| transition.next == next).then_some((transitions, next))
}

/// The character that stands for `class`. `None` from class 0xD800 on, where the surrogates begin.
fn symbol(class: ClassId) -> Option<char> {
    char::from_u32(class.index().min(0xD800) as u32)
}

fn symbols(set: &[CodeRange], char_classes: &CharClasses) -> ClassUnicode {
    let runs = set.iter().flat_map(|&(first, last)| char_classes.runs(first..=last));
    let symbols = runs.filter_map(|(_, class)| symbol(class));
    ClassUnicode::new(symbols.map(|symbol| ClassUnicodeRange::new(symbol, symbol)))
}

struct Lowering<'a> {
    sets: Vec<ClassUnicode>,
    last_class: char,
    meter: &'a AutomatonMeter,
}

impl Lowering<'_> {
    /// Any text, then `node`.
    fn search(&self, node: &Node) -> Result<Hir, TooLarge> {
        let body = self.lower(node)?;
        if body.properties().look_set_prefix().contains(hir::Look::Start) {
            return Ok(body);
        }
        let any = ClassUnicode::new([ClassUnicodeRange::new('\0', self.last_class)]);
        Ok(Hir::concat(vec![repetition(Hir::class(hir::Class::Unicode(any)), 0, None), body]))
    }

    fn lower(&self, node: &Node) -> Result<Hir, TooLarge> {
        let lower_all = |nodes: &[Node]| -> Result<Vec<Hir>, TooLarge> {
            nodes.iter().map(|node| self.lower(node)).collect()
        };
        Ok(match node {
            Node::Char(set) => {
                let symbols = &self.sets[set.index()];
                self.meter.spend(symbols.ranges().len())?;
                Hir::class(hir::Class::Unicode(symbols.clone()))
            }
            Node::Sequence(items) => Hir::concat(lower_all(items)?),
            Node::Choice(options) => Hir::alternation(lower_all(options)?),
            Node::Repeat(body, count) => {
                repetition(self.lower(body)?, count.min, count.is_bounded().then_some(count.max))
            }
            Node::Start => Hir::look(hir::Look::Start),
            Node::End => Hir::look(hir::Look::End),
            Node::Assert(assertion) => Marker::Assertion(*assertion).to_hir(),
            Node::Automaton(id) => Marker::Automaton(*id).to_hir(),
        })
    }
}

fn repetition(body: Hir, min: u32, max: Option<u32>) -> Hir {
    Hir::repetition(hir::Repetition { min, max, greedy: true, sub: Box::new(body) })
}
