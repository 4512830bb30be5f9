//! The reach of numbers and of whitespace: lexemes that end without a byte of their own.

use std::sync::Arc;

use super::Reaches;
use crate::lexeme::{BLANKS, NumberLexeme};
use crate::number::{NUMBER_BYTES, NumberPrefix};
use crate::util::byte_set::ByteSet;
use crate::util::cache::Weigh;
use crate::util::digest::Digester;
use crate::vocabulary::{TokenId, TokenSet, Trie, TrieNode};

const AFTER_NUMBER: ByteSet = ByteSet::of(b" \t\n\r,]}");
const AFTER_BLANKS: ByteSet = ByteSet::of(b"{}[],:\"-0123456789ntf");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Blanks { room: u32 },
    Number { prefix: u128, node: TrieNode },
}

pub(in crate::mask) struct RunReach {
    /// The tokens that do not go beyond the lexeme.
    pub(in crate::mask) inside: Arc<TokenSet>,
    pub(in crate::mask) stops: Vec<Stop>,
}

/// A place where the lexeme may end and some token goes on.
pub(in crate::mask) struct Stop {
    pub(in crate::mask) node: TrieNode,
    /// The bytes that lead there.
    pub(in crate::mask) path: Box<[u8]>,
    /// The bytes that such tokens go on with.
    pub(in crate::mask) then: ByteSet,
}

impl Reaches {
    /// From the root of the trie, with `room` bytes of whitespace left.
    pub(in crate::mask) fn of_blanks(&self, room: u32) -> Arc<RunReach> {
        let room = room.min(self.vocabulary.longest());
        let step = |room: u32, _| room.checked_sub(1);
        self.runs.get_or_insert(Key::Blanks { room }, || {
            self.scan(
                TrieNode::ROOT,
                room,
                Run { bytes: BLANKS, then: AFTER_BLANKS, step, can_end: |_| true },
            )
        })
    }

    /// Anything may follow a number that `ends_value` in a longer text.
    pub(in crate::mask) fn of_number(
        &self,
        numbers: &NumberLexeme,
        prefix: NumberPrefix,
        node: TrieNode,
        ends_value: bool,
        digester: &mut Digester,
    ) -> Arc<RunReach> {
        numbers.describe(prefix, digester.add(ends_value));
        let then = if ends_value { ByteSet::ALL } else { AFTER_NUMBER };
        self.runs.get_or_insert(Key::Number { prefix: digester.finish(), node }, || {
            let (step, can_end) =
                (|prefix, byte| numbers.step(prefix, byte), |prefix| numbers.set().accepts(prefix));
            self.scan(node, prefix, Run { bytes: NUMBER_BYTES, then, step, can_end })
        })
    }

    fn scan<S: Copy>(
        &self,
        node: TrieNode,
        state: S,
        run: Run<impl Fn(S, u8) -> Option<S>, impl Fn(S) -> bool>,
    ) -> Arc<RunReach> {
        let mut found = Found::default();
        run.explore(self.vocabulary.trie(), node, state, &mut found);
        Arc::new(RunReach {
            inside: TokenSet::new(None, found.inside, self.vocabulary.mask_words()),
            stops: found.stops,
        })
    }
}

/// A lexeme made of `bytes`, which one of `then` may follow.
struct Run<Step, CanEnd> {
    bytes: ByteSet,
    then: ByteSet,
    step: Step,
    can_end: CanEnd,
}

#[derive(Default)]
struct Found {
    path: Vec<u8>,
    inside: Vec<TokenId>,
    stops: Vec<Stop>,
}

impl<Step, CanEnd> Run<Step, CanEnd> {
    fn explore<S: Copy>(&self, trie: &Trie, node: TrieNode, state: S, found: &mut Found)
    where
        Step: Fn(S, u8) -> Option<S>,
        CanEnd: Fn(S) -> bool,
    {
        let then: ByteSet = trie.children(node, self.then).map(|(byte, _)| byte).collect();
        if !then.is_empty() && (self.can_end)(state) {
            found.stops.push(Stop { node, path: found.path[..].into(), then });
        }
        for (byte, child) in trie.children(node, self.bytes) {
            if let Some(next) = (self.step)(state, byte) {
                found.inside.extend(trie.at(child).iter().map(|entry| entry.token));
                found.path.push(byte);
                self.explore(trie, child, next, found);
                found.path.pop();
            }
        }
    }
}

impl Weigh for RunReach {
    fn size_bytes(&self) -> usize {
        self.inside.size_bytes()
            + self.stops.iter().map(|stop| size_of::<Stop>() + stop.path.len()).sum::<usize>()
    }
}
