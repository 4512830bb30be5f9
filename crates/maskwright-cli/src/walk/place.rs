//! Follows where in a JSON text the next byte falls.

#[derive(Clone, Default)]
pub struct Place {
    /// The open brackets, outermost first.
    pub brackets: Vec<u8>,
    /// How many bytes the open string holds, if there is one.
    pub string: Option<usize>,
    /// The byte before, or 0.
    pub previous: u8,
    escaped: bool,
}

impl Place {
    pub fn advance(&mut self, byte: u8) {
        match (self.string, byte) {
            (Some(_), b'"') if !self.escaped => self.string = None,
            (Some(length), _) => self.string = Some(length + 1),
            (None, b'"') => self.string = Some(0),
            (None, b'[' | b'{') => self.brackets.push(byte),
            (None, b']' | b'}') => _ = self.brackets.pop(),
            (None, _) => {}
        }
        self.escaped = byte == b'\\' && !self.escaped;
        self.previous = byte;
    }

    /// How many of these next bytes belong to the open string, with its closing quote.
    pub fn rest_of_string(&self, bytes: &[u8]) -> usize {
        let mut place = self.clone();
        let inside = bytes.iter().take_while(|&&byte| {
            let open = place.string.is_some();
            place.advance(byte);
            open
        });
        inside.count()
    }

    /// Whether a value or a key may begin here.
    pub fn is_between_values(&self) -> bool {
        self.string.is_none() && matches!(self.previous, 0 | b'[' | b'{' | b',' | b':')
    }
}
