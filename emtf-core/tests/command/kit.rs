//! A kit for a library that is one JSON file, with its command.

use std::collections::BTreeMap;
use std::process::ExitCode;

use emtf_core::prelude::*;
use emtf_core::{AnyElement, Command, RustStyle, System, clap};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[root_suite(proxy = ShelfInfo)]
pub struct Shelf {
    pub name: String,
    #[emtf(default)]
    pub text: String,
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cover {
    #[default]
    Soft,
    HardBack,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Size {
    height: u32,
}

#[extension_of(Shelf, proxy = BookInfo)]
pub struct Book {
    pub name: String,
    pub pages: u32,
    #[emtf(default)]
    pub r#type: Cover,
    #[emtf(default)]
    pub authors: Vec<String>,
    #[emtf(default)]
    pub prices: BTreeMap<String, (f64, Option<Reply>)>,
    pub size: Option<Size>,
}

#[extension_of(Shelf, proxy = PermitInfo)]
pub struct Permit {
    pub name: String,
}

/// It stands on a shelf, and recommends books there.
#[root_suite(proxy = SignInfo, uses = recommended)]
pub struct Sign {
    pub name: String,
    pub shelf: String,
    #[emtf(default)]
    pub books: Vec<String>,
}

fn recommended(sign: Element<'_, Sign>) -> Vec<AnyElement<'_>> {
    let find = |book: &String| sign.any().tree().find_of::<Book>([&sign.shelf, book]);
    let books = sign.books.iter().filter_map(find);
    books.map(Element::any).collect()
}

#[proxy]
pub struct ShelfInfo {
    name: String,
    text: String,
    note: Option<String>,
    #[emtf(lists = Book, in_order)]
    books: Vec<String>,
    #[emtf(lists = Permit)]
    permits: Vec<String>,
}

#[proxy(within = "books")]
pub struct BookInfo {
    name: String,
    pages: u32,
    r#type: Cover,
    authors: Vec<String>,
    prices: BTreeMap<String, (f64, Option<Reply>)>,
    size: Option<Size>,
}

#[proxy(within = "permits")]
pub struct PermitInfo {
    name: String,
}

#[proxy]
pub struct SignInfo {
    name: String,
    shelf: String,
    books: Vec<String>,
}

impl Proxy<Shelf> for ShelfInfo {
    fn read(cx: &Context<Shelf>) -> Result<Reply> {
        let library = cx.client::<Library>()?;
        let shelf = &library.held["shelves"][&cx.declared().name];
        match shelf.as_str() {
            Some("cut off") => Err(Error::disconnected("the line is cut")),
            Some("burns down") => {
                std::fs::remove_file(&library.path)?;
                Err("all is dark".into())
            }
            Some("hangs") => loop {
                std::thread::park();
            },
            Some(error) => Err(format!("{error} in {}", library.path).into()),
            None => Ok(shelf.clone()),
        }
    }
}

impl Proxy<Sign> for SignInfo {
    fn read(cx: &Context<Sign>) -> Result<Reply> {
        Ok(cx.client::<Library>()?.held["signs"][&cx.declared().name].clone())
    }
}

#[derive(Clone)]
pub struct Library {
    path: String,
    held: Reply,
}

impl Library {
    pub fn at(path: &str) -> Self {
        let (path, held) = (path.to_owned(), Reply::Null);
        Self { path, held }
    }

    pub fn sample() -> Self {
        let held = crate::rust::odd_library();
        Self {
            held,
            ..Self::at("")
        }
    }
}

impl Target for Library {
    type Client = Self;

    fn system(&self) -> &str {
        "Library"
    }

    fn deploy(&self, _: &Tree, teardown: &Teardown) -> Result<Deployment> {
        self.attach(teardown)
    }

    fn attach(&self, _: &Teardown) -> Result<Deployment> {
        Ok(Deployment::new("1", "").with_fact("keeper", "the town"))
    }

    fn connect(&self, _: &Deployment) -> Result<Self> {
        if !self.held.is_null() {
            return Ok(self.clone());
        }
        // The first line keeps the file from looking like a model.
        let text =
            std::fs::read_to_string(&self.path).map_err(|_| format!("no {:?}", self.path))?;
        let held = text.trim_start_matches("library").parse()?;
        Ok(Self {
            held,
            ..self.clone()
        })
    }

    fn undeclared(&self, deployment: &Deployment, model: &Tree) -> Result<Model> {
        let held = self.connect(deployment)?.held;
        let names = |list: &str| Vec::from_iter(held[list].as_object().unwrap().keys().cloned());
        let shelves = names("shelves")
            .into_iter()
            .filter(|name| model.find_of::<Shelf>(name).is_none());
        let signs = names("signs")
            .into_iter()
            .filter(|name| model.find_of::<Sign>(name).is_none());
        let signs = signs.map(|name| Sign::new(name, ""));
        Ok(Model::empty()
            .with_all(shelves.map(Shelf::new))
            .with_all(signs))
    }

    fn topics(&self) -> Vec<Topic> {
        vec![
            Topic::new("permits", ["Permit *"]),
            Topic::new("notes", ["*#note"]),
        ]
    }

    fn hangs_on(&self, root: AnyElement<'_>) -> Vec<String> {
        Vec::from_iter(
            root.of::<Sign>()
                .map(|sign| format!("Shelf {}", sign.shelf)),
        )
    }

    fn matters(&self, _: AnyElement<'_>, property: &str) -> bool {
        property != "authors"
    }
}

pub fn main() -> ExitCode {
    Command::new("library", "1.0", "A file")
        .option(clap::Arg::new("branch").long("branch"))
        .subcommand(clap::Command::new("close"), |_| Err("it is closed".into()))
        .run(|asked| {
            if let Some(branch) = asked.options().get_one::<String>("branch") {
                let source = asked.model()?.and_then(Model::recorded_from);
                let (other, source) = (asked.other_word(), source.map(|source| source.0));
                return Err(format!("{branch} {} {other:?} {source:?}", asked.word()).into());
            }
            let style = RustStyle::on("Library::sample()").module("crate::kit");
            Ok(System::new(Library::at(asked.word())).in_rust(style.variants::<Cover>()))
        })
}

pub fn book(name: &str, pages: u32) -> Reply {
    json!({"name": name, "pages": pages, "type": "soft", "authors": [], "prices": {}})
}

pub fn shelf(name: &str, books: &[(&str, u32)]) -> Reply {
    let books = Reply::from_iter(books.iter().map(|&(name, pages)| book(name, pages)));
    json!({"name": name, "text": "", "books": books, "permits": []})
}
