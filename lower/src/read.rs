//! Turns the memory that a program leaves into a [`Value`].

use std::sync::Arc;

use rustc_hash::FxHashMap;
use rw_ir::{Name, Type, Value};
use rw_runtime::abi::Word;
use rw_runtime::{Budget, Dictionary, Gauge, Texts};

use crate::form::Form;

pub(crate) struct Reader<'a> {
    texts: &'a Texts,
    names: FxHashMap<Word, Name>,
    gauge: Gauge,
}

impl<'a> Reader<'a> {
    pub fn new(texts: &'a Texts, budget: &Budget) -> Self {
        Reader { texts, names: FxHashMap::default(), gauge: Gauge::new(budget) }
    }

    /// Gives `None` if the budget has no room for it.
    ///
    /// # Safety
    /// There is a value of this type at the address, or a blank one, and its blocks are live.
    pub unsafe fn value(&mut self, address: *const Word, ty: &Type) -> Option<Value> {
        // SAFETY: as the caller promises.
        unsafe { self.read(address, ty, &Form::of(ty)) }
    }

    /// # Safety
    /// As for [`Reader::value`]. The form is that of the type.
    unsafe fn read(&mut self, address: *const Word, ty: &Type, form: &Form) -> Option<Value> {
        // SAFETY: each word that is read is one that the form of the type has, or one of a live block.
        unsafe {
            let part = |this: &mut Self, position: usize, ty: &Type| {
                let (offset, form) = form.part(position);
                this.read(address.add(offset), ty, form)
            };
            Some(match ty {
                Type::Bool => Value::Bool(*address != 0),
                Type::Int | Type::Date | Type::Timestamp | Type::Variable(_) => Value::Int(*address),
                Type::Real => Value::Real(f64::from_bits(*address as u64)),
                Type::Text => {
                    Value::Text(self.names.entry(*address).or_insert_with(|| self.texts.get(*address).into()).clone())
                }
                Type::Optional(_) if *address == 0 => Value::Optional(None),
                Type::Optional(payload) => Value::Optional(Some(Arc::new(part(self, 1, payload)?))),
                Type::Never | Type::Tuple(_) | Type::Record(_) => {
                    Value::Fields(ty.fields().enumerate().map(|(at, ty)| part(self, at, ty)).collect::<Option<_>>()?)
                }
                Type::Variant(tags) => {
                    let tag = *address as usize;
                    let payload = match tags.get(tag) {
                        Some((_, payload)) => part(self, tag + 1, payload)?,
                        None => Value::Fields([].into()),
                    };
                    Value::Variant(tag, Arc::new(payload))
                }
                Type::List(element, extent) => {
                    let first = if form.is_array() { address } else { *address.cast::<*const Word>() };
                    let (length, form) =
                        (extent.length().unwrap_or_else(|| *address.add(1) as usize), Form::of(element));
                    // Only the first payload of a blank variant has a length without a block.
                    let blank = if first.is_null() { vec![0; form.words()] } else { Vec::new() };
                    let (first, stride) = if first.is_null() { (blank.as_ptr(), 0) } else { (first, form.words()) };
                    let mut elements = self.gauge.vector(length)?;
                    for at in 0..length {
                        elements.push(self.element(first.add(at * stride), element, &form)?);
                    }
                    Value::List(Arc::new(elements))
                }
                Type::Dict(key, value) => {
                    let (mut entries, mut position) = (Vec::new(), 0);
                    if let Some(dictionary) = (*address.cast::<*const Dictionary>()).as_ref() {
                        let (mut words, forms) = (vec![0; dictionary.key_words()], [key, value].map(|ty| Form::of(ty)));
                        while let Some(cell) = dictionary.next(&mut position, &mut words) {
                            entries.push((
                                self.read(words.as_ptr(), key, &forms[0])?,
                                self.element(cell.add(1), value, &forms[1])?,
                            ));
                        }
                    }
                    // The tree is built while the entries are still held.
                    self.gauge.has_room_for(size_of_val(&*entries)).then_some(())?;
                    Value::Dict(Arc::new(entries.into_iter().collect()))
                }
            })
        }
    }

    /// # Safety
    /// As for [`Reader::read`].
    unsafe fn element(&mut self, address: *const Word, ty: &Type, form: &Form) -> Option<Value> {
        // SAFETY: as the caller promises.
        unsafe { self.read(address, ty, form) }.filter(|_| self.gauge.has_room_for(0))
    }
}
