//! A Python sequence as the caller's messages.

use std::ops::Range;

use pyo3::exceptions::PyException;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyList, PyString};
use trimcheck_bindings::{CallError, Clues, Messages};

use crate::json::Encoder;

pub struct PythonList<'py> {
    sequence: Bound<'py, PyAny>,
    size: usize,
    encoder: Encoder<'py>,
    pub raised: Option<PyErr>,
}

impl<'py> PythonList<'py> {
    pub fn new(sequence: Bound<'py, PyAny>) -> PyResult<Self> {
        Ok(Self {
            size: sequence.len()?,
            encoder: Encoder::new(sequence.py()),
            sequence,
            raised: None,
        })
    }

    fn with_message<T>(
        &mut self,
        index: usize,
        read: impl FnOnce(&mut Encoder<'py>, &Bound<'py, PyAny>) -> PyResult<T>,
    ) -> Result<T, CallError> {
        let py = self.sequence.py();
        let signals = match index.is_multiple_of(64) {
            true => py.check_signals(),
            false => Ok(()),
        };
        let message = signals.and_then(|()| match self.sequence.cast_exact::<PyList>() {
            Ok(list) => list.get_item(index),
            Err(_) => self.sequence.get_item(index),
        });
        message
            .and_then(|it| read(&mut self.encoder, &it))
            .map_err(|error| {
                let objects = &self.encoder.objects;
                self.raised = Some(match error.is_instance_of::<PyException>(py) {
                    true => (objects.module())
                        .and_then(|it| it.call_method1("unreadable", (index, error.into_value(py))))
                        .map_or_else(|it| it, PyErr::from_value),
                    false => error,
                });
                CallError::Unconverted
            })
    }
}

impl Messages for PythonList<'_> {
    fn size(&self) -> usize {
        self.size
    }

    fn write(&mut self, range: Range<usize>) -> Result<Vec<String>, CallError> {
        range
            .map(|index| self.with_message(index, Encoder::encode))
            .collect()
    }

    fn find(&mut self, range: Range<usize>, clues: &Clues) -> Result<Option<usize>, CallError> {
        let py = self.sequence.py();
        let keys = clues
            .keys
            .iter()
            .map(|key| (PyString::intern(py, key), clues.has(key)));
        let keys = Vec::from_iter(keys);
        let glance = |encoder: &mut Encoder<'_>, message: &Bound<'_, PyAny>| {
            let members = members_of(encoder, message)?;
            for (key, is_clue) in &keys {
                if let Some(value) = members.get_item(key)?
                    && ((*is_clue && !value.is_none()) || has_clue(encoder, &value, clues, 0)?)
                {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        for index in range.rev() {
            if self.with_message(index, glance)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}

/// An object's own attributes will do for a glance, and are far quicker to get than its view.
fn members_of<'py>(
    encoder: &Encoder<'py>,
    message: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    if let Ok(dict) = message.cast::<PyDict>() {
        return Ok(dict.clone());
    }
    let own = message.getattr_opt(intern!(message.py(), "__dict__"))?;
    match own.and_then(|it| it.cast_into::<PyDict>().ok()) {
        Some(own) if own.contains(intern!(message.py(), "content"))? => Ok(own),
        _ => Ok((encoder.objects.view(message)?.cast_into())
            .unwrap_or_else(|_| PyDict::new(message.py()))),
    }
}

fn has_clue<'py>(
    encoder: &Encoder<'py>,
    value: &Bound<'py, PyAny>,
    clues: &Clues,
    depth: usize,
) -> PyResult<bool> {
    let is_in = |inner: &Bound<'py, PyAny>| has_clue(encoder, inner, clues, depth + 1);
    if let Ok(text) = value.cast::<PyString>() {
        return Ok(text.len()? <= Clues::LONGEST && clues.has(&text.to_string_lossy()));
    }
    let is_scalar = value.is_none()
        || value.is_instance_of::<PyInt>()
        || value.is_instance_of::<PyFloat>()
        || value.is_instance_of::<PyBytes>();
    if is_scalar || depth > Clues::DEEPEST {
        return Ok(false);
    }
    let is_plain = value.is_exact_instance_of::<PyDict>() || value.is_exact_instance_of::<PyList>();
    let value = if is_plain {
        value.clone()
    } else {
        encoder.objects.view(value)?
    };
    if let Ok(dict) = value
        .cast::<PyDict>()
        .map(|it| (!it.is_empty()).then_some(it))
    {
        for (key, inner) in dict.map(|it| it.copy()).transpose()?.into_iter().flatten() {
            if !inner.is_none() && (is_in(&key)? || is_in(&inner)?) {
                return Ok(true);
            }
        }
    } else if let Ok(list) = value.cast::<PyList>() {
        for item in list {
            if is_in(&item)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
