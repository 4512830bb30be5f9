//! Listens, and stops when told to. Every request passes the `front`, and then one of the `routes`.

mod access;
mod body;
mod front;
mod log;
mod routes;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use axum::middleware;
use axum::serve::ListenerExt;
use maskwright_model::ChatModel;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::engine::Engine;
use crate::error::ServeError;
use crate::settings::Settings;

/// How long clients get to read the errors that end their replies at shutdown.
const FAREWELL: Duration = Duration::from_secs(1);

/// A server that holds its address, and does not answer yet.
#[derive(Debug)]
pub struct Server {
    listener: TcpListener,
    settings: Settings,
}

impl Server {
    /// Takes the address. Requests wait from now until the server [runs](Self::run).
    pub fn bind(settings: Settings) -> Result<Self, ServeError> {
        let address = settings.address;
        if settings.api_key.is_none() && !address.ip().is_loopback() {
            return Err(ServeError::KeyRequired { address });
        }
        let listener =
            TcpListener::bind(address).map_err(|source| ServeError::Bind { address, source })?;
        Ok(Self { listener, settings })
    }

    /// Serves the model under this name until Ctrl-C or SIGTERM, with a log on standard error.
    pub fn run(self, name: &str, model: ChatModel) -> Result<(), ServeError> {
        let engine = Arc::new(Engine::new(name, model, &self.settings)?);
        let runtime = tokio::runtime::Runtime::new()?;
        let served = runtime.block_on(self.serve(engine));
        // Do not wait for a compile or a step of the model whose client has gone.
        runtime.shutdown_background();
        Ok(served?)
    }

    async fn serve(self, engine: Arc<Engine>) -> io::Result<()> {
        let Self { listener, settings } = self;
        let (address, grace, mut signal) =
            (listener.local_addr()?, settings.grace, stop_signals()?);
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        // Each token's event should leave at once.
        let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
        let front = middleware::from_fn_with_state(Arc::new(settings), front::handle);
        let stopping = CancellationToken::new();
        let serving = axum::serve(listener, routes::router(engine.clone()).layer(front))
            .with_graceful_shutdown(stopping.clone().cancelled_owned());

        let deadline = async {
            signal().await;
            log::line("Stopping once the replies in progress have ended");
            stopping.cancel();
            tokio::select! {
                () = sleep(grace) => {}
                () = signal() => {}
            }
            engine.abandon_replies();
            sleep(FAREWELL).await;
        };
        log::line(format_args!("Serving {} at http://{address}", engine.profile.name));
        tokio::select! {
            served = serving => served,
            () = deadline => Ok(()),
        }
    }
}

/// Each call of the result waits for one more signal.
#[cfg(unix)]
fn stop_signals() -> io::Result<impl AsyncFnMut()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signals() -> io::Result<impl AsyncFnMut()> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || _ = interrupt.recv().await)
}
