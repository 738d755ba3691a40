//! What goes into a graph, and what comes out.

use crate::{Error, Result};
use half::f16;
use ort::session::{SessionInputValue, SessionOutputs};
use ort::value::{DynValue, PrimitiveTensorElementType, Tensor, TensorRef};

/// A borrowed tensor: its shape and its values in row-major order.
#[derive(Clone, Copy)]
pub(crate) enum Input<'a> {
    Floats(&'a [usize], &'a [f32]),
    Halves(&'a [usize], &'a [f16]),
    Ints(&'a [usize], &'a [i32]),
    Held(&'a Held),
}

/// An output that stays where the graph runs, to be an input later.
pub(crate) struct Held(DynValue);

pub(crate) struct Outputs<'a>(pub(super) SessionOutputs<'a>);

impl<'a> Input<'a> {
    pub(super) fn shape(self) -> Vec<usize> {
        match self {
            Self::Floats(shape, _) | Self::Halves(shape, _) | Self::Ints(shape, _) => shape.into(),
            Self::Held(held) => held.0.shape().iter().map(|&size| size as usize).collect(),
        }
    }

    /// A binding needs values that it can own, so `bound` copies them.
    pub(super) fn value(self, bound: bool) -> ort::Result<SessionInputValue<'a>> {
        fn host<'a, T: PrimitiveTensorElementType + Clone + std::fmt::Debug + 'static>(
            shape: &'a [usize],
            values: &'a [T],
            bound: bool,
        ) -> ort::Result<SessionInputValue<'a>> {
            Ok(match bound {
                true => Tensor::from_array((shape, values.to_vec()))?.into(),
                false => TensorRef::from_array_view((shape, values))?.into(),
            })
        }
        match self {
            Self::Floats(shape, values) => host(shape, values, bound),
            Self::Halves(shape, values) => host(shape, values, bound),
            Self::Ints(shape, values) => host(shape, values, bound),
            Self::Held(held) => Ok((&held.0).into()),
        }
    }

    pub(super) fn held(self) -> Option<&'a DynValue> {
        if let Self::Held(held) = self { Some(&held.0) } else { None }
    }
}

fn misfit(name: &str) -> Error {
    Error::Bundle(format!(
        "the graph's output {name:?} does not fit the manifest: export the bundle again"
    ))
}

impl Outputs<'_> {
    /// The output called `name`, which must have `len` values.
    pub fn get<T: PrimitiveTensorElementType>(&self, name: &str, len: usize) -> Result<&[T]> {
        let values = self.0.get(name).and_then(|value| value.try_extract_tensor().ok());
        values.map(|(_, it)| it).filter(|it| it.len() == len).ok_or_else(|| misfit(name))
    }

    /// Takes an output whose name starts with [`HELD`](super::graph::HELD).
    pub fn hold(&mut self, name: &str) -> Result<Held> {
        self.0.remove(name).map(Held).ok_or_else(|| misfit(name))
    }
}
