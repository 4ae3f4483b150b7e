//! Generating suites, as a user of the library and of the command does.

mod annotations;
mod conditions;
mod criteria;
mod data;
mod endings;
mod faults;
mod fixture;
mod handlers;
mod known_faults;
mod layers;
mod maps;
mod production;
mod proofs;
mod recorded;
mod stubs;
mod verdicts;
mod wired;
