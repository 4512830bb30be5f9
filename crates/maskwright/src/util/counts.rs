//! Ranges of lengths and counts.

/// An inclusive range. `u32::MAX`, which no output reaches, stands for no upper bound.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Counts {
    pub(crate) min: u32,
    pub(crate) max: u32,
}

impl Counts {
    pub(crate) const ANY: Self = Self { min: 0, max: u32::MAX };

    pub(crate) const fn at_least(min: u32) -> Self {
        Self { min, ..Self::ANY }
    }

    pub(crate) const fn at_most(max: u32) -> Self {
        Self { max, ..Self::ANY }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.min > self.max
    }

    pub(crate) fn is_bounded(self) -> bool {
        self.max != u32::MAX
    }

    pub(crate) fn contains(self, count: u32) -> bool {
        self.min <= count && count <= self.max
    }

    pub(crate) fn intersect(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// The range below and the range above, where they exist.
    pub(crate) fn complement(self) -> impl Iterator<Item = Self> {
        let below = self.min.checked_sub(1).map(Self::at_most);
        let above = self.max.checked_add(1).map(Self::at_least);
        below.into_iter().chain(above)
    }
}
