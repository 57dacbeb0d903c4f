//! Helpers for work that crosses threads.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Runs git or file work on a thread of its own, so that timers and signals are still served meanwhile.
///
/// If the work panics, the caller gets that as an I/O error and can still write its receipt.
pub async fn blocking<T, E>(work: impl FnOnce() -> Result<T, E> + Send + 'static) -> Result<T, E>
where
    T: Send + 'static,
    E: From<io::Error> + Send + 'static,
{
    tokio::task::spawn_blocking(work).await.map_err(io::Error::from)?
}

/// Locks a mutex even if a thread panicked while holding it. No mutex here guards data that could be left half written.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
