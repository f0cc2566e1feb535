//! Dictionaries: finding the cell of a key, inline where that is worth it. The runtime describes their layout.

use rw_ir::{Mark, Op, TermId, Type};
use rw_runtime::Routine;
use rw_runtime::abi::{self, HASH_MULTIPLIER, MOST_SIDES, Side};

use crate::code::{Binary, Effort, Expr, Local, Statement, Ty, Unary};
use crate::expr::int;
use crate::form::{CellForm, Form, inner, key_type};
use crate::lists::Elements;
use crate::lowerer::Lowerer;
use crate::order::collations;
use crate::prefetch::repays_prefetching;
use crate::val::Val;
use rw_runtime::abi::Collation;

/// The words that a box may take, however sparse, where nothing is known: there may be very many such dictionaries.
const SMALL_ALLOWANCE: usize = 32;

/// The box of a dictionary that is not null.
#[derive(Clone)]
pub(crate) struct Table {
    pub dictionary: Expr,
    pub cells: Expr,
    /// The low end and the extent of each side. There are none if the keys are too long for a box.
    sides: Vec<[Expr; 2]>,
}

impl Table {
    pub fn at(dictionary: Expr, form: &CellForm) -> Table {
        let sides = if form.key_words <= MOST_SIDES { form.key_words as i64 } else { 0 };
        let side = |at| [0, 1].map(|word| dictionary.offset(abi::DICTIONARY_SIDES + 2 * at + word).load(Ty::Int));
        let cells = dictionary.offset(abi::DICTIONARY_CELLS).load(Ty::Address);
        Table { cells, sides: (0..sides).map(side).collect(), dictionary }
    }

    /// What changes when the box moves.
    fn words(&self) -> Val {
        Val::Parts(self.sides.iter().flatten().chain([&self.cells]).cloned().map(Val::Word).collect())
    }

    /// The number of cells in the box if another has the same sides, and else 0.
    pub fn volume_if_same(&self, other: &Table) -> Expr {
        let pairs = self.sides.iter().flatten().zip(other.sides.iter().flatten());
        let is_same = pairs.fold(Expr::Bool(true), |same, (own, other)| same.and(own.equals(other)));
        let volume = self.sides.iter().map(|[_, extent]| extent.clone()).reduce(|a, b| a.times(b));
        is_same.select(volume.unwrap_or(int(0)), 0)
    }

    /// How far a key is from the low end of each side.
    pub fn offsets(&self, key: &[Expr]) -> Vec<Expr> {
        self.sides.iter().zip(key).map(|([low, _], word)| word.binary(Binary::WrappingSubtract, low)).collect()
    }

    /// The words before the cell at these offsets, which mean nothing unless they are inside the box.
    pub fn position(&self, offsets: &[Expr], form: &CellForm) -> Expr {
        let cells = self.sides.iter().zip(offsets).fold(int(0), |position, ([_, extent], offset)| {
            position.binary(Binary::WrappingMultiply, extent).binary(Binary::WrappingAdd, offset)
        });
        cells.binary(Binary::WrappingMultiply, int(form.stride))
    }
}

/// A dictionary in a place, as something to add keys to.
#[derive(Clone)]
pub(crate) struct Target {
    pub table: Table,
    /// Whether many keys are expected outside the box.
    pub probes: bool,
}

impl Lowerer<'_> {
    /// A dictionary that can be read, even if it is null.
    pub fn or_empty(&mut self, dictionary: Expr) -> Expr {
        let (empty, dictionary) = (self.zeros(abi::DICTIONARY_WORDS), self.define("dictionary", dictionary));
        self.define("dictionary", dictionary.is_null().select(empty, &dictionary))
    }

    /// A table whose box is in variables.
    pub fn in_variables(&mut self, table: Table) -> Table {
        let mut load = |name: &str, word: Expr| Expr::from(self.variable(name, word));
        let sides = table.sides.into_iter().map(|[low, extent]| [load("low", low), load("extent", extent)]).collect();
        Table { sides, cells: load("cells", table.cells), dictionary: table.dictionary }
    }

    /// Reads, before a loop, the boxes of the dictionaries that its body only looks things up in.
    pub fn read_tables_of(&mut self, body: TermId) {
        if self.draft.effort == Effort::Low {
            return;
        }
        let terms = self.terms;
        for term in terms.reachable_through(body, |term| *terms.op(term) != Op::Mark(Mark::Cold)) {
            if let (Op::Get, &[dictionary, _]) = terms.view(term)
                && self.tables.iter().all(|&(known, _)| known != dictionary)
                && let Some(path) = self.path(dictionary).filter(|path| terms.mentions(body, path.var))
                && let Some(value) = self.peek(&path)
            {
                let table = Table::at(self.or_empty(value.word()), &CellForm::of(terms.ty(dictionary)));
                let table = self.in_variables(table);
                self.tables.push((dictionary, table));
            }
        }
    }

    /// The words of a key as a dictionary keeps them: ints, with one spelling for zero and for `nan`.
    pub fn key_words(&mut self, key: &Val) -> Vec<Expr> {
        let canonical = |word: Expr| {
            let word = self.define("key", word.as_word());
            if word.ty() != Ty::Real {
                return word;
            }
            self.define("key", word.is_nan().select(f64::NAN, word.plus(0.0)).unary(Unary::RealToBits))
        };
        let words: Vec<_> = key.words().into_iter().map(canonical).collect();
        if words.is_empty() { vec![int(0)] } else { words }
    }

    /// The cell of a key in the box. For any other key, `outside` assigns one, which starts as `absent`.
    fn cell_of(
        &mut self,
        target: &Target,
        key: &[Expr],
        form: &CellForm,
        absent: Expr,
        outside: impl FnOnce(&mut Self, Local),
    ) -> Expr {
        let table = &target.table;
        let offsets: Vec<_> = table.offsets(key).into_iter().map(|offset| self.define("offset", offset)).collect();
        let sides = table.sides.iter().zip(&offsets).map(|([_, extent], offset)| offset.below(extent));
        let inside = sides.reduce(|a, b| a.and(b)).unwrap_or(Expr::Bool(false));
        let cell = self.variable("cell", absent);
        let boxed = vec![Statement::Assign(cell, table.cells.offset(table.position(&offsets, form)))];
        let hashed = self.scope(|this| outside(this, cell));
        self.emit_if(!inside, !target.probes, hashed, boxed);
        cell.into()
    }

    /// The runtime's hash of a key.
    pub fn hash(&mut self, key: &[Expr]) -> Expr {
        let mut fold = |bits: Expr| {
            let bits = self.define("hash", bits);
            bits.xor(bits.shifted_right(32))
        };
        let mix = |hash: Expr, word| fold(hash.xor(word)).binary(Binary::WrappingMultiply, HASH_MULTIPLIER as i64);
        let mixed = key.iter().fold(int(0), mix);
        fold(mixed)
    }

    /// Assigns the hash slot that holds a key, if one does.
    fn probe(&mut self, dictionary: &Expr, key: &[Expr], form: &CellForm, cell: Local) {
        let slots = self.define("slots", dictionary.offset(abi::DICTIONARY_SLOTS).load(Ty::Address));
        self.when(!slots.is_null(), |this| {
            let hash = this.hash(key);
            let position = this.variable("position", hash);
            let mask = this.define("mask", dictionary.offset(abi::DICTIONARY_MASK).load(Ty::Int));
            this.repeat(|this, done| {
                let slot = this.define("slot", slots.offset(mask.and(position).times(int(form.slot_stride()))));
                this.exit_if(!slot.load(Ty::Bool), done);
                let same = |(at, word): (usize, &Expr)| slot.offset(int(form.stride + at)).load(Ty::Int).equals(word);
                this.when(key.iter().enumerate().map(same).fold(Expr::Bool(true), |a, b| a.and(b)), |this| {
                    this.assign(cell, &slot);
                    this.emit(Statement::Exit(done));
                });
                this.assign(position, Expr::from(position).binary(Binary::WrappingAdd, 1));
            });
        });
    }

    /// The borrowed optional value of a key, which is its cell.
    pub fn get(&mut self, dictionary: TermId, key_term: TermId) -> Val {
        let form = CellForm::of(self.terms.ty(dictionary));
        let (address, key) = (self.word(dictionary), self.borrow(key_term));
        let (key, absent) = (self.key_words(&key), self.zeros(form.stride));
        let find = |this: &mut Self, address: Expr| {
            let key = this.spill("key", &key);
            this.call(Routine::Find, "cell", &[address, key, absent.clone()])
        };
        if self.draft.effort == Effort::Low {
            return Val::Stored(find(self, address), form.cell);
        }
        let table = match self.tables.iter().find(|&&(known, _)| known == dictionary) {
            Some((_, table)) => table.clone(),
            None => Table::at(self.or_empty(address.clone()), &form),
        };
        let expected = self.expected_of(dictionary);
        let target = Target { table, probes: expected.probes() };
        if repays_prefetching(expected.words, &form) {
            self.prefetch(&target, key_term, &form);
        }
        let cell = self.cell_of(&target, &key, &form, absent.clone(), |this, cell| {
            if target.probes {
                return this.probe(&target.table.dictionary, &key, &form, cell);
            }
            let found = find(this, address);
            this.assign(cell, found);
        });
        Val::Stored(cell, form.cell)
    }

    pub fn layout(&mut self, ty: &Type, allowance: usize, guess: &[Side]) -> Expr {
        let form = CellForm::of(ty);
        let [cell, slot] = [form.stride, form.slot_stride()].map(|stride| abi::shape(stride, &form.cell.owners()));
        self.constant("layout", abi::dictionary_layout(form.key_words, allowance, guess, &cell, &slot))
    }

    /// Makes the dictionary in a place one that is not null, and if it may be `shared`, one that is not.
    pub fn own_dictionary(&mut self, place: &Val, ty: &Type, shared: bool, term: TermId) -> Target {
        let given = place.word();
        let unfit = if shared { self.variable("unfit", Expr::Bool(true)).into() } else { given.is_null() };
        if let Expr::Local(unfit) = unfit {
            self.when(!given.is_null(), |this| {
                this.assign(unfit, given.offset(abi::BLOCK_REFERENCES).load(Ty::Int).differs(1));
            });
        }
        self.rarely(unfit, |this| {
            let layout = this.layout(ty, SMALL_ALLOWANCE, &[]);
            let own = this.call_allocating(Routine::OwnDictionary, "dictionary", &[given.clone(), layout], term);
            this.put(place, &Val::Word(own));
        });
        Target { table: Table::at(self.define("dictionary", given), &CellForm::of(ty)), probes: false }
    }

    /// The cell of a key, which the caller must [`occupy`](Self::occupy) if it is absent.
    pub fn locate(&mut self, target: &Target, key: &[Expr], form: &CellForm, term: TermId) -> Expr {
        let table = &target.table;
        let call = |this: &mut Self| {
            let key = this.spill("key", key);
            let cell = this.call_allocating(Routine::Locate, "cell", &[table.dictionary.clone(), key], term);
            if table.cells.is_atom() {
                this.put(&table.words(), &Table::at(table.dictionary.clone(), form).words());
            }
            cell
        };
        if self.draft.effort == Effort::Low {
            return call(self);
        }
        self.cell_of(target, key, form, Expr::Null, |this, cell| {
            if target.probes {
                this.probe(&table.dictionary, key, form, cell);
            }
            this.rarely(Expr::Bool(!target.probes).or(Expr::from(cell).is_null()), |this| {
                let found = call(this);
                this.assign(cell, found);
            });
        })
    }

    /// Makes an absent cell present.
    pub fn occupy(&mut self, target: &Target, cell: &Expr) {
        let count = target.table.dictionary.offset(abi::DICTIONARY_COUNT);
        self.store(cell.clone(), 1);
        self.store(count.clone(), count.load(Ty::Int).plus(1));
    }

    /// The place of a key's value in the dictionary of an `Entry` or `Insert`. It is blank if the key is new.
    pub fn cell_to_overwrite(&mut self, place: &Val, key: &Val, term: TermId) -> Val {
        let ty = self.terms.ty(term);
        let (target, key, form) = (self.own_dictionary(place, ty, true, term), self.key_words(key), CellForm::of(ty));
        let cell = self.locate(&target, &key, &form, term);
        self.when(!cell.load(Ty::Bool), |this| this.occupy(&target, &cell));
        Val::Stored(cell, form.cell).part(1)
    }

    pub fn entry(&mut self, term: TermId) -> Val {
        let (args, place) = (self.terms.args(term), self.declare("entry", &Form::Word(Ty::Address)));
        let key = self.borrow(args[0]);
        let value = self.cell_to_overwrite(&place, &key, term);
        self.write(args[1], &value);
        place
    }

    /// Visits the words of each key, and its borrowed value, in no order, without the `first` cells of the box.
    pub fn for_each_entry(
        &mut self,
        dictionary: Expr,
        ty: &Type,
        first: Expr,
        visit: impl FnOnce(&mut Self, Vec<Expr>, Val),
    ) {
        let (form, dictionary) = (CellForm::of(ty), self.define("dictionary", dictionary));
        let (position, key) = (self.spill("position", &[first]), self.slot("key", form.key_words));
        self.repeat(|this, done| {
            let cell = this.call(Routine::NextCell, "cell", &[dictionary, position, key.clone()]);
            this.exit_if(cell.is_null(), done);
            let key = (0..form.key_words).map(|at| this.define("key", key.offset(int(at)).load(Ty::Int))).collect();
            visit(this, key, Val::Stored(cell, form.cell).part(1));
        });
        self.poll();
    }

    pub fn items(&mut self, term: TermId, dictionary: TermId) -> Val {
        let (ty, address) = (self.terms.ty(dictionary), self.atom("dictionary", dictionary));
        let count = self.or_empty(address.clone()).offset(abi::DICTIONARY_COUNT).load(Ty::Int);
        let list = self.allocate(Form::of(inner(self.terms.ty(term))), count, term);
        let (shape, key_words) = (self.shape(&list.form), int(Form::of(key_type(ty)).words()));
        let in_order = self.call(Routine::WriteItems, "in_order", &[address, list.address.clone(), shape, key_words]);
        let is_of_ints = collations(key_type(ty)).iter().all(|&order| order == (Collation::Int, false));
        let sorted = self.variable("items", &list.address);
        self.when(in_order.equals(0).or(Expr::Bool(!is_of_ints)), |this| {
            let list = this.sort_block(list.clone(), [(key_type(ty), false)].into_iter(), term);
            this.assign(sorted, list.address);
        });
        Elements { address: sorted.into(), ..list }.into_list()
    }
}
