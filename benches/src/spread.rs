//! Sums up many times in a few figures.

use std::fmt::Display;
use std::time::Duration;

/// Some times, summed up in microseconds.
pub struct Spread {
    /// In the order of [`print_heading`].
    figures: [f64; 6],
    count: usize,
}

impl Spread {
    /// With no times, no figure is a number.
    pub fn new<'a>(times: impl IntoIterator<Item = &'a Duration>) -> Self {
        let mut times: Vec<f64> = times.into_iter().map(|&time| microseconds(time)).collect();
        times.sort_unstable_by(f64::total_cmp);
        let count = times.len();
        let mean = times.iter().sum::<f64>() / count as f64;
        let [p50, p90, p99, p999, max] = [500, 900, 990, 999, 1000].map(|per_mille| {
            let rank = (count * per_mille).div_ceil(1000);
            rank.checked_sub(1).map_or(f64::NAN, |index| times[index])
        });
        Self { figures: [mean, p50, p90, p99, p999, max], count }
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.figures[0]
    }

    /// The 99th percentile.
    pub fn p99(&self) -> f64 {
        self.figures[3]
    }

    /// Prints every figure in a row.
    pub fn print(&self, label: &str) {
        println!("{}  (n = {})", row(label, self.figures), self.count);
    }

    /// Prints every figure as a multiple of the same one of `base`.
    pub fn print_ratios(&self, label: &str, base: &Self) {
        println!("{}", row(label, std::array::from_fn(|i| self.figures[i] / base.figures[i])));
    }
}

/// Names the columns of [`Spread::print`].
pub fn print_heading(measure: &str) {
    let columns = ["mean", "p50", "p90", "p99", "p99.9", "max"].map(|name| format!("{name:>11}"));
    println!("{:16}{}", format!("{measure}, µs"), columns.concat());
}

fn row(label: impl Display, figures: [f64; 6]) -> String {
    format!("  {label:14}{}", figures.map(|figure| format!("{figure:11.2}")).concat())
}

/// The unit of every report.
pub fn microseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}
