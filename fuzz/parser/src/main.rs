//! The target of `make fuzz-parser`.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    rw_fuzz_parser::is_accepted(&String::from_utf8_lossy(bytes));
});
