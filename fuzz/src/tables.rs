//! Small hostile tables: empty ones, duplicate and dangling keys, missing values, non-finite reals and extreme ints.

use crate::dice::Dice;
use crate::tree::Kind;

/// `t` joins `u` on `k` and `v` on `j`, and `u` joins `w` on `p`.
const SCHEMAS: [(&str, &str); 4] = [("t", "k j x y n g m"), ("u", "k p a h o"), ("v", "j b q"), ("w", "p c")];

#[derive(Clone, Debug)]
pub struct Table {
    pub name: &'static str,
    pub columns: Vec<(String, Kind)>,
    /// Lines of CSV.
    pub rows: Vec<String>,
}

/// What is odd about one set of tables. Each oddity hides others, so most sets have few.
struct Oddities {
    non_finite: bool,
    extreme_ints: bool,
    /// The distance between neighbouring int keys.
    key_stride: i64,
    key_offset: i64,
}

pub fn arbitrary(dice: &mut Dice<'_>) -> Vec<Table> {
    let oddities = Oddities {
        non_finite: dice.chance(20),
        extreme_ints: dice.chance(8),
        key_stride: dice.pick([1, 1, 1, 1, 1000, 1 << 33]),
        key_offset: dice.pick([0, 0, 1, -2]),
    };
    let key = if dice.chance(65) { Kind::Int } else { dice.pick([Kind::Text, Kind::Real, Kind::Int.optional()]) };
    let kind_of = |column| match column {
        "k" => key.clone(),
        "j" | "p" | "n" | "q" => Kind::Int,
        "g" | "h" => Kind::Text,
        "m" => Kind::Real.optional(),
        "o" => Kind::Int.optional(),
        _ => Kind::Real,
    };
    let table = |(name, columns): (&'static str, &'static str)| {
        let columns: Vec<_> = columns.split(' ').map(|column| (column.to_owned(), kind_of(column))).collect();
        let count = if name == "t" {
            dice.pick([0, 1, 3, 4, 6, 7, 9, 9, 17, 40])
        } else {
            dice.pick([0, 1, 2, 3, 3, 4, 4, 4, 5, 6])
        };
        let is_unique = dice.chance(40);
        let row = |row| {
            let cells = columns.iter().enumerate().map(|(position, (column, kind))| match column.as_str() {
                "k" | "j" | "p" => {
                    let number = if is_unique && position == 0 { row } else { dice.below(4) as i64 };
                    oddities.key(kind, number, dice)
                }
                _ => oddities.value(kind, dice),
            });
            cells.collect::<Vec<_>>().join(",")
        };
        let mut rows: Vec<_> = (0..count).map(row).collect();
        if dice.chance(30) {
            rows.sort();
        }
        Table { name, columns, rows }
    };
    SCHEMAS.map(table).into()
}

impl Oddities {
    fn key(&self, kind: &Kind, number: i64, dice: &mut Dice<'_>) -> String {
        match kind {
            Kind::Optional(_) if dice.chance(25) => String::new(),
            Kind::Text => format!("k{number}"),
            Kind::Real if dice.chance(25) => dice.pick(["nan", "-0.0", "inf"]).into(),
            Kind::Real => format!("{:?}", number as f64 / 2.0),
            _ => (number * self.key_stride + self.key_offset).to_string(),
        }
    }

    /// Reals are multiples of a quarter, so that most sums and products are exact in any order.
    fn value(&self, kind: &Kind, dice: &mut Dice<'_>) -> String {
        match kind {
            Kind::Optional(_) if dice.chance(30) => String::new(),
            Kind::Optional(payload) => self.value(payload, dice),
            Kind::Text => dice.pick(["a", "a", "b", "B", "ab", "é", "a longer piece of text"]).into(),
            Kind::Real if self.non_finite && dice.chance(12) => dice.pick(["nan", "inf", "-inf", "-0.0"]).into(),
            Kind::Real => format!("{:?}", (dice.below(25) as f64 - 8.0) / 4.0),
            _ if self.extreme_ints && dice.chance(30) => {
                dice.pick([i64::MAX, i64::MIN, 1 << 62, -(1 << 62), (1 << 53) + 1, i32::MAX.into()]).to_string()
            }
            _ => (dice.below(8) as i64 - 2).to_string(),
        }
    }
}

impl Table {
    /// Every type is declared, so that removing rows changes none.
    pub fn declaration(&self) -> String {
        let columns: Vec<_> = self.columns.iter().map(|(name, kind)| format!("{name}: {}", type_name(kind))).collect();
        format!("table {} {{ {} }}\n", self.name, columns.join(", "))
    }

    pub fn csv(&self) -> String {
        let names: Vec<_> = self.columns.iter().map(|(name, _)| name.as_str()).collect();
        std::iter::once(&names.join(",")).chain(&self.rows).flat_map(|line| [line, "\n"]).collect()
    }

    /// Tables without all, half or one of its rows.
    pub fn shrunk(&self) -> Vec<Table> {
        let count = self.rows.len();
        let cuts = [0..count, 0..count / 2, count / 2..count].into_iter().filter(|cut| cut.len() > 1);
        let without = |cut| {
            let mut table = self.clone();
            table.rows.drain(cut);
            table
        };
        cuts.chain((0..count).map(|row| row..row + 1)).map(without).collect()
    }
}

fn type_name(kind: &Kind) -> String {
    match kind {
        Kind::Optional(payload) => type_name(payload) + "?",
        Kind::Int => "int".into(),
        Kind::Real => "real".into(),
        _ => "string".into(),
    }
}
