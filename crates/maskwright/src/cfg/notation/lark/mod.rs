//! Reads Lark as llguidance does: definitions and directives here, their bodies in `expression`.

mod expression;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use self::expression::Within;
use super::scanner::{Dialect, Scanner};
use super::source::{Parsed, Source};
use super::tree::{NodeId, Tree};
use super::{common, regex};
use crate::cfg::syntax::Syntax;
use crate::json::options::SchemaOptions;
use crate::util::counts::Counts;

const LARK: Dialect = Dialect { comment_starts: &["#", "//"], escape, multiline_strings: false };

const NEEDS_LEXER: &str = "it depends on a lexer; say what the text may not hold with `&` and `~`";
const NO_PARAMETERS: &str = "write out a rule for each case";

/// Directives and rule options that are refused, and why.
const UNSUPPORTED: [(&str, &str); 13] = [
    ("%declare", "every terminal needs a definition"),
    ("%extend", "add the alternatives to the definition itself"),
    ("%override", "change the definition itself"),
    ("%if", NO_PARAMETERS),
    ("%int_ranges", "use a regex, and check the order of the ranges afterwards"),
    ("%lark", "move the inner grammar's rules to the top level"),
    ("%regex", "write the texts out as alternatives"),
    ("lazy", NEEDS_LEXER),
    ("stop", NEEDS_LEXER),
    ("stop_capture", NEEDS_LEXER),
    ("suffix", NEEDS_LEXER),
    ("max_tokens", "bound the number of characters instead"),
    ("temperature", "a mask cannot change how tokens are sampled"),
];

pub(super) fn read<'s>(
    source: &'s Source<'s>,
    syntax: &Syntax<'_>,
    schema_options: &SchemaOptions,
) -> Parsed<(Tree<'s>, NodeId)> {
    let mut reader = Reader {
        source,
        scanner: Scanner::new(source, &LARK),
        tree: Tree::new(source),
        syntax,
        schema_options,
        ignored: Vec::new(),
        ignore_once: false,
        ignore_at_start: false,
    };
    reader.scanner.skip_lines();
    while let Some(first) = reader.scanner.peek() {
        if first == '%' { reader.directive() } else { reader.definition() }?;
        reader.scanner.end_definition()?;
    }
    let Reader { mut tree, ignored, ignore_once, ignore_at_start, .. } = reader;
    let mut start = tree.finish("start")?;
    if !ignored.is_empty() {
        let piece = tree.choice(ignored);
        let run = tree.repeat(piece, if ignore_once { Counts::at_most(1) } else { Counts::ANY });
        tree.ignored = Some(run);
        if ignore_at_start {
            start = tree.sequence(vec![run, start]);
        }
    }
    Ok((tree, start))
}

/// The argument of `%llguidance`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    allow_initial_skip: Option<bool>,
    allow_invalid_utf8: Option<bool>,
    ignore_once: Option<bool>,
    /// It makes no difference to which texts match.
    #[serde(rename = "no_forcing")]
    _no_forcing: Option<bool>,
}

struct Reader<'s, 'a> {
    source: &'s Source<'s>,
    scanner: Scanner<'s>,
    tree: Tree<'s>,
    syntax: &'a Syntax<'a>,
    schema_options: &'a SchemaOptions,
    ignored: Vec<NodeId>,
    ignore_once: bool,
    ignore_at_start: bool,
}

impl<'s> Reader<'s, '_> {
    fn definition(&mut self) -> Parsed<()> {
        // These only shape Lark's parse trees.
        self.scanner.eat("!");
        self.scanner.eat("?");
        let at = self.scanner.at();
        let name = self.name()?;
        self.scanner.skip_blanks();
        let after = self.scanner.at();
        match self.scanner.peek() {
            Some('[') => self.rule_options()?,
            Some('.') => return self.source.unsupported(after, "priority", "remove it"),
            Some('{') => return self.source.unsupported(after, "template", NO_PARAMETERS),
            _ if self.scanner.eat("::=") => {
                return self.source.invalid(after, "expected `:`; a grammar with `::=` is GBNF");
            }
            _ => self.refuse_parameter()?,
        }
        self.scanner.expect_symbol(":")?;
        let is_terminal = names_terminal(name);
        let body = self.alternatives(if is_terminal { Within::Terminal } else { Within::Rule })?;
        self.tree.define(name, at, body, is_terminal)
    }

    /// Only `capture` is allowed, since it leaves the language as it is.
    fn rule_options(&mut self) -> Parsed<()> {
        self.scanner.expect_symbol("[")?;
        loop {
            let at = self.scanner.at();
            match self.name()? {
                "capture" if self.scanner.eat_symbol("=") => drop(self.scanner.string()?),
                "capture" => {}
                other => return self.refuse(at, other),
            }
            if !self.scanner.eat_symbol(",") {
                return self.scanner.expect_symbol("]");
            }
        }
    }

    fn directive(&mut self) -> Parsed<()> {
        let at = self.scanner.at();
        match self.keyword() {
            "%ignore" => {
                let piece = self.alternatives(Within::Terminal)?;
                self.ignored.push(piece);
            }
            "%import" => self.import()?,
            "%llguidance" => {
                let (settings, _) = self.json::<Settings>()?;
                if settings.allow_invalid_utf8 == Some(true) {
                    return self.source.unsupported(at, "allow_invalid_utf8", "text is UTF-8");
                }
                self.ignore_once = settings.ignore_once.unwrap_or(self.ignore_once);
                self.ignore_at_start = settings.allow_initial_skip.unwrap_or(self.ignore_at_start);
            }
            other => return self.refuse(at, other),
        }
        Ok(())
    }

    fn import(&mut self) -> Parsed<()> {
        self.scanner.skip_blanks();
        let at = self.scanner.at();
        if self.name().ok() != Some("common") {
            return self.source.unsupported(at, "%import", "only `common` can be imported from");
        }
        if self.scanner.eat_symbol(".") {
            let (at, name) = (self.scanner.at(), self.name()?);
            let alias = if self.scanner.eat_symbol("->") { self.name()? } else { name };
            return self.define_common(name, alias, at);
        }
        let opened_at = self.scanner.at();
        if self.scanner.peek() != Some('(') {
            return self.scanner.expected("`.` or `(`");
        }
        self.scanner.open()?;
        self.scanner.skip_blanks();
        loop {
            let (at, name) = (self.scanner.at(), self.name()?);
            self.define_common(name, name, at)?;
            if !self.scanner.eat_symbol(",") {
                return self.scanner.close(")", opened_at);
            }
        }
    }

    fn define_common(&mut self, name: &str, alias: &'s str, at: usize) -> Parsed<()> {
        let Some(pattern) = common::regex(name) else {
            return self.source.invalid(at, format!("`common` has no terminal `{name}`"));
        };
        if !names_terminal(alias) {
            return self.source.invalid(at, "a terminal's name is in capitals");
        }
        let body = regex::add_builtin(&mut self.tree, pattern);
        self.tree.define(alias, at, body, true)
    }

    /// The JSON value that comes next, and its text.
    fn json<T: DeserializeOwned>(&mut self) -> Parsed<(T, &'s str)> {
        self.scanner.skip_blanks();
        let mut values = serde_json::Deserializer::from_str(self.scanner.rest()).into_iter();
        match values.next() {
            Some(Ok(value)) => Ok((value, self.scanner.take(values.byte_offset()))),
            Some(Err(error)) => {
                let error = error.to_string();
                let reason = format!("in the JSON that starts here, {}", error.escape_debug());
                self.source.invalid(self.scanner.at(), reason)
            }
            None => self.scanner.expected("JSON"),
        }
    }

    fn name(&mut self) -> Parsed<&'s str> {
        let mut ahead = self.scanner;
        let name = ahead.take_while(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
        if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            return self.scanner.expected("a name");
        }
        let has_arrow = name.ends_with('-') && ahead.peek() == Some('>');
        Ok(self.scanner.take(name.len() - usize::from(has_arrow)))
    }

    /// A `%` and the word after it.
    fn keyword(&mut self) -> &'s str {
        self.scanner.take_while(|c| c.is_ascii_alphabetic() || matches!(c, '%' | '_'))
    }

    fn refuse<T>(&self, at: usize, word: &str) -> Parsed<T> {
        match UNSUPPORTED.into_iter().find(|&(known, _)| known == word) {
            Some((keyword, reason)) => self.source.unsupported(at, keyword, reason),
            None => self.source.invalid(at, format!("`{word}` has no meaning here")),
        }
    }

    fn refuse_parameter(&self) -> Parsed<()> {
        if self.scanner.rest().starts_with("::") {
            return self.source.unsupported(self.scanner.at(), "parametric rule", NO_PARAMETERS);
        }
        Ok(())
    }
}

fn names_terminal(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(|c: char| c.is_ascii_uppercase())
}

fn escape(c: char) -> Option<char> {
    Some(match c {
        '"' | '\\' | '/' => c,
        'b' => '\x08',
        'f' => '\x0C',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        _ => return None,
    })
}
