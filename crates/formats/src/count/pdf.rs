//! The pages and the text of a PDF, for work that is in proportion to its size.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::catch_unwind;
use std::sync::{Mutex, PoisonError};

use lopdf::content::Content;
use lopdf::{LoadOptions, Object, ObjectId, Stream};

/// A file may inflate to this many bytes, and to `GROWTH` more for each of its own.
const ALLOWANCE: usize = 4 << 20;
const GROWTH: usize = 64;
/// The most that one page or font may inflate to.
const LARGEST_STREAM: usize = 2 << 20;
/// The work of setting a font up for a page, in bytes.
const FONT_WORK: usize = 256;
const MOST_REMEMBERED: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub pages: u64,
    /// Those whose text is missing from `text`, in whole or in part.
    pub unread_pages: u64,
    pub text: u64,
}

/// Nothing if no page is found. `meter` tells one `measure` from another.
pub(super) fn extent(
    bytes: &[u8],
    meter: impl Hash,
    measure: impl Fn(&str) -> u64,
) -> Option<Extent> {
    // A trim counts many drafts of a request, and a log repeats a file in every turn.
    static SEEN: Mutex<BTreeMap<u64, Option<Extent>>> = Mutex::new(BTreeMap::new());
    let seen = || SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    let mut hasher = DefaultHasher::new();
    (bytes, meter).hash(&mut hasher);
    let key = hasher.finish();
    if let Some(&known) = seen().get(&key) {
        return known;
    }
    // A fault of the library on a broken file must not end the count.
    let found = catch_unwind(|| read(bytes)).ok().flatten();
    let extent = found.map(|(extent, text)| Extent {
        text: extent.text + measure(&text),
        ..extent
    });
    let mut seen = seen();
    if seen.len() == MOST_REMEMBERED {
        seen.clear();
    }
    seen.insert(key, extent);
    extent
}

/// How many more bytes may be inflated.
struct Allowance(usize);

impl Allowance {
    fn inflate(&mut self, stream: &Stream) -> Option<Vec<u8>> {
        let limit = self.0.min(LARGEST_STREAM);
        let content = (limit > 0).then(|| stream.get_plain_content_with_limit(limit).ok())?;
        let work = content.as_ref().map_or(limit, Vec::len);
        self.0 = self.0.saturating_sub(work.max(stream.content.len()).max(1));
        content
    }

    /// Pays for what the library will inflate to read a page. Pages can share all of it.
    fn pay_for_page(&mut self, file: &lopdf::Document, page: ObjectId) -> Option<()> {
        let fonts = (self.0 > 0).then(|| file.get_page_fonts(page).ok())??;
        let contents = file.get_page_contents(page);
        self.0 = self
            .0
            .saturating_sub((fonts.len() + contents.len()) * FONT_WORK);
        let maps = fonts
            .values()
            .filter_map(|it| it.get_deref(b"ToUnicode", file).ok());
        let contents = contents.iter().filter_map(|&it| file.get_object(it).ok());
        let mut streams = maps.chain(contents).filter_map(|it| it.as_stream().ok());
        streams.try_for_each(|it| self.inflate(it).map(drop))
    }
}

/// The extent without the text that could be decoded, and that text.
fn read(bytes: &[u8]) -> Option<(Extent, String)> {
    let mut allowance = Allowance(bytes.len().saturating_mul(GROWTH).saturating_add(ALLOWANCE));
    let file = load(bytes, allowance.0)?;
    let pages = file.get_pages();
    let is_affordable = |(&number, &page)| allowance.pay_for_page(&file, page).map(|()| number);
    let readable: Vec<u32> = pages.iter().filter_map(is_affordable).collect();
    let (mut text, mut unread) = (String::new(), pages.len() - readable.len());
    for chunk in file.extract_text_chunks_with_limit(&readable, LARGEST_STREAM) {
        match chunk {
            Ok(chunk) => text.push_str(&chunk),
            Err(_) => unread += 1,
        }
    }
    // The library does not look into forms, which can hold whole pages.
    let mut in_forms = 0;
    let streams = file.objects.values().filter_map(|it| it.as_stream().ok());
    for form in streams.filter(|it| {
        it.dict
            .get(b"Subtype")
            .and_then(Object::as_name)
            .is_ok_and(|it| it == b"Form")
    }) {
        match allowance.inflate(form) {
            Some(content) => in_forms += shown_bytes(&content),
            None => unread += 1,
        }
    }
    let extent = Extent {
        pages: pages.len() as u64,
        unread_pages: unread.min(pages.len()) as u64,
        text: in_forms.div_ceil(2) as u64,
    };
    (!pages.is_empty()).then_some((extent, text))
}

fn load(bytes: &[u8], allowance: usize) -> Option<lopdf::Document> {
    // The library's limit is for each stream, so they share the allowance.
    let marks = bytes
        .windows(7)
        .filter(|it| it[0] != b'd' && it.ends_with(b"stream"));
    let options = LoadOptions::with_max_decompressed_size(allowance / marks.count().max(1));
    let mut file = lopdf::Document::load_mem_with_options(bytes, options).ok()?;
    // The library reserves memory for as many pages as a file claims to have.
    for node in file
        .objects
        .values_mut()
        .filter_map(|it| it.as_dict_mut().ok())
    {
        node.remove(b"Count");
    }
    Some(file)
}

/// The length of the strings that a content stream draws.
fn shown_bytes(content: &[u8]) -> usize {
    fn length(operand: &Object) -> usize {
        match operand {
            Object::String(bytes, _) => bytes.len(),
            Object::Array(items) => items.iter().map(length).sum(),
            _ => 0,
        }
    }
    let operations = Content::decode_iter(content).map_while(Result::ok);
    operations
        .flat_map(|it| it.operands)
        .map(|it| length(&it))
        .sum()
}
