//! One ONNX graph that many threads can run.

use super::{Device, Input, Outputs, Profile, Runtime, fused};
use crate::bundle::{Bundle, Bytes};
use crate::{Error, Result};
use ort::AsPointer;
use ort::logging::LogLevel;
use ort::session::builder::{GraphOptimizationLevel, SessionBuilder};
use ort::session::{IoBinding, Session, SessionInputValue};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Outputs whose names start so stay on the device.
pub(super) const HELD: &str = "held_";
/// Each session has its own copy of the weights on a GPU, and two keep one busy.
const GPU_SESSIONS: usize = 2;

static NANOSECONDS_IN_GRAPHS: AtomicU64 = AtomicU64::new(0);

/// How long this process's threads have spent in ONNX Runtime, running graphs.
pub(crate) fn time_in_graphs() -> Duration {
    Duration::from_nanos(NANOSECONDS_IN_GRAPHS.load(Relaxed))
}

fn timed<T>(run: impl FnOnce() -> ort::Result<T>) -> Result<T> {
    let (start, result) = (Instant::now(), run());
    NANOSECONDS_IN_GRAPHS.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
    result.map_err(failed)
}

/// How and where graphs run.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub runtime: &'static Runtime,
    pub device: Device,
    /// Threads that work on one pass.
    pub threads: usize,
    /// Runs the GPU's graphs, bindings and profiles on the CPU, to test them without one.
    pub rehearsal: bool,
}

impl Placement {
    /// Whether it takes the float16 graphs, and keeps caches on the device.
    pub fn is_gpu(self) -> bool {
        self.device != Device::Cpu || self.rehearsal
    }
}

pub(crate) struct Graph {
    /// A session runs one pass at a time, so each concurrent caller gets its own.
    pool: Mutex<Pool>,
    returned: Condvar,
    // Sessions may point into these bytes, so the pool is declared, and dropped, first.
    model: Bytes,
    weights: Vec<(String, Bytes)>,
    placement: Placement,
    /// Whether it has our own operators.
    fused: bool,
    profile: Arc<Profile>,
    /// Tells it from every other graph, for naming its TensorRT engine.
    key: String,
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
    pub fn open(
        bundle: &Bundle,
        name: &str,
        placement: Placement,
        profile: impl Into<Arc<Profile>>,
    ) -> Result<Self> {
        let (device, profile) = (placement.device, profile.into());
        if device == Device::Auto {
            let on = |device| {
                Self::open(bundle, name, Placement { device, ..placement }, Arc::clone(&profile))
            };
            return on(Device::Cuda).or_else(|_| on(Device::Cpu));
        }
        device.check()?;
        let file = |form| format!("{name}{form}.onnx");
        let fused =
            !placement.is_gpu() && fused::suit_this_processor() && bundle.has(&file(".fused"));
        let file = file(if placement.is_gpu() {
            ".gpu"
        } else if fused {
            ".fused"
        } else {
            ""
        });
        if placement.is_gpu() && !bundle.has(&file) {
            return Err(device.unavailable("the bundle has no graph for it. Export it again"));
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let spare = if placement.is_gpu() { GPU_SESSIONS } else { cores };
        let graph = Self {
            pool: Mutex::new(Pool { idle: Vec::new(), spare }),
            returned: Condvar::new(),
            model: bundle.file(&file)?,
            weights: bundle.weights(name)?,
            placement,
            fused,
            profile,
            key: format!("{} {name}", bundle.hash()),
        };
        drop(graph.lease()?);
        Ok(graph)
    }

    /// Where it runs, with [`Device::Auto`] settled.
    pub fn placement(&self) -> Placement {
        self.placement
    }

    /// Runs one pass, and gives its outputs to `read`.
    pub fn run<R>(
        &self,
        inputs: &[(&str, Input)],
        read: impl FnOnce(&mut Outputs) -> Result<R>,
    ) -> Result<R> {
        if self.placement.device == Device::TensorRt || self.placement.rehearsal {
            inputs.iter().try_for_each(|(name, it)| self.profile.check(name, &it.shape()))?;
        }
        let mut lease = self.lease()?;
        let session = lease.session.as_mut().ok_or_else(|| failed("it has no session"))?;
        if self.placement.is_gpu() {
            let binding = self.bind(session, inputs).map_err(failed)?;
            return read(&mut Outputs(timed(|| session.run_binding(&binding))?));
        }
        let values = inputs.iter().map(|(name, input)| Ok((*name, input.value(false)?)));
        let values: Vec<(_, SessionInputValue)> =
            values.collect::<ort::Result<_>>().map_err(failed)?;
        read(&mut Outputs(timed(|| session.run(values))?))
    }

    fn bind(&self, session: &Session, inputs: &[(&str, Input)]) -> ort::Result<IoBinding> {
        let mut binding = session.create_binding()?;
        for &(name, input) in inputs {
            match input.held() {
                Some(value) => binding.bind_input(name, value)?,
                None => binding.bind_input(name, &*input.value(true)?)?,
            }
        }
        let (host, device) = (Device::Cpu.memory()?, self.placement.device.memory()?);
        for name in session.outputs().iter().map(|output| output.name()) {
            binding.bind_output_to_device(
                name,
                if name.starts_with(HELD) { &device } else { &host },
            )?;
        }
        binding.synchronize_inputs()?;
        Ok(binding)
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
        let Placement { runtime, device, threads, .. } = self.placement;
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
            if self.fused {
                // The optimisers would take time, and find nothing left to do.
                builder = (builder.with_operators(fused::domain(threads)?)?)
                    .with_optimization_level(GraphOptimizationLevel::Disable)?;
            }
            if !self.placement.is_gpu() {
                // Releases before 1.31 ignore this, and copy the weights.
                let borrow = "session.use_external_initializer_file_buffers_directly";
                builder = builder.with_config_entry(borrow, "1")?;
            }
            for (name, bytes) in &self.weights {
                lend_weights(&mut builder, name, bytes)?;
            }
            Ok(builder)
        };
        let providers = device.providers(runtime, &self.key, &self.profile)?;
        let refused = |why: String| {
            // ONNX Runtime starts with a place in its own source.
            let cause = why.rsplit(" : ").next().unwrap_or_default().trim();
            device.unavailable(format!("{cause}. Check the GPU's driver and libraries"))
        };
        let mut builder = (configure().map_err(failed)?.with_execution_providers(providers))
            .map_err(|why| refused(why.to_string()))?;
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
