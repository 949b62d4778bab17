//! The names and the dates of the certificate in a TLS Secret. Its key is never read.

use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use x509_cert::der::Decode;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;

use crate::fields::{Field, Reader, Stated, fields};
use crate::kubernetes::{Hostname, Time, Validity};
use crate::yaml::{Located, Node};

pub const CERTIFICATE_KEY: &str = "tls.crt";

/// The first certificate of a Secret's chain, which is the one that clients check the name against.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// Clients go by these alone, and not by the common name.
    pub names: Vec<Hostname>,
    pub validity: Validity,
    /// Its SHA-256, which tells whether two Secrets hold the same certificate.
    pub fingerprint: String,
}

fields! {
    /// What a snapshot writes as a Secret's `status`, in the place of its data.
    struct Recorded {
        names: Vec<Located> = "dnsNames",
        not_before: Option<Time> = "notBefore",
        not_after: Option<Time> = "notAfter",
        fingerprint: Stated = "fingerprint",
    }
}

impl Leaf {
    /// From the entry `tls.crt` of a Secret's `data`. None if that is no certificate.
    pub fn in_data(encoded: &str) -> Option<Self> {
        Self::in_pem(&String::from_utf8_lossy(&decoded(encoded)?))
    }

    fn in_pem(chain: &str) -> Option<Self> {
        let (_, rest) = chain.split_once("-----BEGIN CERTIFICATE-----")?;
        let der = decoded(rest.split_once("-----END CERTIFICATE-----")?.0)?;
        let certificate = x509_cert::Certificate::from_der(&der).ok()?;
        let signed = certificate.tbs_certificate();
        let listed = signed.get_extension::<SubjectAltName>().ok()?.map(|(_, listed)| listed.0);
        let hostname = |name: &GeneralName| match name {
            GeneralName::DnsName(name) => Hostname::parse(name.as_str()),
            _ => None,
        };
        Some(Self {
            names: listed.iter().flatten().filter_map(hostname).collect(),
            validity: Validity {
                not_before: signed.validity().not_before.to_date_time(),
                not_after: signed.validity().not_after.to_date_time(),
            },
            fingerprint: Sha256::digest(&der).iter().map(|byte| format!("{byte:02x}")).collect(),
        })
    }

    fn in_secret(secret: &Node) -> Option<Self> {
        // The API server lays `stringData` over `data`.
        if let Some(chain) = secret.get("stringData").get(CERTIFICATE_KEY).as_str() {
            return Self::in_pem(chain);
        }
        if let Some(encoded) = secret.get("data").get(CERTIFICATE_KEY).as_str() {
            return Self::in_data(encoded);
        }
        let recorded: Recorded = Reader::default().field(secret, "status");
        Some(Self {
            names: recorded.names.iter().filter_map(|name| Hostname::parse(&name.value)).collect(),
            validity: Validity { not_before: recorded.not_before?, not_after: recorded.not_after? },
            fingerprint: recorded.fingerprint.text()?.into(),
        })
    }

    /// As a snapshot records it.
    pub fn recorded(&self) -> Json {
        json!({
            "dnsNames": self.names,
            "notBefore": self.validity.not_before.to_string(),
            "notAfter": self.validity.not_after.to_string(),
            "fingerprint": self.fingerprint,
        })
    }

    pub fn covers(&self, name: &Hostname) -> bool {
        self.names.iter().any(|listed| listed.covers(name))
    }
}

fn decoded(base64: &str) -> Option<Vec<u8>> {
    STANDARD.decode(base64.replace(char::is_whitespace, "")).ok()
}

/// A Secret's certificate. It is parsed when it is first asked for, since most Secrets are only passed on.
#[derive(Clone, Debug, Default)]
pub struct LazyLeaf {
    secret: Node,
    parsed: OnceLock<Option<Leaf>>,
}

impl LazyLeaf {
    pub fn get(&self) -> Option<&Leaf> {
        self.parsed.get_or_init(|| Leaf::in_secret(&self.secret)).as_ref()
    }
}

impl Field for LazyLeaf {
    fn read(secret: &Node, _: &mut Reader) -> Option<Self> {
        Some(Self { secret: secret.clone(), parsed: OnceLock::new() })
    }
}
