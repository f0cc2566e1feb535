//! How values of each type are laid out, in variables and in memory alike.
//!
//! - A scalar is one word; a text is its id.
//! - An optional is a flag and its payload. A variant is its tag and the payloads of all its tags. What is absent is
//!   blank: all zeros.
//! - A short list of fixed length whose elements own nothing is inline. Any other is a block and a length.
//! - A dictionary is a block. A null block is empty.

use std::rc::Rc;

use rw_ir::Type;
use rw_runtime::abi::{self, Word};

use crate::code::Ty;

/// The most words of a list that is kept inline.
const MOST_INLINE_WORDS: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Form {
    /// An address here is that of a block, and owns a reference to it.
    Word(Ty),
    Parts(Rc<[Form]>),
    /// An inline list: the form of its elements, and their number.
    Array(Rc<Form>, usize),
}

impl Form {
    pub fn of(ty: &Type) -> Form {
        match ty {
            Type::Bool => Form::Word(Ty::Bool),
            Type::Int | Type::Text | Type::Date | Type::Timestamp | Type::Variable(_) => Form::Word(Ty::Int),
            Type::Real => Form::Word(Ty::Real),
            Type::Optional(payload) => Form::Parts([Form::Word(Ty::Bool), Form::of(payload)].into()),
            Type::Never | Type::Tuple(_) | Type::Record(_) => Form::Parts(ty.fields().map(Form::of).collect()),
            Type::Variant(tags) => {
                let payloads = tags.iter().map(|(_, payload)| Form::of(payload));
                Form::Parts([Form::Word(Ty::Int)].into_iter().chain(payloads).collect())
            }
            Type::List(element, extent) => {
                let inline = extent.length().map(|length| (Form::of(element), length)).filter(|(element, length)| {
                    element.is_plain() && element.words().max(1).saturating_mul(*length) <= MOST_INLINE_WORDS
                });
                match inline {
                    Some((element, length)) => Form::Array(Rc::new(element), length),
                    None => Form::Parts([Form::Word(Ty::Address), Form::Word(Ty::Int)].into()),
                }
            }
            Type::Dict(..) => Form::Word(Ty::Address),
        }
    }

    pub fn words(&self) -> usize {
        match self {
            Form::Word(_) => 1,
            Form::Parts(parts) => parts.iter().map(Form::words).sum(),
            Form::Array(element, length) => element.words() * length,
        }
    }

    /// The words outside its inline lists.
    pub fn scalars(&self) -> usize {
        match self {
            Form::Word(_) => 1,
            Form::Parts(parts) => parts.iter().map(Form::scalars).sum(),
            Form::Array(..) => 0,
        }
    }

    /// Whether it owns no block.
    pub fn is_plain(&self) -> bool {
        match self {
            Form::Word(ty) => *ty != Ty::Address,
            Form::Parts(parts) => parts.iter().all(Form::is_plain),
            Form::Array(..) => true,
        }
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Form::Array(..))
    }

    pub fn has_array(&self) -> bool {
        match self {
            Form::Parts(parts) => parts.iter().any(Form::has_array),
            other => other.is_array(),
        }
    }

    pub fn part_count(&self) -> usize {
        match self {
            Form::Word(_) => 0,
            Form::Parts(parts) => parts.len(),
            Form::Array(_, length) => *length,
        }
    }

    /// The offset and form of a part or an element.
    pub fn part(&self, position: usize) -> (usize, &Form) {
        match self {
            Form::Word(_) => unreachable!("a word has no parts"),
            Form::Parts(parts) => (parts[..position].iter().map(Form::words).sum(), &parts[position]),
            Form::Array(element, _) => (position * element.words(), element),
        }
    }

    /// The offsets of the words that own blocks.
    pub fn owners(&self) -> Vec<usize> {
        match self {
            Form::Word(Ty::Address) => vec![0],
            Form::Parts(parts) => (0..parts.len())
                .map(|position| self.part(position))
                .flat_map(|(start, part)| part.owners().into_iter().map(move |offset| start + offset))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The runtime's description of a block of these.
    pub fn shape(&self) -> Vec<Word> {
        abi::shape(self.words(), &self.owners())
    }
}

/// The type of a list's elements, an optional's payload or a dictionary's values.
pub(crate) fn inner(ty: &Type) -> &Type {
    match ty {
        Type::List(inner, _) | Type::Optional(inner) | Type::Dict(_, inner) => inner,
        _ => unreachable!("{ty} holds no one type"),
    }
}

/// The type of a dictionary's keys.
pub(crate) fn key_type(dictionary: &Type) -> &Type {
    let Type::Dict(key, _) = dictionary else { unreachable!("{dictionary} has no keys") };
    key
}

/// The layout of a dictionary's cells and hash slots.
pub(crate) struct CellForm {
    /// A flag and a value, which is the form of an optional.
    pub cell: Form,
    pub key_words: usize,
    pub stride: usize,
}

impl CellForm {
    pub fn of(dictionary: &Type) -> CellForm {
        let cell = Form::of(&Type::optional(inner(dictionary).clone()));
        // One more word keeps cells of 3 or 7 from straddling cache lines.
        let stride = cell.words() + usize::from(matches!(cell.words(), 3 | 7));
        CellForm { cell, key_words: Form::of(key_type(dictionary)).words().max(1), stride }
    }

    pub fn slot_stride(&self) -> usize {
        self.stride + self.key_words
    }
}
