//! What is sent beside the messages.

use trimcheck_formats::{Document, History, Settings};
use trimcheck_json::Json;

use crate::error::CallError;
use crate::options::Options;

pub(crate) struct Surroundings<'t> {
    request: Option<Document<'static>>,
    system: Option<Json<'t>>,
    tools: Option<Json<'t>>,
    settings: Settings,
}

impl<'t> Surroundings<'t> {
    pub fn of(options: &Options<'t>) -> Result<Self, CallError> {
        let request = options
            .get("request")
            .map(|it| Document::without_list(it.raw()));
        let request = request.transpose();
        Ok(Self {
            request: request.map_err(|error| options.invalid("request", error.cause))?,
            system: options.get("system"),
            tools: options.get("tools"),
            settings: options.settings()?,
        })
    }

    pub fn is_format_named(&self) -> bool {
        self.settings.format.is_some()
    }

    pub fn are_empty(&self) -> bool {
        let is_nothing = |it: Option<Json>| it.is_none_or(Json::is_empty);
        self.request.is_none() && is_nothing(self.system) && is_nothing(self.tools)
    }

    pub fn around(&self, list: String) -> Result<Document<'static>, CallError> {
        Ok(match &self.request {
            Some(request) => request.around(list)?,
            None => Document::from_list(list)?,
        })
    }

    pub fn history<'d>(&self, document: &'d Document) -> Result<History<'d>, CallError>
    where
        't: 'd,
    {
        Ok(document
            .history(&self.settings)?
            .sent_with(self.system, self.tools))
    }
}
