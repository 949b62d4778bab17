//! Servers on loopback for charts and git repositories: a small web server, and a real OCI registry.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::cluster::{Server, eventually, free_address};
use crate::support::{Folder, command};
use crate::tools::bin;

pub struct Request {
    pub path: String,
    /// The request line and the headers.
    pub head: String,
    body: Vec<u8>,
}

pub enum Reply {
    Content(&'static str, Vec<u8>),
    Status(u16),
    Redirect(String),
    /// It sends the first half, and then closes the connection.
    CutShort(Vec<u8>),
    /// It sends the first half, and then waits until the client has gone.
    Stalled(Vec<u8>),
}

pub struct Web {
    pub address: SocketAddr,
    paths: Arc<Mutex<Vec<String>>>,
}

impl Web {
    /// Answers for as long as the tests run.
    pub fn start(host: &str, answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((host, 0)).unwrap();
        let web = Self { address: listener.local_addr().unwrap(), paths: Arc::default() };
        let (paths, answer) = (web.paths.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (paths, answer) = (paths.clone(), answer.clone());
                std::thread::spawn(move || {
                    let request = read(&stream);
                    paths.lock().unwrap().push(request.path.clone());
                    write(stream, answer(&request));
                });
            }
        });
        web
    }

    pub fn serving(folder: String) -> Self {
        Self::start("127.0.0.1", move |request| from_folder(&folder, request))
    }

    /// The paths that were asked for since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.paths.lock().unwrap())
    }
}

/// A file of `folder`, or git's answer for a repository in it.
pub fn from_folder(folder: &str, request: &Request) -> Reply {
    let upload_pack = |repository: &str, more: &[&str]| {
        let mut git = command(bin("hooks").join("git"));
        git.args(["upload-pack", "--stateless-rpc"]).args(more).arg(format!("{folder}{repository}"));
        let mut child =
            git.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&request.body).unwrap();
        child.wait_with_output().unwrap().stdout
    };
    if let Some(repository) = request.path.strip_suffix("/info/refs?service=git-upload-pack") {
        let references =
            [b"001e# service=git-upload-pack\n0000".into(), upload_pack(repository, &["--advertise-refs"])];
        Reply::Content("application/x-git-upload-pack-advertisement", references.concat())
    } else if let Some(repository) = request.path.strip_suffix("/git-upload-pack") {
        Reply::Content("application/x-git-upload-pack-result", upload_pack(repository, &[]))
    } else {
        let file = std::fs::read(format!("{folder}{}", request.path));
        file.map_or(Reply::Status(404), |body| Reply::Content("application/octet-stream", body))
    }
}

fn read(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let lines: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = lines.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    let path = lines.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default().into();
    Request { path, head: lines.join("\n"), body }
}

fn write(mut stream: TcpStream, reply: Reply) {
    let (status, header, body, sent) = match &reply {
        Reply::Content(of_type, body) => (200, format!("Content-Type: {of_type}\r\n"), &body[..], body.len()),
        Reply::Status(status) => (*status, String::new(), &[][..], 0),
        Reply::Redirect(url) => (302, format!("Location: {url}\r\n"), &[][..], 0),
        Reply::CutShort(body) | Reply::Stalled(body) => (200, String::new(), &body[..], body.len() / 2),
    };
    let head =
        format!("HTTP/1.1 {status} \r\nConnection: close\r\n{header}Content-Length: {}\r\n\r\n", body.len());
    // The client may have been killed.
    let _ = stream.write_all(&[head.as_bytes(), &body[..sent]].concat());
    if matches!(reply, Reply::Stalled(_)) {
        let _ = stream.read(&mut [0]);
    }
}

/// The OCI registry of the Distribution project, over plain HTTP.
pub struct Registry {
    pub address: SocketAddr,
    server: Server,
    _folder: Folder,
}

impl Registry {
    pub fn start() -> Self {
        let (folder, address) = (Folder::new(), free_address());
        let settings = format!(
            "{{version: 0.1, storage: {{filesystem: {{rootdirectory: '{}'}}}}, http: {{addr: '{address}'}}}}",
            folder.path("data")
        );
        let mut registry = command(bin("registry").join("docker-registry"));
        let server = Server::start(
            registry.args(["serve", &folder.write("config.yml", settings)]),
            &folder.path("log"),
        );
        eventually(|| TcpStream::connect(address).map_err(|error| error.to_string()));
        Self { address, server, _folder: folder }
    }

    pub fn requests(&self) -> usize {
        self.server.log().matches(" HTTP/1.1\" ").count()
    }
}
