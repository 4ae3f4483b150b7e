//! Records what a Tryton server holds, and verifies it later.

use std::process::ExitCode;

use emtf_core::clap::{self, Arg, ArgMatches};
use emtf_core::{Asked, Command, Result, RustStyle, System};
use emtf_tryton::{Choice, Kind, Pair, Tryton};

const SYSTEM: &str = "A running server, as http://LOGIN@HOST:PORT/DATABASE with its password in \
    EMTF_TRYTON_PASSWORD; a series such as 8.0, for a new server; or the folder of a module, for a \
    new server that has it. Options follow a ?, joined by &: modules=A,B reads only those modules. \
    For a new server, with=A,B activates further modules or ./folders, database=postgresql uses \
    that, from=7.0 migrates from that series, and series=8.0 overrides a folder's own";

fn main() -> ExitCode {
    let arguments = Arg::new("ARGUMENTS").num_args(..).allow_hyphen_values(true);
    let setup = clap::Command::new("setup")
        .about("Install Tryton and stock modules into the cache")
        .disable_help_flag(true)
        .arg(arguments);
    Command::new("emtf-tryton", env!("CARGO_PKG_VERSION"), SYSTEM)
        .subcommand(setup, set_up)
        .run(open)
}

fn open(asked: &Asked<'_>) -> Result<System> {
    let mut target = Tryton::named(asked.word())?;
    let is_affecting = asked
        .options()
        .try_contains_id("affecting")
        .unwrap_or(false);
    if let Some(recording) = asked.model()?.filter(|_| is_affecting) {
        target = target.with_stock_of(recording)?;
    }
    let pair =
        |ty: &str, first: &str, second: &str| Some(format!("{ty}::from(({first:?}, {second:?}))"));
    let style = RustStyle::on(format!("Tryton::named({:?}).unwrap()", asked.word()))
        .values(|kind: Kind| match kind {
            Kind::Other(name) => Some(format!("Kind::Other({name:?}.into())")),
            kind => Some(format!("Kind::{kind:?}")),
        })
        .values(move |Choice(value, label)| pair("Choice", &value, &label))
        .values(move |Pair(first, second)| pair("Pair", &first, &second));
    Ok(System::new(target).in_rust(style))
}

fn set_up(matches: &ArgMatches) -> Result<()> {
    let status = std::process::Command::new("bash")
        .args(["-c", include_str!("../../setup"), "emtf-tryton setup"])
        .args(matches.get_many::<String>("ARGUMENTS").unwrap_or_default())
        .status()
        .map_err(|error| format!("cannot run bash: {error}"))?;
    match status.success() {
        true => Ok(()),
        false => Err("Tryton is not set up".into()),
    }
}
