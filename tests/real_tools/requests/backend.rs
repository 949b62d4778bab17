//! The HTTP servers behind the proxy. They run in the test's own process.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};

/// Listens on a free port of `address`. `answer` gets the lines of a request's head, and returns
/// the body, or `None` for a 404.
pub fn serve(
    address: Ipv4Addr,
    answer: impl Fn(&[String]) -> Option<String> + Send + Sync + 'static,
) -> SocketAddr {
    let listener = TcpListener::bind((address, 0)).unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        let answer = &answer;
        std::thread::scope(|scope| {
            // A proxy may open a connection before it has a request, so each has its own thread.
            for mut stream in listener.incoming().flatten() {
                scope.spawn(move || {
                    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                    let (status, body) =
                        answer(&head).map_or(("404 Not Found", String::new()), |body| ("200 OK", body));
                    let _ = write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\n\r\n{body}");
                });
            }
        });
    });
    address
}

/// Answers every request with the route that it came through, which the route puts in a header.
pub fn start_echo(address: Ipv4Addr) -> SocketAddr {
    serve(address, |head| {
        let mut headers = head.iter().filter_map(|line| line.split_once(": "));
        let route = headers.find(|(name, _)| name.eq_ignore_ascii_case("X-Route"));
        Some(format!("route {}", route.map_or("", |(_, id)| id)))
    })
}
