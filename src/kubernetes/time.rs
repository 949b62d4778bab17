//! Points in time, as Kubernetes and certificates state them.

use std::time::Duration;

/// It is read and shown as `2026-01-31T12:00:00Z`.
pub use x509_cert::der::DateTime as Time;

/// Zero unless `later` is after `earlier`.
pub fn time_between(earlier: Time, later: Time) -> Duration {
    later.unix_duration().saturating_sub(earlier.unix_duration())
}

/// From when until when a certificate is valid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Validity {
    pub not_before: Time,
    pub not_after: Time,
}

impl Validity {
    /// Whether less than a sixth of it is left. cert-manager renews a certificate when a third is left.
    pub fn is_nearly_over(self, now: Time) -> bool {
        time_between(now, self.not_after) < time_between(self.not_before, self.not_after) / 6
    }
}
