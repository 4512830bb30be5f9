//! Slow definitions of what a mask should hold, to check the fast ones against.

mod budget;
mod mask;

pub use budget::{BudgetSearch, SearchError};
pub(crate) use mask::agree;
pub use mask::check_mask;
