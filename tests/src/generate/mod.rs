//! Random constraints, and values for schemas.

mod constraints;
mod grammars;
mod pools;
mod regexes;
mod schemas;
mod spelling;
mod tags;
mod tools;
mod values;

pub use constraints::{Kind, fragments};
pub use grammars::{ALPHABET, Expr, Rules, SPECIAL_CHAR};
pub use regexes::{any_regex, mixed_regex};
pub use schemas::schemas;
pub use spelling::{Layout, every_key_order, spell};
pub use tools::any_request;
pub use values::{any_value, likely_value};
