//! One ONNX graph that many threads can run.

use super::{Device, Runtime};
use crate::bundle::{Bundle, Bytes};
use crate::{Error, Result};
use half::f16;
use ort::AsPointer;
use ort::logging::LogLevel;
use ort::session::builder::SessionBuilder;
use ort::session::{Session, SessionInputValue, SessionOutputs};
use ort::value::{PrimitiveTensorElementType, TensorRef};
use std::sync::{Condvar, Mutex, PoisonError};

/// How and where graphs run.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub runtime: &'static Runtime,
    pub device: Device,
    /// Threads that work on one pass.
    pub threads: usize,
}

/// A borrowed tensor: its shape and its values in row-major order.
pub(crate) enum Input<'a> {
    Floats(&'a [usize], &'a [f32]),
    Halves(&'a [usize], &'a [f16]),
    Ints(&'a [usize], &'a [i32]),
}

pub(crate) struct Outputs<'a>(SessionOutputs<'a>);

pub(crate) struct Graph {
    /// A session runs one pass at a time, so each concurrent caller gets its own.
    pool: Mutex<Pool>,
    returned: Condvar,
    // Sessions may point into these bytes, so the pool is declared, and dropped, first.
    model: Bytes,
    weights: Vec<(String, Bytes)>,
    placement: Placement,
}

struct Pool {
    idle: Vec<Session>,
    /// How many more sessions may be opened. More than one a core would only cost memory.
    spare: usize,
}

fn failed(why: impl std::fmt::Display) -> Error {
    Error::Runtime(format!("ONNX Runtime could not run the bundle's graph: {why}"))
}

impl Graph {
    /// Opens the bundle's graph called `name`. [`Device::Auto`] is settled here.
    pub fn open(bundle: &Bundle, name: &str, placement: Placement) -> Result<Self> {
        let device = placement.device;
        if device == Device::Auto {
            let on = |device| Self::open(bundle, name, Placement { device, ..placement });
            return on(Device::Cuda).or_else(|_| on(Device::Cpu));
        }
        device.providers()?;
        let file = match device {
            Device::Cpu => format!("{name}.onnx"),
            _ => format!("{name}.gpu.onnx"),
        };
        if device != Device::Cpu && !bundle.has(&file) {
            return Err(device.unavailable("the bundle has no graph for it. Use another bundle"));
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let graph = Self {
            pool: Mutex::new(Pool { idle: Vec::new(), spare: cores }),
            returned: Condvar::new(),
            model: bundle.file(&file)?,
            weights: bundle.weights(name)?,
            placement,
        };
        drop(graph.lease()?);
        Ok(graph)
    }

    pub fn device(&self) -> Device {
        self.placement.device
    }

    /// Runs one pass, and gives its outputs to `read`.
    pub fn run<R>(
        &self,
        inputs: &[(&str, Input)],
        read: impl FnOnce(&Outputs) -> Result<R>,
    ) -> Result<R> {
        let values = inputs.iter().map(|(name, input)| {
            let value: SessionInputValue = match *input {
                Input::Floats(shape, data) => TensorRef::from_array_view((shape, data))?.into(),
                Input::Halves(shape, data) => TensorRef::from_array_view((shape, data))?.into(),
                Input::Ints(shape, data) => TensorRef::from_array_view((shape, data))?.into(),
            };
            Ok((*name, value))
        });
        let values = values.collect::<ort::Result<Vec<_>>>().map_err(failed)?;
        let mut lease = self.lease()?;
        let session = lease.session.as_mut().ok_or_else(|| failed("it has no session"))?;
        read(&Outputs(session.run(values).map_err(failed)?))
    }

    fn lease(&self) -> Result<Lease<'_>> {
        let pool = self.pool.lock().unwrap_or_else(PoisonError::into_inner);
        let mut pool =
            (self.returned.wait_while(pool, |pool| pool.idle.is_empty() && pool.spare == 0))
                .unwrap_or_else(PoisonError::into_inner);
        let session = pool.idle.pop();
        pool.spare -= usize::from(session.is_none());
        drop(pool);
        let mut lease = Lease { graph: self, session };
        if lease.session.is_none() {
            lease.session = Some(self.session()?);
        }
        Ok(lease)
    }

    fn session(&self) -> Result<Session> {
        let Placement { runtime, device, threads } = self.placement;
        let configure = || -> ort::Result<SessionBuilder> {
            let mut builder = Session::builder(&runtime.environment)?
                .with_log_level(LogLevel::Fatal)?
                .with_intra_threads(threads)?
                .with_intra_op_spinning(threads > 1)?
                // Threads spin between a pass's nodes, and sleep as soon as it ends.
                .with_config_entry("session.force_spinning_stop", "1")?
                // The fused kernel is five times slower on a CPU than the two that it replaces.
                .with_disabled_optimizers("SkipLayerNormFusion")?
                // Every pass has new shapes, so planned memory would never be used twice.
                .with_memory_pattern(false)?;
            for (name, bytes) in &self.weights {
                lend_weights(&mut builder, name, bytes)?;
            }
            Ok(builder)
        };
        let mut builder =
            (configure().map_err(failed)?.with_execution_providers(device.providers()?))
                .map_err(|why| device.unavailable(format!("{why}. Check the GPU's driver")))?;
        builder.commit_from_memory(&self.model).map_err(|why| {
            Error::Bundle(format!(
                "ONNX Runtime cannot open the bundle's graph ({why}): export the bundle again"
            ))
        })
    }
}

/// `ort` wants an `Arc` here, which would mean a copy of the weights that the binary embeds.
fn lend_weights(builder: &mut SessionBuilder, name: &str, bytes: &[u8]) -> ort::Result<()> {
    // The names are ASCII, so this suits both the narrow and the wide form of a path.
    let name: Vec<ort::sys::os_char> = name.bytes().chain([0]).map(|byte| byte as _).collect();
    let add = ort::api().AddExternalInitializersFromMemory;
    // SAFETY: the name ends in NUL, the bytes are only read, and the graph keeps them for as long
    // as it has sessions.
    unsafe {
        let data = bytes.as_ptr().cast_mut().cast();
        ort::Error::result_from_status(add(
            builder.ptr_mut(),
            &name.as_ptr(),
            &data,
            &bytes.len(),
            1,
        ))
    }
}

/// A session on loan from the pool.
struct Lease<'a> {
    graph: &'a Graph,
    session: Option<Session>,
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut pool = self.graph.pool.lock().unwrap_or_else(PoisonError::into_inner);
        match self.session.take() {
            Some(session) => pool.idle.push(session),
            None => pool.spare += 1,
        }
        self.graph.returned.notify_one();
    }
}

impl Outputs<'_> {
    /// The output called `name`, which must have `len` values.
    pub fn get<T: PrimitiveTensorElementType>(&self, name: &str, len: usize) -> Result<&[T]> {
        let values = self.0.get(name).and_then(|value| value.try_extract_tensor().ok());
        values.map(|(_, values)| values).filter(|values| values.len() == len).ok_or_else(|| {
            Error::Bundle(format!(
                "the graph's output {name:?} does not fit the manifest: export the bundle again"
            ))
        })
    }
}
