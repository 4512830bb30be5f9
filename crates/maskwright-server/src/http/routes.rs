//! The routes. The three that generate share one handler.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::PathRejection;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use futures_util::{StreamExt, stream};
use maskwright_model::Usage;
use serde_json::json;

use super::front::HEALTH_PATH;
use super::log;
use crate::api::{self, Api, Chat, Frame, Messages, Responses, Vendor};
use crate::engine::{Engine, Event, Run};
use crate::error::ApiError;

pub(super) fn router(engine: Arc<Engine>) -> Router {
    Router::new()
        .route("/v1/chat/completions", post(answer::<Chat>))
        .route("/v1/responses", post(answer::<Responses>))
        .route("/v1/messages", post(answer::<Messages>))
        .route("/v1/models", get(models))
        .route("/v1/models/{*name}", get(model))
        .route(HEALTH_PATH, get(health))
        .fallback(async || ApiError::UnknownRoute)
        .method_not_allowed_fallback(async || ApiError::WrongMethod)
        // The front has applied the limit.
        .layer(DefaultBodyLimit::disable())
        .with_state(engine)
}

/// If the client leaves, this future or its stream is dropped, and with it the [`Run`].
async fn answer<A: Api>(
    State(engine): State<Arc<Engine>>,
    body: Bytes,
) -> Result<Response, ApiError> {
    let (run, (api, streams)) = engine.start(move |profile| api::read::<A>(&body, profile)).await?;
    if streams {
        return Ok(streamed(run, api));
    }
    let reply = run.finish().await?;
    Ok(([("server-timing", timing(reply.usage))], json(api.whole(&reply))).into_response())
}

fn streamed(run: Run, api: impl Api) -> Response {
    let frames = stream::unfold((run, api), |(mut run, mut api)| async {
        let event = run.next().await?;
        if let Event::Failed(error) = &event {
            log::line(format_args!("A stream ended early: {error}"));
        }
        Some((stream::iter(api.frames(&event, &run.reply)), (run, api)))
    });
    let events = frames.flatten().map(|Frame { name, data }| {
        let event = name.into_iter().fold(sse::Event::default(), sse::Event::event);
        // JSON has line breaks only as spacing, and simple clients expect one line.
        Ok::<_, Infallible>(event.data(data.replace(['\n', '\r'], " ")))
    });
    Sse::new(events).keep_alive(KeepAlive::default()).into_response()
}

fn timing(Usage { prompt_time, reply_time, mask_time, .. }: Usage) -> String {
    let times = [("prompt", prompt_time), ("reply", reply_time), ("constraint", mask_time)];
    times.map(|(name, time)| format!("{name};dur={:.3}", time.as_secs_f64() * 1e3)).join(", ")
}

async fn models(
    State(engine): State<Arc<Engine>>,
    Extension(vendor): Extension<Vendor>,
) -> Response {
    json(vendor.models(&engine.profile))
}

async fn model(
    State(engine): State<Arc<Engine>>,
    Extension(vendor): Extension<Vendor>,
    name: Result<Path<String>, PathRejection>,
) -> Result<Response, ApiError> {
    let Path(name) = name.map_err(|error| ApiError::BadRequest(error.body_text()))?;
    api::check_model(name, &engine.profile)?;
    Ok(json(vendor.model(&engine.profile)))
}

async fn health(State(engine): State<Arc<Engine>>) -> Response {
    let (running, waiting) = engine.load();
    json(json!({"status": "ok", "running": running, "waiting": waiting}))
}

fn json(body: impl ToString) -> Response {
    ([(CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}
