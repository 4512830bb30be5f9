//! The automaton's tables as text.

use std::fmt::{self, Display, Formatter};

use crate::json::automaton::{Automaton, Node, Object};
use crate::lexeme::unspell;
use crate::util::print::{Listing, join, line, quoted};

impl Automaton {
    pub(super) fn list(&self, listing: &mut Listing) {
        let nodes = self.nodes.iter().enumerate().filter(|(_, node)| !node.first.is_empty());
        let title = format!("Nodes, from {:?}", self.root);
        listing.section(&title, nodes.map(|(id, node)| row(id, move |f| write_node(f, node))));
        let strings = self.strings.iter().map(|string| string.language());
        let rows =
            strings.clone().enumerate().map(|(id, it)| row(id, move |f| write!(f, "{it:?}")));
        listing.section("Strings", rows);
        let arrays = self.arrays.iter().enumerate();
        listing.section(
            "Arrays",
            arrays.map(|(id, it)| row(id, move |f| write!(f, "{:?}", it.plan()))),
        );
        let objects = self.objects.iter().enumerate();
        listing.section("Objects", objects.map(|(id, it)| row(id, move |f| write_object(f, it))));
        for language in strings.filter(|language| !language.dfa.is_any()) {
            listing.section(&format!("{:?}", language.dfa), language.dfa.state_lines());
        }
    }
}

fn row(id: usize, write: impl Fn(&mut Formatter<'_>) -> fmt::Result) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{id}: ")?;
        write(f)
    })
}

fn write_node(f: &mut Formatter<'_>, node: &Node) -> fmt::Result {
    let parts = (node.words().map(String::from))
        .chain(node.numbers.iter().map(|numbers| line(format_args!("{:?}", numbers.set()))))
        .chain(node.literals.iter().map(|literal| quoted(&unspell(literal))))
        .chain(node.strings.iter().map(|id| format!("{id:?}")))
        .chain(node.arrays.iter().map(|id| format!("{id:?}")))
        .chain(node.objects.iter().map(|id| format!("{id:?}")));
    join(f, parts, " | ", |f, part| f.write_str(&part))
}

fn write_object(f: &mut Formatter<'_>, object: &Object) -> fmt::Result {
    let (keys, names) = (&object.keys, Vec::from_iter(object.names.iter()));
    write!(f, "size {:?}; ", keys.size)?;
    join(f, &keys.order, ", ", |f, &slot| {
        match names.get(slot.index()) {
            Some(name) => f.write_str(&quoted(&unspell(name)))?,
            None => {
                let regions = object.regions.iter().filter(|region| region.0 == slot);
                join(f, regions, " or ", |f, (_, string)| write!(f, "{string:?}"))?;
            }
        }
        f.write_str(if keys.is_required(slot) { " required: " } else { ": " })?;
        join(f, keys.choices(slot), " or ", |f, choice| {
            write!(f, "{:?}", choice.node)?;
            match Vec::from_iter(choice.meets.iter()) {
                clauses if clauses.is_empty() => Ok(()),
                clauses => write!(f, " meeting clauses {clauses:?}"),
            }
        })
    })
}

impl Node {
    /// Those of `null`, `true` and `false` that it holds.
    pub(super) fn words(&self) -> impl Iterator<Item = &'static str> {
        ["null", "true", "false"].into_iter().filter(|word| self.first.contains(word.as_bytes()[0]))
    }
}
