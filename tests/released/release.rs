//! The frozen releases. The real-tool tests use this file too.

use std::path::PathBuf;

use serde_json::Value as Json;

use crate::support::{Outcome, PROGRAM, command, objects, repository, run};

#[derive(Clone, Copy, Debug)]
pub struct Release {
    /// Where its files are, from the root of the repository.
    pub folder: &'static str,
    /// What `--set` must hold to put all of its stored tenants that can move on an edge class.
    to_edge: &'static str,
}

pub const V1: Release = Release { folder: "fixtures/released/v1", to_edge: "gateway.className=edge-tunnel" };
pub const V2: Release = Release {
    folder: "fixtures/released/v2",
    to_edge: "gateway.className=edge-tunnel,tenantgate.tenants.team-web.gatewayClass=edge-tunnel",
};
pub const V3: Release = Release { folder: "fixtures/released/v3", ..V2 };

impl Release {
    pub fn path(self, name: &str) -> PathBuf {
        repository(self.folder).join(name)
    }

    pub fn stored(self, name: &str) -> String {
        let path = self.path(name);
        std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Runs today's program in the release's folder. `arguments` are split at spaces.
    pub fn run(self, arguments: &str, stdin: &str) -> Outcome {
        run(command(PROGRAM).current_dir(self.path("")).args(arguments.split_whitespace()), stdin)
    }

    /// The objects that a successful command prints when its stdin is empty.
    #[track_caller]
    pub fn printed(self, arguments: &str) -> Vec<Json> {
        objects(&self.run(arguments, "").ok())
    }

    /// Each certificate mode, and the `--set` that gave the release's streams of that mode.
    pub fn modes(self) -> [(&'static str, &'static str); 4] {
        [
            ("http01", "publishing.certificates.solver=http01"),
            ("dns01", "publishing.certificates.solver=dns01"),
            ("existingSecret", "publishing.certificates.wildcardSecretName=wildcard-tls"),
            ("edge", self.to_edge),
        ]
    }
}
