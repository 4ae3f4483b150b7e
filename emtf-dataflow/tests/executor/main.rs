//! The executor and `run`, on small processes of our own.

#[allow(dead_code)]
mod alone;
mod command;
mod compositions;
mod control;
mod data;
mod dialects;
mod equivalence;
mod expressions;
mod faults;
mod fixture;
mod limits;
mod mutation;
mod ode;
mod oracle;
mod plans;
mod policies;
mod subprocesses;
mod suites;
mod trace;
