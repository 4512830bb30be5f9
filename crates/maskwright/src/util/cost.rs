//! Costs: how many tokens it takes to finish a text.
//!
//! Tables cannot give the cost of an ending that needs a key or item unlike those already written,
//! since that depends on what they were. So each cost has two [`Estimate`]s. For
//! `{"type": "object", "minProperties": 2}` after `{"a":0`, the optimistic one assumes that the
//! cheapest key is still free, and there is no upper bound. For most schemas the two are equal.
//!
//! Invariant: [`Cost::NEVER`] means that there is no ending, and stays so when added to.

use std::iter::Sum;
use std::ops::{Add, Index, Mul};

/// A number of tokens. Arithmetic saturates at [`Cost::NEVER`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cost(pub(crate) u32);

impl Cost {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const ONE: Self = Self(1);
    pub(crate) const NEVER: Self = Self(u32::MAX);

    pub(crate) fn least(costs: impl IntoIterator<Item = Self>) -> Self {
        costs.into_iter().min().unwrap_or(Self::NEVER)
    }

    /// Subtracts a cost that is part of this sum.
    pub(crate) fn less(self, part: Self) -> Self {
        if self == Self::NEVER { self } else { Self(self.0 - part.0) }
    }

    /// The greatest cost that is not [`Self::NEVER`], or zero.
    pub(crate) fn most(costs: impl IntoIterator<Item = Self>) -> Self {
        costs.into_iter().filter(|&cost| cost != Self::NEVER).max().unwrap_or(Self::ZERO)
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Mul<u32> for Cost {
    type Output = Self;

    fn mul(self, times: u32) -> Self {
        Self(self.0.saturating_mul(times))
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::ZERO, Self::add)
    }
}

/// How a cost treats keys and items that must differ from those already written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Estimate {
    /// Counts only endings that need none of them. The text can certainly be finished in this many
    /// tokens, and some token always lowers the figure.
    UpperBound,
    /// Assumes that the cheapest key or item has not been written. The real ending may be longer.
    /// This is not a lower bound either, since free text is counted at one token a byte.
    Optimistic,
}

impl Estimate {
    /// The cost of an ending that needs such a key or item: `cost` if optimistic, and otherwise
    /// `NEVER`.
    pub(crate) fn if_optimistic(self, cost: Cost) -> Cost {
        if self == Self::Optimistic { cost } else { Cost::NEVER }
    }
}

/// A value for each [`Estimate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ByEstimate<T>([T; 2]);

impl<T> ByEstimate<T> {
    pub(crate) fn new(make: impl FnMut(Estimate) -> T) -> Self {
        Self([Estimate::UpperBound, Estimate::Optimistic].map(make))
    }
}

impl<T> Index<Estimate> for ByEstimate<T> {
    type Output = T;

    fn index(&self, estimate: Estimate) -> &T {
        &self.0[estimate as usize]
    }
}
