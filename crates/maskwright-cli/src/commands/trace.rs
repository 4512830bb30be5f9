//! `maskwright trace`: each mask on the way through a text.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use maskwright::{Compiler, Grammar, Mask, TokenId, Vocabulary, VocabularyBuilder};
use maskwright_model::ModelFiles;

use super::DEFAULT_MODEL;
use crate::constraint::ConstraintArgs;
use crate::failure::{Failure, NO};
use crate::input;
use crate::refusal::Refusal;
use crate::terminal::{self, quoted};
use crate::walk::Samples;

/// How many other allowed tokens each row shows.
const EXAMPLES: usize = 4;
/// Longer tokens make poor examples: most are runs of spaces or dashes.
const MAX_EXAMPLE_BYTES: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// The text to follow; `-` is standard input [default: a random sample]
    text_file: Option<PathBuf>,
    /// A tokenizer.json, a tiktoken file, or a model's folder or Hugging Face name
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
    let byte_grammar = constraint.compile_for_bytes()?;
    let text = match &args.text_file {
        Some(path) => input::read_candidate(path)?,
        None => Samples::new(&constraint, args.seed)?.draw()?,
    };
    let grammar = constraint.compile(&Compiler::new(load_vocabulary(&args.tokenizer)?))?;
    let Some(offset) = print_steps(&grammar, text.as_bytes())? else {
        return Ok(ExitCode::SUCCESS);
    };
    match Refusal::find(&byte_grammar, &text)? {
        Some(refusal) => writeln!(io::stdout(), "no: {refusal}")?,
        None => writeln!(io::stdout(), "no: the tokenizer cannot spell the text at byte {offset}")?,
    }
    Ok(NO.into())
}

fn load_vocabulary(name: &str) -> Result<Vocabulary, Failure> {
    let path = Path::new(name);
    let builder = if path.extension().is_some_and(|extension| extension == "json") {
        VocabularyBuilder::from_tokenizer_json(&input::read(path)?)
    } else if path.is_file() {
        VocabularyBuilder::from_tiktoken(&input::read(path)?)
    } else {
        VocabularyBuilder::from_tokenizer_json(&ModelFiles::open(name)?.text("tokenizer.json")?)
    };
    // Neither format says which token stops a model, and no model is here to care.
    let vocabulary = builder.and_then(|builder| {
        let stop = builder.next_id();
        builder.stop_tokens([stop]).build()
    });
    vocabulary.map_err(|source| Failure::Tokenizer { name: name.into(), source })
}

/// Prints a row for each token, and returns the offset at which none would do, if there is one.
fn print_steps(grammar: &Grammar, text: &[u8]) -> Result<Option<usize>, Failure> {
    let vocabulary = grammar.vocabulary();
    let mut matcher = grammar.matcher();
    let mut out = io::stdout().lock();
    let (mut offset, mut steps, mut forced_steps, mut total) = (0, 0, 0, Duration::ZERO);
    writeln!(out, "step  mask µs  allowed  forced  {:20}  also allowed", "token")?;
    while !matcher.is_stopped() {
        let start = Instant::now();
        let mask = matcher.mask()?;
        let time = start.elapsed();

        let step = Step { vocabulary, mask };
        let Some(token) = step.longest_match(&text[offset..]) else { return Ok(Some(offset)) };
        let forced = step.forces(token);
        steps += 1;
        forced_steps += u32::from(forced);
        total += time;
        let row = format!(
            "{steps:4}  {:7.1}  {:7}  {:6}  {:20}  {}",
            time.as_secs_f64() * 1e6,
            mask.count(),
            if forced { "yes" } else { "" },
            step.label(token),
            step.examples_besides(token).join(" "),
        );
        writeln!(out, "{}", row.trim_end())?;
        offset += step.bytes(token).len();
        matcher.accept(token)?;
    }
    let mean = total / steps;
    terminal::note(format_args!("{steps} tokens, {forced_steps} forced; {mean:.1?} a mask."));
    Ok(None)
}

/// One mask, read as text.
struct Step<'a> {
    vocabulary: &'a Vocabulary,
    mask: Mask<'a>,
}

impl Step<'_> {
    /// Empty for the stop token.
    fn bytes(&self, token: TokenId) -> &[u8] {
        self.vocabulary.token_bytes(token).unwrap_or_default()
    }

    fn label(&self, token: TokenId) -> String {
        self.vocabulary.token_bytes(token).map_or("stop".into(), quoted)
    }

    /// The longest allowed token that begins the rest of the text, or the stop token at its end.
    fn longest_match(&self, rest: &[u8]) -> Option<TokenId> {
        let fits = |bytes: &[u8]| rest.starts_with(bytes) && bytes.is_empty() == rest.is_empty();
        let fitting = self.mask.iter().filter(|&token| fits(self.bytes(token)));
        fitting.max_by_key(|&token| self.bytes(token).len())
    }

    /// Whether every allowed token writes the same text as this one, only more or less of it.
    fn forces(&self, token: TokenId) -> bool {
        let taken = self.bytes(token);
        self.mask.iter().map(|other| self.bytes(other)).all(|other| {
            other.is_empty() == taken.is_empty() && other.iter().zip(taken).all(|(a, b)| a == b)
        })
    }

    /// A few tokens from across the mask. Whitespace is allowed so widely that it says little.
    fn examples_besides(&self, token: TokenId) -> Vec<String> {
        let telling = |bytes: &[u8]| {
            bytes.len() <= MAX_EXAMPLE_BYTES
                && !bytes.first().is_some_and(u8::is_ascii_control)
                && (bytes.is_empty() || !bytes.trim_ascii().is_empty())
        };
        let others = self.mask.iter().filter(|&other| other != token && telling(self.bytes(other)));
        let stride = others.clone().count().div_ceil(EXAMPLES).max(1);
        others.step_by(stride).map(|other| self.label(other)).collect()
    }
}
