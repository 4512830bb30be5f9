//! An explanation as text for a terminal.

use std::fmt::{self, Display, Formatter};

use foldhash::HashMap;

use super::{ExplainedRule, Explanation, Member, NoteKind, Offer, Slot};
use crate::error::Location;
use crate::util::print::{self, join};

/// Notes that say the same are shown as one, with so many of their locations.
const MAX_LOCATIONS: usize = 3;

const HEADINGS: [(NoteKind, &str); 3] = [
    (NoteKind::Dropped, "Dropped, so never generated"),
    (NoteKind::Loose, "Read loosely"),
    (NoteKind::Annotation, "Not enforced"),
];

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut gap = "";
        let mut heading = |f: &mut Formatter<'_>, text: &str| {
            write!(f, "{}{text}", std::mem::replace(&mut gap, "\n"))
        };
        if !self.rules.is_empty() {
            heading(f, "Rules:\n")?;
            self.rules.iter().try_for_each(|rule| writeln!(f, "  {rule}"))?;
        }
        for schema in &self.schemas {
            let title =
                if self.rules.is_empty() { "Offered" } else { &format!("<{}>", schema.name) };
            heading(f, title)?;
            write_offers(f, &schema.offers, 0)?;
        }
        for (kind, title) in HEADINGS {
            let groups = self.notes_by_message(kind);
            if !groups.is_empty() {
                heading(f, &format!("{title}:\n"))?;
            }
            for (message, locations) in groups {
                write!(f, "  {message}\n    ")?;
                let shown = locations.iter().take(MAX_LOCATIONS);
                join(f, shown, "\n    ", |f, at| f.write_str(&print::line(at)))?;
                match locations.len().saturating_sub(MAX_LOCATIONS) {
                    0 => writeln!(f)?,
                    more => writeln!(f, "\n    and in {}", print::count(more, "more place"))?,
                }
            }
        }
        if self.is_truncated {
            heading(f, "The constraint is too large to explain in full. All of it is enforced.\n")?;
        }
        Ok(())
    }
}

impl Explanation {
    /// In the order in which each message first comes.
    fn notes_by_message(&self, kind: NoteKind) -> Vec<(&str, Vec<&Location>)> {
        let (mut groups, mut indexes) = (Vec::new(), HashMap::default());
        for note in self.notes.iter().filter(|note| note.kind == kind) {
            let index = *indexes.entry(&note.message).or_insert(groups.len());
            if index == groups.len() {
                groups.push((note.message.as_str(), Vec::new()));
            }
            groups[index].1.push(&note.location);
        }
        groups
    }
}

impl Display for ExplainedRule {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} ::= {}", self.name, self.body)?;
        match self.states {
            Some(states) => write!(f, "  # an automaton of {}", print::count(states, "state")),
            None => Ok(()),
        }
    }
}

/// Continues a line that has its label, and indents what follows below `depth`.
fn write_offers(f: &mut Formatter<'_>, offers: &[Offer], depth: usize) -> fmt::Result {
    let (containers, others): (Vec<_>, Vec<_>) =
        offers.iter().partition(|offer| !offer.members.is_empty());
    let write_texts = |f: &mut Formatter<'_>, offers: &[&Offer]| {
        join(f, offers, " | ", |f, offer| f.write_str(&offer.text))?;
        writeln!(f)
    };
    if containers.len() <= 1 {
        f.write_str(": ")?;
        write_texts(f, &[&others[..], &containers].concat())?;
        return containers.iter().try_for_each(|it| write_members(f, &it.members, depth + 1));
    }
    writeln!(f, ": one of")?;
    let indent = "  ".repeat(depth + 1);
    if !others.is_empty() {
        write!(f, "{indent}- ")?;
        write_texts(f, &others)?;
    }
    containers.iter().try_for_each(|offer| {
        writeln!(f, "{indent}- {}", offer.text)?;
        write_members(f, &offer.members, depth + 3)
    })
}

fn write_members(f: &mut Formatter<'_>, members: &[Member], depth: usize) -> fmt::Result {
    for (index, Member { slot, is_required, offers }) in members.iter().enumerate() {
        f.write_str(&"  ".repeat(depth))?;
        let other = if index == 0 { "" } else { "other " };
        match slot {
            Slot::Key(name) => f.write_str(&print::quoted(name))?,
            Slot::OtherKeys(keys) => write!(f, "any {other}{keys}")?,
            Slot::Item(index) => write!(f, "item {index}")?,
            Slot::OtherItems => write!(f, "each {other}item")?,
            Slot::Omitted => {
                writeln!(f, "…")?;
                continue;
            }
        }
        f.write_str(if *is_required { " (required)" } else { "" })?;
        write_offers(f, offers, depth)?;
    }
    Ok(())
}
