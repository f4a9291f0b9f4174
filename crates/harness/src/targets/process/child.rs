//! A child process that is spoken to in lines, and can neither block nor outlive the harness.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

/// An answer may be this much longer than four times its request.
const LINE_SLACK: usize = 16 << 20;
const STDERR_BYTES: usize = 4096;
const STDERR_LINES: usize = 12;
/// How soon a wait notices Ctrl-C, or a death that left the pipes open.
const TICK: Duration = Duration::from_millis(50);

/// Why no line came.
pub(super) enum Silence {
    /// How it ended.
    Died(String),
    TimedOut,
    /// A line passed this many bytes.
    Flooded(usize),
    Interrupted,
}

pub(super) struct Child {
    process: std::process::Child,
    stdin: ChildStdin,
    stdout: ChildStdout,
    stderr: Option<ChildStderr>,
    /// Output that is not yet a whole line, or not yet looked at.
    unread: Vec<u8>,
    stderr_tail: Vec<u8>,
    chunk: Box<[u8]>,
}

impl Child {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        // A group of its own lets one signal reach whatever it starts, and keeps Ctrl-C from it.
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        let mut process = command.spawn()?;
        let pipes = (
            process.stdin.take(),
            process.stdout.take(),
            process.stderr.take(),
        );
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        for pipe in [stdin.as_fd(), stdout.as_fd(), stderr.as_fd()] {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        let (unread, stderr_tail, chunk) = (Vec::new(), Vec::new(), vec![0; 1 << 16].into());
        Ok(Self {
            process,
            stdin,
            stdout,
            stderr: Some(stderr),
            unread,
            stderr_tail,
            chunk,
        })
    }

    /// Sends `request` and returns the first line that `is_answer` accepts. Writing is under the
    /// deadline too, and standard error is drained throughout.
    pub fn exchange(
        &mut self,
        mut request: &[u8],
        timeout: Duration,
        stop: &AtomicBool,
        mut is_answer: impl FnMut(&[u8]) -> bool,
    ) -> Result<Vec<u8>, Silence> {
        let (began, longest) = (Instant::now(), LINE_SLACK + 4 * request.len());
        let mut searched = 0;
        self.stderr_tail.clear();
        loop {
            let mut start = 0;
            while let Some(end) = self.unread[searched..]
                .iter()
                .position(|&byte| byte == b'\n')
            {
                let line = self.unread[start..searched + end].trim_ascii();
                searched += end + 1;
                start = searched;
                if !line.is_empty() && is_answer(line) {
                    let line = line.to_vec();
                    self.unread.drain(..start);
                    return Ok(line);
                }
            }
            self.unread.drain(..start);
            searched = self.unread.len();
            if searched > longest {
                return Err(Silence::Flooded(longest));
            }
            if stop.load(Ordering::Relaxed) {
                return Err(Silence::Interrupted);
            }
            let left = timeout
                .checked_sub(began.elapsed())
                .ok_or(Silence::TimedOut)?;
            self.pump(&mut request, left.min(TICK))?;
        }
    }

    /// Moves what can be moved through the three pipes, waiting at most `wait`.
    fn pump(&mut self, request: &mut &[u8], wait: Duration) -> Result<(), Silence> {
        if !request.is_empty() {
            match self.stdin.write(request) {
                Ok(written) => *request = &request[written..],
                Err(error) if is_transient(&error) => {}
                // It has stopped reading. What it says or does next shows why.
                Err(_) => *request = &[],
            }
        }
        let mut pipes = vec![PollFd::new(&self.stdout, PollFlags::IN)];
        pipes.extend(
            self.stderr
                .as_ref()
                .map(|stderr| PollFd::new(stderr, PollFlags::IN)),
        );
        pipes.extend((!request.is_empty()).then(|| PollFd::new(&self.stdin, PollFlags::OUT)));
        let ready = poll(&mut pipes, Timespec::try_from(wait).ok().as_ref()).unwrap_or(0);
        let stderr_is_ready = pipes.get(1).is_some_and(|pipe| !pipe.revents().is_empty());
        if stderr_is_ready {
            self.read_stderr();
        }
        let has_exited = ready == 0 && matches!(self.process.try_wait(), Ok(Some(_)));
        match self.stdout.read(&mut self.chunk) {
            Ok(read) if read > 0 => self.unread.extend_from_slice(&self.chunk[..read]),
            Err(error) if is_transient(&error) && !has_exited => {}
            _ => return Err(Silence::Died(self.cause_of_death())),
        }
        Ok(())
    }

    /// Whether there may be more.
    fn read_stderr(&mut self) -> bool {
        match self
            .stderr
            .as_mut()
            .map(|stderr| stderr.read(&mut self.chunk))
        {
            Some(Ok(read)) if read > 0 => {
                self.stderr_tail.extend_from_slice(&self.chunk[..read]);
                self.stderr_tail
                    .drain(..self.stderr_tail.len().saturating_sub(STDERR_BYTES));
                return true;
            }
            Some(Err(error)) if is_transient(&error) => {}
            _ => self.stderr = None,
        }
        false
    }

    fn cause_of_death(&mut self) -> String {
        // The pipes close a moment before the exit status is there.
        for _ in 0..500 {
            if let Ok(Some(status)) = self.process.try_wait() {
                return format!("ended with {status}");
            }
            self.read_stderr();
            std::thread::sleep(Duration::from_millis(1));
        }
        "closed its standard output".into()
    }

    /// Ends the process, and gives the last lines it wrote to standard error since the last request.
    pub fn last_words(mut self) -> String {
        self.kill();
        // Bounded, as something that left the group could keep writing.
        let _ = (0..32).all(|_| self.read_stderr());
        let text = String::from_utf8_lossy(&self.stderr_tail);
        let lines: Vec<&str> = text.trim_end().lines().collect();
        lines[lines.len().saturating_sub(STDERR_LINES)..].join("\n")
    }

    fn kill(&mut self) {
        // These fail only if nothing is left to kill.
        let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
    )
}
