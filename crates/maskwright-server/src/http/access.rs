//! Who may use the server.

use std::net::IpAddr;

use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue};

use crate::error::ApiError;
use crate::settings::ApiKey;

/// With a key, a request must carry it. Without one, programs on this machine may connect, but web
/// pages in its browser may not. A page is known by its `Origin` header, or by a `Host` that is not
/// loopback (DNS rebinding).
pub(super) fn check(key: Option<&ApiKey>, headers: &HeaderMap) -> Result<(), ApiError> {
    match key {
        Some(key) if given_keys(headers).any(|given| key.matches(given)) => Ok(()),
        Some(_) => Err(ApiError::Unauthorized),
        None if !headers.contains_key(ORIGIN) && headers.get(HOST).is_none_or(is_local) => Ok(()),
        None => Err(ApiError::Forbidden),
    }
}

fn given_keys(headers: &HeaderMap) -> impl Iterator<Item = &[u8]> {
    let bearer = headers.get(AUTHORIZATION).and_then(|value| {
        let (scheme, key) = value.to_str().ok()?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then_some(key.trim().as_bytes())
    });
    bearer.into_iter().chain(headers.get("x-api-key").map(HeaderValue::as_bytes))
}

fn is_local(host: &HeaderValue) -> bool {
    Authority::try_from(host.as_bytes()).is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}
