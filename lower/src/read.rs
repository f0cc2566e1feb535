//! Turns the memory that a program leaves into a [`Value`].

use std::sync::Arc;

use rustc_hash::FxHashMap;
use rw_ir::{Name, Type, Value};
use rw_runtime::abi::Word;
use rw_runtime::{Dictionary, Texts};

use crate::form::Form;

pub(crate) struct Reader<'a> {
    texts: &'a Texts,
    names: FxHashMap<Word, Name>,
}

impl<'a> Reader<'a> {
    pub fn new(texts: &'a Texts) -> Self {
        Reader { texts, names: FxHashMap::default() }
    }

    /// # Safety
    /// There is a value of this type at the address, or a blank one, and its blocks are live.
    pub unsafe fn value(&mut self, address: *const Word, ty: &Type) -> Value {
        // SAFETY: as the caller promises.
        unsafe { self.read(address, ty, &Form::of(ty)) }
    }

    /// # Safety
    /// As for [`Reader::value`]. The form is that of the type.
    unsafe fn read(&mut self, address: *const Word, ty: &Type, form: &Form) -> Value {
        // SAFETY: each word that is read is one that the form of the type has, or one of a live block.
        unsafe {
            let part = |this: &mut Self, position: usize, ty: &Type| {
                let (offset, form) = form.part(position);
                this.read(address.add(offset), ty, form)
            };
            match ty {
                Type::Bool => Value::Bool(*address != 0),
                Type::Int | Type::Date | Type::Timestamp | Type::Variable(_) => Value::Int(*address),
                Type::Real => Value::Real(f64::from_bits(*address as u64)),
                Type::Text => {
                    Value::Text(self.names.entry(*address).or_insert_with(|| self.texts.get(*address).into()).clone())
                }
                Type::Optional(payload) => Value::Optional((*address != 0).then(|| Arc::new(part(self, 1, payload)))),
                Type::Never | Type::Tuple(_) | Type::Record(_) => {
                    Value::Fields(ty.fields().enumerate().map(|(at, ty)| part(self, at, ty)).collect())
                }
                Type::Variant(tags) => {
                    let tag = *address as usize;
                    let payload = tags.get(tag).map(|(_, payload)| part(self, tag + 1, payload));
                    Value::Variant(tag, Arc::new(payload.unwrap_or(Value::Fields([].into()))))
                }
                Type::List(element, extent) => {
                    let first = if form.is_array() { address } else { *address.cast::<*const Word>() };
                    let (length, form) =
                        (extent.length().unwrap_or_else(|| *address.add(1) as usize), Form::of(element));
                    let stride = form.words();
                    if first.is_null() {
                        // Only the first payload of a blank variant has a length without a block.
                        let blank = vec![0; stride];
                        return Value::List(Arc::new(
                            (0..length).map(|_| self.read(blank.as_ptr(), element, &form)).collect(),
                        ));
                    }
                    Value::List(Arc::new(
                        (0..length).map(|at| self.read(first.add(at * stride), element, &form)).collect(),
                    ))
                }
                Type::Dict(key, value) => {
                    let (mut entries, mut position) = (Vec::new(), 0);
                    if let Some(dictionary) = (*address.cast::<*const Dictionary>()).as_ref() {
                        let (mut words, forms) = (vec![0; dictionary.key_words()], [key, value].map(|ty| Form::of(ty)));
                        while let Some(cell) = dictionary.next(&mut position, &mut words) {
                            entries.push((
                                self.read(words.as_ptr(), key, &forms[0]),
                                self.read(cell.add(1), value, &forms[1]),
                            ));
                        }
                    }
                    Value::Dict(Arc::new(entries.into_iter().collect()))
                }
            }
        }
    }
}
