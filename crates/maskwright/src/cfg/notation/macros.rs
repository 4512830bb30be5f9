//! The macros that XGrammar writes when it prints a grammar.

use super::regex;
use super::scanner::Scanner;
use super::source::Parsed;
use super::tree::{Node, NodeId, Tree};
use crate::cfg::syntax::TokenClass;
use crate::error::CompileErrorKind;
use crate::regular::regex::{Class, Dialect};
use crate::util::counts::Counts;
use crate::vocabulary::{TokenId, Vocabulary};

pub(super) const MACROS: [&str; 6] =
    ["Regex", "Substring", "TagDispatch", "Token", "ExcludeToken", "TokenTagDispatch"];

pub(super) struct Macro<'m, 's> {
    pub(super) scanner: &'m mut Scanner<'s>,
    pub(super) tree: &'m mut Tree<'s>,
    pub(super) vocabulary: &'m Vocabulary,
}

/// The arguments of a dispatch, whose triggers are strings or tokens.
struct Dispatch<T> {
    rules: Vec<(T, NodeId)>,
    excludes: Vec<T>,
    loops: bool,
}

impl Macro<'_, '_> {
    /// Reads the arguments of the macro whose `name` stands at `at`.
    pub(super) fn read(&mut self, name: &'static str, at: usize) -> Parsed<NodeId> {
        match name {
            "Regex" => self.regex(),
            "Token" | "ExcludeToken" => {
                let tokens = self.list(Self::token)?;
                Ok(self.tokens(tokens, name == "ExcludeToken"))
            }
            "TagDispatch" => self.dispatch(Self::trigger).map(|it| self.text_dispatch(it)),
            "TokenTagDispatch" => self.dispatch(Self::token).map(|it| self.token_dispatch(it)),
            _ => self.tree.source.unsupported(at, name, "write the macro out as rules"),
        }
    }

    /// Reads a list in parentheses, separated by commas.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let (at, mut items) = (self.scanner.at(), Vec::new());
        if self.scanner.peek() != Some('(') {
            return self.scanner.expected("`(`");
        }
        self.scanner.open()?;
        self.scanner.skip_blanks();
        while self.scanner.peek() != Some(')') {
            items.push(item(self)?);
            if !self.scanner.eat_symbol(",") {
                break;
            }
        }
        self.scanner.close(")", at).map(|()| items)
    }

    fn string(&mut self) -> Parsed<String> {
        match self.scanner.peek() {
            Some('"') => self.scanner.string(),
            _ => self.scanner.expected("a string"),
        }
    }

    fn trigger(&mut self) -> Parsed<String> {
        match (self.scanner.at(), self.string()?) {
            (at, text) if text.is_empty() => self.tree.source.invalid(at, "this string is empty"),
            (_, text) => Ok(text),
        }
    }

    fn token(&mut self) -> Parsed<TokenId> {
        let (at, token, width) =
            (self.scanner.at(), self.scanner.number()?, self.vocabulary.width());
        if token as usize >= width {
            return self.tree.source.fail(at, CompileErrorKind::TokenOutOfRange { token, width });
        }
        Ok(TokenId(token))
    }

    /// Consumes `name=` if it is next, and returns whether it was.
    fn is_named(&mut self, name: &str) -> Parsed<bool> {
        let is_next = self.scanner.eat(name);
        if is_next {
            self.scanner.expect_symbol("=")?;
        }
        Ok(is_next)
    }

    fn flag(&mut self) -> Parsed<bool> {
        match ["true", "false"].into_iter().find(|word| self.scanner.eat(word)) {
            Some(word) => Ok(word == "true"),
            None => self.scanner.expected("`true` or `false`"),
        }
    }

    fn regex(&mut self) -> Parsed<NodeId> {
        let (at, mut pattern, mut is_in_json) = (self.scanner.at(), None, false);
        self.list(|reader| {
            match pattern {
                None => pattern = Some(reader.string()?),
                Some(_) if reader.is_named("json_string")? => is_in_json = reader.flag()?,
                Some(_) => return reader.scanner.expected("`json_string`"),
            }
            Ok(())
        })?;
        let Some(pattern) = pattern else {
            return self.tree.source.invalid(at, "expected a regex");
        };
        let regex = regex::read_text(self.tree, &pattern, |_| at, Dialect::TAG, "")?;
        let regex = regex::add_whole(self.tree, regex);
        if !is_in_json {
            return Ok(regex);
        }
        // Only what a JSON string can hold without an escape.
        let escaped = Class::of_ranges(vec![(0, 0x1F), (0x22, 0x22), (0x5C, 0x5C)]);
        let plain = self.tree.add(Node::Class(escaped.negated_if(true)));
        let parts = vec![self.tree.repeat(plain, Counts::ANY), regex];
        Ok(self.tree.add(Node::Whole { parts, negated: false }))
    }

    fn dispatch<T>(&mut self, trigger: fn(&mut Self) -> Parsed<T>) -> Parsed<Dispatch<T>> {
        let mut dispatch = Dispatch { rules: Vec::new(), excludes: Vec::new(), loops: true };
        self.list(|reader| {
            if reader.is_named("loop_after_dispatch")? {
                dispatch.loops = reader.flag()?;
            } else if reader.is_named("excludes")? {
                dispatch.excludes = reader.list(trigger)?;
            } else {
                dispatch.rules.push(reader.rule(trigger)?);
            }
            Ok(())
        })?;
        Ok(dispatch)
    }

    /// Reads `(trigger, rule_name)`.
    fn rule<T>(&mut self, trigger: fn(&mut Self) -> Parsed<T>) -> Parsed<(T, NodeId)> {
        self.scanner.expect_symbol("(")?;
        let trigger = trigger(self)?;
        self.scanner.expect_symbol(",")?;
        let at = self.scanner.at();
        let name = self.scanner.take_while(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        if name.is_empty() {
            return self.scanner.expected("a rule's name");
        }
        self.scanner.expect_symbol(")")?;
        Ok((trigger, self.tree.refer(name, at)))
    }

    fn tokens(&mut self, tokens: impl IntoIterator<Item = TokenId>, negated: bool) -> NodeId {
        let ids = tokens.into_iter().map(|token| token..=token).collect();
        self.tree.add(Node::Token(TokenClass { ids, negated }))
    }

    /// `TagDispatch`: free text until a trigger, and then the trigger's rule. An excluded string
    /// may not occur in the free text.
    fn text_dispatch(&mut self, Dispatch { rules, excludes, loops }: Dispatch<String>) -> NodeId {
        let tree = &mut *self.tree;
        let stops = rules.iter().map(|(trigger, _)| trigger).chain(&excludes);
        let stops = stops.map(|stop| tree.add(Node::Text(stop.clone()))).collect();
        let (stop, any) = (tree.choice(stops), tree.add(Node::Class(Class::any())));
        let [text, more] = [0, 1].map(|min| tree.repeat(any, Counts::at_least(min)));
        let [free, unstopped] = [text, more].map(|after| {
            let parts = vec![tree.sequence(vec![text, stop, after])];
            tree.add(Node::Whole { parts, negated: true })
        });
        let exits = rules.into_iter().map(|(trigger, rule)| {
            let trigger = tree.add(Node::Text(trigger));
            let parts = vec![unstopped, tree.sequence(vec![text, trigger])];
            let before = tree.add(Node::Whole { parts, negated: false });
            tree.sequence(vec![before, rule])
        });
        let exits = exits.collect();
        self.around(free, exits, loops)
    }

    /// `TokenTagDispatch`: the same, with tokens for triggers.
    fn token_dispatch(&mut self, Dispatch { rules, excludes, loops }: Dispatch<TokenId>) -> NodeId {
        let other = self.tokens(rules.iter().map(|&(trigger, _)| trigger).chain(excludes), true);
        let free = self.tree.repeat(other, Counts::ANY);
        let exits = rules.into_iter().map(|(trigger, rule)| {
            let trigger = self.tokens([trigger], false);
            self.tree.sequence(vec![free, trigger, rule])
        });
        let exits = exits.collect();
        self.around(free, exits, loops)
    }

    /// Assembles a dispatch. Each of `exits` is free text, a trigger and its rule. The result is
    /// `exit* free` if it `loops`, and otherwise `exit | free`.
    fn around(&mut self, free: NodeId, mut exits: Vec<NodeId>, loops: bool) -> NodeId {
        if !loops || exits.is_empty() {
            exits.push(free);
            return self.tree.choice(exits);
        }
        let exit = self.tree.choice(exits);
        let taken = self.tree.repeat(exit, Counts::ANY);
        self.tree.sequence(vec![taken, free])
    }
}
