//! Scores for belief states and summaries. All are percentages, except the calibration error.

mod calibration;
mod porter;
mod rouge;
mod spelling;
mod states;

pub use calibration::Calibration;
pub use rouge::Rouge;
pub use spelling::spelling;
pub use states::{Mistake, StateScore, agrees};

fn percent(part: f64, whole: usize) -> f64 {
    100.0 * part / whole.max(1) as f64
}
