//! What today's render changes in the Gateways that a release stored. The real-tool tests use this file too.

/// On Cilium, a listener no longer lists TLSRoute beside the kinds of HTTP. If its Gateway has a passthrough listener,
/// it lists no kinds at all. The rest of `stored` stays as it is.
pub fn migrated(stored: &str) -> String {
    let of_gateway = |text: &str| {
        let (is_ciliums, passes_through) =
            (text.contains("gatewayClassName: cilium\n"), text.contains("mode: Passthrough\n"));
        let mut kept: Vec<&str> = Vec::new();
        for line in text.split_inclusive('\n') {
            let is_a_kind = ["kind: HTTPRoute", "kind: GRPCRoute", "kind: TLSRoute"].contains(&line.trim());
            let is_listed = is_a_kind && kept.last().is_some_and(|last| last.trim().starts_with("- group:"));
            if is_ciliums && is_listed && (passes_through || line.contains("TLSRoute")) {
                kept.pop();
            } else if !(is_ciliums && passes_through && line.trim() == "kinds:") {
                kept.push(line);
            }
        }
        kept.concat()
    };
    String::from_iter(stored.split_inclusive("kind: Gateway\n").map(of_gateway))
}
