//! Fast-forward: the bytes and tokens that must come next, whatever the model would choose.
//!
//! Invariant: nothing is forced where the text could also stop.

use super::{Runner, State};
use crate::lexeme::BLANKS;
use crate::util::byte_set::ByteSet;
use crate::vocabulary::{TokenId, TrieNode};

/// A safety limit on one call. The rest of a longer text is returned by later calls.
const MAX_FORCED_BYTES: usize = 4_096;
const CONTROLS: ByteSet = ByteSet([u32::MAX as u64, 0, 0, 0]);

impl Runner<'_> {
    pub(crate) fn forced_bytes(&mut self, state: &State) -> Vec<u8> {
        self.speculate(|runner| runner.follow_forced(&mut { *state }))
    }

    /// Advances `state` for as long as exactly one byte can come next, and returns those bytes.
    fn follow_forced(&mut self, state: &mut State) -> Vec<u8> {
        let mut forced = Vec::new();
        while forced.len() < MAX_FORCED_BYTES
            && !self.can_end(state)
            && self.whole_tokens(state).is_empty()
            && let [Some(only), None] = self.two_live_bytes(state)
            && let Some(next) = self.after_bytes(*state, &[only])
        {
            forced.push(only);
            *state = next;
        }
        forced
    }

    /// Up to two bytes that the parser accepts next, which is enough to tell whether one is forced.
    fn two_live_bytes(&mut self, state: &State) -> [Option<u8>; 2] {
        // Try control characters last, since a JSON string refuses them all.
        let bytes = self.next_bytes(state, BLANKS);
        let mut live = ((bytes - CONTROLS).iter().chain((bytes & CONTROLS).iter()))
            .filter(|&byte| self.speculate(|runner| runner.after_bytes(*state, &[byte]).is_some()));
        [live.next(), live.next()]
    }

    /// Whether more than one byte may come next, so that nothing is forced.
    pub(crate) fn has_choice(&mut self, state: &State) -> bool {
        self.two_live_bytes(state)[1].is_some()
    }

    /// The forced text as `encode` would split it after `context`, and any forced special tokens.
    pub(crate) fn forced_tokens(
        &mut self,
        state: &State,
        context: &[u8],
        encode: impl Fn(&[u8], &[u8]) -> Vec<TokenId>,
    ) -> Vec<TokenId> {
        self.speculate(|runner| {
            let (mut state, mut context, mut tokens) = (*state, context, Vec::new());
            while tokens.len() < MAX_FORCED_BYTES {
                let is_first = state.is_first;
                let mut text = runner.follow_forced(&mut state);
                if is_first && !text.is_empty() {
                    // The model was trained on the space that the decoder is going to strip.
                    text.insert(0, b' ');
                }
                let mut run = encode(std::mem::take(&mut context), &text);
                let length =
                    run.iter().map(|&token| runner.vocabulary.text(token).len()).sum::<usize>();
                let kept = runner.stable_prefix(&state, &text, &run);
                let is_whole = kept == run.len() && length == text.len();
                tokens.extend(run.drain(..kept));
                let mut named = runner.whole_tokens(&state);
                named.dedup();
                match named[..] {
                    [only]
                        if is_whole
                            && !runner.can_end(&state)
                            && runner.two_live_bytes(&state)[0].is_none()
                            && runner.advance(&mut state, only) =>
                    {
                        tokens.push(only);
                    }
                    _ => break,
                }
            }
            tokens
        })
    }

    /// How many of `tokens` are safe to force. They spell the start of `text`, after which the
    /// parser is in the state `end`.
    ///
    /// A token is unsafe, with all that follow it, if a longer allowed token starts at the same
    /// byte and runs past the end of `text`. For example, the forced text `name":` may split as
    /// `name`, `":`. But the model would write `":"` as one token if a string follows, so only
    /// `name` is forced.
    fn stable_prefix(&mut self, end: &State, text: &[u8], tokens: &[TokenId]) -> usize {
        let vocabulary = self.vocabulary;
        let mut starts = tokens
            .iter()
            .scan(0, |at, &token| Some(std::mem::replace(at, *at + vocabulary.text(token).len())));
        let could_merge = |start: usize| {
            let node = text[start..]
                .iter()
                .try_fold(TrieNode::ROOT, |node, &byte| vocabulary.trie().child(node, byte));
            node.is_some_and(|node| self.has_longer_token(end, node))
        };
        starts.position(could_merge).unwrap_or(tokens.len())
    }

    /// Whether some token under `node` is allowed, if the bytes up to `node` have led to `state`.
    fn has_longer_token(&mut self, state: &State, node: TrieNode) -> bool {
        let trie = self.vocabulary.trie();
        trie.children(node, self.next_bytes(state, BLANKS)).any(|(byte, child)| {
            self.speculate(|runner| {
                let next = runner.after_bytes(*state, &[byte]);
                next.is_some_and(|next| {
                    !trie.at(child).is_empty() || runner.has_longer_token(&next, child)
                })
            })
        })
    }
}
