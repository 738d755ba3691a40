//! Scores for belief states and summaries. All are percentages, except the calibration error.

mod calibration;
mod faithfulness;
mod porter;
mod report;
mod rouge;
mod spelling;
mod states;
mod trial;

pub use calibration::Calibration;
pub use faithfulness::Faithfulness;
pub use report::{Miss, Report};
pub use rouge::Rouge;
pub(crate) use rouge::rouge_l;
pub use spelling::spelling;
pub use states::{Difference, Mistake, StateScore, agrees};
pub use trial::Trial;

fn percent(part: f64, whole: usize) -> f64 {
    100.0 * part / whole.max(1) as f64
}
