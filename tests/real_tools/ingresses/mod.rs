//! From Ingress to Gateway, with Traefik as the old proxy.

mod controller_change;
mod guide;
mod random_sets;
mod same_answers;
mod stock_chart;

use std::net::SocketAddr;

use crate::requests::backend::serve;
use crate::stack::POD_ADDRESS;

/// A backend that answers with its name, and with the path that it was asked for.
fn start_backend(name: &str) -> SocketAddr {
    let name = name.to_owned();
    serve(POD_ADDRESS, move |head| Some(format!("route {name} {}", head.first()?.split(' ').nth(1)?)))
}
