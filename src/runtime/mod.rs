//! ONNX Runtime. No other module names `ort`.

mod device;
mod fused;
mod graph;
mod library;
mod profile;
mod tensor;

pub use device::Device;
pub(crate) use graph::{Graph, Placement, time_in_graphs};
pub use library::Runtime;
pub(crate) use profile::Profile;
pub(crate) use tensor::{Held, Input, Outputs};
