//! Several tokens at a time, for speculative decoding.

use super::Matcher;
use crate::error::MatchError;
use crate::mask::MaskBatch;
use crate::vocabulary::TokenId;

/// A token in a tree of drafts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DraftNode {
    /// The drafted token.
    pub token: TokenId,
    /// The index of the earlier node that it follows, or `None` if it follows the accepted text.
    pub parent: Option<usize>,
}

impl Matcher {
    /// Moves past all of the tokens if all are allowed, and otherwise past none.
    pub fn accept_all(&mut self, tokens: &[TokenId]) -> Result<bool, MatchError> {
        let start = self.token_count();
        let result = self.accept_prefix(tokens).map(|count| count == tokens.len());
        if result != Ok(true) {
            self.return_to(start);
        }
        result
    }

    /// How many of the tokens, from the first, could be accepted. Changes nothing.
    pub fn acceptable_prefix(&mut self, tokens: &[TokenId]) -> Result<usize, MatchError> {
        let start = self.token_count();
        let result = self.accept_prefix(tokens);
        self.return_to(start);
        result
    }

    /// Moves to the end of `tokens`, which are all that the sequence has generated, for a host that
    /// passes those at each step. It rolls back to the first token that differs from those accepted
    /// before, and accepts from there.
    ///
    /// Returns how many of `tokens` are now accepted. That is less than all if one is refused, and
    /// the matcher then stands just before it. An id beyond the vocabulary, such as a host's padding,
    /// counts as refused. After an error the matcher is where it was.
    pub fn move_to(&mut self, tokens: &[TokenId]) -> Result<usize, MatchError> {
        let (count, width) = (self.token_count(), self.grammar.vocabulary().width());
        let steps = &self.past().steps;
        let accepted = (0..count).map(|index| steps[index].0);
        let shared = accepted.zip(tokens).take_while(|(old, new)| old == *new).count();
        let undone: Vec<_> = (shared..count).map(|index| steps[index].0).collect();
        self.return_to(shared);

        let new = &tokens[shared..];
        let in_range = new.iter().take_while(|token| token.index() < width).count();
        self.accept_prefix(&new[..in_range]).map(|count| shared + count).or_else(|error| {
            self.return_to(shared);
            self.accept_prefix(&undone).and(Err(error))
        })
    }

    fn accept_prefix(&mut self, tokens: &[TokenId]) -> Result<usize, MatchError> {
        for (count, &token) in tokens.iter().enumerate() {
            if !self.accept(token)? {
                return Ok(count);
            }
        }
        Ok(tokens.len())
    }

    /// Fills a row of `rows`, which are `row_words` long, for each node of a tree of drafts: the
    /// mask of what may follow that node. Changes nothing.
    ///
    /// Returns, by node, whether it and all its ancestors are allowed. The others' rows are empty.
    pub fn fill_draft_masks(
        &mut self,
        tree: &[DraftNode],
        rows: &mut [u32],
        row_words: usize,
    ) -> Result<Vec<bool>, MatchError> {
        let needed =
            tree.len().saturating_mul(row_words.max(self.grammar.vocabulary().mask_words()));
        let given = rows.len().min(tree.len().saturating_mul(row_words));
        if given < needed {
            return Err(MatchError::BufferTooShort { given, needed });
        }
        check_order(tree)?;
        let (start, mut is_allowed) = (self.token_count(), vec![false; tree.len()]);
        let result = self.walk_drafts(tree, |matcher, node| {
            is_allowed[node] = true;
            matcher.fill_mask(&mut rows[node * row_words..][..row_words])
        });
        self.return_to(start);
        for node in (0..tree.len()).filter(|&node| !is_allowed[node]) {
            rows[node * row_words..][..row_words].fill(0);
        }
        result.map(|()| is_allowed)
    }

    /// Visits the allowed nodes depth first, each with the matcher just past it.
    fn walk_drafts(
        &mut self,
        tree: &[DraftNode],
        mut visit: impl FnMut(&mut Self, usize) -> Result<(), MatchError>,
    ) -> Result<(), MatchError> {
        let mut by_parent: Vec<_> = (0..tree.len()).collect();
        by_parent.sort_by_key(|&node| tree[node].parent);
        let children = |parent| {
            let from = by_parent.partition_point(|&node| tree[node].parent < parent);
            by_parent[from..].iter().copied().take_while(move |&node| tree[node].parent == parent)
        };
        let mut waiting: Vec<_> = children(None).map(|node| (node, self.token_count())).collect();
        while let Some((node, tokens_before)) = waiting.pop() {
            self.return_to(tokens_before);
            if self.accept(tree[node].token)? {
                visit(self, node)?;
                waiting.extend(children(Some(node)).map(|child| (child, tokens_before + 1)));
            }
        }
        Ok(())
    }
}

impl MaskBatch {
    /// Appends a row for each node of a tree of drafts, as [`Matcher::fill_draft_masks`] fills
    /// them, and returns the same. After an error the batch is as it was.
    pub fn push_drafts(
        &mut self,
        matcher: &mut Matcher,
        tree: &[DraftNode],
    ) -> Result<Vec<bool>, MatchError> {
        check_order(tree)?;
        let (start, first_row) = (matcher.token_count(), self.len());
        // The walk is depth first, so rows are made in another order than the nodes are listed in.
        let mut offsets = vec![None; tree.len()];
        let result = matcher.walk_drafts(tree, |matcher, node| {
            offsets[node] = Some(self.len() - first_row);
            self.push(matcher)
        });
        matcher.return_to(start);
        self.reorder_from(first_row, if result.is_ok() { &offsets } else { &[] });
        result.map(|()| offsets.iter().map(Option::is_some).collect())
    }
}

fn check_order(tree: &[DraftNode]) -> Result<(), MatchError> {
    match (0..tree.len()).find(|&node| tree[node].parent >= Some(node)) {
        Some(node) => Err(MatchError::DraftParentNotEarlier { node }),
        None => Ok(()),
    }
}
