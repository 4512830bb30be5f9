//! What every request goes through: access, the body's limit, errors in the client's own shape,
//! and the log.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::{access, body, log};
use crate::api::{Vendor, status};
use crate::engine::unique_id;
use crate::error::ApiError;
use crate::settings::Settings;

/// Open to all and left out of the log, since load balancers have no key and ask often.
pub(super) const HEALTH_PATH: &str = "/health";

pub(super) async fn handle(
    State(settings): State<Arc<Settings>>,
    mut request: Request,
    next: Next,
) -> Response {
    let (method, path) = (request.method().clone(), request.uri().path().to_owned());
    let is_anthropic =
        path.starts_with("/v1/messages") || request.headers().contains_key("anthropic-version");
    let vendor = if is_anthropic { Vendor::Anthropic } else { Vendor::OpenAi };
    request.extensions_mut().insert(vendor);

    let mut response = match admit(&settings, request).await {
        Ok(request) => next.run(request).await,
        Err(error) => error.into_response(),
    };
    if let Some(error) = response.extensions_mut().remove::<ApiError>() {
        *response.body_mut() = vendor.error(&error).to_string().into();
        if let ApiError::Internal(_) = error {
            log::line(&error);
        }
    }
    let id = format!("req_{}", unique_id());
    if path != HEALTH_PATH {
        log::line(format_args!("{method} {path} {} {id}", response.status().as_u16()));
    }
    let header = if is_anthropic { "request-id" } else { "x-request-id" };
    ([(header, id)], response).into_response()
}

/// The request with its body read, if it may go on.
async fn admit(settings: &Settings, request: Request) -> Result<Request, ApiError> {
    let (head, body) = request.into_parts();
    let mut body = body.into_data_stream();
    let read = async {
        if head.uri.path() != HEALTH_PATH {
            access::check(settings.api_key.as_ref(), &head.headers)?;
        }
        body::read(&mut body, settings.max_body_bytes).await
    };
    let bytes = read.await.inspect_err(|_| body::discard(body))?;
    Ok(Request::from_parts(head, bytes.into()))
}

/// Sets the status and headers. [`handle`] writes the body, since its shape depends on the vendor.
impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = status(&self);
        let mut response =
            (status, [(CONTENT_TYPE, "application/json")], Extension(self)).into_response();
        response.headers_mut().extend(match status {
            StatusCode::UNAUTHORIZED => {
                Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
            }
            StatusCode::TOO_MANY_REQUESTS => Some((RETRY_AFTER, HeaderValue::from(1))),
            _ => None,
        });
        response
    }
}
