//! Source text as a typed tree, so that it can be shrunk.

use std::fmt;

/// What a piece of source is.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Bool,
    Int,
    Real,
    Text,
    Optional(Box<Kind>),
    Pair(Box<Kind>, Box<Kind>),
    List(Box<Kind>),
    Dict(Box<Kind>, Box<Kind>),
    /// A list of two reals.
    Vector,
    /// A dictionary from the program's features to reals.
    Weights,
    /// `@some(real)` or `@none`.
    Variant,
    /// A list of records with these columns.
    Rows(Vec<(String, Kind)>),
    /// A variable that ranges over the program's features.
    Feature,
    /// A statement, clause or field that the program may be able to do without.
    Removable,
    Other,
}

impl Kind {
    pub fn optional(self) -> Kind {
        Kind::Optional(self.into())
    }

    pub fn list(self) -> Kind {
        Kind::List(self.into())
    }

    /// The shortest source of this kind that needs no variable.
    fn simplest(&self) -> Option<String> {
        Some(match self {
            Kind::Bool => "true".into(),
            Kind::Int => "1".into(),
            Kind::Real => "1.0".into(),
            Kind::Text => "\"a\"".into(),
            Kind::Optional(payload) => payload.simplest()?,
            Kind::Pair(a, b) => format!("({}, {})", a.simplest()?, b.simplest()?),
            Kind::List(element) => format!("[{}]", element.simplest()?),
            Kind::Dict(key, value) => format!("{{{}: {}}}", key.simplest()?, value.simplest()?),
            Kind::Vector => "[1.0, 1.0]".into(),
            Kind::Rows(_) => "t".into(),
            Kind::Removable => String::new(),
            Kind::Weights | Kind::Variant | Kind::Feature | Kind::Other => return None,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Tree {
    kind: Kind,
    /// Each `$` stands for the next child.
    template: String,
    children: Vec<Tree>,
}

impl Tree {
    pub fn new(kind: &Kind, template: impl Into<String>, children: impl Into<Vec<Tree>>) -> Tree {
        Tree { kind: kind.clone(), template: template.into(), children: children.into() }
    }

    pub fn leaf(kind: &Kind, text: impl Into<String>) -> Tree {
        Tree::new(kind, text, [])
    }

    pub fn sequence(children: Vec<Tree>) -> Tree {
        Tree::new(&Kind::Other, "$".repeat(children.len()), children)
    }

    /// Trees with one part replaced by something shorter of its kind, the boldest first. Some are not well scoped.
    pub fn shrunk(&self) -> Vec<Tree> {
        let length = self.to_string().len();
        let simplest = self.kind.simplest().filter(|text| text.len() < length);
        let mut smaller = Vec::from_iter(simplest.map(|text| Tree::leaf(&self.kind, text)));
        if self.kind != Kind::Other {
            smaller.extend(self.nearest(&self.kind).into_iter().cloned());
        }
        for (at, child) in self.children.iter().enumerate() {
            smaller.extend(child.shrunk().into_iter().map(|child| {
                let mut tree = self.clone();
                tree.children[at] = child;
                tree
            }));
        }
        smaller
    }

    /// The outermost descendants of a kind.
    fn nearest(&self, kind: &Kind) -> Vec<&Tree> {
        self.children
            .iter()
            .flat_map(|child| if child.kind == *kind { vec![child] } else { child.nearest(kind) })
            .collect()
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut children = self.children.iter();
        self.template.split('$').try_for_each(|text| {
            out.write_str(text)?;
            children.next().map_or(Ok(()), |child| child.fmt(out))
        })
    }
}
