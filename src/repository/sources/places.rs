//! The folders that stand for sources on one side of a plan: the repository itself, and the user's copies.

use std::rc::Rc;

use super::files::{Files, Folder};
use crate::repository::tree::Found;

/// Every path here is a real one.
#[derive(Default)]
pub struct Places {
    /// The repository's top, and the folders from there down to the first INPUT.
    pub folders: Vec<Found>,
    /// From `--source`.
    pub sources: Vec<(String, Found)>,
    /// From `--chart`.
    pub charts: Vec<(String, Found)>,
    /// The repository's git remotes, each as an [`address`].
    pub remotes: Vec<String>,
}

/// The host and the path of a git repository, the same for each way to write its URL. It holds no password.
pub fn address(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/'),
        None => url.split_once(':').or(url.split_once('/')),
    }
    .unwrap_or((&url, ""));
    let host = host.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!(
        "{host}/{}",
        path.split('?').next().unwrap_or_default().trim_matches('/').trim_end_matches(".git")
    )
}

impl Places {
    /// The copy of a source that goes by these names, of which the first counts most.
    pub fn source(&self, names: &[&str]) -> Option<&Found> {
        first_given(&self.sources, names)
    }

    /// The same for a chart, with the name that the user gave to the copy.
    pub fn chart(&self, names: &[&str]) -> Option<(Folder, &Found)> {
        let copy = first_given(&self.charts, names)?;
        let top = match self.folders.first() {
            // Within the repository, a `file://` dependency may lie beside the chart.
            Some(top) if copy.path.starts_with(&top.path) => top.clone(),
            _ if copy.path.is_file() => {
                Found { path: copy.path.with_file_name(""), name: copy.name.with_file_name("") }
            }
            _ => copy.clone(),
        };
        let path = copy.path.strip_prefix(&top.path).unwrap_or(&copy.path).into();
        Some((Folder { files: Rc::new(Files::named(&top)), path }, copy))
    }
}

fn first_given<'a>(given: &'a [(String, Found)], names: &[&str]) -> Option<&'a Found> {
    let pair = names.iter().find_map(|name| given.iter().rfind(|(given, _)| given == name));
    pair.map(|(_, folder)| folder)
}
