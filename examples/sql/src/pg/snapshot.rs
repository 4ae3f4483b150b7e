//! The one reading of a database that no check changes. Its clients share it.

use std::panic::resume_unwind;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};

use emtf_core::{Error, Result};

use super::PostgresClient;
use super::catalog::{Catalog, Outlook};

type Reading = Result<Arc<Catalog>>;

#[derive(Default)]
pub(super) struct Snapshot {
    /// A reading that began before the model was known. It gives `None` if it could not connect.
    ahead: Mutex<Option<JoinHandle<Option<Reading>>>>,
    settled: OnceLock<Reading>,
}

impl Snapshot {
    /// Reads on another thread, as most recordings need it.
    pub fn read_ahead(&self, connect: impl FnOnce() -> Result<PostgresClient> + Send + 'static) {
        let read = || Some(connect().ok()?.read_snapshot(&Outlook::usual()));
        *self.ahead.lock().unwrap_or_else(PoisonError::into_inner) = Some(thread::spawn(read));
    }

    pub fn catalog(&self, db: &PostgresClient) -> Reading {
        let settle = || {
            self.read_ahead_for(db)
                .unwrap_or_else(|| db.read_snapshot(db.outlook()))
                .map_err(|error| Error::disconnected(format!("cannot read the catalog: {error}")))
        };
        self.settled.get_or_init(settle).clone()
    }

    /// What was read ahead, if it suits the client's model.
    fn read_ahead_for(&self, db: &PostgresClient) -> Option<Reading> {
        let ahead = self
            .ahead
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        let ahead = ahead.filter(|_| db.outlook().reads_as_usual(&db.access))?;
        ahead.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}
