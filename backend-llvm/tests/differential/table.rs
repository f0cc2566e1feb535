//! One table with a column of each kind, and what the compiler believes of it.

use rw_ir::{
    Column, ColumnId, ColumnSchema, ColumnStatistics, Inputs, Schema, Statistics, Storage, TableId, Terms, Type, Values,
};

pub const TABLE: TableId = TableId(0);
pub const KEY: ColumnId = column(0);
pub const INT: ColumnId = column(1);
pub const REAL: ColumnId = column(2);
pub const TEXT: ColumnId = column(3);
pub const COLUMNS: [ColumnId; 7] = [KEY, INT, REAL, TEXT, column(4), column(5), column(6)];
pub const WORDS: [&str; 5] = ["", "b", "a", "é \"*/\\", "ab"];

const fn column(position: u32) -> ColumnId {
    ColumnId { table: TABLE, position }
}

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ (bits >> 31)) % limit as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

pub struct Table {
    pub rows: usize,
    pub keys: Vec<i32>,
    pub ints: Vec<i64>,
    pub reals: Vec<f64>,
    pub offsets: Vec<i64>,
    pub text: String,
    pub bits: Vec<u8>,
}

impl Table {
    /// Its reals are halves, so that their sums are exact in any order.
    pub fn new(rows: usize, seed: u64) -> Table {
        let mut random = Random(seed);
        let (mut offsets, mut text) = (vec![0], String::new());
        for _ in 0..rows {
            text += random.pick(&WORDS);
            offsets.push(text.len() as i64);
        }
        Table {
            rows,
            keys: (0..rows).map(|row| (row / 3 % 6) as i32 - 1).collect(),
            ints: (0..rows).map(|_| random.pick(&[0, 1, 2, 3, -4, 9, 300, -70_000])).collect(),
            reals: (0..rows).map(|_| random.below(12) as f64 / 2.0 - 2.0).collect(),
            bits: (0..rows.div_ceil(8)).map(|_| random.below(256) as u8).collect(),
            offsets,
            text,
        }
    }

    pub fn declare(&self, terms: &mut Terms) {
        let columns = [
            ("key", Type::Int, Storage::Int32),
            ("int", Type::Int, Storage::Int64),
            ("a real */", Type::Real, Storage::Real64),
            ("text", Type::Text, Storage::Text),
            ("flag", Type::Bool, Storage::Bits),
            ("maybe_int", Type::optional(Type::Int), Storage::Int64),
            ("maybe_text", Type::optional(Type::Text), Storage::Text),
        ];
        let columns = columns.map(|(name, ty, storage)| ColumnSchema {
            name: name.into(),
            ty,
            storage,
            missing: 0,
            nesting: Default::default(),
        });
        terms.declare_table(Schema { name: "t".into(), columns: columns.into() });
    }
}

impl Inputs for Table {
    fn rows(&self, _: TableId) -> usize {
        self.rows
    }

    fn column(&self, column: ColumnId) -> Column<'_> {
        let values = match column.position {
            0 => Values::Int32(&self.keys),
            1 | 5 => Values::Int64(&self.ints),
            2 => Values::Real64(&self.reals),
            4 => Values::Bits(&self.bits),
            _ => Values::Text { offsets: &self.offsets, text: &self.text },
        };
        Column { values, valid: (column.position >= 5).then_some(&self.bits) }
    }
}

/// The same statistics for every column.
pub struct Believed {
    pub rows: u64,
    pub range: Option<(i64, i64)>,
    pub run_length: f64,
}

impl Statistics for Believed {
    fn row_count(&self, _: TableId) -> u64 {
        self.rows
    }

    fn column_statistics(&self, _: ColumnId) -> ColumnStatistics {
        let distinct = self.range.map_or(100.0, |(low, high)| high as f64 - low as f64 + 1.0);
        ColumnStatistics { distinct, range: self.range, run_length: self.run_length }
    }
}
