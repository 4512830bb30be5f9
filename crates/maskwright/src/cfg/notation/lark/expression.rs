//! The body of a rule or terminal, from its alternatives down to its atoms.

use serde::de::IgnoredAny;

use super::{NO_PARAMETERS, Reader, names_terminal};
use crate::cfg::notation::regex;
use crate::cfg::notation::source::Parsed;
use crate::cfg::notation::tokens;
use crate::cfg::notation::tree::{Node, NodeId};
use crate::error::CompileErrorKind::{LimitExceeded, Unsatisfiable, Unsupported, Unwritable};
use crate::regular::regex::{Class, Dialect};
use crate::util::counts::Counts;

/// What the expression being read is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Within {
    Rule,
    Terminal,
}

impl<'s> Reader<'s, '_> {
    pub(super) fn alternatives(&mut self, within: Within) -> Parsed<NodeId> {
        // Unnamed terminals are gathered into one, so that they can share a trie or an automaton.
        let (mut options, mut unnamed) = (Vec::new(), Vec::new());
        loop {
            let option = self.conjunction(within)?;
            match self.tree[option] {
                Node::Terminal(inner) if !matches!(self.tree[inner], Node::Name(_)) => {
                    unnamed.push(inner);
                }
                _ => options.push(option),
            }
            if self.scanner.eat_symbol("->") {
                self.name()?;
            }
            if !self.scanner.eat_bar() {
                break;
            }
        }
        if !unnamed.is_empty() {
            let any = self.tree.choice(unnamed);
            options.push(self.tree.add(Node::Terminal(any)));
        }
        Ok(self.tree.choice(options))
    }

    fn conjunction(&mut self, within: Within) -> Parsed<NodeId> {
        let first = self.sequence(within)?;
        if self.scanner.peek() != Some('&') {
            return Ok(first);
        }
        if within == Within::Rule {
            let reason = "`&` works only in terminals, whose names are in capitals";
            return self.source.invalid(self.scanner.at(), reason);
        }
        let mut parts = vec![first];
        while self.scanner.eat("&") {
            parts.push(self.sequence(within)?);
        }
        Ok(self.tree.add(Node::Whole { parts, negated: false }))
    }

    fn sequence(&mut self, within: Within) -> Parsed<NodeId> {
        let mut items = Vec::new();
        self.scanner.skip_blanks();
        while !matches!(self.scanner.peek(), None | Some('\n' | '|' | '&' | ')' | ']' | '-' | ':'))
        {
            let item = self.atom(within)?;
            items.push(match self.quantifier()? {
                Some(counts) => self.tree.repeat(item, counts),
                None => item,
            });
            self.scanner.skip_blanks();
        }
        Ok(self.tree.sequence(items))
    }

    /// Reads a repeat. `x ~ 3` repeats `x`, while a `~` with no number after it negates the next
    /// atom.
    fn quantifier(&mut self) -> Parsed<Option<Counts>> {
        let mut ahead = self.scanner;
        if !(ahead.eat_symbol("~") && ahead.peek().is_some_and(|c| c.is_ascii_digit())) {
            return self.scanner.quantifier();
        }
        self.scanner = ahead;
        let at = self.scanner.at();
        let min = self.scanner.number()?;
        let max = if self.scanner.eat_symbol("..") { self.scanner.number()? } else { min };
        self.scanner.counts(at, min, max).map(Some)
    }

    fn atom(&mut self, within: Within) -> Parsed<NodeId> {
        let at = self.scanner.at();
        let terminal = match self.scanner.peek() {
            Some('(') => return self.group(")", within),
            Some('[') => {
                let body = self.group("]", within)?;
                return Ok(self.tree.repeat(body, Counts::at_most(1)));
            }
            Some('~') => self.negation()?,
            Some('"') => self.literal()?,
            Some('/') => self.regex()?,
            Some('<') => {
                self.require_rule(at, within, "a token")?;
                let class = tokens::read(&mut self.scanner, self.syntax.vocabulary)?;
                self.tree.add(Node::Token(class))
            }
            Some('%') => self.schema(within)?,
            Some('@') => return self.source.unsupported(at, "@", "use a rule or `%json`"),
            _ => {
                let (name, node) = self.reference()?;
                if !names_terminal(name) {
                    return self.require_rule(at, within, "a rule").and(Ok(node));
                }
                node
            }
        };
        if within == Within::Terminal || self.tree.is_empty(terminal) {
            return Ok(terminal);
        }
        Ok(self.tree.add(Node::Terminal(terminal)))
    }

    fn group(&mut self, closer: &str, within: Within) -> Parsed<NodeId> {
        let at = self.scanner.at();
        self.scanner.open()?;
        let body = self.alternatives(within)?;
        self.scanner.close(closer, at)?;
        Ok(body)
    }

    fn negation(&mut self) -> Parsed<NodeId> {
        self.scanner.expect_symbol("~")?;
        if self.scanner.peek() == Some('~') {
            return self.scanner.expected("something to negate");
        }
        let parts = vec![self.atom(Within::Terminal)?];
        Ok(self.tree.add(Node::Whole { parts, negated: true }))
    }

    fn reference(&mut self) -> Parsed<(&'s str, NodeId)> {
        let at = self.scanner.at();
        let name = self.name()?;
        self.refuse_parameter()?;
        let mut ahead = self.scanner;
        if ahead.eat_symbol("{") && !matches!(ahead.peek(), Some('0'..='9' | ',')) {
            return self.source.unsupported(at, "template", NO_PARAMETERS);
        }
        Ok((name, self.tree.refer(name, at)))
    }

    /// `"text"`, `"text"i` or `"a".."z"`.
    fn literal(&mut self) -> Parsed<NodeId> {
        let at = self.scanner.at();
        let text = self.scanner.string()?;
        if self.scanner.eat("i") {
            return regex::add_caseless(&mut self.tree, at, &text);
        }
        if !self.scanner.eat_symbol("..") {
            return Ok(self.tree.add(Node::Text(text)));
        }
        let (Ok(first), Ok(last)) = (text.parse::<char>(), self.scanner.string()?.parse::<char>())
        else {
            return self.source.invalid(at, "each end of a range is one character");
        };
        let range = self.scanner.ordered(at, first.into(), last.into())?;
        Ok(self.tree.add(Node::Class(Class::Exact(vec![range]))))
    }

    fn regex(&mut self) -> Parsed<NodeId> {
        let at = self.scanner.at();
        self.scanner.next();
        while !self.scanner.eat("/") {
            self.scanner.eat("\\");
            if self.scanner.next().is_none() {
                return self.source.invalid(at, "this regex is never closed");
            }
        }
        let end = self.scanner.at() - 1;
        let letters = self.scanner.take_while(|c| "imslux".contains(c));
        if letters.contains('l') {
            return self.source.unsupported(end, "/l", "there are no locales");
        }
        regex::read(&mut self.tree, at + 1..end, Dialect::LARK, letters)
    }

    fn schema(&mut self, within: Within) -> Parsed<NodeId> {
        let at = self.scanner.at();
        let keyword = self.keyword();
        if keyword != "%json" {
            return self.refuse(at, keyword);
        }
        self.require_rule(at, within, "`%json`")?;
        let (IgnoredAny, schema) = self.json()?;
        let value = self
            .syntax
            .json(schema, self.schema_options, || self.source.locate(at))
            .or_else(|error| match error.kind() {
                // Callers tell these from a malformed grammar.
                kind @ (Unsatisfiable
                | Unwritable { .. }
                | Unsupported { .. }
                | LimitExceeded { .. }) => self.source.fail(at, kind.clone()),
                _ => self.source.invalid(at, format!("in this schema, {error}")),
            })?;
        self.tree.schemas.push(value);
        Ok(self.tree.add(Node::Json(self.tree.schemas.len() - 1)))
    }

    fn require_rule(&self, at: usize, within: Within, what: &str) -> Parsed<()> {
        match within {
            Within::Rule => Ok(()),
            Within::Terminal => self.source.invalid(at, format!("a terminal cannot hold {what}")),
        }
    }
}
