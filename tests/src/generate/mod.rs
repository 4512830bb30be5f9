//! Random constraints, and values for schemas.

mod case;
mod constraints;
mod grammars;
mod pools;
mod regexes;
mod schemas;
mod spelling;
mod tags;
mod tools;
mod values;

pub use case::{Case, Part, seeded};
pub use constraints::{Kind, fragments};
pub use grammars::{
    ALPHABET, Expr, Rules, SPECIAL_CHAR, deterministic_grammars, large_grammars, small_grammars,
};
pub(crate) use regexes::has_assertion;
pub use regexes::{any_regex, mixed_regex};
pub use schemas::schemas;
pub use spelling::{Layout, every_key_order, spell};
pub use tools::any_request;
pub use values::{any_value, likely_value};
