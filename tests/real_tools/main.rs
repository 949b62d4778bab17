//! The tests with real Helm 3, Helm 4, kustomize, helmfile, kube-apiserver, Flux, cert-manager,
//! Traefik, Envoy Gateway and Cilium's operator.
//! They fail when a program is missing: `.ci/install-tools` installs them all.

mod admission;
mod api_server;
mod applications;
mod authority;
mod cilium;
mod cluster;
mod crowd;
mod flux;
mod full_gateway;
mod getting_started;
mod gitops;
mod guard;
mod hand_written;
mod helm;
mod ingresses;
mod invalid_objects;
mod isolation;
mod issuing;
mod kustomize;
mod listener_sets;
mod manual;
mod merged_gateways;
mod moves;
mod moving_in;
mod outages;
mod ports;
mod released;
mod releases;
mod requests;
mod snapshot;
mod stack;
mod stated;
#[path = "../support/mod.rs"]
mod support;
mod tools;
mod traefik;
mod traffic;
mod web;
