//! The examples that `--help` ends in.

pub const ALL: &str = "\
With no command, on a terminal, rw starts its shell.

Examples:
  rw run model.rw --data tables/
  rw explain model.rw --data tables/
  rw repl --table sales=2024.parquet
  rw compile model.rw --data tables/ -o libmodel.so";

pub const RUN: &str = "\
Examples:
  rw run model.rw --data tables/
  rw run model.rw --table sales=2024.parquet --set steps=500 -o model.json
  rw run model.rw --disable factorise --timings";

pub const REPL: &str = "\
Examples:
  rw repl --table sales=2024.parquet
  rw repl model.rw --data tables/
  rw repl < script.txt";

pub const CHECK: &str = "\
Examples:
  rw check model.rw --data tables/";

pub const EXPLAIN: &str = "\
Examples:
  rw explain model.rw --data tables/
  rw explain model.rw --analyze -o model.html
  rw explain model.rw --disable hoist --format json";

pub const COMPILE: &str = "\
Examples:
  rw compile model.rw --data tables/ -o libmodel.so
  rw compile model.rw --backend c --emit source -o model.c";

pub const PROVE: &str = "\
Examples:
  rw prove
  rw prove model.rw --data tables/";

pub const FUZZ: &str = "\
Examples:
  rw fuzz --seed 1 --programs 2000
  rw fuzz --findings 10 -o faults/";

pub const COMPLETIONS: &str = "\
Examples:
  rw completions bash > ~/.local/share/bash-completion/completions/rw
  rw completions fish > ~/.config/fish/completions/rw.fish
  rw completions zsh > ~/.zfunc/_rw";
