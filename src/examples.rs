//! The examples that `--help` ends in.

pub const ALL: &str = "\
With no command, on a terminal, rw starts its shell.

Examples:
  rw run model.rw --data tables/
  rw train linear --data tables/ --label units -o model.json
  rw explain model.rw --data tables/
  rw repl --table sales=2024.parquet
  rw compile model.rw --data tables/ -o libmodel.so";

pub const RUN: &str = "\
Examples:
  rw run model.rw --data tables/
  rw run model.rw --table sales=2024.parquet --set steps=500 -o model.json
  rw run model.rw --disable factorise --timings";

pub const TRAIN: &str = "\
Examples:
  rw train linear --data tables/ --label units -o model.json
  rw train boost --data tables/ --label units --set trees=50 --test-fraction 0.2 --report model.html
  rw train tree --data flights/ --label arr_delay --on flights.dest=airports.faa --exclude dep_delay
  rw train kmeans --data tables/ --tables stores --features area,income --set k=3";

pub const PREDICT: &str = "\
Examples:
  rw predict model.json --data tables/ -o predictions.csv
  rw predict model.json --data tables/ --table sales=next_week.csv";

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
