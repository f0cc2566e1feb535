//! The table of C functions that generated code calls.
//!
//! Each row gives a function's name in [`Routine`], its symbol, its signature and its body. A function that gives a
//! block gives null if there is no memory, and then leaves its operands as they were.

use std::slice;

use crate::abi::Word;
use crate::blocks::{self, Shape, or_null};
use crate::dictionary::Layout;
use crate::heap::lock;
use crate::parallel::{Loop, Merge, Part, Step};
use crate::sorting::Order;
use crate::{Activity, Context, Dictionary, Meter, algebra, calendar, numbers, random, text_functions};

/// How a parameter or result is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The address of the caller's [`Context`], which comes first if at all.
    Context,
    Int,
    Real,
    Address,
    /// The address of a generated function.
    Function,
}

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub symbol: &'static str,
    pub parameters: &'static [Kind],
    pub result: Option<Kind>,
}

impl Signature {
    /// Whether the function reads and writes no memory.
    pub fn is_pure(&self) -> bool {
        self.parameters.iter().all(|kind| matches!(kind, Kind::Int | Kind::Real))
    }
}

trait Passed {
    const KIND: Kind;
}

macro_rules! passed {
    ($($kind:ident: $($ty:ty),*;)*) => { $($(impl Passed for $ty { const KIND: Kind = Kind::$kind; })*)* };
}

passed! {
    Context: &mut Context<'_>;
    Int: i64, usize;
    Real: f64;
    Address: *const f64, *mut f64, *const Word, *mut Word, *mut Dictionary, &mut Dictionary, &mut usize, Shape, Layout, Order;
    Function: Step, Merge;
}

macro_rules! routines {
    (@result) => { None };
    (@result $ty:ty) => { Some(<$ty as Passed>::KIND) };
    ($($(#[$doc:meta])* $routine:ident = $symbol:ident($($name:ident: $ty:ty),*) $(-> $result:ty)? $body:block)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Routine { $($(#[$doc])* $routine,)* }

        impl Routine {
            pub const ALL: &[Routine] = &[$(Routine::$routine,)*];

            pub fn signature(self) -> Signature {
                match self {
                    $(Routine::$routine => Signature {
                        symbol: stringify!($symbol),
                        parameters: &[$(<$ty as Passed>::KIND),*],
                        result: routines!(@result $($result)?),
                    },)*
                }
            }

            pub fn address(self) -> *const () {
                match self { $(Routine::$routine => $symbol as *const (),)* }
            }
        }

        $(
            #[unsafe(no_mangle)]
            #[allow(unused_unsafe, clippy::too_many_arguments)]
            unsafe extern "C" fn $symbol($($name: $ty),*) $(-> $result)? {
                // SAFETY: only generated code calls these, with live blocks and the constants that describe them.
                unsafe { $body }
            }
        )*
    };
}

/// # Safety
/// There are `count` reals at `entries`, which may be null if there are none, and room for the `results`.
unsafe fn factorise(
    kernel: algebra::Kernel,
    order: usize,
    entries: *const f64,
    count: usize,
    results: *mut f64,
) -> usize {
    // SAFETY: the entries are there, and the results fit.
    unsafe {
        let found = kernel(order, if count == 0 { &[] } else { slice::from_raw_parts(entries, count) });
        slice::from_raw_parts_mut(results, 2 * count + 1)[..found.len()].copy_from_slice(&found);
        found.len()
    }
}

routines! {
    /// A block of `count` elements, which are zero if they can own blocks.
    Allocate = rw_allocate(context: &mut Context, shape: Shape, count: usize) -> *mut Word {
        or_null(context.allocate(shape, count, false))
    }
    /// Adds a reference to a block, and gives the block.
    Retain = rw_retain(block: *mut Word) -> *mut Word {
        blocks::retain(block);
        block
    }
    Release = rw_release(context: &mut Context, block: *mut Word) { context.release(block) }
    /// Trades a list for an equal one that is not shared and has room for `needed` elements.
    Reserve = rw_reserve(context: &mut Context, list: *mut Word, shape: Shape, length: usize, needed: usize) -> *mut Word {
        or_null(context.reserve(list, shape, length, needed))
    }
    /// Copies elements, with new references to what they own.
    CopyElements = rw_copy_elements(to: *mut Word, from: *const Word, shape: Shape, count: usize) {
        blocks::copy_elements(to, from, shape, count)
    }
    /// Trades a list that is not shared for its elements in order.
    Sort = rw_sort(context: &mut Context, list: *mut Word, shape: Shape, length: usize, order: Order) -> *mut Word {
        or_null(context.sort(list, shape, length, order))
    }

    /// Trades a dictionary for an equal one that is not shared. Null becomes an empty one of this layout.
    OwnDictionary = rw_own_dictionary(context: &mut Context, dictionary: *mut Dictionary, layout: Layout) -> *mut Dictionary {
        or_null(context.own_dictionary(dictionary, layout))
    }
    /// The cell of a key, or else `absent`. The dictionary may be null.
    Find = rw_find(dictionary: *mut Dictionary, key: *const Word, absent: *mut Word) -> *mut Word {
        dictionary.as_ref().and_then(|found| found.find(slice::from_raw_parts(key, found.key_words()))).unwrap_or(absent)
    }
    /// The cell of a key. If it is absent, the caller must make it present and count it.
    Locate = rw_locate(context: &mut Context, dictionary: &mut Dictionary, key: *const Word) -> *mut Word {
        or_null(dictionary.locate(context, slice::from_raw_parts(key, dictionary.key_words())))
    }
    /// The next cell that is present, or null after the last. Writes its key. The dictionary may be null.
    NextCell = rw_next_cell(dictionary: *mut Dictionary, position: &mut usize, key: *mut Word) -> *mut Word {
        or_null(dictionary.as_ref().and_then(|all| all.next(position, slice::from_raw_parts_mut(key, all.key_words()))))
    }

    /// An empty list with room for this many elements, which own nothing. Null, which is empty too, if memory is short.
    Presize = rw_presize(context: &mut Context, shape: Shape, capacity: usize) -> *mut Word {
        let has_room = context.run.heap.can_spare(capacity.saturating_mul(shape.stride()));
        or_null(has_room.then(|| context.allocate(shape, capacity, false)).flatten())
    }
    /// Trades the only reference to such a list for one to an equal list that has no great room to spare.
    Fit = rw_fit(context: &mut Context, list: *mut Word, shape: Shape, length: usize) -> *mut Word {
        context.fit(list, shape, length)
    }
    /// Writes the entries to a list. Gives 1 if their keys are in order, as far as those are ints. The dictionary may be null.
    WriteItems = rw_write_items(dictionary: *mut Dictionary, list: *mut Word, item: Shape, key_words: usize) -> i64 {
        dictionary.as_ref().is_none_or(|all| all.write_items(list, item, key_words)).into()
    }

    /// Records that one total of an int sum wrapped around.
    Carry = rw_carry(context: &mut Context, tally: *mut Word, path: *const Word, length: usize, direction: i64) {
        let mut carries = lock(&context.run.carries);
        carries.record(&mut *tally, slice::from_raw_parts(path, length), direction)
    }
    /// Runs a fold in parts, and writes their merged state. Gives 0, or the site of a failure.
    ParallelFold = rw_parallel_fold(
        context: &mut Context, step: Step, frame: *const Word, count: usize, grain: usize, most_parts: usize,
        merge: Merge, state: *mut Word, state_words: usize
    ) -> i64 {
        context.run_loop(&Loop { step, merge: Some(merge), frame, count, state_words }, grain, most_parts, state)
    }
    /// Runs a loop with no state in parts. Gives 0, or the site of a failure.
    ParallelFor = rw_parallel_for(
        context: &mut Context, step: Step, frame: *const Word, count: usize, grain: usize, most_parts: usize
    ) -> i64 {
        context.run_loop(&Loop { step, merge: None, frame, count, state_words: 0 }, grain, most_parts, &mut 0)
    }

    /// The addresses of the columns of a scan, for these rows. Null if the run must end.
    Fetch = rw_fetch(context: &mut Context, scan: usize, first: usize, end: usize) -> *const Word {
        context.fetch(scan, first..end).map_or(std::ptr::null(), <[Word]>::as_ptr)
    }
    /// Likewise, for all the rows.
    FetchWhole = rw_fetch_whole(context: &mut Context, scan: usize) -> *const Word {
        context.fetch_whole(scan).map_or(std::ptr::null(), <[Word]>::as_ptr)
    }

    /// An outermost loop of this many steps begins. The count is negative if it is not known.
    Begin = rw_begin(context: &mut Context, count: i64) {
        context.run.watch.control.begin(Activity::Running, count.try_into().ok())
    }
    /// It has taken this many more steps. Gives 1 if the rest are needless, because an earlier part has failed.
    Advance = rw_advance(context: &mut Context, steps: usize) -> i64 {
        context.run.watch.control.advance(steps as u64);
        context.part.as_ref().is_some_and(Part::is_needless).into()
    }
    /// It takes the context so as not to pass for pure.
    Clock = rw_clock(_context: &mut Context) -> i64 { Meter::clock() }
    /// Adds a run of a loop to its meter.
    Record = rw_record(context: &mut Context, meter: usize, start: i64, steps: usize, produced: usize) {
        if let Some(meter) = context.run.watch.meters.get(meter) {
            meter.record(start, steps as u64, produced as u64);
        }
    }

    /// -1, 0 or 1.
    CompareTexts = rw_compare_texts(context: &mut Context, a: Word, b: Word) -> i64 {
        context.texts().get(a).cmp(context.texts().get(b)) as i64
    }
    TextLength = rw_text_length(context: &mut Context, text: Word) -> i64 { text_functions::length(context.text(text)) }
    Lower = rw_lower(context: &mut Context, text: Word) -> Word { context.text_id(context.text(text).to_lowercase()) }
    Upper = rw_upper(context: &mut Context, text: Word) -> Word { context.text_id(context.text(text).to_uppercase()) }
    Trim = rw_trim(context: &mut Context, text: Word) -> Word { context.text_id(context.text(text).trim()) }
    Contains = rw_contains(context: &mut Context, text: Word, part: Word) -> i64 {
        context.text(text).contains(context.text(part)).into()
    }
    StartsWith = rw_starts_with(context: &mut Context, text: Word, part: Word) -> i64 {
        context.text(text).starts_with(context.text(part)).into()
    }
    EndsWith = rw_ends_with(context: &mut Context, text: Word, part: Word) -> i64 {
        context.text(text).ends_with(context.text(part)).into()
    }
    Like = rw_like(context: &mut Context, text: Word, pattern: Word) -> i64 {
        text_functions::like(context.text(text), context.text(pattern)).into()
    }
    Append = rw_append(context: &mut Context, a: Word, b: Word) -> Word {
        context.text_id([context.text(a), context.text(b)].concat())
    }
    Substring = rw_substring(context: &mut Context, text: Word, start: i64, length: i64) -> Word {
        context.text_id(text_functions::substring(context.text(text), start, length))
    }
    IntToText = rw_int_text(context: &mut Context, value: i64) -> Word { context.text_id(value) }
    RealToText = rw_real_text(context: &mut Context, value: f64) -> Word { context.text_id(text_functions::real(value)) }

    DateToText = rw_date_text(context: &mut Context, days: i64) -> Word { context.text_id(calendar::date(days)) }
    TimestampToText = rw_timestamp_text(context: &mut Context, time: i64) -> Word {
        context.text_id(calendar::timestamp(time))
    }
    ParseTimestamp = rw_parse_timestamp(context: &mut Context, text: Word) -> i64 {
        calendar::parse_timestamp(context.text(text))
    }
    Year = rw_year(days: i64) -> i64 { calendar::date(days).year().into() }
    Month = rw_month(days: i64) -> i64 { calendar::date(days).month().into() }
    Day = rw_day(days: i64) -> i64 { calendar::date(days).day().into() }

    Normal = rw_normal(key: i64) -> f64 { random::normal(key) }
    Gamma = rw_gamma(key: i64, shape: f64) -> f64 { random::gamma(key, shape) }
    Poisson = rw_poisson(key: i64, rate: f64) -> i64 { random::poisson(key, rate) }
    Binomial = rw_binomial(key: i64, trials: i64, probability: f64) -> i64 { random::binomial(key, trials, probability) }

    /// This and the next four write at most `2 * count + 1` results, and give their number.
    Solve = rw_solve(order: usize, entries: *const f64, count: usize, results: *mut f64) -> usize {
        factorise(algebra::solve, order, entries, count, results)
    }
    Cholesky = rw_cholesky(order: usize, entries: *const f64, count: usize, results: *mut f64) -> usize {
        factorise(algebra::cholesky, order, entries, count, results)
    }
    LogDet = rw_logdet(order: usize, entries: *const f64, count: usize, results: *mut f64) -> usize {
        factorise(algebra::log_determinant, order, entries, count, results)
    }
    Eigh = rw_eigh(order: usize, entries: *const f64, count: usize, results: *mut f64) -> usize {
        factorise(algebra::symmetric_eigen, order, entries, count, results)
    }
    Product = rw_product(order: usize, entries: *const f64, count: usize, results: *mut f64) -> usize {
        factorise(algebra::product, order, entries, count, results)
    }

    /// Gives 0 if the power does not fit.
    IntPower = rw_int_power(base: i64, exponent: i64) -> i64 { numbers::int_power(base, exponent).unwrap_or(0) }
    FloorDiv = rw_floor_div(a: f64, b: f64) -> f64 { numbers::floor_div(a, b) }
    Mod = rw_mod(a: f64, b: f64) -> f64 { numbers::floor_mod(a, b) }
    Pow = rw_pow(base: f64, exponent: f64) -> f64 { base.powf(exponent) }
    Log1p = rw_log1p(x: f64) -> f64 { x.ln_1p() }
    Expm1 = rw_expm1(x: f64) -> f64 { x.exp_m1() }
    Sin = rw_sin(x: f64) -> f64 { x.sin() }
    Cos = rw_cos(x: f64) -> f64 { x.cos() }
    Tan = rw_tan(x: f64) -> f64 { x.tan() }
    Asin = rw_asin(x: f64) -> f64 { x.asin() }
    Acos = rw_acos(x: f64) -> f64 { x.acos() }
    Atan = rw_atan(x: f64) -> f64 { x.atan() }
    Atan2 = rw_atan2(y: f64, x: f64) -> f64 { y.atan2(x) }
    Tanh = rw_tanh(x: f64) -> f64 { x.tanh() }
    Erf = rw_erf(x: f64) -> f64 { libm::erf(x) }
    Lgamma = rw_lgamma(x: f64) -> f64 { libm::lgamma(x) }
}
