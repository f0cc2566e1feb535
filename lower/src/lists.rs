//! Lists: making them, reading them and sorting them.

use rw_ir::{Fault, Kernel, Op, TermId, Type};
use rw_runtime::{Routine, abi};

use crate::code::{Expr, Ty};
use crate::expr::int;
use crate::form::{Form, inner};
use crate::lowerer::Lowerer;
use crate::order::collations;
use crate::polls::Pace;
use crate::val::{Mode, Val};

/// From this length on, a list that is written out for one read takes longer than the branches to that element.
const FEWEST_BRANCHED: usize = 9;

/// The elements of a list, in memory.
#[derive(Clone)]
pub(crate) struct Elements {
    pub address: Expr,
    pub length: Expr,
    pub form: Form,
}

impl Elements {
    pub fn at(&self, position: &Expr) -> Val {
        Val::Stored(self.address.offset(position.times(int(self.form.words()))), self.form.clone())
    }

    /// The list whose block this is.
    pub fn into_list(self) -> Val {
        Val::Parts(vec![Val::Word(self.address), Val::Word(self.length)])
    }
}

pub(crate) fn length(list: &Val, ty: &Type) -> Expr {
    ty.length().map_or_else(|| list.part(1).word(), int)
}

/// Whether the zero of a type has a block, which makes it more than blank.
pub(crate) fn has_fixed_block(ty: &Type) -> bool {
    (ty.length().is_some() && !Form::of(ty).is_array()) || ty.fields().any(has_fixed_block)
}

impl Lowerer<'_> {
    pub fn elements(&mut self, list: &Val, ty: &Type) -> Elements {
        let form = Form::of(ty);
        let address = if !form.is_array() {
            self.define("elements", list.part(0).word())
        } else if let Val::Stored(address, _) = self.settle("list", list, &form, false) {
            address
        } else {
            unreachable!("a settled inline list is in memory")
        };
        Elements { address, length: self.define("length", length(list, ty)), form: Form::of(inner(ty)) }
    }

    pub fn shape(&mut self, element: &Form) -> Expr {
        self.constant("shape", element.shape())
    }

    /// A new block, for the value of `term`.
    pub fn allocate(&mut self, form: Form, length: Expr, term: TermId) -> Elements {
        let (shape, length) = (self.shape(&form), self.define("length", length));
        let address =
            self.call_allocating(Routine::Allocate, self.name_of(term, "list"), &[shape, length.clone()], term);
        Elements { address, length, form }
    }

    /// Makes the block in a place the only reference to its elements, with room for `needed` of them. Unless it may be
    /// `shared`, it is known to be the only one already.
    pub fn reserve(&mut self, place: &Val, ty: &Type, needed: Expr, shared: bool, term: TermId) -> Elements {
        let (block, length) = (place.part(0).word(), length(place, ty));
        let header = |offset: i64| block.offset(offset).load(Ty::Int);
        let too_small = if needed == length { Expr::Bool(false) } else { header(abi::BLOCK_CAPACITY).below(&needed) };
        let unfit = self.variable("unfit", Expr::Bool(true));
        self.when(!block.is_null(), |this| {
            this.assign(unfit, too_small.or(Expr::Bool(shared).and(header(abi::BLOCK_REFERENCES).differs(1))));
        });
        self.rarely(unfit.into(), |this| {
            let shape = this.shape(&Form::of(inner(ty)));
            let own = this.call_allocating(Routine::Reserve, "list", &[block.clone(), shape, length, needed], term);
            this.put(&place.part(0), &Val::Word(own));
        });
        self.elements(place, ty)
    }

    /// Gives zeros to the long lists of fixed length in a borrowed value that may be blank.
    pub fn with_fixed_lists(&mut self, value: Val, ty: &Type, term: TermId) -> Val {
        if !has_fixed_block(ty) {
            return value;
        }
        let Some(length) = ty.length() else {
            let fields = value.parts().into_iter().zip(ty.fields());
            return Val::Parts(fields.map(|(field, ty)| self.with_fixed_lists(field, ty, term)).collect());
        };
        let (block, made) = (self.variable("list", value.part(0).word()), self.variable("zeros", Expr::Null));
        self.draft.temporaries.push(made.into());
        self.rarely(Expr::from(block).is_null(), |this| {
            let list = this.allocate(Form::of(inner(ty)), int(length), term);
            let blank = this.blank(&list.form);
            let zero = this.with_fixed_lists(blank, inner(ty), term);
            this.for_range("i", (int(0), int(length)), true, Pace::STORED, |this, at| {
                this.put_copy(&list.at(&at), &zero)
            });
            [block, made].into_iter().for_each(|local| this.assign(local, &list.address));
        });
        Val::Parts(vec![Val::Word(block.into()), Val::Word(int(length))])
    }

    /// The length of a list or a dictionary.
    pub fn size(&mut self, collection: TermId) -> Expr {
        let (ty, value) = (self.terms.ty(collection), self.borrow(collection));
        self.size_of(&value, ty)
    }

    pub fn size_of(&mut self, value: &Val, ty: &Type) -> Expr {
        match ty {
            Type::List(..) => length(value, ty),
            _ => self.or_empty(value.word()).offset(abi::DICTIONARY_COUNT).load(Ty::Int),
        }
    }

    /// The borrowed value of an `At` or an `Index`.
    pub fn element(&mut self, term: TermId) -> Val {
        let (op, args) = self.terms.view(term);
        if let (Op::At, (Op::List(_), elements)) = (op, self.terms.view(args[0]))
            && elements.len() >= FEWEST_BRANCHED
            && elements.iter().any(|&element| !self.terms.args(element).is_empty())
            && self.form(term).is_plain()
        {
            let (position, place) = (self.atom("position", args[1]), self.declare("chosen", &self.form(term)));
            self.write_chosen(elements, 0, &position, &place);
            return place;
        }
        let (ty, list) = (self.terms.ty(args[0]), self.borrow(args[0]));
        let mut position = self.word(args[1]);
        if *op == Op::Index {
            position = self.checked_position(position, length(&list, ty), term);
        }
        match (&list, &position) {
            (Val::Parts(parts), Expr::Int(at)) if Form::of(ty).is_array() && (*at as usize) < parts.len() => {
                parts[*at as usize].clone()
            }
            _ => {
                let elements = self.elements(&list, ty);
                self.prefetch_element(term, &elements);
                elements.at(&position)
            }
        }
    }

    /// Computes only the element at a position, of those from `first` on.
    fn write_chosen(&mut self, elements: &[TermId], first: usize, position: &Expr, place: &Val) {
        let (low, high) = match elements {
            &[only] => return self.write(only, place),
            _ => elements.split_at(elements.len() / 2),
        };
        let middle = first + low.len();
        let [low, high] = [(low, first), (high, middle)]
            .map(|(half, first)| self.scope(|this| this.write_chosen(half, first, position, place)));
        self.emit_if(position.less(int(middle)), false, low, high);
    }

    /// Checks the position of an `Index` or a `Replace`.
    pub fn checked_position(&mut self, position: Expr, length: Expr, term: TermId) -> Expr {
        let (position, bounds) = (self.define("position", position), self.bounds(self.terms.args(term)[1]));
        if !matches!(length, Expr::Int(length) if bounds.within(0, length - 1)) {
            self.fail_if(!position.below(&length), Fault::IndexOutOfRange, &[position.clone(), length], term);
        }
        // What follows a check that always fails must still be well formed.
        if matches!(position, Expr::Int(at) if at.unsigned_abs() >> 48 != 0) { int(0) } else { position }
    }

    /// A `List` that is not inline.
    pub fn list(&mut self, term: TermId) -> Val {
        let args = self.terms.args(term);
        let list = self.allocate(self.form(args[0]), int(args.len()), term);
        self.write_elements(args, &list.address);
        list.into_list()
    }

    pub fn write_elements(&mut self, elements: &[TermId], address: &Expr) {
        let form = self.form(elements[0]);
        let mode = if form.is_plain() { Mode::Borrow } else { Mode::Own };
        let values = Val::Parts(elements.iter().map(|&element| self.value(element, mode)).collect());
        self.put(&Val::Stored(address.clone(), Form::Array(form.into(), elements.len())), &values);
    }

    pub fn build(&mut self, term: TermId) -> Val {
        let (form, args) = (self.form(term), self.terms.args(term));
        let count = self.atom("count", args[0]);
        if form.is_array() {
            let address = self.slot(self.name_of(term, "list"), form.words());
            self.fill(term, &address, count);
            return Val::Stored(address, form);
        }
        let list = self.allocate(self.form(args[1]), count.clone(), term);
        self.fill(term, &list.address, count);
        list.into_list()
    }

    /// Writes the elements of a `Build`.
    pub fn fill(&mut self, term: TermId, address: &Expr, count: Expr) {
        let (Op::Build(..), &[_, element]) = self.terms.view(term) else { unreachable!("only a build fills") };
        let list = Elements { address: address.clone(), length: count.clone(), form: self.form(element) };
        let fill_range = |this: &mut Self, range| {
            this.for_each(term, range, true, |this, at| this.write(element, &list.at(&at)));
        };
        self.watched(term, &count, |this| match this.split(term) {
            Some(split) => this.in_parts(term, split, count.clone(), fill_range),
            None => fill_range(this, (int(0), count.clone())),
        });
    }

    /// The loop of a `Build` or a `Fold`.
    pub fn for_each(
        &mut self,
        term: TermId,
        range: (Expr, Expr),
        elementwise: bool,
        step: impl FnOnce(&mut Self, Expr),
    ) {
        let (outer, pace, var) = (self.surroundings, self.pace(term), self.terms.op(term).binders()[0].0);
        self.read_tables_of(self.terms.args(term)[1]);
        self.surroundings.repeated |= range.1 != int(1);
        self.surroundings.looped |= range.1 != int(1);
        self.for_range_of_rows(var, range, elementwise, pace, |this, at| {
            this.bind(var, Val::Word(at.clone()), Mode::Borrow);
            step(this, at);
        });
        self.surroundings = outer;
    }

    /// A borrowed list under another extent.
    pub fn cast_list(&mut self, term: TermId) -> Val {
        let source = self.terms.args(term)[0];
        let (form, list) = (self.form(term), self.borrow(source));
        match (self.form(source).is_array(), form.is_array()) {
            (false, true) => Val::Stored(self.define("elements", list.part(0).word()), form),
            (true, false) => {
                let copy = self.in_block(&list, self.terms.ty(source), term).into_list();
                self.give(copy, Mode::Borrow)
            }
            _ => list,
        }
    }

    /// A new block with the elements of a borrowed list.
    fn in_block(&mut self, list: &Val, ty: &Type, term: TermId) -> Elements {
        let from = self.elements(list, ty);
        let copy = self.allocate(from.form.clone(), from.length.clone(), term);
        self.copy_elements(copy.address.clone(), from);
        copy
    }

    pub fn copy_elements(&mut self, to: Expr, from: Elements) {
        let shape = self.shape(&from.form);
        self.call(Routine::CopyElements, "", &[to, from.address, shape, from.length]);
    }

    pub fn sort(&mut self, term: TermId, list: TermId, descending: &[bool]) -> Val {
        let (ty, form, unsorted) = (self.terms.ty(term), self.form(term), self.borrow(list));
        let copy = self.in_block(&unsorted, ty, term);
        let sorted = self.sort_block(copy, inner(ty).fields().zip(descending.iter().copied()), term);
        if !form.is_array() {
            return sorted.into_list();
        }
        let inline = self.settle("sorted", &Val::Stored(sorted.address.clone(), form.clone()), &form, true);
        self.release_block(sorted.address);
        inline
    }

    pub fn dense(&mut self, term: TermId, kernel: Kernel, order: TermId, entries: TermId) -> Val {
        let routine = match kernel {
            Kernel::Solve => Routine::Solve,
            Kernel::Cholesky => Routine::Cholesky,
            Kernel::LogDet => Routine::LogDet,
            Kernel::Eigh => Routine::Eigh,
            Kernel::Product => Routine::Product,
        };
        let (order, list) = (self.word(order), self.borrow(entries));
        let given = self.elements(&list, self.terms.ty(entries));
        let results = self.allocate(given.form, given.length.times(2).plus(1), term);
        let length = self.call(routine, "length", &[order, given.address, given.length, results.address.clone()]);
        Elements { length, ..results }.into_list()
    }

    /// Sorts a new block by the leading fields of its elements, each of which may descend.
    pub fn sort_block<'t>(
        &mut self,
        list: Elements,
        keys: impl Iterator<Item = (&'t Type, bool)>,
        term: TermId,
    ) -> Elements {
        let words = keys.flat_map(|(ty, descends)| {
            collations(ty).into_iter().map(move |(collation, reversed)| (collation, reversed != descends))
        });
        let (order, shape) = (self.constant("order", abi::order(&words.collect::<Vec<_>>())), self.shape(&list.form));
        let arguments = [list.address.clone(), shape, list.length.clone(), order];
        Elements { address: self.call_allocating(Routine::Sort, "sorted", &arguments, term), ..list }
    }
}
