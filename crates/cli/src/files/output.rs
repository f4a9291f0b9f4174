//! Where results go: standard output, or a file that is replaced whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use same_file::{Handle, is_same_file};
use tempfile::NamedTempFile;
use trimcheck_harness::terminal_safe;

const BUFFER: usize = 1 << 16;

/// Writes a line to standard error. If that is closed, there is nobody to tell.
pub fn warn(line: &str) {
    _ = writeln!(io::stderr(), "{}", terminal_safe(line));
}

enum Sink {
    Stream(BufWriter<Box<dyn Write>>),
    Terminal,
    /// A draft beside the file that it will become.
    File(BufWriter<NamedTempFile>, PathBuf),
}

pub struct Destination {
    sink: Sink,
    name: String,
    /// Replacing it could destroy the only copy of the input.
    pub may_be_input: bool,
}

impl Destination {
    pub fn open(path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self, String> {
        let stream = |stream| Sink::Stream(BufWriter::with_capacity(BUFFER, stream));
        let Some(path) = path.filter(|path| path.as_os_str() != "-") else {
            let sink = if io::stdout().is_terminal() {
                Sink::Terminal
            } else {
                stream(Box::new(io::stdout()))
            };
            return Ok(Self {
                sink,
                name: "standard output".into(),
                may_be_input: false,
            });
        };
        let name = path.display().to_string();
        let existing = fs::metadata(path).ok();
        let sink = if existing
            .as_ref()
            .is_some_and(|existing| !existing.is_file())
        {
            File::create(path).map(|device| stream(Box::new(device)))
        } else {
            // A symbolic link stays, and the file that it names is replaced.
            let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
            draft_of(&target, existing.as_ref())
                .map(|draft| Sink::File(BufWriter::with_capacity(BUFFER, draft), target))
        };
        let has_content = existing.is_some_and(|existing| existing.is_file() && existing.len() > 0);
        let may_be_input = has_content && inputs.iter().any(|input| may_read(input, path));
        Ok(Self {
            sink: sink.map_err(|error| format!("cannot write {name}: {error}"))?,
            name,
            may_be_input,
        })
    }

    /// For a command whose output is a report, which must never take the place of a request.
    pub fn open_for_report(path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self, String> {
        let is_input = |path: &&Path| inputs.iter().any(|input| reads(input, path));
        match path.filter(is_input) {
            Some(path) => Err(format!(
                "{} is an input, and this command's report would replace it",
                path.display()
            )),
            None => Self::open(path, &[]),
        }
    }

    /// Writes part of a document. Only a file keeps its byte order mark: parsers refuse one.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let unmarked = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        match &mut self.sink {
            Sink::File(file, _) => file.write_all(bytes),
            Sink::Stream(stream) => stream.write_all(unmarked),
            Sink::Terminal => {
                let (text, mut terminal) = (String::from_utf8_lossy(unmarked), io::stdout().lock());
                text.split_inclusive(['\n', '\r', '\t'])
                    .try_for_each(|piece| {
                        let (words, space) =
                            piece.split_at(piece.trim_end_matches(['\n', '\r', '\t']).len());
                        write!(terminal, "{}{space}", terminal_safe(words))
                    })
            }
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        match &mut self.sink {
            Sink::Stream(stream) => stream.flush(),
            Sink::Terminal => io::stdout().flush(),
            Sink::File(..) => Ok(()),
        }
    }

    /// A reader that has stopped reading is no failure.
    pub fn excuse(&self, result: io::Result<()>) -> Result<(), String> {
        match result {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(format!("cannot write {}: {error}", self.name))
            }
            _ => Ok(()),
        }
    }

    /// Puts the file in place. Without this call, it stays as it was.
    pub fn commit(mut self) -> Result<(), String> {
        let result =
            self.flush().and_then(
                |()| match std::mem::replace(&mut self.sink, Sink::Terminal) {
                    Sink::File(draft, target) => {
                        let draft = draft.into_inner()?;
                        // Waiting for the disk is only worth it where the old file is the only source.
                        if self.may_be_input {
                            draft.as_file().sync_all()?;
                        }
                        Ok(draft.persist(target).map(drop)?)
                    }
                    _ => Ok(()),
                },
            );
        self.excuse(result)
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

/// An empty file beside `target`, with the permissions and, if that is allowed, the owner that it has.
fn draft_of(target: &Path, existing: Option<&Metadata>) -> io::Result<NamedTempFile> {
    let folder = target
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    let draft = tempfile::Builder::new().make_in(folder.unwrap_or(Path::new(".")), |path| {
        File::create_new(path)
    })?;
    if let Some(existing) = existing {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            _ = fchown(&draft, Some(existing.uid()), Some(existing.gid()));
        }
        draft.as_file().set_permissions(existing.permissions())?;
    }
    Ok(draft)
}

fn reads(input: &Path, path: &Path) -> bool {
    if input.as_os_str() == "-" {
        path.is_file()
            && matches!((Handle::stdin(), Handle::from_path(path)), (Ok(stdin), Ok(file)) if stdin == file)
    } else {
        input.is_file() && path.is_file() && is_same_file(input, path).unwrap_or(false)
    }
}

/// What comes through a pipe may come from anywhere.
fn may_read(input: &Path, path: &Path) -> bool {
    input.as_os_str() == "-" || !input.is_file() || reads(input, path)
}
