//! ONNX Runtime. No other module names `ort`.

mod device;
mod graph;
mod library;

pub use device::Device;
pub(crate) use graph::{Graph, Input, Placement};
pub use library::Runtime;
