//! Drives a matcher as a speculating server does, and compares it with a new matcher that
//! is given the same tokens.

use fastrand::Rng;
use maskwright::{DraftNode, Grammar, MatchError, Matcher, MatcherOptions, TokenId};

/// Makes each move. Its first byte picks the action and the sequence, and its second is a seed.
///
/// # Panics
/// If a matcher ever differs from a new one that has accepted the same tokens.
pub fn check_moves(
    grammar: &Grammar,
    options: &MatcherOptions,
    moves: &[[u8; 2]],
) -> Result<(), MatchError> {
    let matcher = grammar.matcher_with(options)?;
    let mut sequences = vec![Sequence { grammar, options, matcher, tokens: Vec::new() }];
    for &[action, seed] in moves {
        let rng = &mut Rng::with_seed(seed.into());
        let chosen = usize::from(action / 16) % sequences.len();
        let sequence = &mut sequences[chosen];
        match action % 16 {
            0..5 => sequence.accept(rng)?,
            5..8 => sequence.accept_all(rng)?,
            8 => sequence.finish()?,
            9..12 => sequence.roll_back(rng),
            12 => sequence.probe(rng)?,
            13 => sequence.mask_drafts(rng)?,
            14 if rng.u8(..4) == 0 => sequence.reset(),
            _ => {
                let clone = sequence.clone();
                sequences.push(clone);
            }
        }
        // Asking for a mask changes what a matcher remembers, so not every move does.
        if rng.bool() {
            sequences[chosen].compare()?;
        }
    }
    sequences.iter_mut().try_for_each(Sequence::compare)
}

#[derive(Clone)]
struct Sequence<'a> {
    grammar: &'a Grammar,
    options: &'a MatcherOptions,
    matcher: Matcher,
    tokens: Vec<TokenId>,
}

impl Sequence<'_> {
    /// A new matcher that has taken the tokens and then `more`, unless one of those is refused.
    fn replay(&self, more: &[TokenId]) -> Result<Option<Matcher>, MatchError> {
        let mut fresh = self.grammar.matcher_with(self.options)?;
        for &token in self.tokens.iter().chain(more) {
            if !fresh.accept(token)? {
                return Ok(None);
            }
        }
        Ok(Some(fresh))
    }

    fn fresh(&self) -> Result<Matcher, MatchError> {
        Ok(self.replay(&[])?.unwrap_or_else(|| panic!("a replay refuses {:?}", self.tokens)))
    }

    fn compare(&mut self) -> Result<(), MatchError> {
        let (mut fresh, tokens) = (self.fresh()?, &self.tokens);
        let flags = |matcher: &Matcher| (matcher.can_stop(), matcher.is_stopped());
        assert_eq!(self.matcher.token_count(), tokens.len());
        assert_eq!(flags(&self.matcher), flags(&fresh), "after {tokens:?}");
        let is_same = self.matcher.mask()?.words() == fresh.mask()?.words();
        assert!(is_same, "the mask differs from a replay's after {tokens:?}");
        Ok(())
    }

    /// Draws tokens, mostly from the masks. Also returns how many come before the first refused one.
    fn draft(&self, length: usize, rng: &mut Rng) -> Result<(Vec<TokenId>, usize), MatchError> {
        let (mut fresh, mut draft, mut good) = (self.fresh()?, Vec::new(), 0);
        for _ in 0..length {
            let mask = fresh.mask()?;
            let token = match rng.u8(..8) {
                0 => TokenId(rng.u32(..self.grammar.vocabulary().width() as u32)),
                _ => mask.iter().nth(rng.usize(..mask.count())).expect("it is counted"),
            };
            good += usize::from(fresh.accept(token)? && good == draft.len());
            draft.push(token);
        }
        Ok((draft, good))
    }

    fn accept(&mut self, rng: &mut Rng) -> Result<(), MatchError> {
        let (draft, good) = self.draft(1, rng)?;
        assert_eq!(self.matcher.accept(draft[0])?, good == 1, "{draft:?} after {:?}", self.tokens);
        self.tokens.extend(&draft[..good]);
        Ok(())
    }

    fn accept_all(&mut self, rng: &mut Rng) -> Result<(), MatchError> {
        let (draft, good) = self.draft(rng.usize(..6), rng)?;
        let is_taken = self.matcher.accept_all(&draft)?;
        assert_eq!(is_taken, good == draft.len(), "{draft:?} after {:?}", self.tokens);
        self.tokens.extend(draft.iter().filter(|_| is_taken));
        Ok(())
    }

    fn probe(&mut self, rng: &mut Rng) -> Result<(), MatchError> {
        let (draft, good) = self.draft(rng.usize(..8), rng)?;
        assert_eq!(
            self.matcher.acceptable_prefix(&draft)?,
            good,
            "{draft:?} after {:?}",
            self.tokens
        );
        Ok(())
    }

    /// Goes to the end and past a stop token, which chance would seldom do.
    fn finish(&mut self) -> Result<(), MatchError> {
        let mut ending = self.matcher.ending()?;
        ending.push(self.grammar.vocabulary().stop_tokens()[0]);
        assert!(self.matcher.accept_all(&ending)?, "{ending:?} is refused after {:?}", self.tokens);
        self.tokens.extend(ending);
        Ok(())
    }

    fn roll_back(&mut self, rng: &mut Rng) {
        let (count, accepted) = (rng.usize(..6), self.tokens.len());
        let result = self.matcher.rollback(count);
        if count <= accepted {
            assert_eq!(result, Ok(()));
            self.tokens.truncate(accepted - count);
        } else {
            assert_eq!(result, Err(MatchError::RollbackTooFar { count, accepted }));
        }
    }

    fn reset(&mut self) {
        self.matcher.reset();
        self.tokens.clear();
    }

    fn mask_drafts(&mut self, rng: &mut Rng) -> Result<(), MatchError> {
        let (mut tree, mut paths) = (Vec::new(), Vec::<Vec<TokenId>>::new());
        for _ in 0..3 {
            let (draft, _) = self.draft(rng.usize(1..4), rng)?;
            // A draft is drawn for the root, so under another parent it is often refused.
            let mut parent = rng.choice(0..tree.len()).filter(|_| rng.bool());
            for token in draft {
                paths.push([parent.map_or(&[][..], |parent| &paths[parent]), &[token]].concat());
                tree.push(DraftNode { token, parent: parent.replace(tree.len()) });
            }
        }
        let row_words = self.grammar.vocabulary().mask_words() + 1;
        let mut rows = vec![u32::MAX; tree.len() * row_words];
        let are_allowed = self.matcher.fill_draft_masks(&tree, &mut rows, row_words)?;
        for (node, (path, row)) in paths.iter().zip(rows.chunks(row_words)).enumerate() {
            let (mut serial, mut expected) = (self.replay(path)?, vec![0; row_words]);
            serial.iter_mut().try_for_each(|serial| serial.fill_mask(&mut expected))?;
            let agrees = are_allowed[node] == serial.is_some() && row == expected;
            assert!(agrees, "the draft {path:?} differs from a replay after {:?}", self.tokens);
        }
        Ok(())
    }
}
