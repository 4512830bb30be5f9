//! Random schemas, and values for them.

mod pools;
mod schemas;
mod spelling;
mod values;

pub use schemas::schemas;
pub use spelling::{Layout, every_key_order, spell};
pub use values::{any_value, likely_value};
