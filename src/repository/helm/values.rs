//! The values that a release gives its chart.

use std::path::PathBuf;

use serde_json::{Value as Json, json};

use super::chart::Chart;
use crate::platform::{Typing, assignments};
use crate::repository::obstacle::Obstacle;
use crate::repository::placeholders::Placeholders;
use crate::repository::secrets::Secrets;
use crate::repository::values::{assign, merged, read_values};
use crate::text::quote;
use crate::yaml::File;

#[derive(Default, Hash)]
pub struct Values {
    /// A later one outranks an earlier one.
    pub layers: Vec<Layer>,
    /// Assignments for `--set`, since Helm reads each number of a values file as a float. A Secret's must not be
    /// here, since any user can see a command line.
    pub integers: Vec<String>,
    /// Those that came from a Secret. A chart can put one into its complaint in any form, which no mask would find.
    pub secrets: Secrets,
    pub placeholders: Placeholders,
}

#[derive(Hash)]
pub enum Layer {
    Map(Json),
    /// A file of a chart that has yet to be downloaded.
    InChart {
        path: PathBuf,
        may_be_missing: bool,
    },
    /// As for `--set` or `--set-string`.
    Assignment(String, Typing),
}

impl Values {
    pub fn merged(&self, chart: &Chart) -> Result<Json, Obstacle> {
        let mut values = json!({});
        for layer in &self.layers {
            match layer {
                Layer::Map(more) => values = merged(values, more),
                Layer::InChart { path, may_be_missing } => {
                    let shown = format!("its values file {}", quote(&path.to_string_lossy()));
                    match chart.files.get(path) {
                        Some(content) => values = merged(values, &read_values(content, &shown)?),
                        None if *may_be_missing => {}
                        None => return Err(Obstacle::fails(format!("{shown} does not exist"))),
                    }
                }
                Layer::Assignment(text, typing) => {
                    let all = assignments(File { id: 0, name: "", text }, *typing);
                    let all =
                        all.map_err(|_| Obstacle::fails("Helm's --set does not take one of its parameters"))?;
                    all.iter().for_each(|assignment| assign(&mut values, assignment));
                }
            }
        }
        Ok(values)
    }
}
