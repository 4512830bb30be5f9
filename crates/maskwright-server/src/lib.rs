//! Structured outputs and tool calls from a local model, over the OpenAI and Anthropic APIs.
//!
//! There are three layers, and each imports only those after it:
//!
//! - `http` listens, checks the key and the body's size, and streams.
//! - `api` translates each API's request to one `Request`, and one stream of `Event`s back.
//! - `engine` compiles a request, queues it and runs the model. It knows no API.
//!
//! `engine/prepare.rs` and `engine/job.rs` are the parts to read when embedding Maskwright in
//! another server.
//!
//! ```no_run
//! use maskwright_model::{ChatModel, ModelFiles};
//! use maskwright_server::{Server, Settings};
//!
//! let name = "HuggingFaceTB/SmolLM2-135M-Instruct";
//! Server::bind(Settings::DEFAULT)?.run(name, ChatModel::load(&ModelFiles::open(name)?)?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod api;
mod engine;
mod error;
mod http;
mod settings;

pub use error::ServeError;
pub use http::Server;
pub use settings::{ApiKey, Settings};
