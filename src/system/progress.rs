//! The line on stderr that says what is going on. Only a terminal shows it.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A line that is cleared when it is dropped. `template` may hold `{msg}`, and `{pos}` of `{len}` steps.
pub fn line(template: &str, steps: usize) -> anyhow::Result<ProgressBar> {
    let line = ProgressBar::new(steps as u64).with_style(ProgressStyle::with_template(template)?);
    line.tick();
    Ok(line.with_finish(ProgressFinish::AndClear))
}
