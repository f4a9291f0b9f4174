//! Ends a process group when the harness is gone, even if that was killed outright.
//!
//! An idle target ends with its standard input, but a busy one never looks there. So a shell waits
//! on a pipe whose other end only the harness has.

use std::io;
use std::process::{Command, Stdio};

use process_wrap::std::{ChildWrapper, CommandWrap, ProcessGroup};

pub(crate) struct Reaper(Box<dyn ChildWrapper>);

impl Reaper {
    pub fn of_group(leader: u32) -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        command
            .args([
                "-c",
                r#"read -r _; kill -s KILL -- "-$0""#,
                &leader.to_string(),
            ])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        // In a group of its own, it outlives a kill of the harness's.
        let mut command = CommandWrap::from(command);
        command.wrap(ProcessGroup::leader()).spawn().map(Self)
    }
}

impl Drop for Reaper {
    /// It must not act once the group's number may be another's.
    fn drop(&mut self) {
        _ = self.0.start_kill();
        _ = self.0.wait();
    }
}
