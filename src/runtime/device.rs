use super::{Profile, Runtime};
use crate::{Error, Result};
use ort::ep::{self, ExecutionProvider, ExecutionProviderDispatch};
use ort::memory::{AllocationDevice, AllocatorType, MemoryInfo, MemoryType};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Where graphs run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Device {
    /// The processor.
    #[default]
    Cpu,
    /// An NVIDIA GPU, through CUDA.
    Cuda,
    /// An NVIDIA GPU, through TensorRT.
    TensorRt,
    /// CUDA if it works here, and otherwise the processor. No other choice falls back.
    Auto,
}

impl Device {
    const ALL: [Self; 4] = [Self::Cpu, Self::Cuda, Self::TensorRt, Self::Auto];

    /// Fails if this build of ONNX Runtime lacks its provider.
    pub(super) fn check(self) -> Result<()> {
        let built_in = match self {
            Self::Cpu | Self::Auto => return Ok(()),
            Self::Cuda => ep::CUDA::is_available(),
            Self::TensorRt => ep::TensorRT::is_available(),
        };
        if !built_in.unwrap_or(false) {
            return Err(self.unavailable(
                "this ONNX Runtime is a build without it. Run `turnstate setup --gpu` (in Python, \
                 install onnxruntime-gpu in place of onnxruntime)",
            ));
        }
        Ok(())
    }

    /// The providers to register for the graph that `key` names. ONNX Runtime adds the CPU's.
    pub(super) fn providers(
        self,
        runtime: &Runtime,
        key: &str,
        profile: &Profile,
    ) -> Result<Vec<ExecutionProviderDispatch>> {
        // Without this, a provider that fails to register leaves the work to the CPU in silence.
        let cuda = ep::CUDA::default().build().error_on_failure();
        if self != Self::TensorRt {
            return Ok(Vec::from_iter((self == Self::Cuda).then_some(cuda)));
        }
        // ONNX Runtime does not notice when a cached engine is for other weights or shapes.
        let [least, usual, most] = profile.options();
        let built_for = format!("{key} {} {least} {usual} {most}", runtime.version());
        let name = blake3::hash(built_for.as_bytes()).to_hex();
        let home = Runtime::home().ok_or_else(|| self.unavailable("set TURNSTATE_HOME"))?;
        let cache = home.join("tensorrt").join(&name[..32]);
        std::fs::create_dir_all(&cache).map_err(|why| {
            self.unavailable(format!("cannot write {}: {why}. Set TURNSTATE_HOME", cache.display()))
        })?;
        let tensorrt = ep::TensorRT::default()
            .with_fp16(true)
            .with_layer_norm_fp32_fallback(true)
            .with_profile_min_shapes(least)
            .with_profile_opt_shapes(usual)
            .with_profile_max_shapes(most)
            .with_engine_cache(true)
            .with_engine_cache_path(cache.display());
        Ok(vec![tensorrt.build().error_on_failure(), cuda])
    }

    pub(super) fn memory(self) -> ort::Result<MemoryInfo<'static>> {
        let place = if self == Self::Cpu { AllocationDevice::CPU } else { AllocationDevice::CUDA };
        MemoryInfo::new(place, 0, AllocatorType::Device, MemoryType::Default)
    }

    pub(super) fn unavailable(self, why: impl fmt::Display) -> Error {
        Error::Device(format!("cannot use {self}: {why}, or choose the device cpu or auto"))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl std::str::FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL
            .into_iter()
            .find(|device| device.to_string().eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                Error::Input(format!("unknown device {name:?}: use cpu, cuda, tensorrt or auto"))
            })
    }
}
