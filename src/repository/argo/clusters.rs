//! The clusters that Argo CD deploys to, and which of them is judged.

use crate::repository::catalog::{Catalog, data_of};
use crate::repository::manifest::{Manifest, stated};
use crate::yaml::Node;

/// The cluster that Argo CD runs in.
const LOCAL_NAME: &str = "in-cluster";
const LOCAL_SERVER: &str = "https://kubernetes.default.svc";

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Judged,
    /// Argo CD's own cluster, while another is judged. Its Applications may make those of the judged one.
    Hub,
    Elsewhere,
}

pub struct Cluster<'a> {
    pub name: String,
    pub server: String,
    pub project: String,
    /// The Secret that declares it, if the repository has that.
    pub secret: Option<&'a Manifest>,
}

pub struct Clusters<'a> {
    /// The local one and the judged one are always among them.
    pub all: Vec<Cluster<'a>>,
    /// From `--cluster`.
    wanted: Option<&'a str>,
}

impl<'a> Clusters<'a> {
    pub fn new(catalog: &'a Catalog, wanted: Option<&'a str>) -> Self {
        let declared = |secret: &'a Manifest| {
            let of_type = secret.node.path("metadata.labels").get("argocd.argoproj.io/secret-type");
            let mut data = (of_type.as_str() == Some("cluster")).then(|| data_of(secret))?;
            let [name, server, project] = ["name", "server", "project"].map(|key| data.remove(key).flatten());
            Some(Cluster {
                name: name?,
                server: server?,
                project: project.unwrap_or_default(),
                secret: Some(secret),
            })
        };
        let mut this = Self { all: catalog.of_kind("Secret").filter_map(declared).collect(), wanted };
        let undeclared = |name: &str, server: &str| Cluster {
            name: name.into(),
            server: server.into(),
            project: String::new(),
            secret: None,
        };
        if this.all.iter().all(|cluster| cluster.server != LOCAL_SERVER) {
            this.all.push(undeclared(LOCAL_NAME, LOCAL_SERVER));
        }
        if let Some(name) = wanted.filter(|_| this.judged().is_none()) {
            this.all.push(undeclared(name, name));
        }
        this
    }

    pub fn judged(&self) -> Option<&Cluster<'a>> {
        self.named(self.wanted.unwrap_or(LOCAL_SERVER))
    }

    fn named(&self, name_or_server: &str) -> Option<&Cluster<'a>> {
        let wanted =
            if name_or_server == LOCAL_NAME { LOCAL_SERVER } else { name_or_server.trim_end_matches('/') };
        self.all
            .iter()
            .find(|cluster| cluster.name == wanted || cluster.server.trim_end_matches('/') == wanted)
    }

    pub fn place_of(&self, destination: &Node) -> Place {
        let written = stated(destination, "name").or(stated(destination, "server"));
        let server = written.and_then(|written| self.named(written)).map(|cluster| cluster.server.as_str());
        match server {
            _ if server == self.judged().map(|cluster| cluster.server.as_str()) => Place::Judged,
            Some(LOCAL_SERVER) => Place::Hub,
            _ => Place::Elsewhere,
        }
    }
}
