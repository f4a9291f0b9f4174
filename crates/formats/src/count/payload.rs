//! Gets a file's bytes out of a request, however they are written.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use trimcheck_json::Json;

use super::duration;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// Enough base64 to tell the type of a file. Shorter text is never taken for one by its looks.
const MAGIC_BYTES: usize = 64;
/// Enough base64 to get past a photo's metadata to its size.
const HEADER_BYTES: usize = 1 << 18;

pub(super) enum Payload {
    /// Its width and height.
    Image(u64, u64),
    Pdf(Vec<u8>),
    Text(String),
    Binary(Vec<u8>),
}

impl Payload {
    /// What stands where a file should. Nothing if it is an address.
    pub fn declared(value: Json) -> Option<Self> {
        if !value.is_string() {
            // JavaScript writes a buffer as its numbers.
            let bytes: Option<Vec<u8>> = value.values().map(|it| it.raw().parse().ok()).collect();
            return bytes.filter(|it| !it.is_empty()).map(Self::of);
        }
        let text = value.text();
        if text.is_empty() || is_address(&text) {
            return None;
        }
        let data = data_of(&text).unwrap_or(&text);
        Some(Self::decoded(data).unwrap_or_else(|| Self::Text(data.to_owned())))
    }

    /// A file that shows what it is, wherever it stands.
    pub fn evident(value: Json) -> Option<Self> {
        if !value.is_string() || value.text_len() < MAGIC_BYTES {
            return None;
        }
        let text = value.text();
        if let Some(data) = data_of(&text) {
            return Self::decoded(data);
        }
        let start = decode(&text.as_bytes()[..text.len().min(MAGIC_BYTES)])?;
        let is_file =
            is_pdf(&start) || imagesize::image_type(&start).is_ok() || duration::is_timed(&start);
        is_file.then(|| Self::decoded(&text))?
    }

    pub fn encoded_text(value: Json) -> Option<Self> {
        let is_long = value.is_string() && value.text_len() >= MAGIC_BYTES;
        let payload = is_long.then(|| Self::decoded(&value.text()))?;
        payload.filter(|it| matches!(it, Self::Text(_)))
    }

    fn decoded(encoded: &str) -> Option<Self> {
        let encoded = encoded.as_bytes();
        let header = decode(&encoded[..encoded.len().min(HEADER_BYTES)]);
        match header {
            Some(whole) if encoded.len() <= HEADER_BYTES => Some(Self::of(whole)),
            header => header
                .and_then(|it| image(&it))
                .or_else(|| decode(encoded).map(Self::of)),
        }
    }

    fn of(bytes: Vec<u8>) -> Self {
        if is_pdf(&bytes) {
            return Self::Pdf(bytes);
        }
        match image(&bytes) {
            Some(image) => image,
            None if duration::is_timed(&bytes) || bytes.contains(&0) => Self::Binary(bytes),
            None => {
                String::from_utf8(bytes).map_or_else(|it| Self::Binary(it.into_bytes()), Self::Text)
            }
        }
    }
}

fn is_pdf(bytes: &[u8]) -> bool {
    bytes.trim_ascii_start().starts_with(b"%PDF-")
}

fn image(bytes: &[u8]) -> Option<Payload> {
    let size = imagesize::blob_size(bytes).ok()?;
    let side = |pixels: usize| pixels.clamp(1, 1 << 20) as u64;
    Some(Payload::Image(side(size.width), side(size.height)))
}

/// What follows the header of a data URL.
fn data_of(text: &str) -> Option<&str> {
    let (header, data) = text.strip_prefix("data:")?.split_once(',')?;
    (header.len() <= 256).then_some(data)
}

fn is_address(text: &str) -> bool {
    let scheme = text.split_once("://").map(|it| it.0);
    let is_prose = text.contains('\n') || (text.len() > 1024 && text.contains(' '));
    scheme.is_some_and(|it| it.chars().all(char::is_alphanumeric)) && !is_prose
}

/// In either alphabet, and in lines or not.
fn decode(encoded: &[u8]) -> Option<Vec<u8>> {
    BASE64.decode(encoded).ok().or_else(|| {
        let standard = |&byte: &u8| match byte {
            b'-' => Some(b'+'),
            b'_' => Some(b'/'),
            b'\r' | b'\n' => None,
            byte => Some(byte),
        };
        BASE64
            .decode(encoded.iter().filter_map(standard).collect::<Vec<_>>())
            .ok()
    })
}
