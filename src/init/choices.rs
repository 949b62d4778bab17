//! What the operator states on the command line of `init`.

use crate::fields::Form;
use crate::findings::Error;
use crate::kubernetes::Hostname;
use crate::platform::{Domain, Name};
use crate::text::{Str, quote};

/// Each outranks what would be inferred.
pub struct Choices {
    pub host: Option<Hostname>,
    pub class: Option<Str>,
    pub issuer: Option<Str>,
}

impl Choices {
    pub fn read(host: Option<&str>, class: Option<&str>, issuer: Option<&str>) -> Result<Self, Error> {
        Ok(Self {
            host: host.map(|host| checked::<Domain>("--host", host)).transpose()?,
            class: class.map(|class| checked::<Name>("--class", class)).transpose()?,
            issuer: issuer.map(|issuer| checked::<Name>("--issuer", issuer)).transpose()?,
        })
    }
}

/// `text`, if it has the form that `option` takes.
pub fn checked<F: Form>(option: &str, text: &str) -> Result<F::Value, Error> {
    F::parse(text)
        .map_err(|help| Error::Usage(format!("{option} {} is not {}; {help}", quote(text), F::WANTED)))
}
