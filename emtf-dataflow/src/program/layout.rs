//! Where a scope's instance keeps each of its values.

use crate::xml::schema::{Form, Types};
use crate::xml::value::lexical::is_numeric;
use crate::xml::value::tree::Name;
use crate::xml::xpath::{Value, format_number, is_space, parse_double};
use emtf_bpel::model::{Origin, Process};
use emtf_bpel::wsdl::Type;
use emtf_bpel::{QName, ns};
use std::sync::Arc;

/// Each table is indexed by its kind of id, and gives the first slot within the scope.
pub(crate) struct Layout {
    /// By scope, how many slots it has.
    pub sizes: Vec<usize>,
    /// A message has a slot for each part, and a last one for parts that the process never names.
    pub variables: Vec<(usize, Vec<Shape>)>,
    pub sets: Vec<usize>,
    pub partner_links: Vec<usize>,
    /// The parts that Oracle gives its own faults, such as `remoteFault`.
    pub runtime_fault: [Shape; 3],
}

/// What a variable or a part holds.
pub(crate) struct Shape {
    /// Its own name.
    pub label: Arc<str>,
    /// The name of its element: the declared one, or else its own.
    pub name: Arc<Name>,
    pub declared: Type,
    pub binding: Binding,
    /// Its [`Types::demand`], once that is asked for.
    pub demand: std::sync::OnceLock<u64>,
}

/// What an expression gets for a variable or a part.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binding {
    Node,
    Text,
    Number,
    /// A number where that loses no digit of the text, and else the text.
    ExactNumber,
    Bool,
}

impl Binding {
    /// What an expression gets for a text. `None` if it gets the node.
    pub fn value(self, text: &Arc<str>) -> Option<Value> {
        let (number, trimmed) = (
            || parse_double(text).unwrap_or(f64::NAN),
            text.trim_matches(is_space),
        );
        Some(match self {
            Self::Node => return None,
            Self::Number => Value::Number(number()),
            Self::ExactNumber if format_number(number()) == trimmed => Value::Number(number()),
            Self::Text | Self::ExactNumber => Value::Text(text.clone()),
            Self::Bool => Value::Bool(matches!(trimmed, "true" | "1")),
        })
    }
}

impl Shape {
    pub fn new(types: Types, label: &str, declared: &Type) -> Self {
        let form = types.declared(declared);
        let simple = matches!(
            (declared, form),
            (Type::Schema(_), Form::Builtin(_) | Form::Simple(_))
        );
        // Types that a float cannot hold exactly stay text, as the standard says.
        let binding = match types.builtin(form) {
            _ if !simple => Binding::Node,
            Some("boolean") => Binding::Bool,
            Some(
                "float" | "double" | "int" | "short" | "byte" | "unsignedInt" | "unsignedShort"
                | "unsignedByte",
            ) => Binding::Number,
            _ => Binding::Text,
        };
        let name = match declared {
            Type::Element(name) => Name::of(name),
            _ => Name::plain(label),
        };
        Self {
            label: label.into(),
            name,
            declared: declared.clone(),
            binding,
            demand: Default::default(),
        }
    }

    pub fn is_element(&self) -> bool {
        matches!(self.declared, Type::Element(_))
    }
}

impl Layout {
    pub fn of(process: &Process) -> Self {
        let (types, mut sizes) = (Types(&process.definitions), vec![0; process.scopes.len()]);
        let mut take = |scope: usize, count: usize| {
            sizes[scope] += count;
            sizes[scope] - count
        };
        let variables = process.variables.iter().map(|variable| {
            let mut shapes: Vec<_> = variable
                .parts
                .iter()
                .map(|part| Shape::new(types, &part.name, &part.declared))
                .collect();
            if !variable.is_message() {
                let mut shape = Shape::new(types, &variable.name, &variable.declared);
                if variable.origin == Origin::Counter {
                    shape.binding = Binding::Number;
                }
                shapes.push(shape);
            }
            for shape in shapes
                .iter_mut()
                .filter(|_| process.rules.binds_all_numbers)
            {
                let builtin = types.builtin(types.declared(&shape.declared));
                if shape.binding == Binding::Text && builtin.is_some_and(is_numeric) {
                    shape.binding = Binding::ExactNumber;
                }
            }
            (
                take(variable.scope.index(), variable.parts.len() + 1),
                shapes,
            )
        });
        let variables = variables.collect();
        let sets = process
            .correlation_sets
            .iter()
            .map(|set| take(set.scope.index(), 1))
            .collect();
        let partner_links = process
            .partner_links
            .iter()
            .map(|link| take(link.scope.index(), 1))
            .collect();
        let text = Type::Schema(QName::new(ns::XSD, "string"));
        Self {
            runtime_fault: ["code", "summary", "detail"].map(|part| Shape::new(types, part, &text)),
            sizes,
            variables,
            sets,
            partner_links,
        }
    }
}
