//! What images and attachments cost. Their bytes are never counted as text.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use trimcheck_json::Json;

use crate::history::ReadPart;
use crate::recipient::{Family, Recipient};
use crate::tariff::Vision;

/// A document, sound or video, whose length cannot be told from the request. About one page.
pub(super) const ATTACHMENT: u64 = 3000;

/// Enough base64 to get past a photo's metadata to its size.
const HEADER_BYTES: usize = 1 << 18;

/// An image whose size is not in the request is priced as a large one.
pub(super) fn image(part: &ReadPart, vision: Vision, recipient: &Recipient) -> u64 {
    let size = part.body().and_then(size);
    match vision {
        Vision::OpenAi => openai(part, size, recipient),
        Vision::Claude => {
            let cap = if recipient
                .version_of(Family::Claude)
                .is_some_and(|version| version < (4, 7))
            {
                1600
            } else {
                4800
            };
            size.map_or(cap, |(width, height)| {
                (width.div_ceil(28) * height.div_ceil(28))
                    .max((width * height).div_ceil(750))
                    .min(cap)
            })
        }
        Vision::Gemini => match (recipient.version_of(Family::Gemini), size) {
            (Some(version), _) if version >= (3, 0) => 1120,
            (version, Some((width, height))) => {
                let tile = (width.min(height) * 2 / 3).clamp(256, 768);
                let tiles = if width.max(height) <= 384 {
                    1
                } else {
                    width.div_ceil(tile) * height.div_ceil(tile)
                };
                (258 * tiles.min(16)).max(if version.is_some() { 0 } else { 1120 })
            }
            (_, None) => 258 * 6,
        },
    }
}

fn openai(part: &ReadPart, size: Option<(u64, u64)>, recipient: &Recipient) -> u64 {
    let (width, height) = size.unwrap_or((2048, 768));
    // The small models count patches of 32 pixels, times a factor of at most 2.5.
    if !recipient.model_has("4o") && (recipient.model_has("-mini") || recipient.model_has("-nano"))
    {
        return (width.div_ceil(32) * height.div_ceil(32)).min(1536) * 5 / 2;
    }
    let detail = part
        .block
        .get("detail")
        .or_else(|| part.block.path(&["image_url", "detail"]));
    let (long, short) = (width.max(height) as f64, width.min(height) as f64);
    let scale = (2048.0 / long).min(768.0 / short).min(1.0);
    let tiles = |side: f64| ((side * scale).round() as u64).div_ceil(512).max(1);
    let tiles = if detail.is_some_and(|detail| detail.is("low")) {
        0
    } else {
        tiles(long) * tiles(short)
    };
    if recipient.model_has("4o-mini") {
        2833 + 5667 * tiles
    } else {
        85 + 170 * tiles
    }
}

/// The width and height of an image given as base64 or as a data URL.
fn size(source: Json) -> Option<(u64, u64)> {
    let text = source.text();
    let encoded = text
        .strip_prefix("data:")
        .and_then(|url| url.split_once(','))
        .map_or(&*text, |(_, data)| data)
        .as_bytes();
    let bytes = STANDARD
        .decode(&encoded[..encoded.len().min(HEADER_BYTES)])
        .ok()?;
    let size = imagesize::blob_size(&bytes).ok()?;
    let side = |pixels: usize| pixels.clamp(1, 1 << 20) as u64;
    Some((side(size.width), side(size.height)))
}
