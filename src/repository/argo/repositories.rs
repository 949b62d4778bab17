//! Finding the files that a `repoURL` stands for.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use crate::pipeline::{APPLICATION, APPLICATION_SET, Cause};
use crate::repository::catalog::Catalog;
use crate::repository::manifest::stated;
use crate::repository::obstacle::Obstacle;
use crate::repository::sources::{Files, Places, address, clamped};
use crate::text::quote;
use crate::yaml::Node;

pub struct Repositories<'a> {
    pub places: &'a Places,
    /// This repository. Argo CD follows the symbolic links within it.
    own: Option<Rc<Files>>,
    only_address: &'a OnceCell<Option<String>>,
}

impl<'a> Repositories<'a> {
    pub fn new(places: &'a Places, only_address: &'a OnceCell<Option<String>>) -> Self {
        Self { places, own: places.folders.first().map(|top| Files::named(top).into()), only_address }
    }

    /// If the first Applications that are found name one repository, and their paths exist here, it is this one.
    pub fn learn_from(&self, catalog: &Catalog) {
        if self.only_address.get().is_some() {
            return;
        }
        let mut uses = Vec::new();
        for object in catalog.of_kind(APPLICATION.1).chain(catalog.of_kind(APPLICATION_SET.1)) {
            add_uses(object.spec(), &mut uses);
        }
        let addresses = BTreeSet::from_iter(uses.iter().map(|(url, _)| address(url)));
        let paths =
            Vec::from_iter(uses.iter().flat_map(|(_, paths)| paths).filter_map(|path| fixed_folder(path)));
        let exists = |path: &&str| self.own.as_ref().is_some_and(|files| files.is_folder(&clamped(path)));
        if !addresses.is_empty() {
            let is_this_one = addresses.len() == 1 && paths.iter().any(exists);
            self.only_address.get_or_init(|| addresses.into_iter().next().filter(|_| is_this_one));
        }
    }

    pub fn open(&self, url: &str) -> Result<Rc<Files>, Obstacle> {
        if url.is_empty() {
            return Err(Obstacle::fails("one of its repoURLs is missing"));
        }
        let wanted = address(url);
        let name = wanted.rsplit('/').next().unwrap_or_default();
        let mut given = self.places.sources.iter().rev();
        if let Some((_, folder)) =
            given.find(|(given, _)| given.eq_ignore_ascii_case(name) || address(given) == wanted)
        {
            return Ok(Files::named(folder).into());
        }
        let is_own = self.places.remotes.contains(&wanted)
            || self.only_address.get().is_some_and(|only| only.as_ref() == Some(&wanted));
        self.own.clone().filter(|_| is_own).ok_or_else(|| {
            Obstacle::new(
                Cause::SourceElsewhere,
                format!("its source {} is not this repository", quote(&wanted)),
            )
            .removed_by("--source", &format!("{name}=DIR"))
        })
    }
}

/// Each git `repoURL` at any depth, with the paths that are named beside it.
fn add_uses<'n>(node: &'n Node, uses: &mut Vec<(&'n str, Vec<&'n str>)>) {
    if let Some(url) =
        stated(node, "repoURL").filter(|url| stated(node, "chart").is_none() && !url.contains("{{"))
    {
        let paths = ["path", "directories.path", "files.path", "helm.valueFiles"]
            .into_iter()
            .flat_map(|key| node.all_at(key));
        uses.push((url, paths.filter_map(Node::as_str).collect()));
    }
    // A source that only lends its value files has no path of its own.
    let lent = node
        .all_at("sources.helm.valueFiles")
        .into_iter()
        .filter_map(|file| file.as_str()?.strip_prefix('$')?.split_once('/'));
    for (name, file) in lent {
        let lender = node.get("sources").items().iter().find(|source| stated(source, "ref") == Some(name));
        let folder = Path::new(file).parent().and_then(Path::to_str);
        uses.extend(
            lender.and_then(|lender| stated(lender, "repoURL")).map(|url| (url, Vec::from_iter(folder))),
        );
    }
    node.items()
        .iter()
        .chain(node.entries().iter().map(|entry| &entry.node))
        .for_each(|inner| add_uses(inner, uses));
}

/// The folder in front of the first pattern or template. None if that is the top, which any repository has.
pub fn fixed_folder(path: &str) -> Option<&str> {
    let folder = match path.find(['*', '?', '[', '{']) {
        Some(start) => path[..start].rsplit_once('/')?.0,
        None => path,
    };
    Some(folder).filter(|folder| clamped(folder) != Path::new(""))
}
