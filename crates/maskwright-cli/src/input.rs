//! Reads the files that commands are given.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use encoding_rs::UTF_8;

use crate::failure::Failure;

const STANDARD_INPUT: &str = "-";

/// How messages refer to a file.
pub fn name(path: &Path) -> String {
    if path == STANDARD_INPUT { "standard input".into() } else { path.display().to_string() }
}

/// A file's text without its byte-order mark. `-` is standard input.
pub fn read(path: &Path) -> Result<String, Failure> {
    let bytes = if path == STANDARD_INPUT { read_standard_input()? } else { fs::read(path) };
    let bytes = bytes.map_err(|source| Failure::Read { name: name(path), source })?;
    let (text, _, malformed) = UTF_8.decode(&bytes);
    if malformed {
        let lines = text.split('\n').take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER));
        return Err(Failure::NotUtf8 { name: name(path), line: lines.count() + 1 });
    }
    Ok(text.into_owned())
}

fn read_standard_input() -> Result<io::Result<Vec<u8>>, Failure> {
    static USED: AtomicBool = AtomicBool::new(false);
    if USED.swap(true, Ordering::Relaxed) {
        return Err(Failure::InputUsedTwice);
    }
    let mut bytes = Vec::new();
    Ok(io::stdin().read_to_end(&mut bytes).map(|_| bytes))
}
