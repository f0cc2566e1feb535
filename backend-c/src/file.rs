//! Prints a whole file: the prelude, the routines and constants that are used, and the functions.

use std::collections::BTreeSet;

use rw_lower::code::{Code, Effort, Function, Ty, locals_read};
use rw_runtime::{Kind, Routine};

use crate::names::Names;

/// The function that takes the addresses of the routines.
pub(crate) const LINK: &str = "rw_link";
const WORDS_PER_LINE: usize = 8;

pub(crate) struct File {
    pub text: String,
    /// In the order that [`LINK`] takes them.
    pub routines: BTreeSet<Routine>,
}

/// What the functions so far refer to.
#[derive(Default)]
pub(crate) struct Uses {
    pub routines: BTreeSet<Routine>,
    pub constants: BTreeSet<usize>,
    pub functions: BTreeSet<usize>,
}

/// Prints one function.
pub(crate) struct Printer<'a> {
    pub code: &'a Code,
    pub uses: &'a mut Uses,
    pub names: Names,
    pub text: String,
    pub depth: usize,
}

/// A declaration of something of this type.
pub(crate) fn declaration(ty: Ty, name: &str) -> String {
    match ty {
        Ty::Bool => format!("bool {name}"),
        Ty::Int => format!("int64_t {name}"),
        Ty::Real => format!("double {name}"),
        Ty::Address => format!("rw_word *{name}"),
    }
}

pub(crate) fn constant_name(code: &Code, id: usize) -> String {
    format!("{}_{id}", code.constants[id].purpose)
}

pub(crate) fn int_literal(value: i64) -> String {
    match value {
        i64::MIN => "INT64_MIN".into(),
        i64::MAX => "INT64_MAX".into(),
        _ if value >> 48 > 0 => format!("{value:#x}"),
        _ => value.to_string(),
    }
}

pub(crate) fn print(code: &Code) -> File {
    let (mut uses, mut functions) = (Uses::default(), Vec::new());
    // Callers come last, so going backwards finds the functions that nothing calls.
    for (id, function) in code.functions.iter().enumerate().rev() {
        if function.name == Code::ENTRY || uses.functions.contains(&id) {
            let constants = (0..code.constants.len()).map(|id| constant_name(code, id));
            let names = Names::new(code.functions.iter().map(|function| function.name.clone()).chain(constants));
            functions.push(Printer { code, uses: &mut uses, names, text: String::new(), depth: 0 }.function(function));
        }
    }
    let constants = uses.constants.iter().map(|&id| constant(code, id)).collect();
    let sections = [include_str!("prelude.h").into(), link(&uses.routines), constants];
    let sections = sections.into_iter().chain(functions.into_iter().rev()).filter(|section| !section.is_empty());
    File { text: sections.collect::<Vec<_>>().join("\n"), routines: uses.routines }
}

fn constant(code: &Code, id: usize) -> String {
    let (name, words) = (constant_name(code, id), &code.constants[id].words);
    if words.iter().all(|&word| word == 0) {
        return format!("static rw_word {name}[{}];\n", words.len().max(1));
    }
    let line =
        |words: &[i64]| words.iter().map(|&word| format!("{{{}}}", int_literal(word))).collect::<Vec<_>>().join(", ");
    format!(
        "static rw_word {name}[] = {{{}}};\n",
        words.chunks(WORDS_PER_LINE).map(line).collect::<Vec<_>>().join(",\n    ")
    )
}

/// A pointer to each routine, and the function that sets them.
fn link(routines: &BTreeSet<Routine>) -> String {
    let (mut pointers, mut settings) = (String::new(), String::new());
    for (at, routine) in routines.iter().enumerate() {
        let signature = routine.signature();
        let typed = |kind: Option<Kind>, name: &str| match kind {
            None => format!("void {name}"),
            Some(Kind::Function) => format!("rw_function {name}"),
            Some(kind) => declaration(Ty::of(kind), name),
        };
        let parameters: Vec<_> =
            signature.parameters.iter().map(|&kind| typed(Some(kind), "").trim().to_owned()).collect();
        let pointer = |name: &str| typed(signature.result, &format!("(*{name})({})", parameters.join(", ")));
        pointers += &format!("static {};\n", pointer(signature.symbol));
        settings += &format!("    {} = ({})routines[{at}];\n", signature.symbol, pointer(""));
    }
    if routines.is_empty() {
        settings += "    (void)routines;\n";
    }
    format!("/* The runtime. */\n{pointers}\nvoid {LINK}(const rw_function *routines) {{\n{settings}}}\n")
}

/// A file of its own, which gives [`LINK`] the routines that a linker has found, before any call.
pub(crate) fn link_on_load(routines: &BTreeSet<Routine>) -> String {
    let symbols = || routines.iter().map(|routine| routine.signature().symbol);
    let declarations: String = symbols().map(|symbol| format!("void {symbol}(void);\n")).collect();
    let addresses: String = symbols().flat_map(|symbol| [symbol, ", "]).collect();
    format!(
        "typedef void (*rw_function)(void);
void {LINK}(const rw_function *);
{declarations}
__attribute__((constructor(101))) static void link_on_load(void) {{
    static const rw_function routines[] = {{{addresses}0}};
    {LINK}(routines);
}}
"
    )
}

impl Printer<'_> {
    fn function(mut self, function: &Function) -> String {
        self.depth = 1;
        let parameters: Vec<_> =
            function.parameters.iter().map(|&local| declaration(local.ty, &self.name(local))).collect();
        let read = locals_read(&function.body);
        for &unused in function.parameters.iter().filter(|parameter| !read.contains(parameter)) {
            let name = self.name(unused);
            self.line(&format!("(void){name};"));
        }
        for &(slot, words) in &function.slots {
            let name = self.name(slot);
            self.line(&format!("rw_word {name}[{words}] = {{{{0}}}};"));
        }
        self.statements(&function.body);
        let qualifiers = match function.effort {
            _ if function.name == Code::ENTRY => "RW_UNOPTIMISED",
            Effort::Low => "RW_UNOPTIMISED static",
            Effort::High => "static",
            Effort::Inline => "RW_HELPER",
        };
        format!(
            "{qualifiers} {}({}) {{\n{}}}\n",
            declaration(function.result, &function.name),
            parameters.join(", "),
            self.text
        )
    }
}
