//! The bytes of an entry: a checksum of the rest, the key, and each file after its length.

use twox_hash::XxHash3_128;

pub(crate) fn encode(key: u128, files: &[Vec<u8>]) -> Vec<u8> {
    let mut body = key.to_le_bytes().to_vec();
    for file in files {
        body.extend(file.len().to_le_bytes());
        body.extend(file);
    }
    [&XxHash3_128::oneshot(&body).to_le_bytes()[..], &body].concat()
}

pub(crate) fn decode(key: u128, entry: &[u8]) -> Option<Vec<Vec<u8>>> {
    let (checksum, body) = entry.split_first_chunk()?;
    let mut rest =
        body.strip_prefix(&key.to_le_bytes()).filter(|_| *checksum == XxHash3_128::oneshot(body).to_le_bytes())?;
    let mut files = Vec::new();
    while let Some((length, after)) = rest.split_first_chunk() {
        rest = after;
        files.push(rest.split_off(..usize::from_le_bytes(*length))?.to_vec());
    }
    Some(files)
}
