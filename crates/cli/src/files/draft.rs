//! A file that takes the place of another whole or not at all, and leaves nothing behind.

use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::NamedTempFile;

pub const BUFFER: usize = 1 << 16;

pub struct Replacement {
    draft: BufWriter<NamedTempFile>,
    target: PathBuf,
}

impl Replacement {
    /// An empty file beside `target`, with the permissions and, if that is allowed, the owner that
    /// it has.
    pub fn of(target: PathBuf, existing: Option<&Metadata>) -> io::Result<Self> {
        // The lock holds a signal back until the draft has a name by which to remove it.
        let name = Arc::new(Mutex::new(PathBuf::new()));
        let mut unnamed = name.lock().unwrap_or_else(PoisonError::into_inner);
        #[cfg(unix)]
        remove_on_signal(Arc::clone(&name))?;
        let draft =
            tempfile::Builder::new().make_in(folder_of(&target), |path| File::create_new(path))?;
        *unnamed = draft.path().into();
        if let Some(existing) = existing {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                _ = fchown(&draft, Some(existing.uid()), Some(existing.gid()));
            }
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self {
            draft: BufWriter::with_capacity(BUFFER, draft),
            target,
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.draft.write_all(bytes)
    }

    /// Puts it in place. Waiting for the disk is only worth it if the old file `is_only_source`.
    pub fn commit(self, is_only_source: bool) -> io::Result<()> {
        let draft = self.draft.into_inner()?;
        if is_only_source {
            draft.as_file().sync_all()?;
        }
        Ok(draft.persist(self.target).map(drop)?)
    }
}

pub fn folder_of(path: &Path) -> &Path {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
    folder.unwrap_or(Path::new("."))
}

/// A signal runs no destructor. The process still dies of it, so that a shell's loop stops too.
/// A hangup is left alone, as catching it would undo `nohup`.
#[cfg(unix)]
fn remove_on_signal(path: Arc<Mutex<PathBuf>>) -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    let watch = move || {
        for signal in &mut signals {
            _ = std::fs::remove_file(&*path.lock().unwrap_or_else(PoisonError::into_inner));
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}
