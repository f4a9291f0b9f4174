//! Says how to make the output of the caller's own objects. Only what an edit has changed goes
//! through JSON, so bytes stay bytes and each object keeps its type.
//!
//! | A recipe | Stands for |
//! |---|---|
//! | `3` | the caller's message 3 |
//! | `{"at": [3, "content", 0]}` | the caller's value at that path |
//! | `{"at": ..., "set": {key: recipe}, "remove": [key]}` | a copy of that object, edited |
//! | `{"at": ..., "items": [recipe]}` | a list, in the place of the one at that path if there is one |
//! | `{"members": {key: recipe}}` | a new object |
//! | `{"value": ...}` | a new string, number, boolean or null |

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::VecDeque;
use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use trimcheck_formats::{Action, Document, Edited};
use trimcheck_json::Json;

use crate::error::CallError;
use crate::window::Window;

/// A block that has moved, and the bytes in one, are no deeper in a message than this.
const SEARCHED_DEPTH: usize = 8;

/// Whether the output is some of the caller's messages, as they are.
pub(crate) fn is_selection(edited: &Edited) -> bool {
    edited.changes.iter().all(|it| it.action == Action::Dropped)
        && edited.origins.iter().all(Option::is_some)
}

/// A JSON list with a recipe for each message of the output.
pub(crate) fn recipes(window: &Window, edited: &Edited) -> Result<String, CallError> {
    let own = |position: usize| window.index(position).to_string();
    if is_selection(edited) {
        return Ok(list(edited.origins.iter().flatten().map(|&it| own(it))));
    }
    let output = Document::from_list(window.document.render(edited))?;
    let input = Vec::from_iter(window.document.list().items());
    let pairs = || output.list().items().zip(edited.origins.iter().copied());
    let is_same = |new: Json, origin: &usize| new.raw() == input[*origin].raw();
    let pantry = Pantry {
        window,
        input: &input,
        whole: (pairs().filter_map(|(new, origin)| origin.filter(|it| is_same(new, it)))).collect(),
        stock: OnceCell::new(),
    };
    Ok(list(pairs().map(|(new, origin)| match origin {
        Some(origin) if is_same(new, &origin) => own(origin),
        Some(origin) => pantry.revised(new, input[origin], &own(origin)),
        None => pantry.made(new),
    })))
}

pub(crate) fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(","))
}

fn object<'t>(members: impl Iterator<Item = (Json<'t>, String)>) -> String {
    let members = members.map(|(key, recipe)| format!("{}:{recipe}", key.raw()));
    format!("{{{}}}", Vec::from_iter(members).join(","))
}

/// The values that the output can be made of. A path is the inside of a JSON list.
struct Pantry<'a> {
    window: &'a Window,
    input: &'a [Json<'a>],
    /// The messages that stay as they are, and so have given nothing to others.
    whole: HashSet<usize>,
    /// The path of each value in the other messages, by its JSON.
    stock: OnceCell<HashMap<&'a str, String>>,
}

impl<'a> Pantry<'a> {
    fn stock(&self) -> &HashMap<&'a str, String> {
        fn add<'a>(
            value: Json<'a>,
            path: &mut String,
            depth: usize,
            stock: &mut HashMap<&'a str, String>,
        ) {
            let items = value
                .items()
                .enumerate()
                .map(|(nth, it)| (Cow::from(nth.to_string()), it));
            let members = value.members().map(|(key, it)| (key.raw().into(), it));
            for (step, inner) in items.chain(members).filter(|_| depth < SEARCHED_DEPTH) {
                let len = path.len();
                _ = write!(path, ",{step}");
                if inner.is_string() || inner.is_object() || inner.is_array() {
                    stock.entry(inner.raw()).or_insert_with(|| path.clone());
                }
                add(inner, path, depth + 1, stock);
                path.truncate(len);
            }
        }
        self.stock.get_or_init(|| {
            let mut stock = HashMap::default();
            for position in (0..self.input.len()).filter(|it| !self.whole.contains(it)) {
                let mut path = self.window.index(position).to_string();
                add(self.input[position], &mut path, 0, &mut stock);
            }
            stock
        })
    }

    fn moved(&self, new: Json) -> Option<String> {
        let path = self.stock().get(new.raw()).filter(|_| !new.is_empty())?;
        Some(format!(r#"{{"at":[{path}]}}"#))
    }

    /// For a value that takes the place of none.
    fn made(&self, new: Json) -> String {
        self.moved(new).unwrap_or_else(|| {
            if new.is_object() {
                let members = new.members().map(|(key, it)| (key, self.made(it)));
                format!(r#"{{"members":{}}}"#, object(members))
            } else if new.is_array() {
                format!(
                    r#"{{"items":{}}}"#,
                    list(new.items().map(|it| self.made(it)))
                )
            } else {
                format!(r#"{{"value":{}}}"#, new.raw())
            }
        })
    }

    /// For a value that takes the place of `old`, which is at `path` and differs from it.
    fn revised(&self, new: Json, old: Json, path: &str) -> String {
        if new.is_array() && old.is_array() {
            return format!(
                r#"{{"at":[{path}],"items":{}}}"#,
                self.items(new, old, path)
            );
        } else if !new.is_object() || !old.is_object() {
            return self.made(new);
        }
        let mut left: HashMap<&str, Json> =
            old.members().map(|(key, it)| (key.raw(), it)).collect();
        let set = new
            .members()
            .filter_map(|(key, value)| match left.remove(key.raw()) {
                Some(old) if old.raw() == value.raw() => None,
                Some(old) => Some((
                    key,
                    self.revised(value, old, &format!("{path},{}", key.raw())),
                )),
                None => Some((key, self.made(value))),
            });
        let (set, remove) = (object(set), list(left.into_keys().map(String::from)));
        format!(r#"{{"at":[{path}],"set":{set},"remove":{remove}}}"#)
    }

    /// An item is one of the old ones, else one from elsewhere, else an edit of an old one like it.
    fn items(&self, new: Json, old: Json, path: &str) -> String {
        let (mut equal, mut alike) = (Queues::default(), Queues::default());
        let old = Vec::from_iter(old.items());
        for (nth, item) in old.iter().enumerate() {
            equal.entry(item.raw().into()).or_default().push_back(nth);
        }
        let found = Vec::from_iter(new.items().map(|it| equal.get_mut(it.raw())?.pop_front()));
        let taken: HashSet<usize> = found.iter().flatten().copied().collect();
        for nth in (0..old.len()).filter(|it| !taken.contains(it)) {
            alike
                .entry(build_of(old[nth]).into())
                .or_default()
                .push_back(nth);
        }
        list(new.items().zip(found).map(|(item, found)| {
            let same = found.map(|nth| format!(r#"{{"at":[{path},{nth}]}}"#));
            same.or_else(|| self.moved(item)).unwrap_or_else(|| {
                match alike
                    .get_mut(&*build_of(item))
                    .and_then(VecDeque::pop_front)
                {
                    Some(nth) => self.revised(item, old[nth], &format!("{path},{nth}")),
                    None => self.made(item),
                }
            })
        }))
    }
}

type Queues<'a> = HashMap<Cow<'a, str>, VecDeque<usize>>;

/// Objects with the same keys and tags are taken to be of one class.
fn build_of(value: Json) -> String {
    let mut build = String::from(value.kind());
    for (key, inner) in value.members() {
        let is_tag = ["type", "kind", "part_kind"].iter().any(|it| key.is(it));
        build.extend([key.raw(), if is_tag { inner.raw() } else { "" }]);
    }
    build
}
