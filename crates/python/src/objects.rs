//! The caller's objects that are not built in. `trimcheck._objects` knows them, and is slow to
//! import and to call, so the fields of a pydantic model are read here by a plan of its making.

use foldhash::HashMap;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyType};

pub type Member<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>);

/// How the instances of a class are read.
struct ClassPlan<'py> {
    /// It is held so that its address stays its own.
    _class: Bound<'py, PyType>,
    /// Absent if each instance needs a view.
    fields: Option<Fields<'py>>,
}

/// `trimcheck._objects.plan` says what these are.
struct Fields<'py> {
    hidden: Bound<'py, PyAny>,
    always: Option<Bound<'py, PyAny>>,
    /// The keys of the latest instance, which the next is likely to share.
    keys: Vec<(Bound<'py, PyAny>, Visibility)>,
}

#[derive(Clone, Copy)]
enum Visibility {
    Never,
    Always,
    IfNotEmpty,
    IfGivenOrNotEmpty,
}

impl<'py> Fields<'py> {
    fn shown(&mut self, nth: usize, key: &Bound<'py, PyAny>) -> PyResult<Visibility> {
        if let Some(&(_, shown)) = self.keys.get(nth).filter(|(known, _)| known.is(key)) {
            return Ok(shown);
        }
        let shown = match &self.always {
            _ if self.hidden.contains(key)? => Visibility::Never,
            Some(always) if always.contains(key)? => Visibility::Always,
            Some(_) => Visibility::IfNotEmpty,
            None => Visibility::IfGivenOrNotEmpty,
        };
        self.keys.truncate(nth);
        self.keys.push((key.clone(), shown));
        Ok(shown)
    }
}

pub struct Objects<'py> {
    py: Python<'py>,
    /// By the address of the class.
    plans: HashMap<usize, ClassPlan<'py>>,
}

impl<'py> Objects<'py> {
    pub fn new(py: Python<'py>) -> Self {
        let plans = HashMap::default();
        Self { py, plans }
    }

    pub fn module(&self) -> PyResult<&Bound<'py, PyModule>> {
        static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
        let import = || self.py.import("trimcheck._objects").map(Bound::unbind);
        Ok(MODULE.get_or_try_init(self.py, import)?.bind(self.py))
    }

    /// A dict, a list or a scalar that stands for `value`.
    pub fn view(&self, value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.module()?
            .call_method1(intern!(self.py, "view"), (value,))
    }

    /// Whether an earlier instance has shown that it is nothing built in.
    pub fn is_known_class(&self, value: &Bound<'py, PyAny>) -> bool {
        self.plans.contains_key(&value.get_type_ptr().addr())
    }

    /// Adds the fields that [`Self::view`] would show and that say anything. False if only that can tell.
    pub fn add_fields(
        &mut self,
        value: &Bound<'py, PyAny>,
        members: &mut Vec<Member<'py>>,
    ) -> PyResult<bool> {
        let (py, address) = (self.py, value.get_type_ptr().addr());
        if !self.plans.contains_key(&address) {
            let class = value.get_type();
            let plan: Option<_> = self.module()?.call_method1("plan", (&class,))?.extract()?;
            let fields = plan.map(|(hidden, always)| Fields {
                hidden,
                always,
                keys: Vec::new(),
            });
            self.plans.insert(
                address,
                ClassPlan {
                    _class: class,
                    fields,
                },
            );
        }
        let Some(fields) = self
            .plans
            .get_mut(&address)
            .and_then(|it| it.fields.as_mut())
        else {
            return Ok(false);
        };
        if value
            .getattr(intern!(py, "__pydantic_extra__"))?
            .is_truthy()?
        {
            return Ok(false);
        }
        let is_given = |key| {
            value
                .getattr(intern!(py, "__pydantic_fields_set__"))?
                .contains(key)
        };
        let (own, start) = (value.getattr(intern!(py, "__dict__"))?, members.len());
        members.extend(own.cast::<PyDict>()?.iter());
        let mut kept = start;
        for (nth, place) in (start..members.len()).enumerate() {
            let (key, inner) = &members[place];
            let is_shown = match fields.shown(nth, key)? {
                Visibility::Never => false,
                Visibility::Always => true,
                Visibility::IfNotEmpty => {
                    // An array refuses to be asked.
                    let is_true = || inner.is_truthy().unwrap_or(true);
                    !inner.is_none() && (inner.is_exact_instance_of::<PyString>() || is_true())
                }
                Visibility::IfGivenOrNotEmpty => is_given(key.clone())? || inner.is_truthy()?,
            };
            if is_shown {
                members.swap(kept, place);
                kept += 1;
            }
        }
        members.truncate(kept);
        Ok(true)
    }
}
