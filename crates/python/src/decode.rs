//! Reads the JSON of an answer. Importing `json` for it would take as long as starting Python.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList};
use trimcheck_json::{Json, Tape, has_half_surrogate};

pub fn decode<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    let tape = Tape::parse(text).map_err(|error| PyValueError::new_err(error.cause))?;
    value(py, tape.root())
}

fn value<'py>(py: Python<'py>, json: Json) -> PyResult<Bound<'py, PyAny>> {
    if json.is_object() {
        let dict = PyDict::new(py);
        for (key, inner) in json.members() {
            dict.set_item(value(py, key)?, value(py, inner)?)?;
        }
        return Ok(dict.into_any());
    } else if json.is_array() {
        let items: PyResult<Vec<_>> = json.items().map(|it| value(py, it)).collect();
        return Ok(PyList::new(py, items?)?.into_any());
    }
    match json.raw() {
        "null" => Ok(py.None().into_bound(py)),
        raw @ ("true" | "false") => (raw == "true").into_bound_py_any(py),
        raw if json.is_string() && !has_half_surrogate(raw) => json.text().into_bound_py_any(py),
        raw => match raw.parse::<i64>() {
            Ok(number) => Ok(PyInt::new(py, number).into_any()),
            // Only the caller's own values are fractions, or more than Rust's types hold.
            Err(_) => py.import("json")?.call_method1("loads", (raw,)),
        },
    }
}
