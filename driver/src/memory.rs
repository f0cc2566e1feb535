//! The memory limit of a run, and which tables are streamed to keep within it.

use std::sync::LazyLock;

use bytesize::ByteSize;
use itertools::Itertools;
use rw_ir::{ColumnId, Program};
use sysinfo::{MemoryRefreshKind, System};

use crate::Session;

/// Decoding a table more often than this is avoided if there is room to hold it.
const MOST_STREAMED_SCANS: u64 = 3;

/// Four fifths of the memory of the machine, or of the cgroup if that has less. The rest is for the compiler, and for
/// whatever else is running.
pub(crate) fn default_limit() -> ByteSize {
    static LIMIT: LazyLock<ByteSize> = LazyLock::new(|| {
        let mut system = System::new();
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        match system.total_memory() {
            0 => ByteSize(u64::MAX),
            all => ByteSize(system.cgroup_limits().map_or(all, |group| group.total_memory.min(all)) / 5 * 4),
        }
    });
    *LIMIT
}

#[derive(Default)]
pub(crate) struct Streaming {
    pub columns: Vec<ColumnId>,
    /// A line on each large table, for `rw explain`.
    pub notes: Vec<String>,
}

impl Session<'_> {
    /// Whether the limit has room for the columns that a placed program reads out of order.
    pub(crate) fn can_hold_what_cannot_stream(&self, plan: &Program) -> bool {
        self.bytes(rw_lower::read_out_of_order(plan)) <= self.tables().budget().limit()
    }

    fn bytes(&self, columns: impl IntoIterator<Item = ColumnId>) -> usize {
        columns.into_iter().map(|column| self.tables().bytes(column)).fold(0, usize::saturating_add)
    }

    /// What a placed program streams if it is compiled for the tables at hand.
    pub(crate) fn streaming(&self, plan: &Program, is_compiled: bool) -> Streaming {
        let (tables, mut streaming) = (self.tables(), Streaming::default());
        for used in plan.columns().chunk_by(|a, b| a.table == b.table) {
            let bytes = self.bytes(used.iter().copied());
            if bytes <= tables.streaming_bytes() {
                continue;
            }
            let (table, out_of_order) = (used[0].table, rw_lower::read_out_of_order(plan));
            let is_repeated = rw_ir::scans(plan)[table.0 as usize].is_none_or(|scans| scans > MOST_STREAMED_SCANS);
            let obstacle = |column: &ColumnId| match column {
                _ if !tables.can_stream(*column) => Some("only columns of Parquet files stream, with their own types"),
                _ if !is_compiled => Some("the interpreter does not stream"),
                _ if out_of_order.contains(column) => Some("the plan reads rows out of order"),
                _ if is_repeated && bytes <= tables.budget().limit() / 3 * 2 => {
                    Some("the plan scans it many times, and it fits")
                }
                _ => None,
            };
            let (name, size) = (&plan.terms.schema(table).name, ByteSize(bytes as u64).display().si());
            let groups = used.iter().copied().into_group_map_by(obstacle);
            for (obstacle, columns) in groups.iter().sorted() {
                let names = columns.iter().map(|&column| format!("`{}`", plan.terms.column(column).name)).join(", ");
                let which = if groups.len() > 1 { format!("{names} of ") } else { String::new() };
                streaming.notes.push(match obstacle {
                    None => format!("streamed: {which}`{name}` ({size})"),
                    Some(obstacle) => format!("loaded whole: {which}`{name}` ({size}), because {obstacle}"),
                });
            }
            streaming.columns.extend(groups.get(&None).into_iter().flatten());
        }
        streaming
    }
}
