//! Reads a request's body, within a size and a time.

use std::time::Duration;

use axum::body::{BodyDataStream, HttpBody};
use futures_util::StreamExt;
use tokio::time::timeout;

use crate::error::ApiError;

const TIME_LIMIT: Duration = Duration::from_secs(30);

pub(super) async fn read(body: &mut BodyDataStream, limit: usize) -> Result<Vec<u8>, ApiError> {
    let too_large = || Err(ApiError::BodyTooLarge { limit });
    if HttpBody::size_hint(body).lower() > limit as u64 {
        return too_large();
    }
    let collect = async {
        let mut bytes = Vec::new();
        while let Some(chunk) = body.next().await {
            let broken = |error| ApiError::BadRequest(format!("cannot read the body: {error}"));
            bytes.extend_from_slice(&chunk.map_err(broken)?);
            if bytes.len() > limit {
                return too_large();
            }
        }
        Ok(bytes)
    };
    timeout(TIME_LIMIT, collect).await.unwrap_or(Err(ApiError::BodyTimeout))
}

/// Lets a refused client finish sending. Many read no reply until then, and would report a broken
/// connection in place of the refusal.
pub(super) fn discard(mut body: BodyDataStream) {
    tokio::spawn(timeout(TIME_LIMIT, async move { while let Some(Ok(_)) = body.next().await {} }));
}
