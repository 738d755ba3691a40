//! The range of shapes that a graph is given. TensorRT builds one engine for all of them.

use crate::{Error, Result};

/// An input's name, and its sizes.
type Shape = (String, Vec<usize>);

/// Each input's least, usual and largest shape.
pub(crate) struct Profile([Vec<Shape>; 3]);

impl Profile {
    /// `shapes` gets each size that varies from `size(usual, most)`. The least is always 1.
    pub fn new(shapes: impl Fn(fn(usize, usize) -> usize) -> Vec<Shape>) -> Self {
        Self([shapes(|_, _| 1), shapes(|usual, most| usual.min(most)), shapes(|_, most| most)])
    }

    /// The three in the form of TensorRT's options, such as `tokens:1x1x3,past:1x1x3072`.
    pub(super) fn options(&self) -> [String; 3] {
        let one = |(name, shape): &Shape| {
            format!("{name}:{}", Vec::from_iter(shape.iter().map(usize::to_string)).join("x"))
        };
        self.0.each_ref().map(|shapes| Vec::from_iter(shapes.iter().map(one)).join(","))
    }

    pub(super) fn check(&self, name: &str, shape: &[usize]) -> Result<()> {
        let [least, _, most] = &self.0;
        let within = |((own, least), (_, most)): (&Shape, &Shape)| {
            let fits = |(axis, size): (usize, _)| (least[axis]..=most[axis]).contains(size);
            own == name && shape.len() == least.len() && shape.iter().enumerate().all(fits)
        };
        match least.iter().zip(most).any(within) {
            true => Ok(()),
            false => Err(Error::Device(format!(
                "the input {name} of shape {shape:?} is more than the TensorRT engine takes: \
                 choose the device cuda or cpu"
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_spells_and_checks_its_range() {
        let profile = Profile::new(|size| {
            let (new, old) = (size(4, 9), size(30, 20));
            vec![("tokens".into(), vec![new, 3]), ("mask".into(), vec![new, old + new])]
        });
        assert_eq!(
            profile.options(),
            ["tokens:1x3,mask:1x2", "tokens:4x3,mask:4x24", "tokens:9x3,mask:9x29"]
        );
        assert!(profile.check("mask", &[9, 2]).is_ok());
        for (name, shape) in
            [("mask", &[10, 2][..]), ("mask", &[1, 1]), ("tokens", &[1]), ("past", &[1, 3])]
        {
            assert!(profile.check(name, shape).is_err(), "{name} {shape:?}");
        }
    }
}
