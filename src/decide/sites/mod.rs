//! What a cluster serves. A **site** is one hostname of one route, with the listener that takes its requests.
//!
//! [`Served`] answers that for any set of Gateways. It is asked once of the live objects, and once of the
//! objects after the render. Every rule about outages compares those two answers.

mod live;
mod own_names;
mod parents;
mod served;

pub use live::LiveSites;
pub use parents::{ServingGateway, ServingSet};
pub use served::{Moment, Served, Site};
