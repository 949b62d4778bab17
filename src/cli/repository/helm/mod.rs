//! Rendering a HelmRelease with the user's `helm`, as helm-controller would install it.

mod cache;
mod capabilities;
mod chart;
mod download;
mod locate;
mod release_values;
mod render;

pub use cache::Cache;
pub use capabilities::Capabilities;
pub use chart::Chart;
pub use download::RemoteChart;
pub use locate::Charts;
pub use render::{OwnEntry, Render};
