//! What differs by vendor and not by route: errors, and the list of models.

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::engine::Profile;
use crate::error::ApiError;

#[derive(Clone, Copy)]
pub enum Vendor {
    OpenAi,
    Anthropic,
}

pub fn status(error: &ApiError) -> StatusCode {
    match error {
        ApiError::Invalid { .. }
        | ApiError::BadRequest(_)
        | ApiError::ContextExceeded(_)
        | ApiError::NoThreads => StatusCode::BAD_REQUEST,
        ApiError::Unauthorized => StatusCode::UNAUTHORIZED,
        ApiError::Forbidden => StatusCode::FORBIDDEN,
        ApiError::UnknownModel { .. } | ApiError::UnknownRoute => StatusCode::NOT_FOUND,
        ApiError::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
        ApiError::BodyTimeout => StatusCode::REQUEST_TIMEOUT,
        ApiError::BodyTooLarge { .. } => StatusCode::PAYLOAD_TOO_LARGE,
        ApiError::QueueFull => StatusCode::TOO_MANY_REQUESTS,
        ApiError::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
        ApiError::ShuttingDown => StatusCode::SERVICE_UNAVAILABLE,
    }
}

impl Vendor {
    pub fn error(self, error: &ApiError) -> Value {
        match self {
            Self::OpenAi => json!({"error": openai_error(error)}),
            Self::Anthropic => json!({"type": "error", "error": anthropic_error(error)}),
        }
    }

    pub fn model(self, Profile { name, context_length, loaded_at, .. }: &Profile) -> Value {
        match self {
            Self::OpenAi => json!({
                "id": name, "object": "model", "created": loaded_at, "owned_by": "maskwright",
                "max_model_len": context_length,
            }),
            // The epoch is Anthropic's way to say that the date of release is unknown.
            Self::Anthropic => json!({
                "id": name, "type": "model", "display_name": name, "lifecycle": "active",
                "created_at": "1970-01-01T00:00:00Z", "max_input_tokens": context_length,
            }),
        }
    }

    pub fn models(self, profile: &Profile) -> Value {
        let (data, name) = ([self.model(profile)], &profile.name);
        match self {
            Self::OpenAi => json!({"object": "list", "data": data}),
            Self::Anthropic => {
                json!({"data": data, "has_more": false, "first_id": name, "last_id": name})
            }
        }
    }
}

pub(super) fn openai_error(error: &ApiError) -> Value {
    let (code, param) = match error {
        ApiError::Invalid { pointer, .. } => (None, parameter_name(pointer)),
        ApiError::ContextExceeded(_) => (Some("context_length_exceeded"), None),
        ApiError::Unauthorized => (Some("invalid_api_key"), None),
        ApiError::UnknownModel { .. } => (Some("model_not_found"), Some("model".into())),
        ApiError::QueueFull => (Some("rate_limit_exceeded"), None),
        _ => (None, None),
    };
    let kind = match status(error).as_u16() {
        429 => "rate_limit_error",
        500.. => "server_error",
        _ => "invalid_request_error",
    };
    json!({"message": error.to_string(), "type": kind, "param": param, "code": code})
}

/// OpenAI writes `/messages/0/role` as `messages[0].role`.
fn parameter_name(pointer: &str) -> Option<String> {
    let mut steps = pointer.split('/').skip(1);
    let first = steps.next()?.to_owned();
    Some(steps.fold(first, |name, step| match step.parse::<usize>() {
        Ok(index) => format!("{name}[{index}]"),
        Err(_) => format!("{name}.{step}"),
    }))
}

fn anthropic_error(error: &ApiError) -> Value {
    let kind = match status(error).as_u16() {
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        503 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    let mut body = json!({"type": kind, "message": error.to_string()});
    // The SDK's tool runner asks for a thread, and does without one on seeing this code.
    if let ApiError::NoThreads = error {
        body["details"] = json!({"error_code": "thread_unsupported_request"});
    }
    body
}
