//! Arrow IPC files and streams, which are read whole: their columns need no decoding.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, Fields};

use super::{ColumnarFile, Visit};
use crate::error::{Error, Result};

/// How each message of a stream starts, and the empty message that ends it.
const MESSAGE_START: [u8; 4] = [0xff; 4];
const STREAM_END: [u8; 8] = [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];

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
        let length = file.metadata().map_err(|cause| Error::in_file(path, cause))?.len();
        let reader: Box<dyn RecordBatchReader> = if bytes_at(&file, 0) != Some(MESSAGE_START) {
            Box::new(FileReader::try_new(file, None).map_err(unreadable)?)
        } else if bytes_at(&file, length.saturating_sub(STREAM_END.len() as u64)) == Some(STREAM_END) {
            Box::new(StreamReader::try_new_buffered(file, None).map_err(unreadable)?)
        } else {
            // A stream that is cut between two batches would pass for a shorter one.
            return Err(Error::damaged(path, "this Arrow stream lacks the mark of its end"));
        };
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

fn bytes_at<const N: usize>(file: &File, offset: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
}
