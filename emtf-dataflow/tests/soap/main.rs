//! `serve` and `run --endpoint`, against each other and against a server that plays an engine.

#![cfg(feature = "soap")]

mod corpus;
mod engine;
#[allow(dead_code)]
#[path = "../executor/fixture.rs"]
mod fixture;
mod habits;
mod runner;
mod served;
mod together;
mod wire;

use emtf_dataflow::soap::{Coverage, Outcome, Replayed, Runner, Server, Serving, Target};
use emtf_dataflow::suite::{Case, Suite};
use emtf_dataflow::{InvalidInput, Program};
use fixture::{CALLER, Fixture, V2_0, process};
use std::net::{SocketAddr, TcpListener};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A process that is just these activities.
fn only(activities: &str) -> Fixture {
    Fixture::empty().with("main.bpel", &process("main", V2_0, CALLER, activities))
}

fn suite_text(case: &str) -> String {
    format!("format = 1\nprocesses = ['.']\n[[case]]\nname = 'case'\n{case}")
}

fn suite(fixture: &Fixture, case: &str) -> Suite {
    Suite::parse(&suite_text(case), fixture.folder.path().join("suite.toml")).unwrap()
}

fn replay(fixture: &Fixture, target: &str, case: &str) -> Replayed {
    let (program, target) = (fixture.load(), Target::parse(target).unwrap());
    Runner::new(&program, &target)
        .unwrap()
        .replay(&suite(fixture, case).cases()[0])
}

/// How a case went, in words.
fn outcome(fixture: &Fixture, target: &str, case: &str) -> String {
    match replay(fixture, target, case).outcome {
        Outcome::Passed => "passed".to_owned(),
        Outcome::Failed(text) => format!("failed: {text}"),
        Outcome::NotRunnable(text) => format!("not runnable: {text}"),
        Outcome::Broken(text) => format!("broken: {text}"),
        other => panic!("{other:?}"),
    }
}

/// Serves a fixture while `talk` uses the URL of its link `me`.
fn serving(
    fixture: &Fixture,
    options: &str,
    mocks: Option<&Suite>,
    talk: impl FnOnce(&str),
) -> Coverage {
    let talk = |address| talk(&format!("http://{address}/main/me"));
    let mocks = mocks.map_or(&[][..], Suite::cases);
    serving_program(&fixture.load(), options, mocks, talk).unwrap()
}

fn serving_program(
    program: &Program,
    options: &str,
    mocks: &[Case],
    talk: impl FnOnce(SocketAddr),
) -> Result<Coverage, InvalidInput> {
    struct Stopping(emtf_dataflow::soap::Stopper);
    impl Drop for Stopping {
        fn drop(&mut self) {
            self.0.stop();
        }
    }
    let server = Server::bind(program, &Serving::parse(&format!("--listen 0 {options}"))?)?;
    let (address, stopping) = (server.address(), Stopping(server.stopper()));
    std::thread::scope(|scope| {
        let thread = scope.spawn(|| server.run(mocks, |_| {}));
        let stopping = stopping;
        talk(address);
        drop(stopping);
        Ok(thread.join().unwrap())
    })
}

/// A port that is free, and that no other test of this process is given.
fn free_port() -> u16 {
    // The system hands out higher ones, so none of these goes to a server that asks for any port.
    const PORTS: Range<u16> = 20_000..32_768;
    // Under nextest each test is a process, and should begin elsewhere.
    const APART: usize = 499;
    static TAKEN: AtomicUsize = AtomicUsize::new(0);
    let first = std::process::id() as usize * APART;
    let next = |_| PORTS.start + ((first + TAKEN.fetch_add(1, Relaxed)) % PORTS.len()) as u16;
    let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
    PORTS.map(next).find(is_free).expect("no port is free")
}
