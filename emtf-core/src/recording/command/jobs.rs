//! What `record`, `verify` and `diff` do. Each tells whether all was read and the same.

use std::cell::OnceCell;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ArgMatches;
use serde_json::json;

use super::arguments::{all, required};
use super::secrets::{Secrets, masked};
use super::{Asked, LoadModel, System};
use crate::difference::{self, one_line, wrap};
use crate::driver::topology::AnyTarget;
use crate::harness::report::print;
use crate::model::Settings;
use crate::model::declare::Node;
use crate::model::file::{ModelFile, store};
use crate::recording::accept::accept;
use crate::recording::inherit::inherit;
use crate::recording::progress::Progress;
use crate::recording::record::record_into;
use crate::recording::rust;
use crate::recording::verification::{Sides, effective, left_out};
use crate::recording::verify::compare;
use crate::recording::visit::{Outputs, visit};
use crate::{Model, Result, Verification};

pub(super) struct Jobs<'a> {
    pub arguments: &'a ArgMatches,
    pub secrets: &'a Secrets,
    pub open: &'a mut dyn FnMut(&Asked<'_>) -> Result<System>,
}

struct Loaded {
    file: ModelFile,
    model: Model,
}

impl Loaded {
    fn read(path: &Path) -> Result<Self> {
        let file = ModelFile::read(path)?;
        let model = file.model()?;
        Ok(Self { file, model })
    }
}

impl<'a> Jobs<'a> {
    pub fn record(&mut self) -> Result<bool> {
        let path = to_write(required::<PathBuf>(self.arguments, "MODEL"))?;
        let is_rust = self.word("format") == "rust";
        let mut old = match is_rust {
            true => self.may_write_rust(path).map(|()| None)?,
            false => replaced_model(path)?,
        };
        let system = self.open(self.word("SYSTEM"), None, &|| Ok(old.as_ref()))?;
        let old_roots = old.as_mut().map(|old| std::mem::take(&mut old.roots));
        let empty = self.ignoring(old.unwrap_or_else(Model::empty), &system.ignored);
        let mut recording = record_into(empty, system.target.clone(), self.outputs()?)?;
        let losses = inherit(&mut recording.model, old_roots.unwrap_or_default())?;
        if let Some(first) = recording.unreadable.first()
            && losses.has_new_gap
            && !self.arguments.get_flag("force")
        {
            let (name, count) = (path.display(), recording.unreadable.len());
            return Err(format!(
                "{name} has elements whole that cannot be read now, so it stays; --force replaces it.\n\
                 Unreadable: {count}, such as {first}"
            ).into());
        }
        let dropped = losses.dropped;
        match is_rust {
            true => store::replace(
                path,
                rust::source(&recording.model, &system.style)?.as_bytes(),
            )?,
            false => recording.model.save(path)?,
        }

        let model = &recording.model;
        let elements: usize = model.roots.iter().map(Node::size).sum();
        let unreadable = self.hidden(&recording.unreadable);
        let mut lines = Vec::from_iter(unreadable.iter().map(|line| format!("unreadable {line}")));
        lines.extend(dropped.iter().map(|line| format!("dropped    {line}")));
        let gaps = match unreadable.len() {
            0 => String::new(),
            count => format!(", but not whole: {count} unreadable"),
        };
        let left_out = left_out(&model.settings, &system.target);
        self.note_idle_patterns(&model.settings, &system.target);
        lines.push(format!(
            "Recorded in {}{gaps}. Elements: {elements}.{left_out}",
            path.display()
        ));
        print(&match self.word("format") {
            "json" => {
                let document = json!({"format": 1, "elements": elements, "unreadable": unreadable, "dropped": dropped});
                format!("{document:#}\n")
            }
            _ => lines
                .iter()
                .map(|line| wrap(&one_line(line), width(), 2))
                .collect(),
        })?;
        Ok(unreadable.is_empty())
    }

    /// People edit that file, and only one with its ending is surely no database.
    fn may_write_rust(&self, path: &Path) -> Result<()> {
        let why = match (
            path.extension().is_some_and(|end| end == "rs"),
            path.exists(),
        ) {
            (false, true) => "is no file of Rust, so it is not replaced",
            (true, true) if !self.arguments.get_flag("force") => {
                "exists; add --force to replace it"
            }
            _ => return Ok(()),
        };
        Err(format!("{} {why}", path.display()).into())
    }

    pub fn verify(&mut self) -> Result<bool> {
        let path = required::<PathBuf>(self.arguments, "MODEL");
        let (Loaded { file, model }, system) = self.open_beside(path, self.word("SYSTEM"))?;
        let patterns = all(self.arguments, "accept");
        if patterns.is_empty() {
            drop(file);
            return self.show(self.compare(model, system)?);
        }
        if is_under_ci() && !self.arguments.get_flag("force") {
            return self.show(self.compare(model, system)?.without_accepting());
        }
        let prepare = |model| self.ignoring(model, &system.ignored);
        let outputs = self.outputs()?;
        let left = visit(prepare(model), system.target, outputs, |visit| {
            let found = compare(visit, visit.first.clone(), self.affecting())?;
            accept(visit, &file, found, &patterns, prepare)
        })?;
        self.show(left)
    }

    pub fn diff(&mut self) -> Result<bool> {
        let (old, new) = (self.word("OLD"), self.word("NEW"));
        let verification = match (is_model_file(old), is_model_file(new)) {
            (true, true) => {
                return Err(
                    "both sides are model files; only a system can tell what means the same".into(),
                );
            }
            (true, false) => self.compare_file(old, new)?,
            (false, true) if self.affecting().is_some() => {
                return Err("with --affecting, name the model file first".into());
            }
            (false, true) => self.compare_file(new, old)?.between(Sides::SystemAndModel),
            (false, false) => {
                let first = self.open(old, Some(new), &|| Ok(None))?;
                let second = self.open(new, Some(old), &|| Ok(None))?;
                let empty = self.ignoring(
                    Model::empty(),
                    &[first.ignored, second.ignored.clone()].concat(),
                );
                let recording = record_into(empty, first.target, self.outputs()?)?;
                let unreadable = self.hidden(&recording.unreadable);
                self.compare(recording.model, second)?
                    .between(Sides::TwoSystems { unreadable })
            }
        };
        self.show(verification)
    }

    fn word(&self, name: &str) -> &'a str {
        required::<String>(self.arguments, name)
    }

    fn affecting(&self) -> Option<&'a str> {
        self.arguments.get_one("affecting").map(String::as_str)
    }

    fn open<'m>(
        &mut self,
        word: &'m str,
        other_word: Option<&'m str>,
        model: &'m LoadModel<'m>,
    ) -> Result<System>
    where
        'a: 'm,
    {
        (self.open)(&Asked {
            word,
            options: self.arguments,
            other_word,
            model,
        })
    }

    /// Loads a model, and opens the system that it is compared with.
    fn open_beside(&mut self, path: &Path, word: &str) -> Result<(Loaded, System)> {
        let (loaded, load) = (OnceCell::new(), || Loaded::read(path));
        let model = || match loaded.get_or_init(load) {
            Ok(loaded) => Ok(Some(&loaded.model)),
            Err(error) => Err(error.clone()),
        };
        let system = self.open(word, None, &model);
        Ok((loaded.into_inner().unwrap_or_else(load)?, system?))
    }

    fn ignoring(&self, model: Model, more: &[String]) -> Model {
        let given = all(self.arguments, "ignore").into_iter();
        let patterns = given.chain(more.iter().map(String::as_str));
        patterns.fold(model, Model::ignoring)
    }

    fn outputs(&self) -> Result<Outputs> {
        // `record` has no such option.
        let report = self
            .arguments
            .try_get_one::<PathBuf>("report")
            .ok()
            .flatten();
        Ok(Outputs {
            progress: Progress::on_terminal(),
            report: report
                .map(|path| to_write(path))
                .transpose()?
                .map(Path::to_owned),
        })
    }

    /// A pattern that matches nothing is likely misspelt.
    fn note_idle_patterns(&self, settings: &Settings, target: &AnyTarget) {
        let (given, used) = (all(self.arguments, "ignore"), effective(settings, target));
        for pattern in given.iter().filter(|pattern| !used.contains(pattern)) {
            let pattern = self.secrets.hide(pattern);
            let _ = writeln!(
                std::io::stderr(),
                "note: --ignore {pattern:?} left nothing out"
            );
        }
    }

    fn hidden(&self, lines: &[String]) -> Vec<String> {
        lines.iter().map(|line| self.secrets.hide(line)).collect()
    }

    fn compare_file(&mut self, file: &str, word: &str) -> Result<Verification> {
        let (Loaded { model, .. }, system) = self.open_beside(Path::new(file), word)?;
        self.compare(model, system)
    }

    fn compare(&self, model: Model, system: System) -> Result<Verification> {
        let model = self.ignoring(model, &system.ignored);
        visit(model, system.target, self.outputs()?, |visit| {
            compare(visit, visit.first.clone(), self.affecting())
        })
    }

    fn show(&self, mut verification: Verification) -> Result<bool> {
        if self.affecting().is_none() {
            let job = &verification.run.job;
            self.note_idle_patterns(&job.tree.settings, &job.target);
        }
        for change in &mut verification.changes {
            change.errors = self.hidden(&change.errors);
        }
        print(&match self.word("format") {
            "json" => verification.to_json(),
            _ => verification.render(width()),
        })?;
        verification.write_report()?;
        let is_same = verification.is_same();
        leave(verification);
        Ok(is_same)
    }
}

/// The process ends next, which frees a large model faster than dropping it would. The target is dropped.
fn leave(verification: Verification) {
    let job = Arc::into_inner(verification.run).and_then(|run| Arc::into_inner(run.job));
    std::mem::forget(job.map(|job| job.tree));
}

fn width() -> usize {
    let columns = terminal_size::terminal_size_of(std::io::stdout());
    columns.map_or_else(difference::width, |(columns, _)| columns.0.max(60).into())
}

/// As `insta` tells it.
fn is_under_ci() -> bool {
    let value = std::env::var_os("CI");
    value.is_some_and(|value| {
        !["", "0", "false"]
            .iter()
            .any(|off| value.eq_ignore_ascii_case(off))
    })
}

/// Swapped arguments must not put a password into a file's name.
fn to_write(path: &Path) -> Result<&Path> {
    let name = path.to_string_lossy();
    match masked(&name) == name {
        true => Ok(path),
        false => Err(format!("{name} names a system, and no file to write").into()),
    }
}

/// Swapped arguments must not cost the user a database.
fn replaced_model(path: &Path) -> Result<Option<Model>> {
    if !path
        .metadata()
        .is_ok_and(|file| file.is_file() && file.len() > 0)
    {
        return Ok(None);
    }
    let name = path.display();
    let old = Model::load(path).map_err(|error| {
        format!("{name} is no model that this program reads, so it is not replaced: {error}")
    })?;
    Ok(Some(old))
}

/// No script and no database begins as a JSON object does.
fn is_model_file(word: &str) -> bool {
    let (path, mut start) = (Path::new(word), Vec::new());
    if !path.is_file() {
        return path.extension().is_some_and(|end| end == "json") && !word.contains([':', '=']);
    }
    let read = std::fs::File::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
    let text = encoding_rs::UTF_8.decode(&start).0;
    read.is_ok() && text.trim_start().starts_with('{')
}
