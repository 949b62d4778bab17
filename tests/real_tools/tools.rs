//! Where the programs are, and how each is run.

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Folder, Outcome, PROGRAM, command, repository, run};

pub const VALUES_FILE: &str = "fixtures/platform/values.yaml";

/// The `bin` of one prefix of `.ci/install-tools`.
pub fn bin(prefix: &str) -> PathBuf {
    let tools =
        std::env::var_os("TENANTGATE_TOOLS").map_or_else(|| repository("target/tools"), PathBuf::from);
    let bin = tools.join(prefix).join("bin");
    assert!(bin.is_dir(), "{} is missing; run .ci/install-tools", bin.display());
    bin
}

/// The folder of the CRDs that came with a program which `.ci/install-tools` built.
pub fn crds(prefix: &str) -> PathBuf {
    bin(prefix).with_file_name("crds")
}

pub fn tool(name: &str) -> Command {
    command(bin("common").join(name))
}

/// What a shell command shows on a terminal, which util-linux's `script` provides.
pub fn on_terminal(line: &str) -> String {
    run(command("script").env("TERM", "xterm").args(["--quiet", "--command", line, "/dev/null"]), "").stdout
}

/// One Helm major with a home of its own and, for 4, the plugin. It knows no cluster but the one it is given.
pub struct Helm {
    pub major: u8,
    home: Folder,
    kubeconfig: String,
}

impl Helm {
    pub fn both(kubeconfig: Option<&str>) -> [Self; 2] {
        [3, 4].map(|major| Self::new(major, kubeconfig))
    }

    pub fn new(major: u8, kubeconfig: Option<&str>) -> Self {
        let home = Folder::new();
        let helm =
            Self { major, kubeconfig: kubeconfig.map_or_else(|| home.path("none"), str::to_owned), home };
        if major == 4 {
            run(helm.configure(&mut command(PROGRAM)).args(["plugin", "install"]), "").ok();
        }
        helm
    }

    /// This Helm, kubectl and tenantgate, in the order of a PATH.
    pub fn path(&self) -> Vec<PathBuf> {
        vec![
            bin(&format!("helm{}", self.major)),
            bin("common"),
            PathBuf::from(PROGRAM).parent().unwrap().into(),
        ]
    }

    /// The space in the data folder checks that Helm can run the plugin from such a path.
    pub fn configure<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        for (variable, name) in [
            ("HELM_DATA_HOME", "my data"),
            ("HELM_CACHE_HOME", "cache"),
            ("HELM_CONFIG_HOME", "config"),
            ("KUBECACHEDIR", "kube"),
        ] {
            command.env(variable, self.home.path(name));
        }
        let path = self.path().into_iter().chain(["/usr/bin".into(), "/bin".into()]);
        command.env("KUBECONFIG", &self.kubeconfig).env("PATH", std::env::join_paths(path).unwrap())
    }

    /// `arguments` are split at spaces.
    pub fn run(&self, arguments: &str) -> Outcome {
        run(self.configure(&mut command(self.path()[0].join("helm"))).args(arguments.split_whitespace()), "")
    }
}
