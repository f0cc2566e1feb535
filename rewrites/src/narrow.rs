//! A list of records keeps only the fields that are read, so that the columns behind the others are never loaded.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use rw_ir::{Extent, Monoid, Op, TermId, Terms, Type};

use crate::Rewriter;

impl Rewriter<'_> {
    pub fn drop_unused_fields(&mut self, mut root: TermId) -> TermId {
        // Dropping a field may leave one unused in the list that it was read from. A narrow list is read through one
        // with all the fields, which would be narrowed again for ever if it stayed.
        while self.allows("inline_cheap_element") {
            let used = self.fields_used(root);
            let narrowed = self.rewrite(root, Terms::loops, |this, original, list| {
                let narrow = this.with_only_fields(list, used.get(&original)?.as_ref()?)?;
                this.step("drop_unused_fields", list, narrow)
            });
            if narrowed == root {
                return root;
            }
            root = self.simplify_program(narrowed);
        }
        root
    }

    /// The fields that are read of each record, or of each list's elements, or `None` if it or they are used whole.
    pub fn fields_used(&self, root: TermId) -> FxHashMap<TermId, Option<BTreeSet<usize>>> {
        let mut used = FxHashMap::from_iter([(root, None)]);
        for term in self.terms.reachable(root).into_iter().rev() {
            let (op, args) = self.terms.view(term);
            for (at, &arg) in args.iter().enumerate() {
                let more = match op {
                    Op::Field(position) => Some(BTreeSet::from([*position])),
                    Op::Len => Some(BTreeSet::new()),
                    Op::At | Op::Index if at == 0 && self.terms.ty(term).element().is_none() => used[&term].clone(),
                    _ => None,
                };
                let known = used.entry(arg).or_insert_with(|| Some(BTreeSet::new()));
                *known = known.take().zip(more).map(|(known, more)| &known | &more);
            }
        }
        used
    }

    /// The same list, as a cheap view of one that stores only some fields.
    fn with_only_fields(&mut self, list: TermId, used: &BTreeSet<usize>) -> Option<TermId> {
        let Type::List(ty, extent) = self.terms.ty(list).clone() else { return None };
        if used.len() >= ty.fields().count() {
            return None;
        }
        let narrow = |this: &mut Self, element| {
            let fields: Vec<_> = used.iter().map(|&position| this.terms.field(element, position)).collect();
            this.terms.tuple(&fields)
        };
        let stored = match self.terms.view(list) {
            (Op::Build(..), &[count, element]) => {
                let element = narrow(self, element);
                self.terms.with_args(list, &[count, element])
            }
            _ => {
                let fold = self.open_list(list)?;
                let element = narrow(self, fold.body);
                let single = self.terms.add(Op::List(Extent::Any), &[element]);
                self.terms.fold(Monoid::Concat, &fold.clauses, single)
            }
        };
        self.terms.inherit_name(stored, list);
        let count = self.terms.length(stored);
        let var = self.terms.fresh_index(count, "row");
        let element = self.look_up(stored, &[var]);
        let element = self.padded(&ty, used, element);
        Some(self.terms.add(Op::Build(var, extent), &[count, element]))
    }

    /// A record of this type, with the used fields from `stored`, and zeros for the rest.
    pub fn padded(&mut self, ty: &Type, used: &BTreeSet<usize>, stored: TermId) -> TermId {
        let field = |(position, ty): (usize, &Type)| match used.iter().position(|&kept| kept == position) {
            Some(at) => self.terms.field(stored, at),
            None => self.terms.zero(ty.clone()),
        };
        let fields: Vec<_> = ty.fields().enumerate().map(field).collect();
        self.assemble(ty, &fields)
    }
}
