//! What a call gives back: an error or a value, and the functions that render and free it.

use std::ffi::{CStr, CString, c_char};
use std::ptr::null;

use rw_data::output::{Format, Typed, printable, render};
use rw_ir::{Type, Value};

use crate::tree::{Node, Tree};

/// The name by which C asks for each format.
pub const FORMATS: [(&CStr, Format); 3] = [(c"table", Format::Table), (c"json", Format::Json), (c"csv", Format::Csv)];

/// `rw_result`.
#[repr(C)]
pub struct Outcome {
    pub error: *const c_char,
    pub value: unsafe extern "C" fn(*mut Outcome) -> *const Node,
    pub text: unsafe extern "C" fn(*mut Outcome, *const c_char) -> *const c_char,
    pub release: unsafe extern "C" fn(*mut Outcome),
}

/// An outcome, and what it points to. Each form of the value is made when it is first asked for.
#[repr(C)]
struct Owner {
    outcome: Outcome,
    result: Result<(Value, Type), CString>,
    tree: Option<Tree>,
    texts: [Option<CString>; FORMATS.len()],
}

impl Outcome {
    pub(crate) fn leak(result: Result<(Value, Type), String>) -> *mut Outcome {
        let result = result.map_err(|message| c_string(&printable(&message)));
        let error = result.as_ref().err().map_or(null(), |message| message.as_ptr());
        let outcome = Outcome { error, value, text, release };
        Box::into_raw(Box::new(Owner { outcome, result, tree: None, texts: Default::default() })).cast()
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\u0000")).unwrap_or_default()
}

/// # Safety
/// The outcome is null, or came from [`Outcome::leak`] and is used by nothing else.
unsafe extern "C" fn value(outcome: *mut Outcome) -> *const Node {
    // SAFETY: an outcome is the first field of its owner.
    let Some(Owner { result: Ok((value, ty)), tree, .. }) = (unsafe { outcome.cast::<Owner>().as_mut() }) else {
        return null();
    };
    tree.get_or_insert_with(|| Tree::new(&Typed::new(value, ty))).root()
}

/// # Safety
/// As for [`value`]. The format is null or a C string.
unsafe extern "C" fn text(outcome: *mut Outcome, format: *const c_char) -> *const c_char {
    // SAFETY: an outcome is the first field of its owner, and the format is a C string where it is read.
    let (owner, name) =
        unsafe { (outcome.cast::<Owner>().as_mut(), (!format.is_null()).then(|| CStr::from_ptr(format))) };
    let format = FORMATS.iter().position(|(own, _)| Some(*own) == name);
    let (Some(Owner { result: Ok((value, ty)), texts, .. }), Some(at)) = (owner, format) else { return null() };
    texts[at].get_or_insert_with(|| c_string(&render(value, ty, FORMATS[at].1))).as_ptr()
}

/// # Safety
/// As for [`value`], and the outcome is not used again.
unsafe extern "C" fn release(outcome: *mut Outcome) {
    if !outcome.is_null() {
        // SAFETY: the address is that of the leaked box.
        drop(unsafe { Box::from_raw(outcome.cast::<Owner>()) });
    }
}
