//! Cozystack's `tlsPassthroughListeners`: services whose TLS is passed through on a port of their own.

use super::specs::PassthroughListener;
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, annotations, syntax};
use crate::text::{Str, quote, shown_as};
use crate::yaml::{Loc, Located};

#[derive(Clone, Debug)]
pub struct OwnPort {
    pub name: Str,
    pub port: u16,
    pub hostname: Hostname,
    pub at: Loc,
}

// As the annotation `tenantgate/passthrough-listeners` lists it.
shown_as!(OwnPort, |own| "{}:{}:{}", own.name, own.port, own.hostname);

impl OwnPort {
    fn new(name: &str, port: u16, hostname: &str, at: Loc) -> Option<Self> {
        // The API server takes neither capitals nor a trailing dot.
        let hostname = Hostname::parse(hostname).filter(|parsed| parsed.as_str() == hostname)?;
        (syntax::is_label(name) && port > 0).then(|| Self { name: name.into(), port, hostname, at })
    }

    pub(super) fn of_spec(written: &PassthroughListener) -> Result<Self, Box<Draft>> {
        let at = written.name.get().map_or(written.written.blame(), |name| name.at);
        let read = || Self::new(written.name.text()?, written.port?.0, written.hostname.text()?, at);
        read().ok_or_else(|| {
            let message = "an entry of tlsPassthroughListeners lacks a valid name, port or hostname";
            let help = "write it as {name: pg, port: 5432, hostname: pg.acme.example.org}, in lower case";
            Draft::new(Code::InvalidValue, at, message).help(help).into()
        })
    }

    pub(super) fn of_annotation(listed: &Located) -> Result<Self, Box<Draft>> {
        let read = || {
            let (name, rest) = listed.value.split_once(':')?;
            let (port, hostname) = rest.split_once(':')?;
            Self::new(name, port.parse().ok()?, hostname, listed.at)
        };
        read().ok_or_else(|| {
            let message = format!("{} lists {}", annotations::PASSTHROUGH_LISTENERS, quote(&listed.value));
            Draft::new(Code::InvalidValue, listed.at, message).help("write each as name:port:hostname").into()
        })
    }
}
