//! The formulas for the price of an image.

use crate::tariff::media::{Detail, Grid, Vision};

/// An image whose size is not in the request is priced as a large one.
pub(super) const LARGE: (u64, u64) = (2048, 1536);

pub(super) fn price(vision: &Vision, size: (u64, u64), detail: Detail) -> u64 {
    let (long, short) = (size.0.max(size.1), size.0.min(size.1));
    match *vision {
        Vision::Flat(tokens) => tokens,
        Vision::Tiles { base, .. } if detail == Detail::Low => base,
        Vision::Tiles { base, tile } => {
            let scale = (2048.0 / long as f64).min(768.0 / short as f64).min(1.0);
            let tiles = |side: u64| ((side as f64 * scale).round() as u64).div_ceil(512).max(1);
            base + tile * tiles(long) * tiles(short)
        }
        Vision::Cells(grid) => cells(grid, size),
        Vision::Patches([low, high, original, auto]) => match detail {
            Detail::Low => cells(low, size),
            Detail::High => cells(high, size),
            Detail::Original => cells(original, size),
            Detail::Medium | Detail::Auto => cells(auto, size),
        },
        Vision::Crops(tokens) if long <= 384 => tokens,
        Vision::Crops(tokens) => {
            let crop = (short * 2 / 3).clamp(256, 768);
            tokens * (long.div_ceil(crop) * short.div_ceil(crop)).min(16)
        }
        Vision::Levels(levels) => levels[detail as usize],
    }
}

fn cells(grid: Grid, (width, height): (u64, u64)) -> u64 {
    let long = width.max(height);
    let across = |side: u64| (side * grid.edge.min(long)).div_ceil(long * grid.cell);
    let cells = (across(width) * across(height)).min(grid.most_cells);
    (cells * grid.percent).div_ceil(100) + across(height) * grid.row_end + grid.frame
}
