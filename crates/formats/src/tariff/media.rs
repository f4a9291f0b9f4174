//! What images, pages, sound and video cost.

/// The resolution that a request asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    Low,
    Medium,
    High,
    Original,
    Auto,
}

/// An image is cut into square cells, after it has been shrunk to fit.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    /// In pixels.
    pub cell: u64,
    /// The longest side, in pixels.
    pub edge: u64,
    pub most_cells: u64,
    /// The tokens for 100 cells.
    pub percent: u64,
    /// The tokens that end a row.
    pub row_end: u64,
    /// The tokens that frame the image.
    pub frame: u64,
}

/// A formula for the price of an image.
#[derive(Clone, Copy)]
pub(crate) enum Vision {
    Flat(u64),
    /// Tiles of 512 pixels, after the short side is shrunk to 768.
    Tiles {
        base: u64,
        tile: u64,
    },
    Cells(Grid),
    /// For a low, a high, the original and an unstated detail.
    Patches([Grid; 4]),
    /// Up to 16 crops, each two thirds of the short side.
    Crops(u64),
    /// One price for each [`Detail`].
    Levels([u64; 5]),
}

pub(crate) struct MediaPrices {
    /// The highest of these counts.
    pub image: &'static [Vision],
    /// The picture of a PDF's page, which comes on top of its text.
    pub page: u64,
}

/// What introduces a file that is not an image.
pub(crate) const FILE_FRAME: u64 = 100;
/// The text of a page that could not be read.
pub(crate) const PAGE_TEXT: u64 = 3000;
/// Gemini 2.5's, the highest known. Source: ai.google.dev/gemini-api/docs/media-resolution.
pub(crate) const SOUND_SECOND: u64 = 32;
/// Gemini 3's at a high resolution, rounded up. Source: the same.
pub(crate) const VIDEO_FRAME: u64 = 288;

const fn prices(image: &'static [Vision], page: u64) -> MediaPrices {
    MediaPrices { image, page }
}

const fn grid(cell: u64, edge: u64, most_cells: u64) -> Grid {
    Grid {
        cell,
        edge,
        most_cells,
        percent: 100,
        row_end: 0,
        frame: 4,
    }
}

const fn patches(edge: u64, most_cells: u64, percent: u64) -> Grid {
    Grid {
        percent,
        frame: 0,
        ..grid(32, edge, most_cells)
    }
}

const fn tiles(base: u64, tile: u64) -> Vision {
    Vision::Tiles { base, tile }
}

// Source for OpenAI's images: developers.openai.com/api/docs/guides/images-vision.
const LOW: Grid = patches(512, 256, 120);
const HIGH: Grid = patches(2048, 2500, 120);
const ORIGINAL: Grid = patches(6000, 10_000, 120);
const UNSHRUNK: Grid = patches(65_535, 30_000, 120);
const WIDE: Grid = patches(2048, 6144, 120);
const TILES_4O: Vision = tiles(85, 170);
const PATCHES_5_6: Vision = Vision::Patches([LOW, patches(65_535, 2500, 120), UNSHRUNK, UNSHRUNK]);
const PATCHES_MINI: Vision = Vision::Cells(patches(2048, 6144, 162));
const PATCHES_NANO: Vision = Vision::Cells(patches(2048, 1536, 246));

pub(crate) const GPT_4O: MediaPrices = prices(&[TILES_4O], 1100);
pub(crate) const GPT_4O_MINI: MediaPrices = prices(&[tiles(2833, 5667)], 1100);
pub(crate) const GPT_MINI: MediaPrices = prices(&[PATCHES_MINI], 3000);
pub(crate) const GPT_NANO: MediaPrices = prices(&[PATCHES_NANO], 3000);
pub(crate) const O3: MediaPrices = prices(&[tiles(75, 150)], 1100);
pub(crate) const O4_MINI: MediaPrices = prices(&[Vision::Cells(patches(2048, 1536, 172))], 3000);
pub(crate) const GPT_5: MediaPrices = prices(&[tiles(70, 140)], 1100);
pub(crate) const GPT_5_2: MediaPrices = prices(&[Vision::Cells(WIDE)], 3000);
pub(crate) const GPT_5_4: MediaPrices =
    prices(&[Vision::Patches([WIDE, HIGH, ORIGINAL, HIGH])], 3000);
pub(crate) const GPT_5_5: MediaPrices =
    prices(&[Vision::Patches([LOW, HIGH, ORIGINAL, ORIGINAL])], 3000);
pub(crate) const GPT_5_6: MediaPrices = prices(&[PATCHES_5_6], 3000);
/// For one of OpenAI's main models that is not named.
pub(crate) const ANY_GPT: MediaPrices = prices(&[TILES_4O, PATCHES_5_6], 3000);

// Source: Anthropic's guides to vision and to PDF support.
const CELLS_CLAUDE: Vision = Vision::Cells(grid(28, 2576, 4784));
pub(crate) const CLAUDE: MediaPrices = prices(&[Vision::Cells(grid(28, 1568, 1568))], 1650);
pub(crate) const LATER_CLAUDE: MediaPrices = prices(&[CELLS_CLAUDE], 4800);

// Source: ai.google.dev/gemini-api/docs/media-resolution.
const CROPS: Vision = Vision::Crops(258);
const LEVELS: Vision = Vision::Levels([280, 560, 1120, 2240, 1120]);
pub(crate) const GEMINI_2: MediaPrices = prices(&[CROPS], 258);
pub(crate) const GEMINI_3: MediaPrices = prices(&[LEVELS], 560);
pub(crate) const ANY_GEMINI: MediaPrices = prices(&[CROPS, LEVELS], 560);

const CELLS_MISTRAL: Vision = Vision::Cells(Grid {
    row_end: 1,
    ..grid(16, 1024, 4096)
});
/// It reads only the text of a PDF. Source: mistral-common's `image.py`.
pub(crate) const MISTRAL: MediaPrices = prices(&[CELLS_MISTRAL], 0);

const CELLS_28: Vision = Vision::Cells(Grid {
    row_end: 1,
    ..grid(28, 65_535, 16_384)
});
/// Qwen's, Kimi's and GLM's. Source: their image processors in transformers.
pub(crate) const FINE_CELLS: MediaPrices = prices(&[CELLS_28, Vision::Flat(70)], 3000);
/// The most that Gemma 4 can be set to. Source: its image processor in transformers.
pub(crate) const GEMMA: MediaPrices = prices(&[Vision::Flat(1120)], 1120);

const CELLS_NOVA: Vision = Vision::Cells(grid(25, 8000, 16_384));
/// It enlarges small images. Source: docs.aws.amazon.com/nova/latest/userguide/modalities-image.html.
pub(crate) const NOVA: MediaPrices = prices(&[CELLS_NOVA, Vision::Flat(2600)], 2700);

/// Where the formula is not known. It leaves out gpt-4o-mini's, whose tokens are a unit of billing.
pub(crate) const HIGHEST: MediaPrices = MediaPrices {
    image: &[
        Vision::Flat(2600),
        Vision::Cells(UNSHRUNK),
        PATCHES_MINI,
        PATCHES_NANO,
        CELLS_CLAUDE,
        CROPS,
        CELLS_MISTRAL,
        CELLS_28,
        CELLS_NOVA,
    ],
    ..LATER_CLAUDE
};
