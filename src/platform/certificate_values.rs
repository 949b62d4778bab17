//! `tenantgate.certificateSpec`: the fields that an operator may add to our Certificates.

use serde_json::Value as Json;

use super::forms::{Duration, KeyAlgorithm, KeyEncoding, RotationPolicy};
use crate::fields::{Field, Map, Reader, Stated, Text, fields};
use crate::findings::{Code, Draft};
use crate::yaml::{Located, Node};

/// These decide what a certificate is valid for, where it goes and who signs it.
const NOT_TO_BE_SET: [&str; 11] = [
    "dnsNames",
    "commonName",
    "literalSubject",
    "ipAddresses",
    "uris",
    "emailAddresses",
    "otherNames",
    "isCA",
    "nameConstraints",
    "secretName",
    "issuerRef",
];

fields! {
    struct Allowed: Refuse {
        /// How long a certificate should be valid, such as 2160h.
        _duration: Option<Text<Duration>> = "duration",
        /// How long before its end it is renewed.
        _renew_before: Option<Text<Duration>> = "renewBefore",
        /// The same, as a share of its lifetime.
        _renew_before_percentage: Option<usize> = "renewBeforePercentage",
        /// When it may be renewed.
        _renewal: Option<Map> = "renewal",
        /// The kind of key.
        _private_key: PrivateKey = "privateKey",
        /// How the issuer should sign it.
        _signature_algorithm: Stated = "signatureAlgorithm",
        /// What the key may be used for.
        _usages: Vec<Located> = "usages",
        /// Whether the request lists those usages.
        _encodes_usages: bool = "encodeUsagesInRequest",
        /// The organisation, country and the like.
        _subject: Option<Map> = "subject",
        /// Labels and annotations for the Secret.
        _secret_template: Option<Map> = "secretTemplate",
        /// Further formats for the Secret.
        _output_formats: Vec<Map> = "additionalOutputFormats",
        /// Keystores for the Secret.
        _keystores: Option<Map> = "keystores",
        /// How many CertificateRequests are kept.
        _revision_history_limit: Option<usize> = "revisionHistoryLimit",
    }

    struct PrivateKey: Refuse {
        /// RSA by default.
        _algorithm: Option<Text<KeyAlgorithm>> = "algorithm",
        /// In bits.
        _size: Option<usize> = "size",
        /// PKCS1 by default.
        _encoding: Option<Text<KeyEncoding>> = "encoding",
        /// Whether a renewal makes a new key.
        _rotation_policy: Option<Text<RotationPolicy>> = "rotationPolicy",
    }
}

/// The map as it is written, once its fields have been checked.
#[derive(Clone, Debug, Default)]
pub struct CertificateValues(pub Node);

impl Field for CertificateValues {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let mut allowed = node.clone();
        for entry in node.entries().iter().filter(|entry| NOT_TO_BE_SET.contains(&entry.key.as_str())) {
            let message = format!(
                "tenantgate.certificateSpec sets {}, and it may not change a Certificate's names, Secret or issuer",
                entry.key
            );
            let help = "remove the field; for another issuer or another name, state a listener";
            reader.drafts.push(Draft::new(Code::InvalidValue, entry.key_at, message).help(help));
            allowed = allowed.without(&entry.key);
        }
        Allowed::read(&allowed, reader).map(|_| Self(allowed))
    }

    fn schema() -> Json {
        Allowed::schema()
    }
}
