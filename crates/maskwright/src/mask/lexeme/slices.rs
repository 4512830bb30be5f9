//! Which letters a lexeme accepts from a state, and for how long.

use std::cmp::Reverse;

use crate::lexeme::StringLexeme;
use crate::regular::{ClassId, StateId};
use crate::util::byte_set::ByteSet;
use crate::vocabulary::Vocabulary;
use crate::vocabulary::letters::{NON_ASCII, NON_ASCII_SPACE, non_ascii_codes};

/// Walking the trie is quicker where no more than this many letters can follow.
const MAX_DEPTH_TO_WALK: u32 = 1;
/// Rarer characters are not worth counting to find a lexeme's commonest class of them.
const MIN_TOKENS_TO_COUNT: usize = 200;
/// Beyond this many states, assume that any letter may come.
const MAX_STATES_TO_EXPLORE: usize = 512;

/// Any text of these letters is accepted from some state, if it is no longer than `depth`.
pub(super) struct LetterSlice {
    pub(super) letters: ByteSet,
    pub(super) depth: u32,
    /// Whether every longer one is refused.
    pub(super) is_exact: bool,
    pub(super) states: Vec<StateId>,
}

/// The letters that stand for themselves, by the lexeme's class for them.
pub(super) struct Classes<'c> {
    vocabulary: &'c Vocabulary,
    lexeme: &'c StringLexeme,
    plain: Vec<(ClassId, ByteSet)>,
    /// The classes that hold characters beyond ASCII, with the letters that those may be read as.
    non_ascii: Vec<(ClassId, ByteSet)>,
    /// If the lexeme tells wide characters apart, the commonest class of them, which is all
    /// that [`NON_ASCII`] then stands for.
    pub(super) main_non_ascii: Option<ClassId>,
    /// Whether it ever takes one of another class.
    pub(super) takes_other_non_ascii: bool,
}

impl<'c> Classes<'c> {
    pub(super) fn new(vocabulary: &'c Vocabulary, lexeme: &'c StringLexeme) -> Self {
        let dfa = lexeme.dfa();
        let distinct = |runs: &mut dyn Iterator<Item = ClassId>| {
            let mut classes: Vec<_> = runs.collect();
            classes.sort_unstable();
            classes.dedup();
            classes
        };
        let ascii =
            lexeme.encoding().plain_ascii().map(|letter| (dfa.class_of(letter.into()), letter));
        let ordinary = distinct(
            &mut non_ascii_codes().flat_map(|codes| dfa.runs(codes)).map(|(_, class)| class),
        );
        let taken: Vec<_> = ordinary.iter().copied().filter(|&class| lexeme.takes(class)).collect();
        let letters = vocabulary.letters();
        let share = |class: &&ClassId| {
            let members = letters.non_ascii().filter(|(c, tokens)| {
                tokens.len() >= MIN_TOKENS_TO_COUNT && dfa.class_of(*c) == **class
            });
            members.map(|(_, tokens)| tokens.len()).sum::<usize>()
        };
        let commonest = if let [only] = taken[..] {
            Some(only)
        } else {
            taken.iter().max_by_key(share).copied()
        };
        // A token may end inside a wide character, which then has to be finished.
        let commonest = commonest.filter(|_| lexeme.alphabet().finishes_utf8());
        let main_non_ascii = commonest.filter(|_| ordinary.len() > 1);
        let as_one = commonest.map(|class| (class, NON_ASCII));
        let any_non_ascii =
            distinct(&mut dfa.runs(0x80..=char::MAX.into()).map(|(_, class)| class));
        let letters = |class| {
            ByteSet::of(if ordinary.contains(&class) {
                &[NON_ASCII, NON_ASCII_SPACE]
            } else {
                &[NON_ASCII_SPACE]
            })
        };
        let non_ascii = any_non_ascii.into_iter().map(|class| (class, letters(class))).collect();
        Self {
            vocabulary,
            lexeme,
            plain: grouped(
                ascii.chain(as_one).map(|(class, letter)| (class, ByteSet::of(&[letter]))),
            ),
            non_ascii,
            main_non_ascii,
            takes_other_non_ascii: taken.len() > 1,
        }
    }

    fn weight(&self, letters: ByteSet) -> usize {
        self.vocabulary.letters().weight(letters)
    }

    /// Groups the classes that have letters `among` by where they lead.
    pub(super) fn by_target(
        &self,
        state: StateId,
        among: ByteSet,
    ) -> Vec<(Option<StateId>, ByteSet)> {
        let classes = self.plain.iter().filter(|(_, letters)| !(*letters & among).is_empty());
        grouped(classes.map(|&(class, letters)| (self.lexeme.next(state, class), letters)))
    }

    /// `None` if the trie is quicker to walk.
    pub(super) fn slices(&self, state: StateId, usable: ByteSet) -> Option<Vec<LetterSlice>> {
        let mut slices = vec![self.main_path(state)?];
        let alive =
            self.by_target(state, ByteSet::ALL).into_iter().filter(|(next, _)| next.is_some());
        let alive = alive.fold(ByteSet::EMPTY, |all, (_, letters)| all | letters);
        // Letters that go another way are left to be tried, unless they are common.
        if 50 * self.weight(alive - slices[0].letters) > self.weight(ByteSet::ALL) {
            slices.extend(
                self.never_refused(state).into_iter().chain([self.until_refused(state, alive)]),
            );
        }
        let is_useful = |slice: &LetterSlice| {
            let weight = self.weight(slice.letters);
            3 * weight > self.weight(usable)
                && 20 * weight > self.weight(ByteSet::ALL)
                && slice.depth > MAX_DEPTH_TO_WALK
        };
        slices.retain(is_useful);
        (!slices.is_empty()).then_some(slices)
    }

    /// How far the letters can go, by any path, before one is refused.
    fn until_refused(&self, state: StateId, letters: ByteSet) -> LetterSlice {
        let classes = self.plain.iter().filter(|(_, own)| !(*own & letters).is_empty());
        let (mut reachable, mut level, mut depth) = (Reachable::new(self.lexeme, state), 0..1, 0);
        while !level.is_empty() && !reachable.is_too_large() {
            let takes_all = |index| {
                let state = reachable.states[index];
                classes.clone().all(|&(class, _)| reachable.follow(state, class))
            };
            if !level.clone().all(takes_all) {
                reachable.states.truncate(level.end);
                break;
            }
            level = level.end..reachable.states.len();
            depth = if level.is_empty() { u32::MAX } else { depth + 1 };
        }
        LetterSlice { letters, depth, is_exact: false, states: reachable.states }
    }

    /// Follows the commonest letters that all go the same way, until they loop or are refused.
    fn main_path(&self, mut state: StateId) -> Option<LetterSlice> {
        let (mut letters, mut states) = (ByteSet::ALL, vec![state]);
        for depth in 0..self.vocabulary.longest() {
            let mut groups = self.by_target(state, letters);
            groups.retain(|(next, _)| next.is_some() || depth > 0);
            let (next, group) = groups.into_iter().max_by_key(|&(_, group)| self.weight(group))?;
            letters = group;
            match next {
                None => return Some(LetterSlice { letters, depth, is_exact: true, states }),
                Some(next) if states.contains(&next) => break,
                Some(next) => state = next,
            }
            states.push(state);
        }
        Some(LetterSlice { letters, depth: u32::MAX, is_exact: true, states })
    }

    /// Letters that no state they lead to refuses, as in a pattern that only searches. The
    /// commonest are taken first, so that it is a rare letter that blocks the way to a refusal.
    fn never_refused(&self, state: StateId) -> Option<LetterSlice> {
        let mut candidates = self.plain.clone();
        candidates.sort_by_cached_key(|&(_, letters)| Reverse(self.weight(letters)));
        let (mut classes, mut letters) = (Vec::new(), ByteSet::EMPTY);
        let mut reachable = Reachable::new(self.lexeme, state);
        for (class, more_letters) in candidates {
            classes.push(class);
            if reachable.close_under(&classes, classes.len() - 1) {
                letters |= more_letters;
            } else {
                classes.pop();
            }
        }
        let states = reachable.states;
        (!classes.is_empty()).then_some(LetterSlice {
            letters,
            depth: u32::MAX,
            is_exact: true,
            states,
        })
    }

    /// At least the letters that can still be written from `state`, now or later.
    pub(super) fn usable(&self, state: StateId) -> ByteSet {
        let mut is_usable = vec![false; self.lexeme.dfa().class_count()];
        let (mut reachable, mut index) = (Reachable::new(self.lexeme, state), 0);
        while let Some(&state) = reachable.states.get(index).filter(|_| !reachable.is_too_large()) {
            for (class, is_usable) in is_usable.iter_mut().enumerate() {
                *is_usable |= reachable.follow(state, ClassId::new(class));
            }
            index += 1;
        }
        let classes = self.plain.iter().chain(&self.non_ascii);
        let usable =
            classes.filter(|(class, _)| reachable.is_too_large() || is_usable[class.index()]);
        usable.fold(ByteSet::EMPTY, |all, &(_, letters)| all | letters)
    }
}

/// The states that follow `state`, itself included, if no text is ever refused from there on.
pub(super) fn total_states(lexeme: &StringLexeme, state: StateId) -> Option<Vec<StateId>> {
    let classes: Vec<_> = (0..lexeme.dfa().class_count()).map(ClassId::new).collect();
    let mut reachable = Reachable::new(lexeme, state);
    reachable.close_under(&classes, 0).then_some(reachable.states)
}

/// Some states of a lexeme, in the order that they were reached.
struct Reachable<'s> {
    lexeme: &'s StringLexeme,
    states: Vec<StateId>,
    is_known: Vec<bool>,
}

impl<'s> Reachable<'s> {
    fn new(lexeme: &'s StringLexeme, start: StateId) -> Self {
        let mut is_known = vec![false; lexeme.dfa().state_count()];
        is_known[start.index()] = true;
        Self { lexeme, states: vec![start], is_known }
    }

    fn is_too_large(&self) -> bool {
        self.states.len() > MAX_STATES_TO_EXPLORE
    }

    /// Adds the state that `class` leads to, and says whether there is one.
    #[inline]
    fn follow(&mut self, state: StateId, class: ClassId) -> bool {
        let Some(next) = self.lexeme.next(state, class) else { return false };
        if !std::mem::replace(&mut self.is_known[next.index()], true) {
            self.states.push(next);
        }
        true
    }

    /// Adds all that `classes` lead to, of which the first few have been `followed` already.
    /// Fails, and adds nothing, if one of them is refused somewhere or the states are too many.
    fn close_under(&mut self, classes: &[ClassId], followed: usize) -> bool {
        let (known, mut index) = (self.states.len(), 0);
        while let Some(&state) = self.states.get(index) {
            let new = &classes[if index < known { followed } else { 0 }..];
            if self.is_too_large() || !new.iter().all(|&class| self.follow(state, class)) {
                self.states.drain(known..).for_each(|state| self.is_known[state.index()] = false);
                return false;
            }
            index += 1;
        }
        true
    }
}

/// Unites the letters that have the same key.
fn grouped<K: PartialEq>(letters: impl Iterator<Item = (K, ByteSet)>) -> Vec<(K, ByteSet)> {
    let mut groups: Vec<(K, ByteSet)> = Vec::new();
    for (key, letters) in letters {
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, group)) => *group |= letters,
            None => groups.push((key, letters)),
        }
    }
    groups
}
