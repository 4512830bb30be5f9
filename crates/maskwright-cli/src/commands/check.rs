//! `maskwright check`: does the constraint compile, and could this text be generated?

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use maskwright::{Compiler, Grammar, KeyOrder, MatchError, SchemaOptions};

use crate::constraint::{ConstraintArgs, UserConstraint};
use crate::failure::{Failure, NO};
use crate::input;
use crate::refusal::Verdict;
use crate::speller::Speller;
use crate::terminal::printable;
use crate::tokenizer::TokenizerArgs;

type Loosen = fn(SchemaOptions) -> SchemaOptions;

/// The ways in which a text can pass a validator and still be refused by default. Each
/// has the options under which it passes, and a hint for the user.
const LOOSER_READINGS: [(Loosen, &str); 3] = [
    (
        |options| options.key_order(KeyOrder::Any),
        "Only the order of keys differs from the schema's; `--key-order any` allows it.",
    ),
    (
        |options| options.close_objects(false),
        "The only fault is a key that the schema does not list; `--open-objects` allows it.",
    ),
    (
        |options| options.close_objects(false).key_order(KeyOrder::Any),
        "The only faults are a key that the schema does not list, and the order of keys; \
         `--open-objects --key-order any` allows them.",
    ),
];

#[derive(clap::Args)]
#[command(after_help = "Exits with 0 for yes, 1 for no, and 2 for a bad constraint or call.")]
pub struct Args {
    /// The text to check; `-` is standard input
    text_file: Option<PathBuf>,
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    #[command(flatten)]
    constraint: ConstraintArgs,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let constraint = args.constraint.load()?;
    let (compiler, grammar) = args.tokenizer.compile(&constraint)?;
    let Some(path) = args.text_file else {
        writeln!(io::stdout(), "yes: {} compiles", printable(constraint.name()))?;
        return Ok(ExitCode::SUCCESS);
    };
    let fault = match input::read(&path) {
        Ok(text) => find_fault(&constraint, &compiler, &grammar, &text)?,
        Err(Failure::NotUtf8 { line, .. }) => Some(format!("line {line}: the text is not UTF-8")),
        Err(failure) => return Err(failure),
    };
    let (verdict, code) = match fault {
        None => ("yes: the text could be generated".into(), ExitCode::SUCCESS),
        Some(fault) => (format!("no: {fault}"), NO.into()),
    };
    writeln!(io::stdout(), "{verdict}")?;
    Ok(code)
}

fn find_fault(
    constraint: &UserConstraint,
    compiler: &Compiler,
    grammar: &Grammar,
    text: &str,
) -> Result<Option<String>, MatchError> {
    let speller = Speller::new(compiler.vocabulary());
    let Some(refusal) = Verdict::reach(grammar, &speller, text)?.refusal else { return Ok(None) };
    for (loosen, hint) in LOOSER_READINGS {
        if let Ok(looser) = constraint.with_options(loosen).compile(compiler)
            && Verdict::reach(&looser, &speller, text)?.refusal.is_none()
        {
            return Ok(Some(format!("{refusal}\n{hint}")));
        }
    }
    Ok(Some(refusal.to_string()))
}
