//! Arrow IPC files and streams, which are read whole: their columns need no decoding.

use std::fs::{self, File};
use std::io::{BufReader, Cursor, Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::Path;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, Fields};

use super::{ColumnarFile, Visit, wide_ints};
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
        let is_stream = bytes_at(&file, 0) == Some(MESSAGE_START);
        // A stream that is cut between two batches would pass for a shorter one.
        if is_stream && bytes_at(&file, length.saturating_sub(STREAM_END.len() as u64)) != Some(STREAM_END) {
            return Err(Error::damaged(path, "this Arrow stream lacks the mark of its end"));
        }
        let reader = reader(file, is_stream).or_else(|cause| {
            match fs::read(path).ok().and_then(|bytes| wide_ints::relabelled(bytes, is_stream)) {
                Some(bytes) => reader(Cursor::new(bytes), is_stream),
                None => Err(cause),
            }
        });
        let reader = reader.map_err(unreadable)?;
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

fn reader(
    source: impl Read + Seek + 'static,
    is_stream: bool,
) -> std::result::Result<Box<dyn RecordBatchReader>, ArrowError> {
    Ok(match is_stream {
        true => Box::new(StreamReader::try_new(BufReader::new(source), None)?),
        false => Box::new(FileReader::try_new(source, None)?),
    })
}

fn bytes_at<const N: usize>(file: &File, offset: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
}
