//! The number types that logits come in.

use half::{bf16, f16};

/// A type that a mask can be applied to: `f32`, [`half::f16`] or [`half::bf16`].
pub trait Logit: sealed::Float {}

impl Logit for f32 {}
impl Logit for f16 {}
impl Logit for bf16 {}

mod sealed {
    use half::{bf16, f16};

    /// The vector code relies on these being plain 16-bit or 32-bit numbers.
    pub trait Float: Copy {
        /// -∞.
        const FORBIDDEN: Self;
    }

    impl Float for f32 {
        const FORBIDDEN: Self = Self::NEG_INFINITY;
    }

    impl Float for f16 {
        const FORBIDDEN: Self = Self::NEG_INFINITY;
    }

    impl Float for bf16 {
        const FORBIDDEN: Self = Self::NEG_INFINITY;
    }
}
