//! Moves without the platform chart.

use super::deploy::{Chart, Deploy, FluxRelease, RenderedFolder};
use super::sites::{DNS01, HTTP01, Sites, with_slow_issuer};
use crate::stack::{Dataplane, Stack};

#[test]
fn the_tenant_chart_a_rendered_folder_and_flux_wait_too() {
    Stack::run(Dataplane::Traefik, |stack| {
        let sites = Sites::new(stack);
        move_to_dns01(&sites, &Chart::tenant_gateway(&stack.cluster, 3));
        move_to_dns01(&sites, &RenderedFolder::new(&stack.cluster));
        move_to_dns01(&sites, &FluxRelease::new(&stack.cluster));
    });
}

fn move_to_dns01(sites: &Sites, tool: &impl Deploy) {
    println!("{}", std::any::type_name_of_val(tool));
    let [http01, dns01] = [HTTP01, DNS01].map(|mode| sites.mode(tool, &with_slow_issuer(mode)));
    sites.start_in(tool, &http01);
    sites.move_to(tool, &dns01);
    tool.remove();
    sites.delete_leftover_secrets();
}
