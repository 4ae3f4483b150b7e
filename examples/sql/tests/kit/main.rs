//! The kit on the bundled SQLite.

mod catalog;
#[path = "../common/mod.rs"]
mod common;
mod guide;
#[cfg(feature = "command")]
mod in_rust;
mod names;
#[path = "../../../../tests/tests/package/mod.rs"]
mod package;
mod readme;
mod recording;
mod sabotage;
mod scripts;
mod settings;
mod spelling;
mod stored;
mod targets;
mod writing;

use emtf_core::Report;
use emtf_sql::prelude::*;

use self::common::*;

fn deploy(model: Model) -> Report {
    emtf_core::run(model, Sqlite::temporary())
}

fn judge(model: Model, script: &str) -> Report {
    emtf_core::run(model, Sqlite::from_script(script))
}
