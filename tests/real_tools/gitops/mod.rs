//! The dry run on a repository of Flux or Argo CD, with real git, kustomize, Helm and Flux.

mod against_flux;
mod argo;
mod built_before;
mod confinement;
mod first_run;
mod following;
mod operator;
mod plans;
mod platform;
mod pulling;
mod recipes;
mod repository;
mod secrets;
