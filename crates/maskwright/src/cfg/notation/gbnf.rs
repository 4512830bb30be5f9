//! Reads GBNF as llama.cpp does, and those of XGrammar's spellings that do not conflict with it.

use std::cell::OnceCell;

use foldhash::HashSet;

use super::macros::{MACROS, Macro};
use super::scanner::{Dialect, Scanner};
use super::source::{Parsed, Source};
use super::tokens;
use super::tree::{Node, NodeId, Tree};
use crate::regular::regex::{self, Class};
use crate::vocabulary::Vocabulary;

const GBNF: Dialect = Dialect { comment_starts: &["#"], escape, multiline_strings: true };

const RULE_OPTIONS: [&str; 5] = ["max_tokens", "max_chars", "capture", "lazy", "temperature"];

/// `x*?` means `(x*)?`. A safety limit: more would nest the tree without any brackets to count.
const MAX_STACKED_QUANTIFIERS: usize = 2;

pub(super) fn read<'s>(
    source: &'s Source<'s>,
    vocabulary: &Vocabulary,
) -> Parsed<(Tree<'s>, NodeId)> {
    let mut reader = Reader {
        source,
        scanner: Scanner::new(source, &GBNF),
        tree: Tree::new(source),
        vocabulary,
        defined: OnceCell::new(),
    };
    reader.scanner.skip_lines();
    while reader.scanner.peek().is_some() {
        reader.rule()?;
    }
    let start = reader.tree.finish("root")?;
    Ok((reader.tree, start))
}

struct Reader<'s, 'v> {
    source: &'s Source<'s>,
    scanner: Scanner<'s>,
    tree: Tree<'s>,
    vocabulary: &'v Vocabulary,
    /// The names of all the rules. They are collected only if an ambiguous reference needs them.
    defined: OnceCell<HashSet<&'s str>>,
}

impl<'s> Reader<'s, '_> {
    fn rule(&mut self) -> Parsed<()> {
        let at = self.scanner.at();
        let name = self.scanner.take_while(|c| is_name_char(c) || c == '.');
        if name.is_empty() {
            return self.scanner.expected("a rule's name");
        }
        if self.scanner.eat_symbol("[") {
            let rest = self.scanner.rest();
            let option = RULE_OPTIONS.into_iter().find(|option| rest.starts_with(option));
            let (at, option) = (self.scanner.at(), option.unwrap_or("rule option"));
            return self.source.unsupported(at, option, "rules take no options");
        }
        self.scanner.expect_symbol("::=")?;
        let body = self.alternatives()?;
        self.tree.define(name, at, body, false)?;
        self.scanner.end_definition()
    }

    fn alternatives(&mut self) -> Parsed<NodeId> {
        let mut options = vec![self.sequence()?];
        while self.scanner.eat_bar() {
            options.push(self.sequence()?);
        }
        Ok(self.tree.choice(options))
    }

    fn sequence(&mut self) -> Parsed<NodeId> {
        let mut items = Vec::new();
        self.scanner.skip_lines();
        while let Some(mut item) = self.atom()? {
            for _ in 0..MAX_STACKED_QUANTIFIERS {
                let Some(counts) = self.scanner.quantifier()? else { break };
                item = self.tree.repeat(item, counts);
            }
            items.push(item);
            self.scanner.skip_blanks();
        }
        Ok(self.tree.sequence(items))
    }

    fn atom(&mut self) -> Parsed<Option<NodeId>> {
        let at = self.scanner.at();
        let node = match self.scanner.peek() {
            None | Some('\n' | '|' | ')') => return Ok(None),
            Some('(') => return self.group().map(Some),
            Some(c) if is_name_char(c) => return self.reference().map(Some),
            Some('"') => Node::Text(self.scanner.string()?),
            Some('[') => self.class()?,
            Some('.') => {
                self.scanner.next();
                Node::Class(Class::any())
            }
            Some('<' | '!') => {
                let negated = self.scanner.eat("!");
                let mut class = tokens::read(&mut self.scanner, self.vocabulary)?;
                class.negated ^= negated;
                Node::Token(class)
            }
            Some(':') => {
                let reason = "a rule begins before the last has ended: look for an open `(`, or \
                              for a `|` or `::=` with nothing after it";
                return self.source.invalid(at, reason);
            }
            Some(_) => return self.scanner.expected("a string, a class, a name or a group"),
        };
        Ok(Some(self.tree.add(node)))
    }

    fn group(&mut self) -> Parsed<NodeId> {
        let at = self.scanner.at();
        self.scanner.open()?;
        // XGrammar prints `(= ...)` after a rule as a hint for its own masks. It restricts nothing.
        let is_hint = self.scanner.eat("=");
        let body = self.alternatives()?;
        self.scanner.close(")", at)?;
        Ok(if is_hint { self.tree.empty() } else { body })
    }

    /// Reads a rule's name or a macro. llama.cpp reads `a.b` as three items and `Token(x)` as two,
    /// while XGrammar reads each as one. Which names are defined decides between the two.
    fn reference(&mut self) -> Parsed<NodeId> {
        let (at, mut dotted) = (self.scanner.at(), self.scanner);
        let mut name = self.scanner.take_while(is_name_char);
        match self.scanner.peek() {
            Some('.') if !self.source.text()[..at].ends_with('.') => {
                let dotted_name = dotted.take_while(|c| is_name_char(c) || c == '.');
                if self.is_defined(dotted_name) {
                    (name, self.scanner) = (dotted_name, dotted);
                }
            }
            Some('(') if !self.is_defined(name) => {
                if let Some(name) = MACROS.into_iter().find(|&known| known == name) {
                    let Self { scanner, tree, vocabulary, .. } = self;
                    return Macro { scanner, tree, vocabulary }.read(name, at);
                }
            }
            _ => {}
        }
        Ok(self.tree.refer(name, at))
    }

    fn is_defined(&self, name: &str) -> bool {
        let heads = self.source.text().lines().filter_map(|line| line.split_once("::="));
        self.defined.get_or_init(|| heads.map(|(name, _)| name.trim()).collect()).contains(name)
    }

    fn class(&mut self) -> Parsed<Node> {
        let opened_at = self.scanner.at();
        self.scanner.next();
        let negated = self.scanner.eat("^");
        let (mut ranges, mut classes) = (Vec::new(), Vec::new());
        while !self.scanner.eat("]") {
            if let Some(class) = self.shorthand() {
                classes.push(class);
                // A shorthand cannot begin a range, so a hyphen after it is literal.
                ranges.extend(self.scanner.eat("-").then_some(('-'.into(), '-'.into())));
                continue;
            }
            let at = self.scanner.at();
            let first = self.class_member(opened_at)?;
            let is_range = !self.scanner.rest().starts_with("-]") && self.scanner.eat("-");
            let last = if is_range { self.class_member(opened_at)? } else { first };
            ranges.push(self.scanner.ordered(at, first, last)?);
        }
        let class = Class::union(classes.into_iter().chain([Class::of_ranges(ranges)]));
        Ok(Node::Class(class.negated_if(negated)))
    }

    /// `\d`, `\s`, `\w` or the negation of one, if it is next.
    fn shorthand(&mut self) -> Option<Class> {
        let letter = self.scanner.rest().strip_prefix('\\')?.chars().next()?;
        let class = regex::Dialect::PORTABLE.shorthand(letter)?;
        self.scanner.take(2);
        Some(class)
    }

    fn class_member(&mut self, opened_at: usize) -> Parsed<u32> {
        match self.scanner.next() {
            Some('\\') => self.scanner.escape(),
            Some(c) => Ok(c.into()),
            None => self.source.invalid(opened_at, "this class is never closed"),
        }
    }
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_')
}

fn escape(c: char) -> Option<char> {
    Some(match c {
        '0' => '\0',
        'a' => '\x07',
        'b' => '\x08',
        'e' => '\x1B',
        'f' => '\x0C',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0B',
        _ => return c.is_ascii_punctuation().then_some(c),
    })
}
