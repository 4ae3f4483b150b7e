//! The command of a kit: `record`, `verify`, `diff` and `completions`.

mod arguments;
mod jobs;
mod secrets;

use std::fmt;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Arg, ArgMatches};

use self::jobs::Jobs;
use self::secrets::Secrets;
use crate::driver::topology::AnyTarget;
use crate::harness::report::print;
use crate::{Model, Result, RustStyle, Topology, panics};

/// The whole `main` of a kit's command, which records and verifies systems.
///
/// `system` tells in the help how a system is named, and `open` makes the target from such a name.
/// The status is 0 for the same, 1 for different, and 2 if the job could not be done.
/// It opens one system, so `diff` needs a model file on one side. [`Command`] has no such limit.
/// It needs the feature `command`.
///
/// ```no_run
/// # use emtf_core::NullTarget;
/// fn main() -> std::process::ExitCode {
///     emtf_core::command("my-kit", "1.0", "The server's URL", |_url| Ok(NullTarget))
/// }
/// ```
pub fn command<T: Topology>(
    name: &'static str,
    version: &'static str,
    system: &'static str,
    open: impl FnOnce(&str) -> Result<T>,
) -> ExitCode {
    let mut open = Some(open);
    Command::new(name, version, system).run(|asked| {
        let open = open.take();
        let open = open
            .ok_or("this command reads one system at a time; record one, and verify the other")?;
        open(asked.word()).map(System::new)
    })
}

type Action<'a> = Box<dyn FnOnce(&ArgMatches) -> Result<()> + 'a>;

/// A kit's command, with options and subcommands of its own. It needs the feature `command`.
///
/// ```no_run
/// use emtf_core::{Command, NullTarget, System, clap};
///
/// fn main() -> std::process::ExitCode {
///     Command::new("my-kit", "1.0", "The server's URL")
///         .option(clap::Arg::new("tenant").long("tenant"))
///         .subcommand(clap::Command::new("setup"), |_| Ok(()))
///         .run(|asked| {
///             let (_url, _tenant) = (asked.word(), asked.options().get_one::<String>("tenant"));
///             Ok(System::new(NullTarget))
///         })
/// }
/// ```
#[must_use]
pub struct Command<'a> {
    definition: clap::Command,
    system: &'static str,
    options: Vec<Arg>,
    subcommands: Vec<(clap::Command, Action<'a>)>,
}

impl<'a> Command<'a> {
    /// `system` tells in the help how a system is named.
    pub fn new(name: &'static str, version: &'static str, system: &'static str) -> Self {
        let definition = clap::Command::new(name)
            .version(version)
            .about("Records a system's metadata, and verifies it later. It only reads the system.")
            .after_help("Exit status: 0 the same, 1 different or partly unreadable, 2 the job could not be done.")
            .subcommand_required(true)
            .arg_required_else_help(true);
        Self {
            definition,
            system,
            options: Vec::new(),
            subcommands: Vec::new(),
        }
    }

    /// Adds an option to `record`, `verify` and `diff`. [`Asked::options`] has its value.
    pub fn option(mut self, option: Arg) -> Self {
        self.options.push(option);
        self
    }

    /// Adds a subcommand. It ends with status 0, or with 2 on an error.
    pub fn subcommand(
        mut self,
        definition: clap::Command,
        action: impl FnOnce(&ArgMatches) -> Result<()> + 'a,
    ) -> Self {
        self.subcommands.push((definition, Box::new(action)));
        self
    }

    /// Does what the process's arguments ask. `open` is called once for each system that they name.
    ///
    /// A password in an argument is masked in every error, also in those of `open` and the target.
    pub fn run(self, mut open: impl FnMut(&Asked<'_>) -> Result<System>) -> ExitCode {
        let words = Vec::from_iter(std::env::args_os());
        let mut definition = (self.definition)
            .subcommands(arguments::subcommands(self.system, &self.options))
            .subcommands(self.subcommands.iter().map(|own| &own.0))
            .subcommand(arguments::completions_command());
        let matches =
            arguments::parse(&mut definition, &words).unwrap_or_else(|error| error.exit());
        let (name, arguments) = matches.subcommand().expect("a subcommand is required");
        let secrets =
            Secrets::in_words(words.iter().map(|word| word.to_string_lossy().into_owned()));
        let mut jobs = Jobs {
            arguments,
            secrets: &secrets,
            open: &mut open,
        };
        let mut own = self.subcommands.into_iter();
        let done = panics::flatten(|| match own.find(|own| own.0.get_name() == name) {
            Some((_, action)) => action(arguments).map(|()| true),
            None if name == "record" => jobs.record(),
            None if name == "verify" => jobs.verify(),
            None if name == "diff" => jobs.diff(),
            None => print(&arguments::completions(arguments, &mut definition)).map(|()| true),
        });
        match done {
            Ok(is_clean) => ExitCode::from(u8::from(!is_clean)),
            Err(error) => {
                let _ = writeln!(io::stderr(), "error: {}", secrets.hide(&error.message));
                ExitCode::from(2)
            }
        }
    }
}

/// A system that a [`Command`] is asked to read, and what stands on the other side.
pub struct Asked<'a> {
    word: &'a str,
    options: &'a ArgMatches,
    other_word: Option<&'a str>,
    model: &'a LoadModel<'a>,
}

type LoadModel<'a> = dyn Fn() -> Result<Option<&'a Model>> + 'a;

impl<'a> Asked<'a> {
    /// The argument that names the system. It may hold a password.
    pub fn word(&self) -> &'a str {
        self.word
    }

    /// The values of the kit's own [options](Command::option).
    pub fn options(&self) -> &'a ArgMatches {
        self.options
    }

    /// In a `diff` of two systems, the argument that names the other one.
    pub fn other_word(&self) -> Option<&'a str> {
        self.other_word
    }

    /// The model file that the system is compared with, or that a new recording replaces.
    ///
    /// Unless this is called, the model is loaded once the system is open. So a kit may begin to
    /// read the system meanwhile.
    pub fn model(&self) -> Result<Option<&'a Model>> {
        (self.model)()
    }
}

/// A target of any type, as a [`Command`] opens it.
#[must_use]
pub struct System {
    target: Arc<AnyTarget>,
    ignored: Vec<String>,
    style: RustStyle,
}

impl System {
    /// The system that a target [attaches](crate::Target::attach) to.
    pub fn new(target: impl Topology) -> Self {
        Self {
            target: Arc::new(target.into_any()),
            ignored: Vec::new(),
            style: RustStyle::on("NullTarget /* Put your target here. */"),
        }
    }

    /// Says how `record --format rust` writes this system's model.
    pub fn in_rust(self, style: RustStyle) -> Self {
        Self { style, ..self }
    }

    /// Adds a pattern to those of `--ignore`.
    pub fn ignoring(mut self, pattern: impl Into<String>) -> Self {
        self.ignored.push(pattern.into());
        self
    }
}

impl fmt::Debug for Command<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Command").finish_non_exhaustive()
    }
}

// The words may hold passwords.
impl fmt::Debug for Asked<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Asked").finish_non_exhaustive()
    }
}

impl fmt::Debug for System {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let system = self.target.inner.system();
        out.debug_tuple("System").field(&system).finish()
    }
}
