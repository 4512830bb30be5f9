//! Where a server listens, whom it answers, and how much it takes on.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::{NonZeroU16, NonZeroUsize};
use std::time::Duration;

use crate::error::ServeError;

/// How a [`Server`](crate::Server) runs.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Where to listen. Any address but loopback needs a key.
    pub address: SocketAddr,
    /// What clients must send, if anything.
    pub api_key: Option<ApiKey>,
    /// The most tokens in a prompt and its reply together, if the model's own context is longer.
    pub context_length: NonZeroUsize,
    /// The limit for a reply whose request sets none.
    pub max_tokens: NonZeroUsize,
    /// How many replies are written at once.
    pub parallel: NonZeroU16,
    /// How many more requests may be compiling or waiting.
    pub queue: u16,
    /// The largest request body.
    pub max_body_bytes: usize,
    /// How long replies may go on once the server is told to stop.
    pub grace: Duration,
}

impl Settings {
    /// Port 8000 on loopback, with no key.
    pub const DEFAULT: Self = Self {
        address: SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8000),
        api_key: None,
        context_length: NonZeroUsize::new(8192).unwrap(),
        max_tokens: NonZeroUsize::new(2048).unwrap(),
        parallel: NonZeroU16::new(4).unwrap(),
        queue: 32,
        max_body_bytes: 2 << 20,
        // Container runtimes wait ten seconds before they kill.
        grace: Duration::from_secs(8),
    };
}

/// A secret that clients must send. Only its hash is kept.
#[derive(Clone)]
pub struct ApiKey(blake3::Hash);

impl ApiKey {
    /// The key must be able to stand in an HTTP header.
    pub fn new(key: &str) -> Result<Self, ServeError> {
        let is_usable = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic());
        is_usable.then(|| Self(blake3::hash(key.as_bytes()))).ok_or(ServeError::UnusableKey)
    }

    /// BLAKE3 compares hashes in constant time, so timing reveals nothing, not even the length.
    pub(crate) fn matches(&self, given: &[u8]) -> bool {
        self.0 == blake3::hash(given)
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ApiKey").finish_non_exhaustive()
    }
}
