//! Shapes as text.

use std::fmt::{self, Debug, Display, Formatter};

use super::Shapes;
use crate::util::print::join;

/// The parts that it has, as a union.
impl Display for Shapes<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let words = [(self.null, "null"), (self.booleans[0], "false"), (self.booleans[1], "true")];
        let words = words.into_iter().filter(|it| it.0).map(|it| it.1);
        let words = Vec::from_iter(words.map(|word| fmt::from_fn(move |f| f.write_str(word))));
        let parts = (words.iter().map(|it| it as &dyn Debug))
            .chain(self.numbers.iter().map(|it| it as _))
            .chain(self.strings.iter().map(|it| it as _))
            .chain(self.arrays.iter().map(|it| it as _))
            .chain(self.objects.iter().map(|it| it as _));
        join(f, parts, " | ", |f, part| part.fmt(f))
    }
}
