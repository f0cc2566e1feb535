//! A value as plain structs, which C reads with no further calls.

use std::ffi::c_char;
use std::ptr::null;

use rw_data::output::{Scalar, Shape, Typed};

/// `rw_kind`.
#[derive(Clone, Copy)]
#[repr(C)]
enum Kind {
    Null,
    Bool,
    Int,
    Real,
    String,
    List,
    Dict,
}

/// `rw_value`.
#[repr(C)]
pub struct Node {
    kind: Kind,
    integer: i64,
    real: f64,
    string: *const c_char,
    length: usize,
    keys: *const Node,
    items: *const Node,
}

const NULL: Node =
    Node { kind: Kind::Null, integer: 0, real: 0.0, string: null(), length: 0, keys: null(), items: null() };

/// Owns what its nodes point to. None of the inner vectors changes, so their addresses last.
#[derive(Default)]
pub(crate) struct Tree {
    /// The last holds the root.
    nodes: Vec<Vec<Node>>,
    strings: Vec<Vec<u8>>,
}

impl Tree {
    pub fn new(typed: &Typed<'_>) -> Tree {
        let mut tree = Tree::default();
        tree.nodes([typed], Tree::node);
        tree
    }

    pub fn root(&self) -> *const Node {
        self.nodes.last().map_or(null(), Vec::as_ptr)
    }

    fn node(&mut self, typed: &Typed<'_>) -> Node {
        match typed.shape() {
            Shape::Scalar(Scalar::Null) => NULL,
            Shape::Scalar(Scalar::Bool(value)) => Node { kind: Kind::Bool, integer: value.into(), ..NULL },
            Shape::Scalar(Scalar::Int(integer)) => Node { kind: Kind::Int, integer, real: integer as f64, ..NULL },
            Shape::Scalar(Scalar::Real(real)) => Node { kind: Kind::Real, real, ..NULL },
            Shape::Scalar(Scalar::Text(text)) => self.string(&text),
            Shape::Scalar(Scalar::Time(text)) => self.string(&text),
            Shape::Tuple(elements) | Shape::Sequence { elements, .. } => {
                Node { kind: Kind::List, length: elements.len(), items: self.nodes(&elements, Tree::node), ..NULL }
            }
            Shape::Record(fields) => self.dict(&fields, |tree, name| tree.string(name), Tree::node),
            Shape::Dict { entries, .. } => self.dict(&entries, Tree::node, Tree::node),
            Shape::Variant(tag, payload) => self.dict(
                &[(tag, payload)],
                |tree, tag| tree.string(tag),
                |tree, payload| payload.as_ref().map_or(NULL, |payload| tree.node(payload)),
            ),
        }
    }

    fn string(&mut self, text: &str) -> Node {
        let string = self.strings.push_mut([text.as_bytes(), b"\0"].concat()).as_ptr().cast();
        Node { kind: Kind::String, string, length: text.len(), ..NULL }
    }

    fn dict<K, V>(
        &mut self,
        entries: &[(K, V)],
        key: fn(&mut Tree, &K) -> Node,
        item: fn(&mut Tree, &V) -> Node,
    ) -> Node {
        let keys = self.nodes(entries.iter().map(|entry| &entry.0), key);
        let items = self.nodes(entries.iter().map(|entry| &entry.1), item);
        Node { kind: Kind::Dict, length: entries.len(), keys, items, ..NULL }
    }

    fn nodes<'a, T: 'a>(
        &mut self,
        all: impl IntoIterator<Item = &'a T>,
        node: fn(&mut Tree, &T) -> Node,
    ) -> *const Node {
        let nodes = all.into_iter().map(|each| node(self, each)).collect();
        self.nodes.push_mut(nodes).as_ptr()
    }
}
