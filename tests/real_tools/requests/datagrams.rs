//! UDP through a proxy: a backend, and a client.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use crate::cluster::eventually;

/// Answers every datagram with `answer`, on a free port of `address`.
pub fn serve(address: Ipv4Addr, answer: &'static str) -> SocketAddr {
    let socket = UdpSocket::bind((address, 0)).unwrap();
    let address = socket.local_addr().unwrap();
    std::thread::spawn(move || {
        while let Ok((_, sender)) = socket.recv_from(&mut [0; 64]) {
            let _ = socket.send_to(answer.as_bytes(), sender);
        }
    });
    address
}

/// Sends one datagram from a new socket to this port of the proxy. `None` means that nothing came back.
pub fn ask(port: u16) -> Option<String> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(2))).unwrap();
    socket.connect((Ipv4Addr::LOCALHOST, port)).unwrap();
    socket.send(b"hello").unwrap();
    let mut answer = [0; 64];
    let length = socket.recv(&mut answer).ok()?;
    Some(String::from_utf8_lossy(&answer[..length]).into())
}

/// Waits until a datagram to `port` gets this answer.
#[track_caller]
pub fn expect(port: u16, expected: Option<&str>) {
    eventually(|| match ask(port) {
        answer if answer.as_deref() == expected => Ok(()),
        answer => Err(format!("UDP port {port} gives {answer:?}, not {expected:?}")),
    });
}
