//! A child process that is spoken to in lines, and can neither block nor outlive the harness.
//!
//! Each of its pipes has a thread, so that waiting for it is waiting on a channel, with a deadline.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use process_wrap::std::{ChildWrapper, CommandWrap};
use trimcheck_harness::{Breakdown, Error, Patience};

/// An answer may be this much longer than four times its request.
const LINE_SLACK: usize = 16 << 20;
const STDERR_BYTES: usize = 4096;
const STDERR_LINES: usize = 12;
/// How long after a death its exit status and its last output may still come.
const GRACE: Duration = Duration::from_millis(500);
/// Sent down the child's own standard error before a request, so that it arrives in order with
/// what the child wrote there.
const NEXT_REQUEST: &[u8] = b"\0next request\0\n";

/// Where a request stands when it is sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Turn {
    /// All before it are answered, so what was logged until now is not about it.
    Alone,
    Behind,
    /// The child has enough in hand for its answers to be left a moment.
    FarBehind,
}

/// A pipe that is read less often while a flag is set. Waking its reader for each short answer
/// would take a tenth of a quick function's time.
struct Unhurried<R>(R, Arc<AtomicBool>);

impl<R: Read> Read for Unhurried<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.load(Ordering::Relaxed) {
            thread::sleep(Duration::from_micros(500));
        }
        self.0.read(buffer)
    }
}

struct KilledOnDrop(Box<dyn ChildWrapper>);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        // These fail only if nothing is left to kill.
        _ = self.0.start_kill();
        if let Ok(None) = self.0.try_wait() {
            // It may have left its group.
            _ = self.0.inner_mut().start_kill();
        }
        _ = self.0.wait();
    }
}

pub(crate) struct Child {
    process: KilledOnDrop,
    #[cfg(unix)]
    _reaper: Option<crate::reaper::Reaper>,
    stdin: Sender<(Vec<u8>, Turn)>,
    /// Lines, and the pieces of one that is not yet whole.
    stdout: Receiver<Vec<u8>>,
    /// That of the latest request.
    turn: Turn,
    is_well_supplied: Arc<AtomicBool>,
    stderr_tail: Arc<Mutex<Vec<u8>>>,
    /// Carries nothing, and is closed with standard error.
    stderr_open: Receiver<()>,
}

impl Child {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let (errors, mut marks) = io::pipe()?;
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(marks.try_clone()?);
        let mut command = CommandWrap::from(command);
        // A group of its own lets one kill reach whatever it starts.
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        // Such a job ends when the harness's handle to it is closed, however that comes about.
        #[cfg(windows)]
        command
            .wrap(process_wrap::std::KillOnDrop)
            .wrap(process_wrap::std::JobObject);

        let mut process = KilledOnDrop(command.spawn()?);
        // An image may have no shell. Its processes then end with the container.
        #[cfg(unix)]
        let _reaper = crate::reaper::Reaper::of_group(process.0.id()).ok();
        let pipes = process.0.stdin().take().zip(process.0.stdout().take());
        let (mut input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;

        let (stdin, requests) = mpsc::channel::<(Vec<u8>, Turn)>();
        // If it stops reading, what it says or does next shows why.
        in_thread(move || {
            requests
                .iter()
                .enumerate()
                .try_for_each(|(nth, (line, turn))| {
                    if nth > 0 && turn == Turn::Alone {
                        _ = marks.write_all(NEXT_REQUEST);
                    }
                    input.write_all(&line)
                })
        })?;
        let (pieces, stdout) = mpsc::sync_channel(64);
        let is_well_supplied = Arc::<AtomicBool>::default();
        let output = Unhurried(output, Arc::clone(&is_well_supplied));
        in_thread(move || read_pieces(output, |piece| pieces.send(piece.to_vec()).is_ok()))?;
        let ((is_open, stderr_open), stderr_tail) = (mpsc::channel(), Arc::default());
        let tail = Arc::clone(&stderr_tail);
        in_thread(move || {
            read_pieces(errors, |piece| keep_tail(&tail, piece));
            drop(is_open);
        })?;
        Ok(Self {
            process,
            #[cfg(unix)]
            _reaper,
            stdin,
            stdout,
            turn: Turn::Alone,
            is_well_supplied,
            stderr_tail,
            stderr_open,
        })
    }

    pub fn send(&mut self, request: Vec<u8>, turn: Turn) {
        (self.is_well_supplied).store(turn == Turn::FarBehind, Ordering::Relaxed);
        self.turn = turn;
        _ = self.stdin.send((request, turn));
    }

    /// The next line that `is_answer` accepts, for a request of so many bytes.
    pub fn receive(
        &mut self,
        request_size: usize,
        patience: Patience,
        is_answer: impl Fn(&[u8]) -> bool,
    ) -> Result<Result<Vec<u8>, Breakdown>, Error> {
        let (longest, mut line) = (LINE_SLACK + 4 * request_size, Vec::new());
        let ended = patience.wait(|wait| {
            let piece = match self.stdout.recv_timeout(wait) {
                Err(RecvTimeoutError::Timeout) => {
                    // Something that it started may hold the pipe open after its death.
                    self.process.0.try_wait().ok()??;
                    self.stdout.recv_timeout(GRACE)
                }
                piece => piece,
            };
            let Ok(piece) = piece else {
                return Some(Err(Breakdown::Died(self.cause_of_death())));
            };
            line.extend(piece);
            if line.ends_with(b"\n") {
                let whole = std::mem::take(&mut line);
                let whole = whole.trim_ascii();
                return (!whole.is_empty() && is_answer(whole)).then(|| Ok(whole.to_vec()));
            }
            (line.len() > longest).then(|| {
                let mebibytes = longest >> 20;
                Err(Breakdown::Malformed(format!(
                    "the target wrote over {mebibytes} MiB without ending the line"
                )))
            })
        })?;
        Ok(ended.unwrap_or(Err(Breakdown::TimedOut(patience.timeout))))
    }

    /// Gives it `input` and then the end of the file, and waits for its own end. The error has its
    /// last lines of output.
    pub fn run_to_end(
        mut self,
        input: Vec<u8>,
        patience: Patience,
    ) -> Result<Result<(), (Breakdown, String)>, Error> {
        _ = std::mem::replace(&mut self.stdin, mpsc::channel().0).send((input, Turn::Alone));
        let printed = Mutex::default();
        let status = patience.wait(|wait| {
            match self.stdout.recv_timeout(wait) {
                Ok(piece) => {
                    keep_tail(&printed, &piece);
                    return None;
                }
                Err(RecvTimeoutError::Disconnected) => thread::sleep(Duration::from_millis(1)),
                Err(RecvTimeoutError::Timeout) => {}
            }
            self.process.0.try_wait().ok()?
        })?;
        let breakdown = match status {
            Some(status) if status.success() => return Ok(Ok(())),
            Some(status) => Breakdown::Died(format!("ended with {status}")),
            None => Breakdown::TimedOut(patience.timeout),
        };
        let said = Some(self.last_words()).filter(|it| !it.is_empty());
        Ok(Err((
            breakdown,
            said.unwrap_or_else(|| last_lines(&printed)),
        )))
    }

    fn cause_of_death(&mut self) -> String {
        for _ in 0..GRACE.as_millis() {
            if let Ok(Some(status)) = self.process.0.try_wait() {
                return format!("ended with {status}");
            }
            thread::sleep(Duration::from_millis(1));
        }
        "closed its standard output".into()
    }

    /// Ends the process, and gives the last lines it wrote to standard error since it was last idle.
    pub fn last_words(self) -> String {
        drop((self.process, self.stdin));
        // Bounded, as something that left the group could keep the pipe open.
        _ = self.stderr_open.recv_timeout(GRACE);
        match last_lines(&self.stderr_tail) {
            lines if lines.is_empty() || self.turn == Turn::Alone => lines,
            lines => format!("its standard error, which may be about earlier cases:\n{lines}"),
        }
    }
}

fn last_lines(tail: &Mutex<Vec<u8>>) -> String {
    let tail = tail.lock().map(|tail| tail.clone()).unwrap_or_default();
    let text = String::from_utf8_lossy(&tail);
    let lines: Vec<&str> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(STDERR_LINES)..].join("\n")
}

fn keep_tail(tail: &Mutex<Vec<u8>>, piece: &[u8]) -> bool {
    let Ok(mut tail) = tail.lock() else {
        return false;
    };
    tail.extend_from_slice(piece);
    let kept = if tail.ends_with(NEXT_REQUEST) {
        0
    } else {
        STDERR_BYTES
    };
    let excess = tail.len().saturating_sub(kept);
    tail.drain(..excess);
    true
}

/// The thread ends with its pipe.
fn in_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<()> {
    thread::Builder::new().spawn(work).map(drop)
}

/// Hands on what comes, in pieces that end with a line or with what is there, until `take` declines.
fn read_pieces(pipe: impl Read, mut take: impl FnMut(&[u8]) -> bool) {
    let mut pipe = BufReader::with_capacity(1 << 16, pipe);
    loop {
        let read = match pipe.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            read => read.unwrap_or_default(),
        };
        let len = read.len();
        if len == 0 || !read.split_inclusive(|&byte| byte == b'\n').all(&mut take) {
            return;
        }
        pipe.consume(len);
    }
}
