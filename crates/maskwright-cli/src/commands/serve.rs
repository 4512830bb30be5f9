//! `maskwright serve`: a chat model answers the OpenAI and Anthropic SDKs.

use std::env;
use std::net::{AddrParseError, IpAddr, Ipv4Addr};
use std::num::{NonZeroU16, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use maskwright_model::{ChatModel, ModelFiles};
use maskwright_server::{ApiKey, Server, Settings};

use super::DEFAULT_MODEL;
use crate::failure::Failure;
use crate::input;

/// No option takes the key itself, since every user of a machine can list a process's arguments.
const KEY_VARIABLE: &str = "MASKWRIGHT_API_KEY";

#[derive(clap::Args)]
pub struct Args {
    /// A Hugging Face name or a folder: a Llama, Qwen2 or Qwen3 chat model
    #[arg(long, default_value = DEFAULT_MODEL)]
    model: String,
    /// The address to listen on. Any but loopback needs an API key
    #[arg(long, default_value_t = Settings::DEFAULT.address.ip(), value_parser = host)]
    host: IpAddr,
    /// The port to listen on. 0 takes a free one
    #[arg(long, default_value_t = Settings::DEFAULT.address.port())]
    port: u16,
    /// A file with the key that clients must send [default: $MASKWRIGHT_API_KEY, or no key]
    #[arg(long, value_name = "FILE")]
    api_key_file: Option<PathBuf>,
    /// The most tokens in a prompt and its reply together, if the model's own context is longer
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT.context_length)]
    context_length: NonZeroUsize,
    /// The limit for a reply whose request sets none
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT.max_tokens)]
    max_tokens: NonZeroUsize,
    /// How many replies are written at once
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT.parallel)]
    parallel: NonZeroU16,
    /// How many more requests may wait
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT.queue)]
    queue: u16,
    /// The largest request body
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT.max_body_bytes)]
    max_body_bytes: usize,
    /// How long replies may go on after Ctrl-C or SIGTERM
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT.grace.as_secs())]
    grace_seconds: u64,
}

fn host(text: &str) -> Result<IpAddr, AddrParseError> {
    if text == "localhost" { Ok(Ipv4Addr::LOCALHOST.into()) } else { text.parse() }
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let key = match &args.api_key_file {
        Some(path) => Some(input::read(path)?),
        None => env::var_os(KEY_VARIABLE).map(|key| key.to_string_lossy().into_owned()),
    };
    // Bad settings and a busy port should not cost a download of the weights.
    let server = Server::bind(Settings {
        address: (args.host, args.port).into(),
        api_key: key.map(|key| ApiKey::new(key.trim())).transpose()?,
        context_length: args.context_length,
        max_tokens: args.max_tokens,
        parallel: args.parallel,
        queue: args.queue,
        max_body_bytes: args.max_body_bytes,
        grace: Duration::from_secs(args.grace_seconds),
    })?;
    server.run(&args.model, ChatModel::load(&ModelFiles::open(&args.model)?)?)?;
    Ok(ExitCode::SUCCESS)
}
