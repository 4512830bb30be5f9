//! Bitwise operations on whole masks.

/// Sets `words[i] = operation(words[i], first[i], second[i])`, with AVX2 if the processor has it.
/// The three slices have the same length.
#[inline]
pub(crate) fn combine(
    words: &mut [u32],
    first: &[u32],
    second: &[u32],
    operation: impl Fn(u32, u32, u32) -> u32,
) {
    debug_assert!(words.len() == first.len() && words.len() == second.len());
    #[cfg(target_arch = "x86_64")]
    if super::x86::try_combine(words, first, second, &operation) {
        return;
    }
    super::portable::combine(words, first, second, &operation);
}

/// Zeroes a mask with ordinary vector stores. Unlike a large `memset`, they leave it in the L1
/// cache, where the caller is about to set bits.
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
