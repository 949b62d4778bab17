//! What both test programs share: running a command, reading its objects, and the fixture cases.

pub mod build;
pub mod cases;
pub mod crowd;
pub mod docs;
pub mod hand_written;
pub mod ingress;
pub mod stated;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;
use serde_json::Value as Json;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_tenantgate");

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Stdout of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Asserts a failure with `status`, no output, and `reason` in the message, however it is wrapped.
    #[track_caller]
    pub fn fails(&self, status: i32, reason: &str) {
        let message = self.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            self.status == status && self.stdout.is_empty() && message.contains(reason),
            "wanted {reason:?}: {self:#?}"
        );
    }
}

/// A command that nothing in the developer's environment can steer.
pub fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    let steers = |name: &str| {
        ["TENANTGATE_", "HELM_", "KUBE", "CLICOLOR", "NO_COLOR"].iter().any(|prefix| name.starts_with(prefix))
    };
    for (name, _) in std::env::vars_os().filter(|(name, _)| steers(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    // Most of the real tools are Go programs. Collecting less garbage saves a fifth of their CPU time.
    command.env("GOGC", "400").current_dir(repository(""));
    command
}

pub fn run(command: &mut Command, stdin: impl AsRef<[u8]>) -> Outcome {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let (mut pipe, bytes) = (child.stdin.take().unwrap(), stdin.as_ref());
    let output = std::thread::scope(|scope| {
        // A command may rightly exit before it has read everything.
        scope.spawn(move || pipe.write_all(bytes));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome {
        status: output.status.code().expect("killed by a signal"),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// The objects of a stream, read by another parser than ours.
pub fn objects(stream: &str) -> Vec<Json> {
    let documents =
        serde_yaml::Deserializer::from_str(stream).map(|document| Json::deserialize(document).unwrap());
    documents.filter(|document| !document.is_null()).collect()
}

/// `Kind namespace/name`.
pub fn id(object: &Json) -> String {
    let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
    format!(
        "{} {}/{}",
        text(&object["kind"]),
        text(&object["metadata"]["namespace"]),
        text(&object["metadata"]["name"])
    )
}

/// The string at `key` of each item of a list.
pub fn each<'a>(list: &'a Json, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().filter_map(|item| item[key].as_str()).collect()
}

/// A temporary folder.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        std::fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}
