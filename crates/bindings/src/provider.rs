//! The mock provider, in a caller's own test.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::Value;
use trimcheck::{Notice, Serving, serve_resident};
use trimcheck_targets::Language;

/// It listens until it is finished.
pub struct ResidentProvider(Mutex<ProviderLog>);

struct ProviderLog {
    serving: Option<Serving>,
    notices: Vec<Notice>,
}

impl ResidentProvider {
    /// `options` are those of `serve`, as a JSON object. Also gives its `url` and `environment`, as one.
    ///
    /// # Errors
    ///
    /// If an option is wrong, or the port is taken.
    pub fn start(language: Language, options: &str) -> Result<(Self, String), String> {
        let serving = serve_resident(language, options)?;
        let about = serving.about().to_string();
        let log = ProviderLog {
            serving: Some(serving),
            notices: Vec::new(),
        };
        Ok((Self(Mutex::new(log)), about))
    }

    fn caught_up(&self) -> MutexGuard<'_, ProviderLog> {
        let mut log = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        while let Some(notice) =
            (log.serving.as_mut()).and_then(|it| it.next_within(Duration::ZERO))
        {
            log.notices.push(notice);
        }
        log
    }

    /// The verdict on each request so far, as a JSON list.
    pub fn requests(&self) -> String {
        let log = self.caught_up();
        let all = log.notices.iter().map(|it| &it.json);
        Value::from_iter(all.filter(|it| it["request"].is_number()).cloned()).to_string()
    }

    /// Stops it. Gives the command's exit code, and what it would have said of all but the good requests.
    pub fn finish(&self) -> (u8, String) {
        let mut log = self.caught_up();
        let Some((status, last)) = log.serving.take().map(|it| it.conclusion()) else {
            return (0, String::new());
        };
        let is_news = |it: &&Notice| it.is_refusal || it.json["request"].is_null();
        let lines = log.notices.iter().filter(is_news).map(|it| &*it.text);
        (
            status as u8,
            Vec::from_iter(lines.chain([&*last])).join("\n"),
        )
    }
}
