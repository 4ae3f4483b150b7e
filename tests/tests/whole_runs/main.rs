//! Whole runs as child processes: the status, the output, and what is left behind.

#![cfg(unix)]

mod child;
mod endings;
mod flags;
mod nextest;
mod output;
#[path = "../package/mod.rs"]
mod package;
mod rerun;
mod tiers;

use emtf_core::prelude::*;
use emtf_tests::subject::{self, Watched};

/// The subject under the default harness. This binary runs it in a copy of itself.
#[model(on(sqlite = Watched::new()))]
fn shop() -> Model {
    subject::model()
}

#[root_suite]
struct Blind {
    name: String,
}

#[checks]
impl Blind {
    fn looks(&self, _: &Context<Self>) -> Result<()> {
        match std::env::var("SUBJECT_FAULTS").as_deref() {
            Ok("blind") => Err(Error::not_observable("too dark")),
            _ => Ok(()),
        }
    }
}

#[model(on = NullTarget)]
fn dim() -> Model {
    Model::empty().with(Blind::new("x"))
}
