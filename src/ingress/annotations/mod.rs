//! The annotations of ingress-nginx that are converted. `CONVERTED` in `kubernetes/ingress_annotations.rs` lists them.

pub mod app_root;
pub mod backend_protocol;
pub mod redirect;
pub mod rewrite_target;
pub mod ssl_passthrough;
pub mod ssl_redirect;
pub mod upstream_vhost;
pub mod www_redirect;
pub mod x_forwarded_prefix;
