//! Rendering a chart with the user's `helm`.

mod cache;
mod capabilities;
mod chart;
mod complete;
mod download;
mod render;
mod unused_patches;

pub use cache::Cache;
pub use capabilities::Capabilities;
pub use chart::Chart;
pub use complete::{ChartPlace, ChartSource, ValuesFiles};
pub use download::RemoteChart;
pub use render::{Release, Render, Values};
