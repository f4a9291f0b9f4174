//! A run of `verify` or `replay`. The search has a thread of its own, and the package fetches each
//! request and calls the function, on the caller's thread and in the caller's event loop.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use trimcheck::{Conclusion, Status, run_resident};
use trimcheck_targets::{Errand, Language, Mailbox};

/// How soon the package gets to look for an interrupt.
const TICK: Duration = Duration::from_millis(50);
const STACK_BYTES: usize = 8 << 20;

/// A run that is under way.
pub struct ResidentRun(Mutex<Option<Underway>>);

struct Underway {
    errands: Receiver<Errand>,
    replies: Sender<Option<String>>,
    stop: Arc<AtomicBool>,
    thread: JoinHandle<Conclusion>,
}

impl ResidentRun {
    /// `call` is as for [`run_resident`].
    ///
    /// # Errors
    ///
    /// If no thread can be started.
    pub fn start(language: Language, call: String) -> io::Result<Self> {
        let ((errands, to_do), (done, replies)) = (mpsc::channel(), mpsc::channel());
        let (mailbox, stop) = (Mailbox { errands, replies }, Arc::default());
        let to_stop = Arc::clone(&stop);
        let work = move || run_resident(language, &call, mailbox, to_stop);
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(work)?;
        let underway = Underway {
            errands: to_do,
            replies: done,
            stop,
            thread,
        };
        Ok(Self(Mutex::new(Some(underway))))
    }

    /// The next line for the shim and the seconds that it may take, with an empty line if there is
    /// none yet. Nothing once the run is over.
    pub fn fetch(&self) -> Option<(String, f64)> {
        match self.0.lock().ok()?.as_ref()?.errands.recv_timeout(TICK) {
            Ok(errand) => Some((errand.line, errand.timeout.as_secs_f64())),
            Err(RecvTimeoutError::Timeout) => Some(Default::default()),
            Err(RecvTimeoutError::Disconnected) => None,
        }
    }

    /// Hands in the shim's line, or nothing if the time ran out.
    pub fn reply(&self, line: Option<String>) {
        if let Ok(Some(underway)) = self.0.lock().as_deref() {
            // If the run is over, the next fetch says so.
            _ = underway.replies.send(line);
        }
    }

    /// Ends the run if it is not over. Gives the command's exit code, the report, and that as JSON.
    pub fn finish(&self) -> (u8, String, Option<String>) {
        let underway = self.0.lock().ok().and_then(|mut it| it.take());
        let conclusion = underway.and_then(
            |Underway {
                 errands,
                 replies,
                 stop,
                 thread,
             }| {
                stop.store(true, Ordering::Relaxed);
                drop((errands, replies));
                thread.join().ok()
            },
        );
        match conclusion {
            Some(Conclusion { status, text, json }) => (status as u8, text, json),
            None => (Status::CouldNotRun as u8, "the run broke down".into(), None),
        }
    }
}
