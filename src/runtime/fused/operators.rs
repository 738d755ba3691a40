//! From a node's attributes and tensors to a kernel's arguments.
//!
//! A panic cannot unwind through ONNX Runtime, so every size is checked here.

use super::Compute;
use super::attention::{Attention, Columns, TILE};
use super::rows::{Gelu, Narrow, Normalize, Quantize};
use super::vector::Width;
use half::f16;
use ort::operator::{ComputeContext, KernelContext};
use ort::value::{DynTensorValueType, PrimitiveTensorElementType, ValueRef};
use ort::{Error, Result};
use std::sync::Mutex;

/// A node of a graph that is being opened.
pub(super) struct Node<'a, 'b> {
    pub context: &'a KernelContext<'b>,
    pub width: Width,
    pub threads: usize,
}

fn misfit() -> Error {
    Error::new("a fused operator's inputs do not fit together")
}

fn given<T>(value: Option<T>) -> Result<T> {
    value.ok_or_else(misfit)
}

fn ensure(holds: bool) -> Result<()> {
    given(holds.then_some(()))
}

impl Node<'_, '_> {
    /// An input that is a weight, and has at least one value.
    fn constant<T: PrimitiveTensorElementType + Copy>(&self, index: usize) -> Result<Vec<T>> {
        let value = self.context.constant_input::<DynTensorValueType>(index)?;
        given(Some(value.try_extract_tensor()?.1.to_vec()).filter(|it| !it.is_empty()))
    }

    fn sizes(&self, name: &str) -> Result<Vec<usize>> {
        let sizes = given(self.context.get::<Vec<i64>>(name))?.into_iter();
        sizes.map(|size| given(u16::try_from(size).ok().map(usize::from))).collect()
    }
}

/// A tensor's shape and values, if it has this many axes and none is empty.
fn tensor<'a, T: PrimitiveTensorElementType, const AXES: usize>(
    value: &'a ValueRef,
) -> Result<([usize; AXES], &'a [T])> {
    let (shape, values) = value.try_extract_tensor()?;
    let shape: [i64; AXES] = given(shape[..].try_into().ok().filter(|_| !values.is_empty()))?;
    Ok((shape.map(|size| size as usize), values))
}

fn write<T: PrimitiveTensorElementType>(
    context: &ComputeContext,
    shape: [usize; 3],
    fill: impl FnOnce(&mut [T]) -> Result<()>,
) -> Result<()> {
    fill(given(context.output(0, shape)?)?.try_extract_tensor_mut()?.1)
}

pub(super) fn quantize(node: Node) -> Result<Compute> {
    let (scale, zero) = (node.constant::<f32>(2)?[0], node.constant::<u8>(3)?[0].into());
    let factors = Vec::from_iter(node.constant::<f32>(1)?.iter().map(|it| it / scale));
    let gelu = match node.context.get::<String>("gelu").as_deref() {
        None => None,
        Some("none") => Some(Gelu::ERF),
        Some("tanh") => Some(Gelu::TANH),
        Some(_) => return Err(misfit()),
    };
    let width = node.width;
    Ok(Box::new(move |context| {
        let input = given(context.input(0)?)?;
        let (shape, input) = tensor(&input)?;
        write(context, shape, |output| {
            ensure(shape[2] == factors.len())?;
            width.run(Quantize { input, gelu, factors: &factors, zero, output });
            Ok(())
        })
    }))
}

pub(super) fn normalize(node: Node) -> Result<Compute> {
    let (weight, bias) = (node.constant(1)?, node.constant(2)?);
    let (epsilon, width) = (given(node.context.get("epsilon"))?, node.width);
    Ok(Box::new(move |context| {
        let (input, residual) = (given(context.input(0)?)?, context.input(3)?);
        let ((shape, input), residual) = (tensor(&input)?, residual.as_ref().map(tensor));
        let (own, residual) = residual.transpose()?.unzip();
        write(context, shape, |output| {
            ensure([weight.len(), bias.len()] == [shape[2]; 2] && own.unwrap_or(shape) == shape)?;
            width.run(Normalize { input, residual, weight: &weight, bias: &bias, epsilon, output });
            Ok(())
        })
    }))
}

/// The `size` columns from `start`, for each of the `batch` members of a tensor.
fn columns<'a, T: PrimitiveTensorElementType + 'a>(
    value: &'a ValueRef,
    [batch, start, size]: [usize; 3],
) -> Result<impl Fn(usize) -> Columns<'a, T>> {
    let ([members, tokens, width], all) = tensor(value)?;
    ensure(members == batch && start + size <= width)?;
    let own = tokens * width;
    Ok(move |member| Columns { values: &all[member * own..][..own], width, start })
}

pub(super) fn attention(node: Node) -> Result<Compute> {
    let [heads, head_size] = given(node.sizes("heads")?.try_into().ok())?;
    let starts: [usize; 5] = given(node.sizes("starts")?.try_into().ok())?;
    let (size, width, workers) = (heads * head_size, node.width, node.threads.min(heads));
    let sloped = node.context.inputs()?.len() > 5;
    let slopes = if sloped { node.constant(5)? } else { vec![1.0; heads] };
    ensure(size > 0 && head_size % TILE == 0 && slopes.len() == heads)?;
    Ok(Box::new(move |context| {
        let [query, key, value, bias, past] = [0, 1, 2, 3, 4].map(|at| context.input(at));
        let (query, key, value, bias, past) =
            (given(query?)?, given(key?)?, given(value?)?, bias?, past?);
        let ([batch, count, _], _) = tensor::<f32, 3>(&query)?;
        let new = |value, at: usize| columns::<f32>(value, [batch, starts[at], size]);
        let old = |at: usize| past.as_ref().map(|it| columns(it, [batch, starts[at], size]));
        let (queries, keys, values) = (new(&query, 0)?, new(&key, 1)?, new(&value, 2)?);
        let cached = [old(3).transpose()?, old(4).transpose()?];
        let none = Columns::<f16> { values: &[], width: 1, start: 0 };
        let cached = |member| cached.each_ref().map(|it| it.as_ref().map_or(none, |it| it(member)));
        let seen = cached(0)[0].tokens() + keys(0).tokens();
        let (shape, bias) =
            bias.as_ref().map_or(Ok(([batch, 1, count, seen], &[][..])), tensor::<f32, 4>)?;
        let fits = |planes| shape == [batch, planes, count, seen];
        ensure((fits(1) || fits(heads)) && keys(0).tokens() == values(0).tokens())?;
        write(context, [batch, count, size], |output| {
            for (member, output) in output.chunks_exact_mut(count * size).enumerate() {
                let ([old_keys, old_values], own) = (cached(member), bias.len() / batch);
                let (queries, keys, values) =
                    (queries(member), (old_keys, keys(member)), (old_values, values(member)));
                let (bias, slopes) = (&bias[member * own..][..own], &slopes[..]);
                let output = &Mutex::new(output);
                context.par_for(workers, 0, |worker| {
                    let heads = worker * heads / workers..(worker + 1) * heads / workers;
                    let size = head_size;
                    width.run(Attention {
                        queries,
                        keys,
                        values,
                        bias,
                        slopes,
                        heads,
                        size,
                        output,
                    });
                })?;
            }
            Ok(())
        })
    }))
}

/// Stretches of columns from several tensors, side by side in float16.
pub(super) fn narrow(node: Node) -> Result<Compute> {
    let (starts, sizes) = (node.sizes("starts")?, node.sizes("sizes")?);
    let (total, vectors) = (sizes.iter().sum(), node.width);
    ensure(starts.len() == sizes.len() && total > 0)?;
    Ok(Box::new(move |context| {
        let ([batch, count, _], _) = tensor::<f32, 3>(&given(context.input(0)?)?)?;
        write::<f16>(context, [batch, count, total], |output| {
            let mut place = 0;
            for (at, (&start, &size)) in starts.iter().zip(&sizes).enumerate() {
                let input = given(context.input(at)?)?;
                let ([members, tokens, width], input) = tensor(&input)?;
                ensure([members, tokens] == [batch, count] && start + size <= width)?;
                for (halves, floats) in output.chunks_mut(total).zip(input.chunks(width)) {
                    vectors.run(Narrow(&floats[start..][..size], &mut halves[place..][..size]));
                }
                place += size;
            }
            Ok(())
        })
    }))
}
