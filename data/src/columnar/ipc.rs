//! Arrow IPC files, which are read whole: their columns need no decoding.

use std::fs::File;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_ipc::reader::FileReader;
use arrow_schema::{ArrowError, Fields};

use super::{ColumnarFile, Visit};
use crate::error::{Error, Result};

pub(crate) struct ArrowFile {
    fields: Fields,
    batches: Vec<RecordBatch>,
    lengths: Vec<usize>,
}

impl ColumnarFile for ArrowFile {
    fn open(path: &Path) -> Result<ArrowFile> {
        let unreadable =
            |cause: ArrowError| Error::damaged(path, format!("cannot read this as an Arrow IPC file: {cause}"));
        let file = File::open(path).map_err(|cause| Error::in_file(path, cause))?;
        let reader = FileReader::try_new(file, None).map_err(unreadable)?;
        let fields = reader.schema().fields().clone();
        let batches = reader.map(|batch| batch.map_err(unreadable)).collect::<Result<Vec<_>>>()?;
        Ok(ArrowFile { fields, lengths: batches.iter().map(RecordBatch::num_rows).collect(), batches })
    }

    fn fields(&self) -> &Fields {
        &self.fields
    }

    fn lengths(&self) -> &[usize] {
        &self.lengths
    }

    fn stated_missing(&self, position: usize, group: usize) -> Option<u64> {
        Some(self.batches[group].column(position).logical_null_count() as u64)
    }

    fn read(&self, position: usize, group: usize, visit: Visit<'_>) -> Result<()> {
        visit(self.batches[group].column(position))
    }
}
