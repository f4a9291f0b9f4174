//! Writes a Python value as JSON. `trimcheck._objects` shows it any that is not built in.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString};
use trimcheck_bindings::{MAX_DEPTH, MAX_DOCUMENT_BYTES};
use trimcheck_json::push_quoted;

pub struct Encoder<'py> {
    pub objects: Bound<'py, PyAny>,
    /// The bytes that may still be written, by all calls together.
    room: usize,
}

impl<'py> Encoder<'py> {
    pub fn new(objects: Bound<'py, PyAny>) -> Self {
        let room = MAX_DOCUMENT_BYTES;
        Self { objects, room }
    }

    pub fn encode(&mut self, value: &Bound<'py, PyAny>) -> PyResult<String> {
        let mut out = String::new();
        // The list around a message is a level too.
        self.write(value, 2, &mut out)?;
        self.room = self.room.saturating_sub(out.len());
        Ok(out)
    }

    /// A dict, a list or a scalar that stands for `value`.
    pub fn view(&self, value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.objects
            .call_method1(intern!(value.py(), "view"), (value,))
    }

    fn write(&self, value: &Bound<'py, PyAny>, depth: usize, out: &mut String) -> PyResult<()> {
        if self.write_built_in(value, depth, out)? {
            return Ok(());
        }
        if !self.write_built_in(&self.view(value)?, depth, out)? {
            self.write_text(&value.str()?, out)?;
        }
        Ok(())
    }

    /// False if it is not.
    fn write_built_in(
        &self,
        value: &Bound<'py, PyAny>,
        depth: usize,
        out: &mut String,
    ) -> PyResult<bool> {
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
        if let Ok(text) = value.cast::<PyString>() {
            self.write_text(text, out)?;
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            out.push('{');
            // Another thread may change the dict itself while a view runs.
            for (nth, (key, inner)) in dict.copy()?.iter().enumerate() {
                out.extend((nth > 0).then_some(','));
                match key.cast::<PyString>() {
                    Ok(key) => self.write_text(key, out)?,
                    Err(_) => self.write_text(&key.str()?, out)?,
                }
                out.push(':');
                self.write(&inner, depth + 1, out)?;
            }
            out.push('}');
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            out.push('[');
            for (nth, item) in list.iter().enumerate() {
                out.extend((nth > 0).then_some(','));
                self.write(&item, depth + 1, out)?;
            }
            out.push(']');
        } else if value.is_none() {
            out.push_str("null");
        } else if let Ok(truth) = value.cast::<PyBool>() {
            _ = write!(out, "{}", truth.is_true());
        } else if value.is_exact_instance_of::<PyInt>() {
            out.push_str(&value.str()?.to_cow()?);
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

    fn write_text(&self, text: &Bound<'py, PyString>, out: &mut String) -> PyResult<()> {
        match text.to_cow() {
            Ok(text) => push_quoted(out, &text),
            // It has half of a surrogate pair, which only an escape can stand for.
            Err(_) => {
                let escaped = text.py().import("json")?.call_method1("dumps", (text,))?;
                out.push_str(&escaped.str()?.to_cow()?);
            }
        }
        Ok(())
    }
}
