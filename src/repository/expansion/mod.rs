//! Following the units of a repository until nothing is left to build.
//!
//! What one unit builds can decide another's source, variables or values, in any order. So the
//! repository is gone through in rounds. Each round uses the objects that the round before it found, and
//! notes the programs that must run. The first round that finds nothing new gives the result.

mod named;
mod outcome;
mod round;

use anyhow::{Result, bail};

pub use self::named::{NamedFolders, Start, objects_of};
pub use self::outcome::Outcome;
pub use self::round::Side;

use self::outcome::Applied;
use self::round::Round;

/// Far more than the deepest nesting needs. Only variables that feed on themselves get here.
const MOST_ROUNDS: usize = 500;

pub fn settle(mut side: Side, starts: &[Start]) -> Result<Outcome> {
    let mut applied = Applied::default();
    for _ in 0..MOST_ROUNDS {
        let outcome = Round::new(&mut side).run(starts, &applied)?;
        let has_found_more = !outcome.catalog.is_same_as(&side.catalog);
        side.catalog = outcome.catalog.clone();
        // Charts wait until all else is known, or they would be fetched and rendered with the wrong values.
        if side.builds.run_all_but_charts()? || has_found_more {
            continue;
        }
        if starts
            .iter()
            .any(|start| start.is_left_to_a_unit(&outcome.applied) && !start.is_left_to_a_unit(&applied))
        {
            applied.files.extend(outcome.applied.files);
            applied.leading_back.extend(outcome.applied.leading_back);
        } else if !side.builds.run_charts()? {
            return Ok(outcome);
        }
    }
    bail!(
        "the repository does not settle: a Kustomization changes the variables or the source that it is built with"
    )
}
