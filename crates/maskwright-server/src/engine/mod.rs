//! Answers requests with the model. It knows no API.
//!
//! A `request` takes a place in the queue, and is compiled on a thread of its own (`prepare`), so
//! that a slow compile holds up no other. It then waits for its turn on one of the `workers`, where
//! it runs as a `job`. What the model writes is split into `parts` (reasoning, text, calls), which are
//! sent as the events of a `reply`.

mod job;
mod parts;
mod prepare;
mod reply;
mod request;
mod stops;
mod workers;

use std::io;
use std::sync::Arc;

use maskwright::{Cancellation, ToolFamily};
use maskwright_model::ChatModel;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use self::job::Job;
use self::prepare::Preparer;
pub use self::reply::{Event, Kind, Part, Reply, Status, Stop, unique_id};
pub use self::request::{Located, Request, Tools};
use self::workers::Workers;
use crate::error::ApiError;
use crate::settings::Settings;

pub struct Engine {
    pub profile: Profile,
    preparer: Preparer,
    /// One for each request that is compiling, waiting or running.
    places: Pool,
    /// One for each request that is running.
    turns: Pool,
    workers: Workers,
    abandoned: CancellationToken,
}

/// What the APIs need to know of the model.
pub struct Profile {
    pub name: String,
    pub family: ToolFamily,
    pub context_length: usize,
    pub loaded_at: u64,
}

struct Pool {
    permits: Arc<Semaphore>,
    size: usize,
}

impl Pool {
    fn new(size: usize) -> Self {
        Self { permits: Arc::new(Semaphore::new(size)), size }
    }

    fn taken(&self) -> usize {
        self.size - self.permits.available_permits()
    }
}

struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Engine {
    pub fn new(name: &str, model: ChatModel, settings: &Settings) -> io::Result<Self> {
        let model = model.limit_context(settings.context_length.get());
        let hermes = || ToolFamily::named("hermes").expect("the family is built in");
        let parallel = usize::from(settings.parallel.get());
        Ok(Self {
            profile: Profile {
                name: name.into(),
                family: model.tool_family().unwrap_or_else(hermes),
                context_length: model.context_length(),
                loaded_at: reply::unix_time(),
            },
            preparer: Preparer::new(model, settings.max_tokens.get()),
            places: Pool::new(parallel + usize::from(settings.queue)),
            turns: Pool::new(parallel),
            workers: Workers::new(parallel)?,
            abandoned: CancellationToken::new(),
        })
    }

    /// How many requests are running, and how many more are compiling or waiting.
    pub fn load(&self) -> (usize, usize) {
        let running = self.turns.taken();
        (running, self.places.taken().saturating_sub(running))
    }

    /// Ends every reply in progress with an error.
    pub fn abandon_replies(&self) {
        self.abandoned.cancel();
    }

    /// Starts a reply to the request that `read` gives, and hands back what else it read.
    /// Reading counts as part of the work, since a body can be large.
    pub async fn start<T: Send + 'static>(
        self: Arc<Self>,
        read: impl FnOnce(&Profile) -> Result<(Request, T), ApiError> + Send + 'static,
    ) -> Result<(Run, T), ApiError> {
        let place = self.places.permits.clone().try_acquire_owned().or(Err(ApiError::QueueFull))?;
        let engine = self.clone();
        // If the client leaves, this future is dropped. The thread holds the place until it has
        // noticed, so that no more compiles run than there are places.
        let cancellation = Cancellation::new();
        let _guard = CancelOnDrop(cancellation.clone());
        let prepared = spawn_blocking(move || {
            let (request, rest) = read(&engine.profile)?;
            let job = engine.preparer.prepare(request, &engine.profile.family, &cancellation)?;
            Ok::<_, ApiError>((job, rest, place))
        });
        let (job, rest, place) = prepared.await.map_err(|_| panicked())??;

        let reply = Reply::new(self.profile.name.clone(), job.generation.usage());
        // The reply's limit bounds the channel, and a client that reads slowly holds no turn.
        let (sender, events) = mpsc::unbounded_channel();
        _ = sender.send(Event::Start);
        tokio::spawn(self.clone().run_in_turn(job, place, sender));
        Ok((Run { reply, events, abandoned: self.abandoned.clone(), is_over: false }, rest))
    }

    async fn run_in_turn(
        self: Arc<Self>,
        job: Job,
        place: OwnedSemaphorePermit,
        events: UnboundedSender<Event>,
    ) {
        let turn = tokio::select! {
            turn = self.turns.permits.clone().acquire_owned() => turn,
            () = events.closed() => return,
        };
        self.workers.run(move || {
            let last = job.run(&events);
            // A client that sends its next request on seeing the end must find its place free.
            drop((turn, place));
            _ = last.map(|last| events.send(last));
        });
    }
}

/// A reply in progress. Dropping it frees its work.
pub struct Run {
    pub reply: Reply,
    events: UnboundedReceiver<Event>,
    abandoned: CancellationToken,
    is_over: bool,
}

impl Run {
    /// The next event, which `reply` then includes.
    pub async fn next(&mut self) -> Option<Event> {
        if self.is_over {
            return None;
        }
        let event = tokio::select! {
            biased;
            event = self.events.recv() => event.unwrap_or_else(|| Event::Failed(panicked())),
            () = self.abandoned.cancelled() => Event::Failed(ApiError::ShuttingDown),
        };
        self.reply.apply(&event);
        self.is_over = matches!(event, Event::End(..) | Event::Failed(_));
        Some(event)
    }

    /// Waits for the whole reply.
    pub async fn finish(mut self) -> Result<Reply, ApiError> {
        while let Some(event) = self.next().await {
            if let Event::Failed(error) = event {
                return Err(error);
            }
        }
        Ok(self.reply)
    }
}

fn panicked() -> ApiError {
    ApiError::Internal("a thread panicked; see the server's log".into())
}
