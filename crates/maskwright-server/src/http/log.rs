//! The log, on standard error. It never holds a header, a query or a body.

use std::fmt::Display;
use std::io::{self, Write};

/// Writes one line, with anything escaped that a terminal might obey.
pub(super) fn line(message: impl Display) {
    let line = format!("{}\n", message.to_string().escape_debug());
    _ = io::stderr().write_all(line.as_bytes());
}
