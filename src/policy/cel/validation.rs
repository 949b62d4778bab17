//! One thing that a policy demands.

#[derive(Clone, Copy)]
pub struct Validation {
    pub expression: &'static str,
    pub message_expression: &'static str,
    /// For when that one's result is too long to show.
    pub message: &'static str,
}
