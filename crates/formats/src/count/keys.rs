//! What the keys of messages and blocks say about their values, in any format.

use trimcheck_json::Json;

use crate::history::{Kind, ReadPart};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    /// It may be shown to the model.
    Text,
    Id,
    /// A word for the API, such as a type or a status.
    Label,
    /// A setting, or what a framework keeps for itself.
    Unsent,
    /// A signature or other encrypted text.
    Sealed,
    /// A file's bytes, or its address.
    Payload,
    /// The id or address of a file.
    Reference,
}

pub(super) fn meaning(key: &str) -> Meaning {
    match key {
        "content" | "parts" | "function" | "tool_calls" => Meaning::Text,
        "id" | "ids" | "tool_call_id" | "tool_use_id" | "call_id" => Meaning::Id,
        "role" | "type" | "status" | "phase" | "index" | "lc" | "prefix" | "thought" | "format"
        | "detail" | "is_error" | "isError" | "mime_type" | "mimeType" | "media_type"
        | "mediaType" | "source_type" | "sourceType" => Meaning::Label,
        "cache_control" | "cacheControl" | "cache_point" | "cachePoint" | "artifact"
        | "response_metadata" | "responseMetadata" | "usage_metadata" | "usageMetadata"
        | "tool_call_chunks" | "toolCallChunks" | "logprobs" | "media_resolution"
        | "mediaResolution" => Meaning::Unsent,
        "data" | "bytes" | "base64" | "blob" | "image" | "url" | "image_url" | "imageUrl"
        | "file_data" | "fileData" | "audio_url" | "audioUrl" | "video_url" | "videoUrl"
        | "document_url" | "documentUrl" => Meaning::Payload,
        "file_id" | "fileId" | "file_uri" | "fileUri" | "file_url" | "fileUrl" | "s3Location"
        | "s3_location" => Meaning::Reference,
        _ if ["_id", "Id", "_ids", "Ids"]
            .iter()
            .any(|it| key.ends_with(it)) =>
        {
            Meaning::Id
        }
        _ if ["ignature", "ncrypted", "redacted"]
            .iter()
            .any(|it| key.contains(it)) =>
        {
            Meaning::Sealed
        }
        _ => Meaning::Text,
    }
}

/// Whether a member outside a file's own part brings in an image or a sound that the server has.
pub(super) fn is_absent_media(key: &str, value: Json) -> bool {
    match key {
        "audio" => value.has("id"),
        "source" => matches!(&*value.word("type"), "url" | "file"),
        _ => false,
    }
}

/// Whether the server puts something that it has kept in the place of this part.
pub(super) fn stands_for_stored(part: &ReadPart) -> bool {
    let own = part.own();
    match (part.kind, &*own.word("type")) {
        (Kind::Marker, _) => own.has("id"),
        (Kind::Thinking, "reasoning") => own.has("id") && !own.has("encrypted_content"),
        (Kind::ServerCall, "web_search_call") => true,
        (Kind::ServerCall, "file_search_call") => !own.has("results"),
        (Kind::ServerCall, "code_interpreter_call") => !own.has("outputs"),
        (Kind::ServerCall, "image_generation_call") => !own.has("result"),
        (Kind::Other, "text-plain") => own.has("url"),
        _ => false,
    }
}
