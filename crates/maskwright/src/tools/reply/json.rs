//! Finds where a JSON value ends. It does not validate the value, which is the constraint's job.

use super::input::Input;
use crate::tools::template::is_bare;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct JsonScanner {
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    /// Inside a number or word that is the whole value.
    is_bare: bool,
    /// Bytes that were scanned and left in the input, as part of a character.
    ahead: usize,
}

impl JsonScanner {
    /// Reads what has arrived of the value. Also returns whether that was the last of it.
    pub(super) fn take(&mut self, input: &mut Input) -> (String, bool) {
        let end =
            (self.ahead..input.rest().len()).find_map(|at| Some(at + self.step(input.rest()[at])?));
        let text = input.take(end.unwrap_or(input.rest().len()));
        self.ahead = input.rest().len();
        (text, end.is_some() || self.is_bare && input.has_ended)
    }

    /// If the value ends here, whether that is before the byte (0) or after it (1).
    fn step(&mut self, byte: u8) -> Option<usize> {
        match byte {
            _ if std::mem::take(&mut self.is_escaped) => {}
            b'\\' if self.is_in_string => self.is_escaped = true,
            b'"' if !self.is_bare => self.is_in_string ^= true,
            _ if self.is_in_string => {}
            b'[' | b'{' if !self.is_bare => self.depth += 1,
            b']' | b'}' if self.depth > 0 => self.depth -= 1,
            _ if self.depth > 0 => {}
            _ if is_bare(byte) => self.is_bare = true,
            _ => return Some(0),
        }
        (self.depth == 0 && !self.is_in_string && !self.is_bare).then_some(1)
    }
}
