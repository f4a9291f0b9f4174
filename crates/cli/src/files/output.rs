//! Where results go: a stream, or a file that is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use trimcheck_harness::terminal_safe;

use super::draft::{BUFFER, Replacement, folder_of};
use super::overwrite::{is_input, may_feed_a_pipe, may_hold_requests};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Writes a line to standard error. If that is closed, there is nobody to tell.
pub fn warn(line: &str) {
    _ = writeln!(io::stderr(), "{}", terminal_safe(line));
}

enum Sink {
    Stream(BufWriter<Box<dyn Write>>),
    Terminal(BufWriter<Box<dyn Write>>),
    File(Replacement),
}

impl Sink {
    fn stream(stream: impl Write + IsTerminal + 'static) -> Self {
        let kind = if stream.is_terminal() {
            Self::Terminal
        } else {
            Self::Stream
        };
        kind(BufWriter::with_capacity(BUFFER, Box::new(stream)))
    }

    /// A symbolic link stays, and the file that it names is replaced or made.
    fn open(path: &Path) -> io::Result<Self> {
        let existing = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
        let mut target = PathBuf::new();
        for step in std::iter::successors(Some(path.into()), follow).take(MOST_LINKS + 1) {
            if let Some(descriptor) = Self::descriptor(&step) {
                return descriptor;
            }
            target = step;
        }
        match existing {
            Some(device) if !device.is_file() => File::create(path).map(Self::stream),
            _ => Replacement::of(target, existing.as_ref()).map(Self::File),
        }
    }

    /// `/dev/fd/N` and its like stand for a stream that is open, not for the file behind it.
    fn descriptor(path: &Path) -> Option<io::Result<Self>> {
        let folder = fs::canonicalize(folder_of(path)).ok()?;
        if folder != Path::new("/dev/fd")
            && !(folder.starts_with("/proc") && folder.ends_with("fd"))
        {
            return None;
        }
        let is_ours = fs::canonicalize("/dev/fd").is_ok_and(|ours| ours == folder);
        Some(match path.file_name()?.to_str() {
            Some("1") if is_ours => Ok(Self::stream(io::stdout())),
            Some("2") if is_ours => Ok(Self::stream(io::stderr())),
            _ => File::options().append(true).open(path).map(Self::stream),
        })
    }
}

pub struct Destination {
    sink: Sink,
    name: String,
    /// It gets the requests themselves, and not a report on them.
    pub takes_requests: bool,
    /// Replacing it could destroy the only copy of the input.
    pub may_be_input: bool,
}

impl Destination {
    pub fn open(path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self, String> {
        let Some(path) = path.filter(|path| path.as_os_str() != "-") else {
            return Ok(Self {
                sink: Sink::stream(io::stdout()),
                name: "standard output".into(),
                takes_requests: true,
                may_be_input: false,
            });
        };
        let name = path.display().to_string();
        let sink = Sink::open(path).map_err(|error| format!("cannot write {name}: {error}"))?;
        let (is_replaced, is_input) = (matches!(sink, Sink::File(_)), is_input(path, inputs));
        if is_input && !is_replaced {
            return Err(format!(
                "{name} leads to an input, which would grow as it is read"
            ));
        }
        Ok(Self {
            sink,
            name,
            takes_requests: true,
            may_be_input: is_replaced && (is_input || may_feed_a_pipe(path, inputs)),
        })
    }

    /// For a command whose output is a report, which must never take the place of a request.
    pub fn open_for_report(path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self, String> {
        let opened = Self::open(path, inputs)?;
        if let Some(path) = path.filter(|_| opened.may_be_input) {
            let name = &opened.name;
            if is_input(path, inputs) {
                return Err(format!(
                    "{name} is an input, and this command's report would replace it"
                ));
            }
            if may_hold_requests(path).map_err(|error| format!("cannot read {name}: {error}"))? {
                return Err(format!(
                    "{name} is no earlier report, and may be where the piped input comes from; \
                     remove it first, or give --output another name"
                ));
            }
        }
        Ok(Self {
            takes_requests: false,
            may_be_input: false,
            ..opened
        })
    }

    /// Writes part of a document. Only a file keeps its byte order mark: parsers refuse one.
    pub fn write_document(&mut self, bytes: &[u8]) -> io::Result<()> {
        let unmarked = bytes.strip_prefix("\u{feff}".as_bytes());
        let is_file = matches!(self.sink, Sink::File(_));
        self.write_all(unmarked.filter(|_| !is_file).unwrap_or(bytes))
    }

    pub fn excuse(&self, result: io::Result<()>) -> Result<(), String> {
        excuse(&self.name, result)
    }

    /// Puts the file in place. Without this call, it stays as it was.
    pub fn commit(mut self) -> Result<(), String> {
        let result = match self.sink {
            Sink::File(file) => file.commit(self.may_be_input),
            _ => self.flush(),
        };
        excuse(&self.name, result)
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.sink {
            Sink::File(file) => file.write(bytes),
            Sink::Stream(stream) => stream.write_all(bytes),
            Sink::Terminal(terminal) => String::from_utf8_lossy(bytes)
                .split_inclusive(['\n', '\r', '\t'])
                .try_for_each(|piece| {
                    let (words, space) =
                        piece.split_at(piece.trim_end_matches(['\n', '\r', '\t']).len());
                    write!(terminal, "{}{space}", terminal_safe(words))
                }),
        }
        .map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut self.sink {
            Sink::Stream(stream) | Sink::Terminal(stream) => stream.flush(),
            Sink::File(_) => Ok(()),
        }
    }
}

/// A reader that has stopped reading is no failure.
fn excuse(name: &str, result: io::Result<()>) -> Result<(), String> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write {name}: {error}"))
        }
        _ => Ok(()),
    }
}
