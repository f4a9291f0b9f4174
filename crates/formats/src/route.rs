//! The way from a document's root to a value. It lies on the stack, and costs nothing until it is
//! written as a JSON Pointer.

use crate::error::excerpt;

#[derive(Clone, Copy)]
pub(crate) enum Hop<'r> {
    Key(&'r str),
    /// To one of all the members.
    EachKey(&'r str),
    /// To one of all the elements.
    EachItem(usize),
    IntoString,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Route<'r> {
    last: Option<(&'r Route<'r>, Hop<'r>)>,
    len: usize,
    branches: bool,
}

impl Route<'_> {
    pub fn then<'s>(&'s self, hop: Hop<'s>) -> Route<'s> {
        Route {
            last: Some((self, hop)),
            len: self.len + 1,
            branches: self.branches || matches!(hop, Hop::EachKey(_) | Hop::EachItem(_)),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The pointer to this value alone, if it has peers to be told from.
    pub fn to_one_of_many(self) -> Option<Box<str>> {
        self.branches.then(|| self.written(None).into())
    }

    /// The pointer to this value and its peers.
    pub fn to_all(self) -> String {
        self.written(Some("*"))
    }

    fn written(&self, wildcard: Option<&str>) -> String {
        let Some((before, hop)) = self.last else {
            return String::new();
        };
        let token = match (hop, wildcard) {
            (Hop::IntoString, _) => return before.written(wildcard),
            (Hop::EachKey(_) | Hop::EachItem(_), Some(wildcard)) => wildcard.into(),
            (Hop::EachItem(index), None) => index.to_string(),
            (Hop::Key(key) | Hop::EachKey(key), _) => {
                excerpt(key).replace('~', "~0").replace('/', "~1")
            }
        };
        before.written(wildcard) + "/" + &token
    }
}
