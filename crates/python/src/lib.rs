//! `trimcheck._native`. It only converts: what the functions do is in `trimcheck-bindings`.

mod decode;
mod json;
mod list;
mod objects;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;
    use trimcheck_bindings::{self as bindings, Language};

    use crate::decode::decode;
    use crate::json::Encoder;
    use crate::list::PythonList;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const PROVIDER_HOSTS: &[&str] = bindings::PROVIDER_HOSTS;

    #[pyfunction]
    fn answer<'py>(
        command: &str,
        messages: Bound<'py, PyAny>,
        options: &str,
        weighed: &str,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = messages.py();
        let mut list = PythonList::new(messages)?;
        let answer = bindings::answer(Language::Python, command, &mut list, options, weighed);
        list.raised.map_or_else(|| decode(py, &answer), Err)
    }

    #[pyfunction]
    fn encode(value: Bound<'_, PyAny>) -> PyResult<String> {
        Encoder::new(value.py()).encode(&value)
    }

    #[pyfunction]
    fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| bindings::run_command(arguments))
    }

    #[pyclass(frozen)]
    #[pyo3(name = "Run")]
    struct PythonRun(bindings::ResidentRun);

    #[pymethods]
    impl PythonRun {
        #[new]
        fn new(call: String) -> PyResult<Self> {
            Ok(Self(bindings::ResidentRun::start(Language::Python, call)?))
        }

        fn fetch(&self, py: Python) -> Option<(String, f64)> {
            py.detach(|| self.0.fetch())
        }

        fn reply(&self, line: Option<String>) {
            self.0.reply(line);
        }

        fn finish(&self, py: Python) -> (u8, String, Option<String>) {
            py.detach(|| self.0.finish())
        }
    }

    #[pyclass(frozen)]
    #[pyo3(name = "Provider")]
    struct PythonProvider {
        provider: bindings::ResidentProvider,
        #[pyo3(get)]
        about: String,
    }

    #[pymethods]
    impl PythonProvider {
        #[new]
        fn new(options: &str) -> PyResult<Self> {
            let started = bindings::ResidentProvider::start(Language::Python, options);
            let (provider, about) = started.map_err(PyValueError::new_err)?;
            Ok(Self { provider, about })
        }

        fn requests(&self) -> String {
            self.provider.requests()
        }

        fn finish(&self, py: Python) -> (u8, String) {
            py.detach(|| self.provider.finish())
        }
    }
}
