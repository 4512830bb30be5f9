//! Regular languages over Unicode scalar values. Knows nothing of JSON's escapes or of tokens.

mod formats;

pub(crate) use formats::Format;
