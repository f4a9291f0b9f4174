//! How long a sound or a video is, where its header says so plainly.

/// Twelve days, in seconds. It keeps a false header from making sums overflow.
const LONGEST: u64 = 1 << 20;

pub(super) fn is_timed(bytes: &[u8]) -> bool {
    is_wav(bytes) || is_mp4(bytes)
}

fn is_wav(bytes: &[u8]) -> bool {
    bytes.starts_with(b"RIFF") && field(bytes, 8) == Some(*b"WAVE")
}

fn is_mp4(bytes: &[u8]) -> bool {
    field(bytes, 4) == Some(*b"ftyp")
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

/// Rounded up.
pub(super) fn seconds(bytes: &[u8]) -> Option<u64> {
    let after =
        |mark: &[u8]| Some(bytes.windows(mark.len()).position(|it| it == mark)? + mark.len());
    let (length, rate) = if is_wav(bytes) {
        let rate = field(bytes, after(b"fmt ")? + 12)?;
        (bytes.len() as u64, u32::from_le_bytes(rate))
    } else if is_mp4(bytes) {
        // The movie's header, in its usual version: two dates, a rate and a length.
        let header = after(b"\0\0\0\x6cmvhd\0\0\0\0")?;
        let number = |at| field(bytes, header + at).map(u32::from_be_bytes);
        (number(12).filter(|&it| it != u32::MAX)?.into(), number(8)?)
    } else {
        return None;
    };
    (length > 0 && rate > 0).then(|| length.div_ceil(rate.into()).min(LONGEST))
}
