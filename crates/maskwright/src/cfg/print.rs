//! Context-free rules, and the network that they compile to, as text.

use std::fmt::{self, Display, Formatter};

use foldhash::HashMap;

use super::network::{Label, Network, PointId};
use super::syntax::{Expr, FreeText, JsonValue, RuleId, Syntax, TokenClass};
use crate::explanation::ExplainedRule;
use crate::regular::{AutomatonMeter, Language};
use crate::util::counts::Counts;
use crate::util::print::{self, Listing, escaped, join, quoted};
use crate::vocabulary::Vocabulary;

/// A language of no more texts than this is shown as a choice of them.
const MAX_LISTED: usize = 4;

/// Where an expression stands, which decides whether it needs brackets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Choice,
    Sequence,
    Repeat,
}

impl Precedence {
    /// Writes an expression of the precedence `own` in this place.
    pub(super) fn write(
        self,
        f: &mut Formatter<'_>,
        own: Self,
        write: impl FnOnce(&mut Formatter<'_>) -> fmt::Result,
    ) -> fmt::Result {
        if own >= self && own != Self::Repeat || self != Self::Repeat && own == Self::Repeat {
            return write(f);
        }
        f.write_str("(")?;
        write(f)?;
        f.write_str(")")
    }
}

/// A special token by its name, and others by their ids.
pub(super) fn write_tokens(
    f: &mut Formatter<'_>,
    class: &TokenClass,
    vocabulary: &Vocabulary,
) -> fmt::Result {
    if let ([only], false) = (&class.ids[..], class.negated)
        && let Some((name, _)) = vocabulary.special_tokens().find(|&(_, id)| (id..=id) == *only)
    {
        return write!(f, "token({})", escaped(name));
    }
    f.write_str(if class.negated { "token(not " } else { "token(" })?;
    join(f, &class.ids, ", ", |f, ids| match (ids.start().0, ids.end().0) {
        (first, last) if first == last => write!(f, "{first}"),
        (first, last) => write!(f, "{first}-{last}"),
    })?;
    f.write_str(")")
}

/// Prints the rules of a [`Syntax`], which have numbers and no names.
pub(crate) struct SyntaxPrinter<'a> {
    pub(crate) syntax: &'a Syntax<'a>,
    pub(crate) name_of_schema: &'a dyn Fn(&JsonValue) -> String,
}

impl SyntaxPrinter<'_> {
    /// `start` and then the others, `most` in all.
    pub(crate) fn rules(&self, start: &Expr, most: usize) -> Vec<ExplainedRule> {
        let numbered = self.syntax.rules.iter().enumerate();
        let numbered = numbered.map(|(index, (body, _))| (format!("rule-{index}"), body));
        [("start".to_owned(), start)]
            .into_iter()
            .chain(numbered)
            .take(most)
            .map(|(name, body)| {
                let body = print::line(fmt::from_fn(|f| self.write(f, body, Precedence::Choice)));
                ExplainedRule { name, body, states: None }
            })
            .collect()
    }

    fn write(&self, f: &mut Formatter<'_>, expr: &Expr, place: Precedence) -> fmt::Result {
        match expr {
            Expr::Text(text) => f.write_str(&quoted(text)),
            Expr::Language(language) => write_language(f, language, place),
            Expr::FreeText(FreeText { language, max_tokens, .. }) => {
                let tokens = max_tokens.map(Counts::at_most).and_then(|it| it.in_words("token"));
                let mut facts = language.length.in_words("character").into_iter().chain(tokens);
                f.write_str("<free text")?;
                facts.try_for_each(|fact| write!(f, ", {fact}"))?;
                f.write_str(">")
            }
            Expr::Sequence(parts) => {
                match &Vec::from_iter(parts.iter().filter(|part| !is_empty_text(part)))[..] {
                    [] => f.write_str("\"\""),
                    [only] => self.write(f, only, place),
                    parts => place.write(f, Precedence::Sequence, |f| {
                        join(f, parts, " ", |f, part| self.write(f, part, Precedence::Sequence))
                    }),
                }
            }
            Expr::Choice(parts) => match &parts[..] {
                [] => f.write_str("<nothing>"),
                [only] => self.write(f, only, place),
                parts => place.write(f, Precedence::Choice, |f| {
                    join(f, parts, " | ", |f, part| self.write(f, part, Precedence::Choice))
                }),
            },
            Expr::Repeat(body, counts) => place.write(f, Precedence::Repeat, |f| {
                self.write(f, body, Precedence::Repeat)?;
                write!(f, "{counts:?}")
            }),
            Expr::Rule(rule) => write!(f, "rule-{}", rule.index()),
            Expr::Token(class) => write_tokens(f, class, self.syntax.vocabulary),
            Expr::Json(value) => write!(f, "<{}>", (self.name_of_schema)(value)),
        }
    }
}

fn is_empty_text(expr: &Expr) -> bool {
    match expr {
        Expr::Text(text) => text.is_empty(),
        Expr::Sequence(parts) => parts.iter().all(is_empty_text),
        _ => false,
    }
}

fn write_language(f: &mut Formatter<'_>, language: &Language, place: Precedence) -> fmt::Result {
    const STEPS: usize = 10_000;
    let meter = AutomatonMeter::optional(STEPS, usize::MAX);
    match language.dfa.members(language.length, MAX_LISTED, &meter).as_deref() {
        Some([]) => f.write_str("<nothing>"),
        Some([only]) => f.write_str(&quoted(only)),
        Some(texts) => place.write(f, Precedence::Choice, |f| {
            join(f, texts, " | ", |f, text| f.write_str(&quoted(text)))
        }),
        None => {
            let length = language.length.in_words("character").map(|it| format!(", {it}"));
            write!(f, "<text {}{}>", language.sketch(), length.unwrap_or_default())
        }
    }
}

impl Network {
    /// Whether some text matches the rule. The edges of one that none does have been removed.
    pub(crate) fn is_productive(&self, rule: RuleId) -> bool {
        let start = self.start(rule);
        !self.edges(start).is_empty() || self.point(start).fixed.is_some()
    }

    /// The rule of a choice, whose network holds nothing but its members.
    pub(crate) fn as_choice(&self) -> ExplainedRule {
        let empty = self.point(self.start(self.root)).is_nullable.then_some(&b""[..]);
        let texts = empty.into_iter().chain(self.fixed.iter().flat_map(|it| it.literals.iter()));
        let texts = Vec::from_iter(texts);
        let write = |f: &mut Formatter<'_>, text: &&[u8]| {
            f.write_str(&quoted(&String::from_utf8_lossy(text)))
        };
        let body = print::line(fmt::from_fn(|f| join(f, &texts, " | ", write)));
        ExplainedRule { name: "start".into(), body, states: None }
    }

    pub(crate) fn list(&self, listing: &mut Listing) {
        let points = (0..self.point_count()).map(PointId::new);
        let title = format!("Network, from rule-{}", self.root.index());
        listing.section(&title, points.map(|point| self.point_line(point)));
        let languages = self.texts.iter().map(|text| text.string.language());
        listing.section(
            "Texts",
            languages.clone().enumerate().map(|(id, it)| format!("{id}: {it:?}")),
        );
        let automata: HashMap<_, _> = languages.map(|it| (it.dfa.fingerprint(), it.dfa)).collect();
        let mut automata = Vec::from_iter(automata);
        automata.sort_unstable_by_key(|&(fingerprint, _)| fingerprint as u32);
        for (_, dfa) in automata {
            listing.section(&format!("{dfa:?}"), dfa.state_lines());
        }
    }

    /// Such as `4 (starts rule-1): "(" -> 6, rule-2 -> 5`.
    fn point_line(&self, id: PointId) -> impl Display {
        fmt::from_fn(move |f| {
            let point = self.point(id);
            write!(f, "{}", id.index())?;
            if self.start(point.rule) == id {
                write!(f, " (starts rule-{})", point.rule.index())?;
            } else if self.ended(id).is_some() {
                return write!(f, " (ends rule-{})", point.rule.index());
            }
            let fixed = point.fixed.iter().map(|fixed| &self.fixed[fixed.index()]);
            let fixed = fixed.flat_map(|it| it.literals.iter().zip(&it.targets));
            let fixed = fixed.map(|(text, &to)| (quoted(&String::from_utf8_lossy(text)), to));
            let others = self.edges(id).iter().map(|edge| match edge.label {
                Label::Call(rule) => (format!("rule-{}", rule.index()), edge.to),
                Label::Empty => ("\"\"".into(), edge.to),
                Label::Text(id) => (format!("{id:?}"), edge.to),
                Label::Tokens(id) => (format!("{id:?}"), edge.to),
                Label::Json(id) => (format!("{id:?}"), edge.to),
            });
            f.write_str(": ")?;
            join(f, fixed.chain(others), ", ", |f, (label, to)| {
                write!(f, "{label} -> {}", to.index())
            })
        })
    }
}
