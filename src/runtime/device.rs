use crate::{Error, Result};
use ort::ep::{self, ExecutionProvider, ExecutionProviderDispatch};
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

    /// The providers to register. ONNX Runtime adds the CPU's by itself.
    pub(super) fn providers(self) -> Result<Vec<ExecutionProviderDispatch>> {
        // Without this, a provider that fails to register leaves the work to the CPU in silence.
        let cuda = ep::CUDA::default().build().error_on_failure();
        let (built_in, providers) = match self {
            Self::Cpu | Self::Auto => return Ok(Vec::new()),
            Self::Cuda => (ep::CUDA::is_available(), vec![cuda]),
            Self::TensorRt => {
                let tensorrt = ep::TensorRT::default().build().error_on_failure();
                (ep::TensorRT::is_available(), vec![tensorrt, cuda])
            }
        };
        if !built_in.unwrap_or(false) {
            return Err(self.unavailable(
                "this ONNX Runtime is a build without it. Point ORT_DYLIB_PATH at a GPU build",
            ));
        }
        Ok(providers)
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
