//! What the URL of a recorded HTTP request says about its body.

use trimcheck_json::Json;

const CHAT_PATHS: &[&str] = &[
    "/chat/completions",
    "/v1/responses",
    "api.anthropic.com/v1/messages",
    ":generateContent",
    ":streamGenerateContent",
    "/converse",
    "/converse-stream",
];

pub(crate) struct Endpoint {
    /// The URL without its query.
    path: String,
}

impl Endpoint {
    /// Where a request was posted, as HAR files and batch envelopes record it.
    pub fn of(request: Json) -> Option<Self> {
        let url = request.get("url")?.text();
        let path = url.split(['?', '#']).next()?;
        let is_posted = request.word("method").eq_ignore_ascii_case("post");
        is_posted.then(|| Self {
            // These are all that clients escape in a model's name or ARN.
            path: [
                ("%3A", ":"),
                ("%3a", ":"),
                ("%2F", "/"),
                ("%2f", "/"),
                ("%40", "@"),
            ]
            .iter()
            .fold(path.into(), |path, (code, plain)| path.replace(code, plain)),
        })
    }

    pub fn takes_chat(&self) -> bool {
        CHAT_PATHS.iter().any(|end| self.path.ends_with(end))
    }

    /// From Google's `/models/NAME:method`, or Bedrock's `/model/NAME/method`.
    pub fn model(&self) -> Option<&str> {
        let between = |start, end| Some(self.path.split_once(start)?.1.rsplit_once(end)?.0);
        between("/models/", ':').or_else(|| between("/model/", '/'))
    }
}
