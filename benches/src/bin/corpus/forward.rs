//! Counts the model steps that forced tokens save.

use anyhow::{Context, Result, ensure};
use maskwright::{Compiler, Matcher, TokenId, Vocabulary, Whitespace};
use maskwright_tests::vocabularies::{o200k, o200k_encode};

use crate::cases::Case;
use crate::report::Share;

/// Prints the savings in each whitespace mode, on the valid instances that are accepted.
pub fn report(cases: &[Case]) -> Result<()> {
    let compiler = Compiler::new(o200k());
    println!("\nfast-forward, by whitespace:");
    for whitespace in [Whitespace::Flexible, Whitespace::Compact] {
        let (mut without, mut with) = (0, 0);
        for case in cases {
            let options = case.options.clone().whitespace(whitespace);
            let Ok(grammar) = compiler.json_schema(&case.schema, &options) else { continue };
            for instance in case.instances.iter().filter(|instance| instance.valid) {
                let text = match whitespace {
                    Whitespace::Compact => without_whitespace(&instance.text),
                    _ => instance.text.clone(),
                };
                let (mut matcher, tokens) = (grammar.matcher(), o200k_encode(&text));
                if matcher.acceptable_prefix(&tokens)? == tokens.len() {
                    // Either way, one more step picks the stop token.
                    without += tokens.len() + 1;
                    with += 1 + model_steps(matcher, compiler.vocabulary(), &text, tokens)
                        .with_context(|| case.id.clone())?;
                }
            }
        }
        let saved = Share { part: without.saturating_sub(with), whole: without };
        println!("  {whitespace:?}: saves {saved} model steps");
    }
    Ok(())
}

/// How many tokens a model samples that means to write `text`, as `tokens`.
fn model_steps(
    mut matcher: Matcher,
    vocabulary: &Vocabulary,
    text: &str,
    mut tokens: Vec<TokenId>,
) -> Result<usize> {
    let (mut written, mut steps) = (0, 0);
    while written < text.len() {
        let mut next = matcher.forced_tokens()?;
        if next.is_empty() {
            next.push(tokens[0]);
            steps += 1;
        }
        let pieces: Vec<_> = next.iter().filter_map(|&id| vocabulary.token_bytes(id)).collect();
        let bytes = pieces.concat();
        ensure!(
            text.as_bytes()[written..].starts_with(&bytes) && matcher.accept_all(&next)?,
            "a valid text is turned aside at byte {written}"
        );
        written += bytes.len();
        tokens = match tokens.strip_prefix(&next[..]) {
            Some(rest) => rest.to_vec(),
            None => o200k_encode(text.get(written..).context("a character is split")?),
        };
    }
    Ok(steps)
}

/// Keeps the order of keys and the spelling of numbers and strings, which parsing would lose.
fn without_whitespace(json: &str) -> String {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let is_kept = |&c: &char| {
        is_in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_in_string || !c.is_ascii_whitespace()
    };
    json.chars().filter(is_kept).collect()
}
