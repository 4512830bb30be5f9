//! Bitwise operations on whole masks.

/// Sets each of `words` to what `operation` makes of it, `first`'s and `second`'s, with the widest
/// vectors that this processor has.
#[inline]
pub(crate) fn combine(
    words: &mut [u32],
    first: &[u32],
    second: &[u32],
    operation: impl Fn(u32, u32, u32) -> u32,
) {
    #[cfg(target_arch = "x86_64")]
    if super::x86::try_combine(words, first, second, &operation) {
        return;
    }
    super::portable::combine(words, first, second, &operation);
}

/// Unlike `memset`, vector stores leave the words in the nearest cache, where bits are set next.
#[inline]
pub(crate) fn clear(words: &mut [u32]) {
    // The compiler would turn a known zero back into `memset`.
    let zero = std::hint::black_box(0);
    #[cfg(target_arch = "x86_64")]
    if super::x86::try_fill(words, zero) {
        return;
    }
    words.fill(zero);
}
