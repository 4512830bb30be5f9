//! JSON for chat templates. Keys keep their order, since the constraint asks for them in it.

use std::io::{self, Write};

use minijinja::{Error, ErrorKind, Value};
use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::{Formatter, PrettyFormatter};

pub(crate) fn parse(json: &str) -> serde_json::Result<Value> {
    serde_json::from_str(json)
}

/// Writes as transformers' `tojson` does. Jinja's own escapes `<`, `&` and `'` for HTML.
pub(crate) fn write(value: &Value, indent: Option<u8>) -> Result<String, Error> {
    match indent {
        Some(width) => write_with(value, PrettyFormatter::with_indent(&vec![b' '; width.into()])),
        None => write_with(value, Spaced),
    }
}

fn write_with(value: &Value, formatter: impl Formatter) -> Result<String, Error> {
    let mut serializer = Serializer::with_formatter(Vec::new(), formatter);
    (value.serialize(&mut serializer))
        .map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string()))?;
    Ok(String::from_utf8(serializer.into_inner()).expect("JSON is UTF-8"))
}

/// One line, with a space after each comma and colon.
struct Spaced;

impl Formatter for Spaced {
    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        out.write_all(if first { b"" } else { b", " })
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.begin_array_value(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}
