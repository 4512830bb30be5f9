//! Small types that every layer uses.

pub(crate) mod byte_set;
pub(crate) mod cache;
pub(crate) mod cost;
pub(crate) mod counts;
pub(crate) mod digest;
pub(crate) mod fuel;
pub(crate) mod id;
pub(crate) mod log;
pub(crate) mod print;
