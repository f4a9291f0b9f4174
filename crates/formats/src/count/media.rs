//! What a file costs: an image, a document, a sound or a video.

use trimcheck_json::Json;

use super::payload::Payload;
use super::{Certainty, Counter, Tally, duration, image};
use crate::history::Request;
use crate::tariff::media::{Detail, FILE_FRAME, PAGE_TEXT, SOUND_SECOND, VIDEO_FRAME, Vision};

/// Low rates, so that a length that is worked out from a size errs high: 16 and 100 kbit/s.
const SOUND_BYTES_A_SECOND: u64 = 2000;
const VIDEO_BYTES_A_SECOND: u64 = 12_500;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Medium {
    Image,
    Sound,
    Video,
    Text,
}

/// What a block says about its file. Formats keep this at different depths.
pub(super) struct FileHints {
    medium: Option<Medium>,
    detail: Detail,
    frames_a_second: u64,
}

impl FileHints {
    pub fn new(block: Json, detail: Detail, is_image: bool) -> Self {
        let mut hints = Self {
            medium: is_image.then_some(Medium::Image),
            detail,
            frames_a_second: 1,
        };
        hints.read(block);
        hints
    }

    fn read(&mut self, block: Json) {
        for (key, value) in block.members().filter(|(_, it)| !it.is_null()) {
            let is_any = |keys: &[&str]| keys.iter().any(|it| key.is_key(it));
            if is_any(&["detail", "imageDetail", "mediaResolution"]) {
                self.detail = detail_of(value.get("level").unwrap_or(value));
            } else if key.is("fps") {
                let rate = value.text().parse().unwrap_or(1.0_f64);
                self.frames_a_second = (rate.ceil() as u64).clamp(1, 60);
            } else if value.is_object() {
                self.medium = self.medium.or(medium_of(&key.text()));
                self.read(value);
            } else if is_any(&[
                "type",
                "mimeType",
                "mediaType",
                "format",
                "file_data",
                "url",
                "data",
            ]) {
                self.medium = self.medium.or(medium_of(&value.text()));
            }
        }
    }
}

/// What a request asks for all its files.
pub(super) fn general_detail(request: &Request) -> Detail {
    let general = request.any_path(&[
        &["generationConfig", "mediaResolution"],
        &["config", "mediaResolution"],
    ]);
    general.map_or(Detail::Auto, detail_of)
}

/// From `low`, `MEDIA_RESOLUTION_LOW` and the like.
fn detail_of(value: Json) -> Detail {
    match value
        .text()
        .to_ascii_lowercase()
        .trim_start_matches("media_resolution_")
    {
        "low" => Detail::Low,
        "medium" => Detail::Medium,
        "high" => Detail::High,
        "original" | "ultra_high" => Detail::Original,
        _ => Detail::Auto,
    }
}

/// From a media type, a data URL, a block's type or key, or Bedrock's name for a format.
fn medium_of(name: &str) -> Option<Medium> {
    let name = name
        .trim_start_matches("data:")
        .trim_start_matches("input_");
    match name.split(|it: char| !it.is_ascii_lowercase()).next()? {
        "image" => Some(Medium::Image),
        "audio" => Some(Medium::Sound),
        "video" => Some(Medium::Video),
        "text" | "txt" | "csv" | "md" | "html" => Some(Medium::Text),
        _ => None,
    }
}

impl Counter<'_, '_> {
    pub(super) fn file(&self, payload: &Payload, hints: &FileHints) -> Tally {
        let text = |text: &str| Tally::estimate(self.text(text), FILE_FRAME);
        let fixed = |tokens| Tally::estimate(0, tokens);
        match (payload, hints.medium, self.media_tokens) {
            (Payload::Text(it), None | Some(Medium::Text), _) => text(it),
            (Payload::Binary(it), Some(Medium::Text), _) => text(&String::from_utf8_lossy(it)),
            (.., Some(flat)) => fixed(flat),
            (&Payload::Image(width, height), ..) => fixed(self.image((width, height), hints)),
            (Payload::Pdf(bytes), ..) => self
                .pdf(bytes, hints)
                .unwrap_or_else(|| self.opaque(bytes, hints)),
            (_, Some(Medium::Image), _) => fixed(self.image(image::LARGE, hints)),
            (Payload::Text(it), ..) => text(it),
            (Payload::Binary(bytes), medium, _) => {
                let (bytes_a_second, frames) = match medium {
                    Some(Medium::Sound) => (SOUND_BYTES_A_SECOND, 0),
                    None if !duration::is_timed(bytes) => return self.opaque(bytes, hints),
                    _ => (VIDEO_BYTES_A_SECOND, hints.frames_a_second),
                };
                let by_size = (bytes.len() as u64).div_ceil(bytes_a_second);
                let seconds = duration::seconds(bytes).unwrap_or(by_size);
                fixed(FILE_FRAME + seconds * (SOUND_SECOND + frames * VIDEO_FRAME))
            }
        }
    }

    /// A file that is given by its id or address. Only an image's price has a limit.
    pub(super) fn absent_file(&self, hints: &FileHints) -> Tally {
        let guess = match hints.medium {
            Some(Medium::Image) => self.image(image::LARGE, hints),
            _ => self.page(hints) + PAGE_TEXT,
        };
        lower_bound(self.media_tokens.unwrap_or(guess))
    }

    /// A file that could not be read. It is probably compressed, so its size is no limit.
    fn opaque(&self, bytes: &[u8], hints: &FileHints) -> Tally {
        lower_bound((bytes.len() as u64 / 4).max(self.page(hints) + PAGE_TEXT))
    }

    fn image(&self, size: (u64, u64), hints: &FileHints) -> u64 {
        let formulas = self.tariff.media.image.iter();
        formulas
            .map(|it| image::price(it, size, hints.detail))
            .max()
            .unwrap_or(0)
    }

    fn page(&self, hints: &FileHints) -> u64 {
        let raised = self.tariff.media.image.iter().map(|vision| match vision {
            Vision::Levels(levels) if hints.detail != Detail::Auto => levels[hints.detail as usize],
            _ => 0,
        });
        raised.fold(self.tariff.media.page, u64::max)
    }

    #[cfg(feature = "pdf")]
    fn pdf(&self, bytes: &[u8], hints: &FileHints) -> Option<Tally> {
        let meter = (self.tokenizer.name(), self.tariff.text);
        let extent = super::pdf::extent(bytes, meter, |text| self.text(text))?;
        let pages = extent.pages * self.page(hints) + extent.unread_pages * PAGE_TEXT;
        Some(Tally::estimate(extent.text, FILE_FRAME + pages))
    }

    #[cfg(not(feature = "pdf"))]
    fn pdf(&self, _: &[u8], _: &FileHints) -> Option<Tally> {
        None
    }
}

fn lower_bound(fixed: u64) -> Tally {
    Tally {
        text: 0,
        fixed,
        certainty: Certainty::LowerBound,
    }
}
