//! Writes a Python value as JSON. `trimcheck._objects` shows it any that it does not know.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString};
use trimcheck_bindings::{MAX_DEPTH, MAX_DOCUMENT_BYTES};
use trimcheck_json::push_quoted;

use crate::objects::{Member, Objects};

/// So many keys are remembered as JSON.
const KEYS: usize = 61;

pub struct Encoder<'py> {
    pub objects: Objects<'py>,
    /// The bytes that may still be written, by all calls together.
    room: usize,
    out: String,
    /// The members of the objects that are being written. Another thread may change a dict while
    /// a view runs, so none is walked then.
    members: Vec<Member<'py>>,
    /// By its address, a key and its JSON. Every message has the same few.
    keys: [Option<(Bound<'py, PyAny>, String)>; KEYS],
}

impl<'py> Encoder<'py> {
    pub fn new(py: Python<'py>) -> Self {
        Self {
            objects: Objects::new(py),
            room: MAX_DOCUMENT_BYTES,
            out: String::new(),
            members: Vec::new(),
            keys: std::array::from_fn(|_| None),
        }
    }

    pub fn encode(&mut self, value: &Bound<'py, PyAny>) -> PyResult<String> {
        self.out.clear();
        // The list around a message is a level too.
        self.write(value, 2)?;
        self.room = self.room.saturating_sub(self.out.len());
        Ok(self.out.as_str().into())
    }

    fn write(&mut self, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<()> {
        if self.write_built_in(value, depth)? {
            return Ok(());
        }
        let start = self.members.len();
        if self.objects.add_fields(value, &mut self.members)? {
            return self.write_members(start, depth);
        }
        let view = self.objects.view(value)?;
        if !self.write_built_in(&view, depth)? {
            write_text(&value.str()?, &mut self.out)?;
        }
        Ok(())
    }

    /// False if it is not.
    fn write_built_in(&mut self, value: &Bound<'py, PyAny>, depth: usize) -> PyResult<bool> {
        let out = &mut self.out;
        if depth > MAX_DEPTH {
            let why = format!("it holds itself, or is nested over {MAX_DEPTH} deep");
            return Err(PyValueError::new_err(why));
        } else if out.len() > self.room {
            let why = format!(
                "the history is over {} MiB as JSON",
                MAX_DOCUMENT_BYTES >> 20
            );
            return Err(PyValueError::new_err(why));
        }
        if let Ok(text) = value.cast_exact::<PyString>() {
            write_text(text, out)?;
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            let start = self.members.len();
            self.members.extend(dict.iter());
            self.write_members(start, depth)?;
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            out.push('[');
            for (nth, item) in list.iter().enumerate() {
                if nth > 0 {
                    self.out.push(',');
                }
                self.write(&item, depth + 1)?;
            }
            self.out.push(']');
        } else if value.is_none() {
            out.push_str("null");
        } else if let Ok(truth) = value.cast::<PyBool>() {
            _ = write!(out, "{}", truth.is_true());
        } else if value.is_exact_instance_of::<PyInt>() {
            out.push_str(&value.str()?.to_cow()?);
        } else if self.objects.is_known_class(value) {
            return Ok(false);
        } else if let Ok(text) = value.cast::<PyString>() {
            write_text(text, out)?;
        } else if let Ok(number) = value.cast::<PyFloat>() {
            match number.value() {
                number if number.is_finite() => _ = write!(out, "{number:?}"),
                number => push_quoted(out, &number.to_string()),
            }
        } else if let Ok(bytes) = value.cast::<PyBytes>() {
            out.push('"');
            STANDARD.encode_string(bytes.as_bytes(), out);
            out.push('"');
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Writes the members from `start` on as an object, and takes them away.
    fn write_members(&mut self, start: usize, depth: usize) -> PyResult<()> {
        self.members[start..].reverse();
        self.out.push('{');
        while self.members.len() > start
            && let Some((key, value)) = self.members.pop()
        {
            self.write_key(key)?;
            self.write(&value, depth + 1)?;
            if self.members.len() > start {
                self.out.push(',');
            }
        }
        self.out.push('}');
        Ok(())
    }

    fn write_key(&mut self, key: Bound<'py, PyAny>) -> PyResult<()> {
        let slot = &mut self.keys[key.as_ptr().addr() / 16 % KEYS];
        if let Some((_, json)) = slot.as_ref().filter(|(known, _)| known.is(&key)) {
            self.out.push_str(json);
            return Ok(());
        }
        let start = self.out.len();
        match key.cast::<PyString>() {
            Ok(key) => write_text(key, &mut self.out)?,
            Err(_) => write_text(&key.str()?, &mut self.out)?,
        }
        self.out.push(':');
        let mut json = slot.take().map(|(_, json)| json).unwrap_or_default();
        json.replace_range(.., &self.out[start..]);
        *slot = Some((key, json));
        Ok(())
    }
}

fn write_text(text: &Bound<'_, PyString>, out: &mut String) -> PyResult<()> {
    match text.encode_utf8() {
        Ok(bytes) => push_quoted(out, str::from_utf8(bytes.as_bytes()).unwrap_or_default()),
        // It has half of a surrogate pair, which only an escape can stand for.
        Err(_) => {
            let json = text.py().import(intern!(text.py(), "json"))?;
            out.push_str(&json.call_method1("dumps", (text,))?.str()?.to_cow()?);
        }
    }
    Ok(())
}
