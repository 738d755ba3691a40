//! Vectors of floats. A kernel is compiled once for each width, and runs at the widest that the
//! processor has. Its sums run in one order at every width, so its results are the same.

use half::f16;

/// Adding it rounds a small number to a whole one, which is then in the sum's lowest bits.
pub(super) const ROUNDER: f32 = (3 << 22) as f32;

pub(super) trait Kernel {
    /// It must be inlined, as must all that it calls, to get the width's instructions.
    fn run<V: Vector>(self);
}

/// A width of vector that this processor has.
#[derive(Clone, Copy)]
pub(super) struct Width(usize);

impl Width {
    /// Narrowest first. The first is a lone float.
    pub fn all() -> impl Iterator<Item = Self> {
        let widths = [1].into_iter();
        #[cfg(target_arch = "x86_64")]
        let widths = widths.chain(x86::widths());
        widths.map(Self)
    }

    /// The widest, unless a lone float is all there is.
    pub fn widest() -> Option<Self> {
        Self::all().skip(1).last()
    }

    pub fn run(self, kernel: impl Kernel) {
        match self.0 {
            // SAFETY: only `all` makes a width, and only if the processor has its instructions.
            #[cfg(target_arch = "x86_64")]
            8 => unsafe { x86::avx2(kernel) },
            #[cfg(target_arch = "x86_64")]
            16 => unsafe { x86::avx512(kernel) },
            _ => kernel.run::<f32>(),
        }
    }
}

/// Arithmetic lane by lane.
pub(super) trait Vector: Copy {
    const LANES: usize = size_of::<Self>() / size_of::<f32>();

    fn splat(x: f32) -> Self;
    fn lanes(&mut self) -> &mut [f32];
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn times_plus(self, factor: Self, term: Self) -> Self;
    /// `other`, if either is NaN.
    fn larger(self, other: Self) -> Self;
    /// Adds to its exponent the whole number that [`ROUNDER`] left in `rounded`.
    fn doubled(self, rounded: Self) -> Self;
    fn widened(halves: &[f16; 8]) -> [f32; 8];
    fn narrowed(floats: &[f32; 8]) -> [f16; 8];
    fn transposed(square: &[[f32; 8]; 8]) -> [[f32; 8]; 8];

    /// `floats` has one for each lane.
    #[inline(always)]
    fn of(floats: &[f32]) -> Self {
        let mut vector = Self::splat(0.0);
        vector.lanes().copy_from_slice(floats);
        vector
    }

    /// 2 to this power, to 4 parts in a million, for powers within ±126.
    #[inline(always)]
    fn power_of_two(self) -> Self {
        const SERIES: [f32; 6] = {
            let (mut terms, mut power) = ([1.0; 6], 1);
            while power < terms.len() {
                terms[power] = terms[power - 1] * std::f32::consts::LN_2 / power as f32;
                power += 1;
            }
            terms
        };
        let rounded = self.plus(Self::splat(ROUNDER));
        let part = self.minus(rounded.minus(Self::splat(ROUNDER)));
        let mut sum = Self::splat(SERIES[5]);
        for power in (0..5).rev() {
            sum = sum.times_plus(part, Self::splat(SERIES[power]));
        }
        sum.doubled(rounded)
    }
}

/// Methods that are one expression each, and always inlined.
macro_rules! inlined {
    ($(fn $name:ident($($argument:tt)*) -> $result:ty = $body:expr;)*) => {
        $(#[inline(always)] fn $name($($argument)*) -> $result { $body })*
    };
}

impl Vector for f32 {
    inlined! {
        fn splat(x: f32) -> Self = x;
        fn lanes(&mut self) -> &mut [f32] = std::slice::from_mut(self);
        fn plus(self, other: Self) -> Self = self + other;
        fn minus(self, other: Self) -> Self = self - other;
        fn times(self, other: Self) -> Self = self * other;
        fn times_plus(self, factor: Self, term: Self) -> Self = self.mul_add(factor, term);
        fn larger(self, other: Self) -> Self = if self > other { self } else { other };
        fn doubled(self, rounded: Self) -> Self =
            Self::from_bits(self.to_bits().wrapping_add(rounded.to_bits() << 23));
        fn widened(halves: &[f16; 8]) -> [f32; 8] = halves.map(f16::to_f32);
        fn narrowed(floats: &[f32; 8]) -> [f16; 8] = floats.map(f16::from_f32);
        fn transposed(square: &[[f32; 8]; 8]) -> [[f32; 8]; 8] =
            std::array::from_fn(|column| square.map(|row| row[column]));
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{Kernel, Vector, f16};
    use std::arch::{is_x86_feature_detected as has, x86_64::*};
    use std::mem::transmute;

    pub fn widths() -> impl Iterator<Item = usize> {
        let avx2 = has!("avx2") && has!("fma") && has!("f16c");
        let avx512 = avx2 && has!("avx512f") && has!("avx512bw") && has!("avx512vl");
        avx2.then_some(8).into_iter().chain(avx512.then_some(16))
    }

    #[target_feature(enable = "avx2,fma,f16c")]
    pub fn avx2(kernel: impl Kernel) {
        kernel.run::<Avx2>();
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512vl")]
    pub fn avx512(kernel: impl Kernel) {
        kernel.run::<Avx512>();
    }

    /// Interleaving twice transposes each quarter, and then two quarters change places.
    #[inline(always)]
    unsafe fn transposed(square: &[[f32; 8]; 8]) -> [[f32; 8]; 8] {
        // SAFETY: the caller has AVX, and any bits make valid numbers.
        unsafe {
            let mut rows = transmute::<[[f32; 8]; 8], [__m256; 8]>(*square);
            for _ in 0..2 {
                let old = rows;
                for (from, to) in [(0, 0), (1, 2), (4, 4), (5, 6)] {
                    rows[to] = _mm256_unpacklo_ps(old[from], old[from + 2]);
                    rows[to + 1] = _mm256_unpackhi_ps(old[from], old[from + 2]);
                }
            }
            for at in 0..4 {
                let (upper, lower) = (rows[at], rows[at + 4]);
                rows[at] = _mm256_permute2f128_ps::<0x20>(upper, lower);
                rows[at + 4] = _mm256_permute2f128_ps::<0x31>(upper, lower);
            }
            transmute::<[__m256; 8], [[f32; 8]; 8]>(rows)
        }
    }

    macro_rules! vector {
        ($name:ident($floats:ty): $splat:ident $add:ident $sub:ident $mul:ident $fma:ident
         $max:ident $to_bits:ident $from_bits:ident $shift:ident $add_bits:ident) => {
            #[derive(Clone, Copy)]
            struct $name($floats);

            // SAFETY: the type is private, and only the function that has its instructions names
            // it. It is as many floats as it has lanes, and any bits make valid numbers.
            impl Vector for $name {
                inlined! {
                    fn splat(x: f32) -> Self = Self(unsafe { $splat(x) });
                    fn lanes(&mut self) -> &mut [f32] = unsafe {
                        std::slice::from_raw_parts_mut((&raw mut self.0).cast(), Self::LANES)
                    };
                    fn plus(self, other: Self) -> Self = Self(unsafe { $add(self.0, other.0) });
                    fn minus(self, other: Self) -> Self = Self(unsafe { $sub(self.0, other.0) });
                    fn times(self, other: Self) -> Self = Self(unsafe { $mul(self.0, other.0) });
                    fn times_plus(self, factor: Self, term: Self) -> Self =
                        Self(unsafe { $fma(self.0, factor.0, term.0) });
                    fn larger(self, other: Self) -> Self = Self(unsafe { $max(self.0, other.0) });
                    fn doubled(self, rounded: Self) -> Self = Self(unsafe {
                        $from_bits($add_bits($to_bits(self.0), $shift::<23>($to_bits(rounded.0))))
                    });
                    fn widened(halves: &[f16; 8]) -> [f32; 8] = unsafe {
                        let halves = transmute::<[f16; 8], __m128i>(*halves);
                        transmute::<__m256, [f32; 8]>(_mm256_cvtph_ps(halves))
                    };
                    fn narrowed(floats: &[f32; 8]) -> [f16; 8] = unsafe {
                        let floats = transmute::<[f32; 8], __m256>(*floats);
                        let halves = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(floats);
                        transmute::<__m128i, [f16; 8]>(halves)
                    };
                    fn transposed(square: &[[f32; 8]; 8]) -> [[f32; 8]; 8] =
                        unsafe { transposed(square) };
                }
            }
        };
    }

    vector!(Avx2(__m256): _mm256_set1_ps _mm256_add_ps _mm256_sub_ps _mm256_mul_ps _mm256_fmadd_ps
        _mm256_max_ps _mm256_castps_si256 _mm256_castsi256_ps _mm256_slli_epi32 _mm256_add_epi32);
    vector!(Avx512(__m512): _mm512_set1_ps _mm512_add_ps _mm512_sub_ps _mm512_mul_ps _mm512_fmadd_ps
        _mm512_max_ps _mm512_castps_si512 _mm512_castsi512_ps _mm512_slli_epi32 _mm512_add_epi32);
}
