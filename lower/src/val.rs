//! Values while they are being lowered, and the references that they hold.
//!
//! An *owned* value has a reference to each of its blocks, reads no memory that can change, and keeps its inline lists
//! in stack slots of its own. Whoever asked for it must store or release it. A *borrowed* value is good only while the
//! term that gave it is pinned, and until the enclosing body ends.

use rw_runtime::Routine;

use crate::code::{Expr, Local, Statement, Ty};
use crate::expr::int;
use crate::form::Form;
use crate::lowerer::Lowerer;

/// From this many words on, a list of literals is copied from a constant.
const FEWEST_POOLED_WORDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Borrow,
    Own,
}

/// A value, or a *place* to put one, in which each `Word` is a variable.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Val {
    Word(Expr),
    /// The parts of a value, or the elements of an inline list.
    Parts(Vec<Val>),
    /// In memory at this address, and read only when it is used.
    Stored(Expr, Form),
}

impl Val {
    pub fn part(&self, position: usize) -> Val {
        match self {
            Val::Word(_) => unreachable!("a word has no parts"),
            Val::Parts(parts) => parts[position].clone(),
            Val::Stored(address, form) => {
                let (offset, part) = form.part(position);
                Val::Stored(address.offset(int(offset)), part.clone())
            }
        }
    }

    pub fn parts(&self) -> Vec<Val> {
        match self {
            Val::Word(_) => Vec::new(),
            Val::Parts(parts) => parts.clone(),
            Val::Stored(_, form) => (0..form.part_count()).map(|position| self.part(position)).collect(),
        }
    }

    pub fn as_word(&self) -> Option<Expr> {
        match self {
            Val::Word(word) => Some(word.clone()),
            Val::Stored(address, Form::Word(ty)) => Some(address.load(*ty)),
            _ => None,
        }
    }

    pub fn word(&self) -> Expr {
        self.as_word().expect("the value is a scalar or a dictionary")
    }

    pub fn as_variable(&self) -> Option<Local> {
        if let Val::Word(Expr::Local(local)) = self { Some(*local) } else { None }
    }

    /// All its words, in order.
    pub fn words(&self) -> Vec<Expr> {
        self.as_word().map_or_else(|| self.parts().iter().flat_map(Val::words).collect(), |word| vec![word])
    }

    /// The words that own blocks.
    pub fn blocks(&self) -> Vec<Expr> {
        match self {
            Val::Word(word) => Vec::from_iter((word.ty() == Ty::Address).then(|| word.clone())),
            Val::Parts(parts) => parts.iter().flat_map(Val::blocks).collect(),
            Val::Stored(address, form) => {
                form.owners().into_iter().map(|offset| address.offset(int(offset)).load(Ty::Address)).collect()
            }
        }
    }

    /// Its bits, if it is written out in literals.
    fn literal_bits(&self) -> Option<Vec<i64>> {
        match self {
            Val::Word(Expr::Bool(value)) => Some(vec![i64::from(*value)]),
            Val::Word(Expr::Int(value)) => Some(vec![*value]),
            Val::Word(Expr::Real(value)) => Some(vec![value.to_bits() as i64]),
            Val::Parts(parts) => Some(parts.iter().map(Val::literal_bits).collect::<Option<Vec<_>>>()?.concat()),
            _ => None,
        }
    }
}

impl Lowerer<'_> {
    /// The borrowed value whose words are all zero.
    pub fn blank(&mut self, form: &Form) -> Val {
        match form {
            Form::Word(ty) => Val::Word(Expr::zero(*ty)),
            Form::Parts(parts) => Val::Parts(parts.iter().map(|part| self.blank(part)).collect()),
            Form::Array(..) => Val::Stored(self.zeros(form.words()), form.clone()),
        }
    }

    /// A new place, whose variables are blank.
    pub fn declare(&mut self, name: &str, form: &Form) -> Val {
        match form {
            Form::Word(ty) => Val::Word(self.variable(name, Expr::zero(*ty)).into()),
            Form::Parts(parts) => Val::Parts(parts.iter().map(|part| self.declare(name, part)).collect()),
            Form::Array(..) => Val::Stored(self.slot(name, form.words()), form.clone()),
        }
    }

    /// Makes the memory of a place blank.
    pub fn clear(&mut self, place: &Val) {
        match place {
            Val::Stored(address, form) if form.words() > 0 => {
                self.emit(Statement::Clear { address: address.clone(), words: int(form.words()) })
            }
            _ => place.parts().iter().for_each(|part| self.clear(part)),
        }
    }

    /// Copies the words of a value, and leaves its references alone. It must not read what it overwrites.
    pub fn put(&mut self, place: &Val, value: &Val) {
        let pooled = || value.literal_bits().filter(|bits| bits.len() >= FEWEST_POOLED_WORDS);
        match (place, value) {
            _ if place == value => {}
            (Val::Word(Expr::Local(local)), _) => self.assign(*local, value.word()),
            (Val::Stored(address, Form::Word(_)), _) => self.store(address.clone(), value.word()),
            (Val::Stored(to, form @ Form::Array(..)), Val::Stored(from, _)) if form.words() > 1 => {
                self.emit(Statement::Copy { to: to.clone(), from: from.clone(), words: form.words() });
            }
            (Val::Stored(to, _), _) if let Some(bits) = pooled() => {
                let (words, from) = (bits.len(), self.constant("literals", bits));
                self.emit(Statement::Copy { to: to.clone(), from, words });
            }
            _ => place.parts().iter().zip(value.parts()).for_each(|(place, part)| self.put(place, &part)),
        }
    }

    /// Copies a borrowed value, with references of its own.
    pub fn put_copy(&mut self, place: &Val, value: &Val) {
        self.put(place, value);
        place.blocks().into_iter().for_each(|block| self.retain_block(block));
    }

    /// The same value with its words in new variables and its inline lists in memory, which `copy` says must be new.
    pub fn settle(&mut self, name: &str, value: &Val, form: &Form, copy: bool) -> Val {
        match (form, value) {
            (Form::Word(_), _) => Val::Word(self.variable(name, value.word()).into()),
            (Form::Parts(forms), _) => Val::Parts(
                value.parts().iter().zip(&**forms).map(|(part, form)| self.settle(name, part, form, copy)).collect(),
            ),
            (Form::Array(..), Val::Stored(..)) if !copy => value.clone(),
            (Form::Array(..), _) => {
                let place = self.declare(name, form);
                self.put(&place, value);
                place
            }
        }
    }

    /// A borrowed value, in the mode that was asked for.
    pub fn lend(&mut self, value: Val, form: &Form, mode: Mode) -> Val {
        if mode == Mode::Borrow || matches!(&value, Val::Word(word) if word.is_atom() && form.is_plain()) {
            return value;
        }
        if !form.is_plain() {
            value.blocks().into_iter().for_each(|block| self.retain_block(block));
        }
        self.settle("t", &value, form, true)
    }

    /// An owned value, in the mode that was asked for.
    pub fn give(&mut self, value: Val, mode: Mode) -> Val {
        if mode == Mode::Borrow {
            self.draft.temporaries.extend(value.blocks());
        }
        value
    }

    pub fn retain_block(&mut self, block: Expr) {
        if block != Expr::Null {
            self.call(Routine::Retain, "block", &[block]);
        }
    }

    pub fn release_block(&mut self, block: Expr) {
        // The test lets the optimiser drop the call where the block was moved.
        self.when(!block.is_null(), |this| {
            this.call(Routine::Release, "block", &[block]);
        });
    }

    pub fn release(&mut self, value: &Val) {
        value.blocks().into_iter().for_each(|block| self.release_block(block));
    }
}
