//! The threads that run the model.
//!
//! An allocator keeps freed memory for the thread that used it. On tokio's blocking pool, attention
//! caches would pass through ever more threads, and the process would grow with each.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;

type Task = Box<dyn FnOnce() + Send>;

/// The threads end when this is dropped.
pub(super) struct Workers(Sender<Task>);

impl Workers {
    pub(super) fn new(count: usize) -> io::Result<Self> {
        let (sender, tasks) = mpsc::channel();
        let tasks = Arc::new(Mutex::new(tasks));
        for _ in 0..count {
            let tasks = tasks.clone();
            thread::Builder::new().name("model".into()).spawn(move || {
                while let Some(task) = next(&tasks) {
                    // A panic costs one reply, and not the thread.
                    _ = catch_unwind(AssertUnwindSafe(task));
                }
            })?;
        }
        Ok(Self(sender))
    }

    pub(super) fn run(&self, task: impl FnOnce() + Send + 'static) {
        self.0.send(Box::new(task)).expect("the threads outlive the sender");
    }
}

fn next(tasks: &Mutex<Receiver<Task>>) -> Option<Task> {
    tasks.lock().ok()?.recv().ok()
}
