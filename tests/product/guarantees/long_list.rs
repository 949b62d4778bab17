//! A long List is read in pieces, and that changes no result.

use crate::job;
use crate::support::build::tenant;

#[test]
fn a_long_list_reads_as_it_would_whole() {
    let item = |document: String| {
        format!("- {}\n", document.trim_start_matches("---\n").trim_end().replace('\n', "\n  "))
    };
    let tenants: String = (0..800)
        .map(|n| item(tenant(&format!("tenant-root/t{n}"), if n % 100 == 7 { "gateway: true" } else { "" })))
        .collect();
    let bad = item(tenant("tenant-root/bad", "gateway: true, gatewayClass: internal"));
    for last in [
        String::new(),
        bad.clone(),
        format!("- {{apiVersion: v1, kind: ConfigMap, data: {{a: \"\n{bad}  \"}}}}\n"),
        format!(
            "- {{apiVersion: v1, kind: ConfigMap, data: {{a: &a internal}}}}\n{}",
            bad.replace("internal", "*a")
        ),
        format!(
            "- apiVersion: v1\n  kind: List\n  items:\n  {}",
            bad.trim_end().replace('\n', "\n  ") + "\n"
        ),
        format!("items:\n{bad}"),
    ] {
        // A space after the key keeps it from being cut.
        let [cut, whole] = ["items:", "items: "].map(|key| {
            let result =
                tenantgate::render(&job(&format!("apiVersion: v1\n{key}\n{tenants}{last}kind: List\n")));
            result
                .map(|rendered| rendered.manifests.replace("items: \n", "items:\n"))
                .map_err(|error| error.to_string())
        });
        assert_eq!(cut, whole, "{last}");
    }
}
