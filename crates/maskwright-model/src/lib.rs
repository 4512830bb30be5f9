//! A small chat model, run in process on the CPU and constrained by Maskwright.
//!
//! [`Generation`] is the part to read when embedding the engine in another sampler.
//!
//! ```no_run
//! use maskwright::{Compiler, SchemaOptions};
//! use maskwright_model::{ChatModel, Message, ModelFiles, Sampling};
//!
//! let model = ChatModel::load(&ModelFiles::open("HuggingFaceTB/SmolLM2-135M-Instruct")?)?;
//! let compiler = Compiler::new(model.vocabulary().clone());
//! let grammar = compiler.json_schema(r#"{"type": "boolean"}"#, &SchemaOptions::default())?;
//! let prompt = model.encode_chat(&[Message::user("Is the sea wet?")])?;
//! for text in model.generate(prompt, &grammar, Sampling::greedy(16))? {
//!     print!("{}", text?);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chat;
mod config;
mod error;
mod files;
mod generation;
mod guide;
mod instruction;
mod json;
mod message;
mod model;
mod network;
mod plain;
mod rotary;
mod sampler;
mod template;
mod tools;
mod weights;

pub use error::ModelError;
pub use files::ModelFiles;
pub use generation::{Finish, Generation, Usage};
pub use instruction::instruction;
pub use message::{Call, Message, with_instruction};
pub use model::ChatModel;
pub use sampler::Sampling;
