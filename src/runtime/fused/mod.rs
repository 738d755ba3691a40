//! The operators of a bundle's fused graphs, each of which does the work of several standard ones
//! in one pass over memory. `docs/bundles.md` gives their signatures.

mod attention;
mod operators;
mod rows;
#[cfg(test)]
mod tests;
mod vector;

use operators::Node;
use ort::operator::{
    BoxedKernel, ComputeContext, KernelContext, Operator, OperatorDomain, OperatorInput,
    OperatorOutput,
};
use ort::value::TensorElementType::{self, Float16, Float32, Uint8};
use vector::Width;

/// The kernels have vectors only for x86-64 with AVX2.
pub(super) fn suit_this_processor() -> bool {
    Width::widest().is_some()
}

/// The operators, for a session with this many threads.
pub(super) fn domain(threads: usize) -> ort::Result<OperatorDomain> {
    let mut domain = OperatorDomain::new("turnstate")?;
    let Some(width) = Width::widest() else { return Ok(domain) };
    let (float, optional) = (Slot::Required(Float32), Slot::Optional(Float32));
    let attention = vec![float, float, float, optional, Slot::Optional(Float16), optional];
    let signatures: [(_, _, _, Create); 4] = [
        ("Attention", attention, Float32, operators::attention),
        ("Normalize", vec![float, float, float, optional], Float32, operators::normalize),
        ("Quantize", vec![float, float, float, Slot::Required(Uint8)], Uint8, operators::quantize),
        ("Narrow", vec![Slot::Many(Float32)], Float16, operators::narrow),
    ];
    for (name, inputs, output, create) in signatures {
        domain = domain.add(Fused { name, inputs, output, create, width, threads })?;
    }
    Ok(domain)
}

type Compute = Box<dyn Fn(&ComputeContext) -> ort::Result<()> + Send>;
type Create = fn(Node) -> ort::Result<Compute>;

#[derive(Clone, Copy)]
enum Slot {
    Required(TensorElementType),
    Optional(TensorElementType),
    Many(TensorElementType),
}

struct Fused {
    name: &'static str,
    inputs: Vec<Slot>,
    output: TensorElementType,
    create: Create,
    width: Width,
    threads: usize,
}

impl Operator for Fused {
    type Kernel<'a> = BoxedKernel<'a>;

    fn name(&self) -> &str {
        self.name
    }

    fn inputs(&self) -> impl IntoIterator<Item = OperatorInput> {
        self.inputs.iter().map(|&slot| match slot {
            Slot::Required(kind) => OperatorInput::required(kind),
            Slot::Optional(kind) => OperatorInput::optional(kind),
            Slot::Many(kind) => OperatorInput::variadic(1).homogenous(kind),
        })
    }

    fn outputs(&self) -> impl IntoIterator<Item = OperatorOutput> {
        [OperatorOutput::required(self.output)]
    }

    fn create_kernel<'a>(&self, context: &KernelContext<'a>) -> ort::Result<BoxedKernel<'a>> {
        Ok(Box::new((self.create)(Node { context, width: self.width, threads: self.threads })?))
    }
}
