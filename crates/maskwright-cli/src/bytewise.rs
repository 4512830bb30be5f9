//! Drives a matcher of [`maskwright::Vocabulary::bytes`], whose token ids are byte values.

use maskwright::{MatchError, Matcher, TokenId};

/// Accepts the bytes up to the first that is refused, and returns how many that was.
pub fn feed(matcher: &mut Matcher, bytes: &[u8]) -> Result<usize, MatchError> {
    for (accepted, &byte) in bytes.iter().enumerate() {
        if !matcher.accept(TokenId(byte.into()))? {
            return Ok(accepted);
        }
    }
    Ok(bytes.len())
}

/// The bytes that may come next, in order.
pub fn allowed(matcher: &mut Matcher) -> Result<Vec<u8>, MatchError> {
    Ok(matcher.mask()?.iter().filter_map(|token| u8::try_from(token.0).ok()).collect())
}
