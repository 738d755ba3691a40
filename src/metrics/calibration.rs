const BINS: usize = 10;

/// Expected calibration error: how far confidences are from how often they prove right.
#[derive(Clone, Debug, Default)]
pub struct Calibration {
    /// For each tenth of the range: the sum of its confidences, less its count of right answers.
    excess: [f64; BINS],
    count: usize,
}

impl Calibration {
    /// Scores one prediction.
    pub fn add(&mut self, confidence: f32, right: bool) {
        let bin = ((confidence * BINS as f32) as usize).min(BINS - 1);
        self.excess[bin] += f64::from(confidence) - f64::from(right);
        self.count += 1;
    }

    /// The error, from 0 to 1, or `None` if nothing was scored.
    pub fn error(&self) -> Option<f64> {
        let total: f64 = self.excess.iter().map(|excess| excess.abs()).sum();
        (self.count > 0).then(|| total / self.count as f64)
    }
}
