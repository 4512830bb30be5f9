//! `maskwright trace`: each mask on the way through a text.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use maskwright::{Compiler, Grammar, Mask, TokenId};

use super::DEFAULT_MODEL;
use crate::constraint::ConstraintArgs;
use crate::failure::{Failure, NO};
use crate::refusal::Verdict;
use crate::speller::Speller;
use crate::terminal::{self, quoted};
use crate::walk::Samples;
use crate::{input, tokenizer};

/// How many other allowed tokens each row shows.
const EXAMPLES: usize = 4;
/// Longer tokens make poor examples: most are runs of spaces or dashes.
const MAX_EXAMPLE_BYTES: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// The text to follow; `-` is standard input [default: a random sample]
    text_file: Option<PathBuf>,
    /// A tokenizer.json, a Tekken, GGUF or tiktoken file, or a model's folder or Hugging Face name
    #[arg(long, visible_alias = "model", default_value = DEFAULT_MODEL)]
    tokenizer: String,
    /// Makes the random sample repeatable [default: random]
    #[arg(long, conflicts_with = "text_file")]
    seed: Option<u64>,
    #[command(flatten)]
    constraint: ConstraintArgs,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let constraint = args.constraint.load()?;
    let tokens = tokenizer::load(&args.tokenizer)?;
    let compiler = Compiler::new(tokens.clone().for_text()?);
    let speller = Speller::new(compiler.vocabulary());
    let Verdict { text, refusal } = match &args.text_file {
        Some(path) => {
            Verdict::reach(&constraint.compile(&compiler)?, &speller, &input::read(path)?)?
        }
        None => {
            let text = Samples::new(&constraint, &compiler, args.seed)?.draw(&speller)?;
            Verdict { text, refusal: None }
        }
    };
    // A new compiler, so that the times are those of empty caches.
    let grammar = constraint.compile(&Compiler::new(tokens.for_model()?))?;
    tokenizer::note_unwritable(&grammar);
    print_steps(&grammar, &speller, text.as_bytes())?;
    let Some(refusal) = refusal else { return Ok(ExitCode::SUCCESS) };
    writeln!(io::stdout(), "no: {refusal}")?;
    Ok(NO.into())
}

/// Prints a row for each token, as far as the text is allowed.
fn print_steps(grammar: &Grammar, speller: &Speller, mut text: &[u8]) -> Result<(), Failure> {
    let mut matcher = grammar.matcher();
    let mut row = vec![0; grammar.vocabulary().mask_words()];
    let mut out = io::stdout().lock();
    let (mut steps, mut forced_steps, mut total) = (0, 0, Duration::ZERO);
    writeln!(out, "step  mask µs  allowed  forced  {:20}  also allowed", "token")?;
    while !matcher.is_stopped() {
        let start = Instant::now();
        matcher.fill_mask(&mut row)?;
        let (time, mask) = (start.elapsed(), Mask::new(&row));

        let is_first = matcher.token_count() == 0;
        let text_of = |token| {
            let as_first = grammar.vocabulary().first_token_bytes(token).filter(|_| is_first);
            as_first.unwrap_or(speller.text(token))
        };
        let next = if text.is_empty() && matcher.can_stop() {
            mask.iter().find(|&token| speller.stops(token))
        } else if is_first {
            // At the start, `▁yes` and `yes` write the same text. Models are trained on the former.
            let fitting = mask.iter().filter(|&token| {
                !speller.text(token).is_empty() && text.starts_with(text_of(token))
            });
            fitting.min_by_key(|&token| Reverse((text_of(token).len(), speller.text(token).len())))
        } else {
            speller.prefixes(text).find(|&token| mask.contains(token))
        };
        let Some(token) = next else { return Ok(()) };
        let written = if text.is_empty() { text } else { text_of(token) };
        let forced = mask.count() == 1
            || !written.is_empty() && matcher.forced_bytes()?.starts_with(written);
        steps += 1;
        forced_steps += u32::from(forced);
        total += time;
        let line = format!(
            "{steps:4}  {:7.1}  {:7}  {:6}  {:20}  {}",
            time.as_secs_f64() * 1e6,
            mask.count(),
            if forced { "yes" } else { "" },
            label(speller, token),
            examples(speller, mask, token).join(" "),
        );
        writeln!(out, "{}", line.trim_end())?;
        text = &text[written.len()..];
        matcher.accept(token)?;
    }
    let mean = total / steps;
    terminal::note(format_args!("{steps} tokens, {forced_steps} forced; {mean:.1?} a mask."));
    Ok(())
}

fn label(speller: &Speller, token: TokenId) -> String {
    if speller.stops(token) { "stop".into() } else { quoted(speller.text(token)) }
}

/// A few other tokens from across the mask. Whitespace is allowed so widely that it says little.
fn examples(speller: &Speller, mask: Mask<'_>, taken: TokenId) -> Vec<String> {
    let telling = |bytes: &[u8]| {
        bytes.len() <= MAX_EXAMPLE_BYTES
            && !bytes.first().is_some_and(u8::is_ascii_control)
            && !bytes.trim_ascii().is_empty()
    };
    let others = (mask.iter())
        .filter(|&other| other != taken && (speller.stops(other) || telling(speller.text(other))));
    let stride = others.clone().count().div_ceil(EXAMPLES).max(1);
    others.step_by(stride).map(|other| label(speller, other)).collect()
}
