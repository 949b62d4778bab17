//! The errors that are not about a Gateway's own design, and whom each of them stops.

mod ancestors;
mod fitted_routes;
mod foreign_objects;
mod hostname_rule;
mod object_errors;
mod unmanaged_classes;
mod values_missing;
mod withheld_values;

pub use ancestors::hold_back_ancestors;
pub use fitted_routes::stop_releases_of_fitted_routes;
pub use foreign_objects::{check_certificate_names, check_foreign_objects, check_grant_names};
pub use hostname_rule::enforce_hostname_rule;
pub use object_errors::raise_object_errors;
pub use unmanaged_classes::check_unmanaged_classes;
pub use values_missing::values_missing;
pub use withheld_values::check_withheld_values;
