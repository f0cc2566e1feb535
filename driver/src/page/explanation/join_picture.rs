//! Where the tables and edges of a join tree are drawn: the root on the left, and a row for each leaf.

use serde::Serialize;

use crate::JoinTree;

/// Sizes are in pixels. All text is in a fixed-width font.
const LETTER: usize = 8;
const BOX_HEIGHT: usize = 42;
const ROW_HEIGHT: usize = 52;
const PADDING: usize = 12;
/// The width in which an edge bends from one row to another.
const BEND: usize = 40;
/// Room for the number of rows.
const LEAST_LETTERS: usize = 10;
const MOST_LETTERS: usize = 28;

#[derive(Serialize)]
pub struct Picture {
    width: usize,
    height: usize,
    box_width: usize,
    box_height: usize,
    by_index: bool,
    tables: Vec<TableBox>,
    arrows: Vec<Arrow>,
}

#[derive(Serialize)]
struct TableBox {
    name: Label,
    rows: f64,
    is_root: bool,
    x: usize,
    y: usize,
}

#[derive(Serialize)]
struct Arrow {
    path: String,
    keys: Label,
    /// Where the keys end.
    x: usize,
    y: usize,
}

#[derive(Serialize)]
struct Label {
    whole: String,
    shown: String,
}

impl Label {
    fn new(whole: String) -> Label {
        let cut = |(end, _)| format!("{}…", &whole[..end]);
        Label { shown: whole.char_indices().nth(MOST_LETTERS).map_or_else(|| whole.clone(), cut), whole }
    }

    fn width(&self) -> usize {
        self.shown.chars().count() * LETTER
    }
}

impl Picture {
    pub fn new(tree: &JoinTree) -> Picture {
        let mut grid = Grid { places: vec![None; tree.tables.len()], height: 0 };
        for table in tree.roots.iter().copied().chain(0..tree.tables.len()) {
            grid.place(tree, table, 0);
        }
        let names: Vec<_> = tree.tables.iter().map(|table| Label::new(table.name.to_string())).collect();
        let keys: Vec<_> = tree.edges.iter().map(|edge| Label::new(edge.keys.join(", "))).collect();
        let box_width = names.iter().map(Label::width).fold(LEAST_LETTERS * LETTER, usize::max) + 2 * PADDING;
        let gap = keys.iter().map(Label::width).fold(0, usize::max) + BEND + PADDING;

        let placed = names.into_iter().zip(&tree.tables).zip(grid.places.into_iter().flatten()).enumerate();
        let tables: Vec<_> = placed
            .map(|(position, ((name, table), (column, y)))| {
                let (x, is_root) = (1 + column * (box_width + gap), tree.roots.contains(&position));
                TableBox { name, rows: table.rows, is_root, x, y: y + 1 }
            })
            .collect();
        let arrows = tree.edges.iter().zip(keys);
        let arrows = arrows.map(|(edge, keys)| Arrow::new(&tables[edge.from], &tables[edge.to], box_width, keys));
        Picture {
            width: tables.iter().map(|table| table.x + box_width + 1).fold(0, usize::max),
            height: grid.height,
            box_width,
            box_height: BOX_HEIGHT,
            by_index: tree.by_index,
            arrows: arrows.collect(),
            tables,
        }
    }
}

impl Arrow {
    fn new(from: &TableBox, to: &TableBox, box_width: usize, keys: Label) -> Arrow {
        let (left, right) = if to.x < from.x { (to, from) } else { (from, to) };
        let (start, end) = (left.x + box_width, right.x);
        let (left_y, y) = (left.y + BOX_HEIGHT / 2, right.y + BOX_HEIGHT / 2);
        let (middle, bent) = (start + BEND * 2 / 3, start + BEND);
        let path = if to.x < from.x {
            format!("M{end} {y}H{bent}C{} {y} {middle} {left_y} {} {left_y}H{start}", start + BEND / 2, start + PADDING)
        } else {
            format!("M{start} {left_y}C{middle} {left_y} {} {y} {bent} {y}H{end}", start + BEND / 2)
        };
        Arrow { path, keys, x: end - PADDING, y }
    }
}

struct Grid {
    /// The column and the top of each table.
    places: Vec<Option<(usize, usize)>>,
    height: usize,
}

impl Grid {
    /// Places a table midway along its neighbours that have no place yet. Gives its top, unless it had one already.
    fn place(&mut self, tree: &JoinTree, table: usize, column: usize) -> Option<usize> {
        if self.places[table].is_some() {
            return None;
        }
        self.places[table] = Some((column, self.height));
        let ends = tree.edges.iter().flat_map(|edge| [(edge.from, edge.to), (edge.to, edge.from)]);
        let neighbours = ends.filter(|&(own, _)| own == table);
        let tops: Vec<_> = neighbours.filter_map(|(_, other)| self.place(tree, other, column + 1)).collect();
        let top = tops.first().zip(tops.last()).map_or(self.height, |(first, last)| (first + last) / 2);
        self.height += if tops.is_empty() { ROW_HEIGHT } else { 0 };
        self.places[table] = Some((column, top));
        Some(top)
    }
}
