//! Limits on how much a document may pack into its bytes. Each message, block, history and change
//! takes memory however briefly it is written, so without them nothing would bound that by its size.

/// So many of each kind are always read.
const FREE: usize = 20_000;
/// A real history can need a change in every short message, so its edit may take more memory.
const FREE_CHANGES: usize = 200_000;

/// A call counts for so many blocks, and a member or a block that its format does not list for so many.
pub(crate) const CALL: usize = 6;
pub(crate) const UNKNOWN: usize = 2;

pub(crate) const TOO_MANY_PIECES: &str =
    "takes the history past its limit: over 20,000 messages and blocks, of under 8 bytes each";
pub(crate) const TOO_MANY_HISTORIES: &str =
    "it is past the limit: over 20,000 histories, of under 24 bytes each";

/// Of messages and blocks in a list of this size.
pub(crate) fn most_pieces(bytes: usize) -> usize {
    FREE + bytes / 8
}

/// The same for what an edit has made of that list, which is in memory beside it. Each change may
/// have added a message with a result.
pub(crate) fn most_pieces_in_edit(bytes: usize, changes: usize) -> usize {
    FREE + bytes / 12 + 3 * changes
}

/// In one round of edits to a list of this size, where a run of dropped messages is one.
pub(crate) fn most_changes(bytes: usize) -> usize {
    FREE_CHANGES.max(bytes / 128)
}

/// Inside such runs, how often the reason may differ from that of the message before.
pub(crate) fn most_drops(bytes: usize) -> usize {
    FREE + bytes / 36
}

pub(crate) fn most_histories(bytes: usize) -> usize {
    FREE + bytes / 24
}
