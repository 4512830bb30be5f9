//! Ends free text at a stop sequence, wherever the tokens split it.

#[derive(Default)]
pub(super) struct Stops {
    sequences: Vec<String>,
    /// Text that may be the start of a sequence.
    held: String,
    pub(super) found: Option<String>,
}

impl Stops {
    /// No sequence may be empty.
    pub(super) fn new(sequences: Vec<String>) -> Self {
        Self { sequences, ..Self::default() }
    }

    /// Takes more text, and returns what is now known to come before any sequence.
    pub(super) fn push(&mut self, text: &str) -> String {
        self.held += text;
        let found = self.sequences.iter().filter_map(|it| Some((self.held.find(it)?, it)));
        if let Some((at, sequence)) = found.min_by_key(|(at, sequence)| at + sequence.len()) {
            self.found = Some(sequence.clone());
            self.held.truncate(at);
            return self.release();
        }
        let may_begin =
            |&at: &usize| self.sequences.iter().any(|it| it.starts_with(&self.held[at..]));
        let free = self.held.char_indices().map(|(at, _)| at).find(may_begin);
        self.held.drain(..free.unwrap_or(self.held.len())).collect()
    }

    /// The text has ended, so what was held began no sequence.
    pub(super) fn release(&mut self) -> String {
        std::mem::take(&mut self.held)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(sequences: &[&str], pieces: &[&str]) -> (Vec<String>, Option<String>) {
        let mut stops = Stops::new(sequences.iter().map(|&it| it.into()).collect());
        (pieces.iter().map(|piece| stops.push(piece)).collect(), stops.found)
    }

    #[test]
    fn text_is_held_only_while_it_may_begin_a_sequence() {
        assert_eq!(
            run(&["é!"], &["aé", "é", "b"]),
            (["a", "é", "éb"].map(Into::into).into(), None)
        );
    }

    #[test]
    fn the_sequence_that_ends_first_counts() {
        let (texts, found) = run(&["abcd", "bc"], &["xa", "bcd"]);
        assert_eq!((texts.concat().as_str(), found.as_deref()), ("xa", Some("bc")));
    }
}
