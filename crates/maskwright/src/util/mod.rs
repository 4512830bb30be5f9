//! Small types that every layer uses.

pub(crate) mod byte_set;
pub(crate) mod cache;
pub(crate) mod counts;
pub(crate) mod digest;
pub(crate) mod id;
