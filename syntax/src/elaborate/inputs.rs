//! An input as a list of records, with its lists and structs put together from their scalar columns.

use rw_ir::{ColumnId, Name, Nesting, Op, Prim, Schema, TableId, TermId, Type};

use super::Elaborator;

impl Elaborator<'_> {
    pub(super) fn input(&mut self, schema: Schema) -> TermId {
        let (name, width) = (schema.name.clone(), schema.columns.len() as u32);
        let table = self.terms.declare_table(schema);
        let rows = self.terms.add(Op::Rows(table), &[]);
        let var = self.terms.fresh_index(rows, &name.chars().take(1).collect::<String>());
        let row = self.terms.var(var);
        let (mut next, mut fields) = (ColumnId { table, position: 0 }, Vec::new());
        while next.position < width {
            let name = self.terms.column(next).name.clone();
            fields.extend(self.stored(&mut next, row).map(|value| (name, value)));
        }
        let record = self.stored_record(fields);
        let list = self.terms.build(var, record);
        self.terms.name_term(list, name);
        list
    }

    /// The value in a row whose columns begin at `next`, which moves past them. A hidden one has no value.
    fn stored(&mut self, next: &mut ColumnId, row: TermId) -> Option<TermId> {
        let column = *next;
        next.position += 1;
        let cell = self.terms.add(Op::Cell(column), &[row]);
        let is_optional = matches!(self.terms.ty(cell), Type::Optional(_));
        let value = match self.terms.column(column).nesting.clone() {
            Nesting::Scalar => return Some(cell),
            Nesting::Hidden => return None,
            Nesting::Record(names) => {
                let fields = names.iter().filter_map(|name| Some((name.clone(), self.stored(next, row)?))).collect();
                self.stored_record(fields)
            }
            Nesting::List => {
                let start = self.terms.add(Op::Cell(*next), &[row]);
                next.position += 1;
                let length = if is_optional { self.terms.add(Op::Unwrap, &[cell]) } else { cell };
                let elements = self.terms.declare_table(self.host.elements(column)?);
                self.stored_list(elements, start, length)?
            }
        };
        if !is_optional {
            return Some(value);
        }
        let (is_there, some) = (self.terms.add(Op::IsSome, &[cell]), self.terms.add(Op::Some, &[value]));
        let null = self.terms.zero(self.ty(some));
        Some(self.terms.if_else(is_there, some, null))
    }

    fn stored_record(&mut self, fields: Vec<(Name, TermId)>) -> TermId {
        let (names, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        self.terms.add(Op::Record(names.into()), &values)
    }

    fn stored_list(&mut self, table: TableId, start: TermId, length: TermId) -> Option<TermId> {
        let var = self.terms.fresh_index(length, "i");
        let offset = self.terms.var(var);
        let row = self.terms.prim(Prim::Add, &[start, offset]);
        let element = self.stored(&mut ColumnId { table, position: 0 }, row)?;
        Some(self.terms.build(var, element))
    }
}
