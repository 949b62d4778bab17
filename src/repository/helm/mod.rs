//! Rendering a chart with the user's `helm`.

mod cache;
mod capabilities;
mod chart;
mod complete;
mod download;
mod registry;
mod render;
mod unused_patches;
mod values;

pub use cache::Cache;
pub use capabilities::Capabilities;
pub use chart::Chart;
pub use complete::{ChartPlace, ChartSource, ValuesFiles};
pub use download::RemoteChart;
pub use render::{Release, Render};
pub use values::{Layer, Values};
