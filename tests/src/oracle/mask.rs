//! The slow definition of a mask: try every token, one at a time.

use maskwright::{Mask, MaskBatch, Matcher, TokenId, Vocabulary};

use crate::fault::FaultKind;

/// Checks that the matcher's mask equals [`Matcher::allows`] on every id, bit for bit, both as
/// bits and as a row of a [`MaskBatch`].
///
/// Under a token budget, `allows` reads the same mask, so this shows only that the calls agree.
/// [`BudgetSearch`](super::BudgetSearch) is the oracle for a budget.
pub fn check_mask(matcher: &mut Matcher, vocabulary: &Vocabulary) -> Result<(), FaultKind> {
    // A row of ones shows any bit that the matcher leaves unwritten.
    let mut row = vec![u32::MAX; vocabulary.mask_words()];
    matcher.fill_mask(&mut row)?;
    let (mut batch, mut from_parts) = (MaskBatch::new(), row.clone());
    batch.push(matcher)?;
    batch.row(0).expect("the row has a matcher").fill(&mut from_parts);
    for token in (0..32 * row.len() as u32).map(TokenId) {
        let allowed = (token.0 as usize) < vocabulary.width() && matcher.allows(token)?;
        agree(Mask::new(&row), token, allowed, vocabulary)?;
        agree(Mask::new(&from_parts), token, allowed, vocabulary)?;
    }
    Ok(())
}

/// Checks that `mask` holds `token` exactly when it is `allowed`.
pub(crate) fn agree(
    mask: Mask<'_>,
    token: TokenId,
    allowed: bool,
    vocabulary: &Vocabulary,
) -> Result<(), FaultKind> {
    let in_mask = mask.contains(token);
    if in_mask == allowed {
        return Ok(());
    }
    let bytes = vocabulary.token_bytes(token).unwrap_or_default().to_vec();
    Err(FaultKind::WrongMask { token, bytes, in_mask })
}
