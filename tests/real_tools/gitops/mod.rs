//! The dry run on a Flux repository, with real git, kustomize, Helm and Flux.

mod against_flux;
mod confinement;
mod following;
mod plans;
mod platform;
mod pulling;
mod recipes;
mod repository;
mod secrets;
