//! Reads a stored model, and finds its suites by name.

use std::panic::resume_unwind;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use serde_json::value::RawValue;

use super::nesting::{self, MAX_BRACKETS};
use super::object::{Object, Text, fields_of, parse, without_position};
use super::{FORMAT, ModelFile, names};
use crate::model::declare::{Links, Node, Notes, Place};
use crate::model::{MAX_DEPTH, overrides};
use crate::{KnownDifference, Model, Result, Version};

/// Less is read faster than a thread starts and warms up.
const BYTES_PER_THREAD: usize = 1 << 20;

impl Model {
    /// Reads a model that [`save`](Self::save) wrote, or a person did.
    ///
    /// Like the other ways to store and read a model, it needs the feature `model-files`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        ModelFile::read(path.as_ref())?.model()
    }

    /// Reads a model from the text that [`to_json`](Self::to_json) gives.
    pub fn from_json(json: &str) -> Result<Self> {
        model("JSON".to_owned(), json)
    }
}

pub(super) fn model(name: String, text: &str) -> Result<Model> {
    Source::new(name, text).model()
}

/// The number that a file gives as its format, if it can be read that far.
pub(super) fn format_of(path: &Path) -> Option<u64> {
    let text = ModelFile::read(path).ok()?.text;
    let mut head: Object = serde_json::from_str(&text).ok()?;
    head.take("format").ok()?
}

struct Source<'a> {
    name: Arc<String>,
    text: &'a str,
    line_ends: Vec<usize>,
}

impl<'a> Source<'a> {
    fn new(name: String, text: &'a str) -> Self {
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        Self {
            name: Arc::new(name),
            text,
            line_ends,
        }
    }

    fn model(&self) -> Result<Model> {
        let start = self.text.trim_start();
        let head = serde_json::from_str(self.text);
        // Only a failure is worth the further pass that tells whether the syntax is at fault.
        if head.is_err() {
            serde_json::from_str::<&RawValue>(self.text)
                .map_err(|error| format!("{} is not valid JSON: {error}", self.name))?;
        }
        let head = head.map_err(without_position).and_then(read_head);
        let (mut model, roots) = self.at(start, head)?;
        if let Some(offset) = nesting::runaway(self.text) {
            let place = self.place(&self.text[offset..]);
            return Err(
                format!("{place}: brackets are nested more than {MAX_BRACKETS} deep").into(),
            );
        }
        model.settings.place = self.place(start);
        model.roots = self.roots(&roots)?;
        Ok(model)
    }

    /// Those of a large file are shared among the processor's cores.
    fn roots(&self, stored: &[&RawValue]) -> Result<Vec<Node>> {
        let threads = match self.text.len() / BYTES_PER_THREAD {
            0 => return self.elements(stored, 1),
            more => thread::available_parallelism().map_or(1, |cores| cores.get().min(1 + more)),
        };
        let mut shares = stored.chunks(stored.len().div_ceil(threads).max(1));
        let first = shares.next().unwrap_or_default();
        thread::scope(|scope| {
            let others = shares.map(|share| scope.spawn(|| self.elements(share, 1)));
            let others = Vec::from_iter(others);
            let mut roots = self.elements(first, 1)?;
            for other in others {
                roots.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic))?);
            }
            Ok(roots)
        })
    }

    fn elements(&self, stored: &[&RawValue], depth: usize) -> Result<Vec<Node>> {
        let element = |raw: &RawValue| {
            let read = match depth > MAX_DEPTH {
                true => Err(format!("elements are nested more than {MAX_DEPTH} deep").into()),
                false => parse(raw).and_then(|object| read_element(object, self.place(raw.get()))),
            };
            let (mut node, children) = self.at(raw.get(), read)?;
            node.links.children = self.elements(&children, depth + 1)?;
            Ok(node)
        };
        stored.iter().copied().map(element).collect()
    }

    /// Puts the line on which a part of the text starts before an error.
    fn at<T>(&self, part: &str, result: Result<T>) -> Result<T> {
        result.map_err(|error| format!("{}: {error}", self.place(part)).into())
    }

    fn place(&self, part: &str) -> Place {
        let offset = part.as_ptr().addr() - self.text.as_ptr().addr();
        let line = self.line_ends.partition_point(|&end| end < offset) + 1;
        Place::Stored(self.name.clone(), line.try_into().unwrap_or(u32::MAX))
    }
}

fn read_head(mut object: Object<'_>) -> Result<(Model, Vec<&RawValue>)> {
    let format: Option<u64> = object.take("format")?;
    let format = format.ok_or("this is not an EMTF model: `format` is missing")?;
    if !(1..=FORMAT).contains(&format) {
        return Err(format!(
            "this model has format {format}, and this EMTF reads up to format {FORMAT}"
        )
        .into());
    }
    let roots = object
        .take("roots")?
        .or(object.roots.take())
        .ok_or("`roots` is missing")?;
    let mut model = Model::empty();
    for refusal in object.take::<Vec<Object>>("refusals")?.unwrap_or_default() {
        let mut refusal = refusal.into_fields()?;
        let on: String = refusal.required("on")?;
        model = model.expect_refusal(on, refusal.required::<String>("text")?);
        refusal.finish()?;
    }
    if let Some(source) = object.take::<Object>("recorded_from")? {
        let mut source = source.into_fields()?;
        let (system, version) = (source.required("system")?, source.required("version")?);
        model.settings.recorded_from = Some((system, Version::new(version)));
        model.settings.facts = source.optional("facts", Default::default())?;
        source.finish()?;
    }
    let mut rest = object.into_fields()?;
    model.settings.covered = rest.optional("covers", Vec::new())?;
    for path in rest.optional("overrides", Vec::<String>::new())? {
        let set = overrides::all().find(|set| set.path == path);
        let set = set.ok_or_else(|| format!("this program has no overriding checks `{path}`"))?;
        model.settings.overrides.push(set.path);
    }
    if let Some(seconds) = rest.take("timeout")? {
        model = model.timeout(Duration::try_from_secs_f64(seconds)?);
    }
    for pattern in rest.optional("ignored", Vec::new())? {
        model.settings.ignored.add(pattern);
    }
    model.settings.write_checks = rest.optional("write_checks", false)?;
    rest.finish()?;
    Ok((model, roots))
}

fn read_element(mut object: Object<'_>, place: Place) -> Result<(Node, Vec<&RawValue>)> {
    let Text(suite) = object.take("suite")?.ok_or("`suite` is missing")?;
    let kind = names::kind_named(&suite)?;
    let mut fields = fields_of(object.fields.take().ok_or("`fields` is missing")?);
    let value = (kind.hydrate)(&mut fields).and_then(|value| fields.finish().map(|()| value));
    let value = value.map_err(|error| format!("in this {}, {error}", kind.name()))?;

    let mut notes = Notes {
        listed_as: object.take("listed_as")?,
        not_recorded: object.take("not_recorded")?.unwrap_or_default(),
        ..Notes::default()
    };
    for used in object.take::<Vec<Object>>("uses")?.unwrap_or_default() {
        let mut used = used.into_fields()?;
        let kind = names::kind_named(&used.required::<String>("suite")?)?;
        notes.uses.push((kind, used.required("path")?));
        used.finish()?;
    }
    let known: Option<Vec<Object>> = object.take("known_differences")?;
    for known in known.unwrap_or_default() {
        let mut known = known.into_fields()?;
        notes.known.push(KnownDifference {
            property: known.required("property")?,
            read: Ok(known.required("read")?),
            reason: known.required("reason")?,
            target: known.optional("on", None)?,
            since: known.optional("since", None)?,
            before: known.optional("before", None)?,
        });
        known.finish()?;
    }
    let children = object.children.take().unwrap_or_default();
    object.into_fields()?.finish()?;

    let has_notes = notes.listed_as.is_some()
        || notes.uses.len() + notes.known.len() + notes.not_recorded.len() > 0;
    let links = Links {
        place,
        children: Vec::new(),
        notes: has_notes.then(|| Box::new(notes)),
    };
    Ok((Node { value, links }, children))
}
