//! The automaton of the texts that do not contain certain strings, built as Aho-Corasick's is.

use std::collections::VecDeque;

use super::char_classes::CharClasses;
use super::dfa::Dfa;
use super::meter::{AutomatonMeter, TooLarge};
use super::table::{StateId, Table};

/// A trie node: a prefix of one of the strings to avoid.
#[derive(Clone)]
struct Prefix {
    /// By class. 0 is the empty prefix, which is no other's child.
    next: Vec<usize>,
    ends_infix: bool,
    ends_suffix: bool,
}

impl Dfa {
    /// The texts that hold none of `infixes` and end in none of `suffixes`. None may be empty.
    pub(crate) fn avoiding(
        infixes: &[&str],
        suffixes: &[&str],
        meter: &AutomatonMeter,
    ) -> Result<Self, TooLarge> {
        let char_classes = CharClasses::of_chars(infixes.iter().chain(suffixes).copied(), meter)?;
        let width = char_classes.class_count();
        let blank = Prefix { next: vec![0; width], ends_infix: false, ends_suffix: false };
        let mut prefixes = vec![blank.clone()];
        for (index, text) in infixes.iter().chain(suffixes).enumerate() {
            let mut at = 0;
            for class in text.chars().map(|c| char_classes.class_of_code(c.into()).index()) {
                if prefixes[at].next[class] == 0 {
                    meter.spend(width)?;
                    prefixes[at].next[class] = prefixes.len();
                    prefixes.push(blank.clone());
                }
                at = prefixes[at].next[class];
            }
            prefixes[at].ends_infix |= index < infixes.len();
            prefixes[at].ends_suffix |= index >= infixes.len();
        }

        // Follows failure links breadth first: each prefix inherits from its longest proper suffix
        // that is a prefix too.
        let children = prefixes[0].next.iter().filter(|&&child| child != 0);
        let mut queue: VecDeque<_> = children.map(|&child| (child, 0)).collect();
        while let Some((at, shorter)) = queue.pop_front() {
            prefixes[at].ends_infix |= prefixes[shorter].ends_infix;
            prefixes[at].ends_suffix |= prefixes[shorter].ends_suffix;
            for class in 0..width {
                let inherited = prefixes[shorter].next[class];
                match prefixes[at].next[class] {
                    0 => prefixes[at].next[class] = inherited,
                    child => queue.push_back((child, inherited)),
                }
            }
        }

        let mut table = Table::with_capacity(char_classes, prefixes.len());
        for prefix in &prefixes {
            let step = |&next: &usize| (!prefixes[next].ends_infix).then(|| StateId::new(next));
            table.push_state(!prefix.ends_suffix, prefix.next.iter().map(step));
        }
        Ok(Self::new(&table))
    }
}
