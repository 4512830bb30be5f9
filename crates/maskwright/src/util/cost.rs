//! How many tokens it takes to finish something.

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

    /// Takes away a part of a sum.
    pub(crate) fn less(self, part: Self) -> Self {
        if self == Self::NEVER { self } else { Self(self.0 - part.0) }
    }

    /// The greatest that is not [`Self::NEVER`].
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

/// What a cost makes of the keys and items that must differ from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outlook {
    /// Counts only endings that need none. Some token always lowers such a cost.
    Sure,
    /// Takes the cheapest to be free. This is a guide, and may be out of reach.
    Hopeful,
}

impl Outlook {
    /// The cost of an ending that needs one.
    pub(crate) fn if_optimistic(self, cost: Cost) -> Cost {
        if self == Self::Hopeful { cost } else { Cost::NEVER }
    }
}

/// A value for each [`Outlook`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ByOutlook<T>([T; 2]);

impl<T> ByOutlook<T> {
    pub(crate) fn new(make: impl FnMut(Outlook) -> T) -> Self {
        Self([Outlook::Sure, Outlook::Hopeful].map(make))
    }
}

impl<T> Index<Outlook> for ByOutlook<T> {
    type Output = T;

    fn index(&self, outlook: Outlook) -> &T {
        &self.0[outlook as usize]
    }
}
