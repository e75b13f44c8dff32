//! `texgraph._native`, which carries [`texgraph::json`]'s calls and holds no logic of its own.

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyByteArray;
use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use texgraph::{Config, Progress, json};

/// How often a thread that waits lets Python handle its signals.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);
/// Resolvers run Python on the worker, so it gets the stack that Python's own threads have.
const WORKER_STACK_BYTES: usize = 16 << 20;

pyo3::create_exception!(
    _native,
    Failure,
    PyException,
    "Its argument is a failure as JSON."
);

fn raise(failure: json::Failure) -> PyErr {
    Failure::new_err(failure.to_json().to_string())
}

#[pyclass(module = "texgraph._native")]
struct Service(Mutex<json::Service>);

#[pymethods]
impl Service {
    /// Each resolver is its description as JSON, and a function from JSON to JSON.
    #[new]
    fn new(settings: &str, resolvers: Vec<(String, Py<PyAny>)>) -> PyResult<Self> {
        let mut config = Config::default();
        for (description, function) in resolvers {
            let ask = move |claim: &str| {
                Python::attach(|py| {
                    let answer = function.call1(py, (claim,));
                    let text = answer.and_then(|answer| answer.extract::<String>(py));
                    text.map_err(|error| error.to_string())
                })
            };
            config = config.resolver(json::Resolver::described(&description, ask).map_err(raise)?);
        }
        let service = json::Service::new(settings, config).map_err(raise)?;
        Ok(Self(Mutex::new(service)))
    }

    fn call<'py>(
        &mut self,
        py: Python<'py>,
        name: &str,
        arguments: &str,
        buffers: Vec<PyBackedBytes>,
    ) -> PyResult<(String, Vec<Bound<'py, PyByteArray>>)> {
        let service = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        let slices: Vec<&[u8]> = buffers.iter().map(|bytes| &**bytes).collect();
        let work = |progress: &Progress| service.call(name, arguments, &slices, progress);
        let reply = py.detach(|| interruptibly(work))?.map_err(raise)?;

        let mut arrays = Vec::new();
        for buffer in reply.buffers {
            arrays.push(PyByteArray::new_with(py, buffer.size(), |bytes| {
                let fits = py.detach(|| buffer.copy_to(bytes));
                debug_assert!(fits);
                Ok(())
            })?);
        }
        Ok((reply.json.to_string(), arrays))
    }
}

/// Does some work on another thread, since Python handles signals only when its main thread asks.
/// If a handler raises, as Ctrl-C's does, the work is cancelled and waited for.
fn interruptibly<T: Send>(work: impl FnOnce(&Progress) -> T + Send) -> PyResult<T> {
    let progress = &Progress::default();
    std::thread::scope(|scope| {
        let (running, ended) = channel::<()>();
        let builder = std::thread::Builder::new().stack_size(WORKER_STACK_BYTES);
        let worker = builder.spawn_scoped(scope, move || {
            // Dropping this, even in a panic, ends the wait below.
            let _running = running;
            work(progress)
        })?;
        while ended.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            Python::attach(|py| py.check_signals()).inspect_err(|_| progress.cancel())?;
        }
        Ok(worker
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Runs the command line, and gives its exit status.
#[pyfunction]
fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
    let status = py.detach(|| texgraph_cli::run_with_arguments(Config::default(), arguments));
    // An `ExitCode` can be compared, but not read.
    let number = (0..=u8::MAX).find(|&number| ExitCode::from(number) == status);
    number.unwrap_or(1)
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Service>()?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add("Failure", module.py().get_type::<Failure>())?;
    module.add("SCHEMA", json::SCHEMA)?;
    module.add("VERSION", env!("CARGO_PKG_VERSION"))
}
