//! The arena of terms.
//!
//! Invariants: equal nodes have one id; operands precede their users, so an analysis is one forward sweep; and every
//! node is well typed, since [`Terms::intern`] checks it.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::variables::Variables;
use crate::{ColumnId, ColumnSchema, Inverse, Law, Name, Op, Schema, TableId, Type, Var};

/// A node's position in the [`Terms`] that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TermId(u32);

impl TermId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(pub u32);

/// A range of bytes in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node {
    pub op: Op,
    pub args: Box<[TermId]>,
}

/// The worst that evaluating a term can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Risk {
    None,
    /// An int overflow, which the language lets a plan introduce.
    Overflow,
    Fault,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Facts {
    ty: Type,
    free: Box<[Var]>,
    risk: Risk,
    loops: bool,
    reads_data: bool,
    span: Span,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Terms {
    #[serde(with = "indexmap::map::serde_seq")]
    nodes: IndexMap<Node, Facts, FxBuildHasher>,
    pub(crate) variables: Variables,
    schemas: Vec<Schema>,
    /// The rules and inverses that the program states.
    pub laws: Vec<Law>,
    pub inverses: Vec<Inverse>,
    names: FxHashMap<TermId, Name>,
    /// The place in the source that new nodes take. A node that exists keeps its first.
    pub span: Span,
}

impl Terms {
    pub fn declare_table(&mut self, schema: Schema) -> TableId {
        self.schemas.push(schema);
        TableId(self.schemas.len() as u32 - 1)
    }

    pub fn schemas(&self) -> &[Schema] {
        &self.schemas
    }

    pub fn schema(&self, table: TableId) -> &Schema {
        &self.schemas[table.0 as usize]
    }

    pub fn column(&self, column: ColumnId) -> &ColumnSchema {
        &self.schema(column.table).columns[column.position as usize]
    }

    /// Adds exactly this node. [`Terms::add`] is the usual way in.
    ///
    /// # Panics
    /// If the node is ill typed, which is a bug in the caller.
    pub fn intern(&mut self, op: Op, args: &[TermId]) -> TermId {
        let node = Node { op, args: args.into() };
        if let Some(index) = self.nodes.get_index_of(&node) {
            return TermId(index as u32);
        }
        let Some(ty) = self.check(&node.op, args) else {
            let operands: Vec<_> = args.iter().map(|&arg| self.ty(arg)).collect();
            panic!("{:?} does not take {operands:?}", node.op)
        };
        let facts = Facts {
            free: node.op.free_variables(args.iter().map(|&arg| self.free(arg))).into(),
            risk: self.risk_of(&node.op, args, &ty),
            loops: node.op.loops() || args.iter().any(|&arg| self.loops(arg)),
            reads_data: matches!(node.op, Op::Rows(_) | Op::Cell(_) | Op::Given(..))
                || args.iter().any(|&arg| self.reads_data(arg)),
            span: self.span,
            ty,
        };
        TermId(self.nodes.insert_full(node, facts).0 as u32)
    }

    fn entry(&self, term: TermId) -> (&Node, &Facts) {
        self.nodes.get_index(term.index()).expect("ids come from this arena")
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn node(&self, term: TermId) -> &Node {
        self.entry(term).0
    }

    pub fn op(&self, term: TermId) -> &Op {
        &self.node(term).op
    }

    pub fn args(&self, term: TermId) -> &[TermId] {
        &self.node(term).args
    }

    /// The operator and operands, to match on.
    pub fn view(&self, term: TermId) -> (&Op, &[TermId]) {
        let node = self.node(term);
        (&node.op, &node.args)
    }

    pub fn ty(&self, term: TermId) -> &Type {
        &self.entry(term).1.ty
    }

    /// The free variables, sorted.
    pub fn free(&self, term: TermId) -> &[Var] {
        &self.entry(term).1.free
    }

    pub fn mentions(&self, term: TermId, var: Var) -> bool {
        self.free(term).contains(&var)
    }

    pub fn mentions_any(&self, term: TermId, vars: &[Var]) -> bool {
        self.free(term).iter().any(|var| vars.contains(var))
    }

    pub fn risk(&self, term: TermId) -> Risk {
        self.entry(term).1.risk
    }

    /// Whether some part of the term takes more than constant time.
    pub fn loops(&self, term: TermId) -> bool {
        self.entry(term).1.loops
    }

    pub fn reads_data(&self, term: TermId) -> bool {
        self.entry(term).1.reads_data
    }

    pub fn span_of(&self, term: TermId) -> Span {
        self.entry(term).1.span
    }

    /// Records what the user called a term, for printing. The first name stays.
    pub fn name_term(&mut self, term: TermId, name: Name) {
        self.names.entry(term).or_insert(name);
    }

    pub fn forget_name(&mut self, term: TermId) {
        self.names.remove(&term);
    }

    /// Each term that has a name, in no order.
    pub fn named(&self) -> impl Iterator<Item = (TermId, &Name)> {
        self.names.iter().map(|(&term, name)| (term, name))
    }

    pub fn term_name(&self, term: TermId) -> Option<&Name> {
        self.names.get(&term)
    }

    /// Runs `make` so that what it makes takes the span of `original`, and its result the name.
    pub fn in_place_of(&mut self, original: TermId, make: impl FnOnce(&mut Terms) -> TermId) -> TermId {
        let span = self.span_of(original);
        let outer = std::mem::replace(&mut self.span, span);
        let made = make(self);
        self.span = outer;
        self.inherit_name(made, original);
        self.inherit_written_variables(made, original);
        made
    }

    pub fn inherit_name(&mut self, heir: TermId, original: TermId) {
        if let Some(name) = self.names.get(&original).filter(|_| !self.args(heir).is_empty()).cloned() {
            self.name_term(heir, name);
        }
    }

    /// The terms under `root`, itself included, operands first.
    pub fn reachable(&self, root: TermId) -> Vec<TermId> {
        self.reachable_through(root, |_| true)
    }

    /// Likewise, without looking inside the terms that `enter` refuses.
    pub fn reachable_through(&self, root: TermId, mut enter: impl FnMut(TermId) -> bool) -> Vec<TermId> {
        let mut seen = FxHashSet::from_iter([root]);
        let mut pending = vec![root];
        while let Some(term) = pending.pop() {
            if enter(term) {
                pending.extend(self.args(term).iter().filter(|&&arg| seen.insert(arg)));
            }
        }
        let mut found: Vec<_> = seen.into_iter().collect();
        found.sort_unstable();
        found
    }
}
