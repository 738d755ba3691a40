//! The outside of a snapshot: a mark, the format, two parts, and a hash of all that.

use super::damaged;
use crate::{Error, Result, limits};

const MARK: &[u8; 8] = b"turnstat";
/// The newest format that this release reads.
const FORMAT: u32 = 1;
const SIZE: &str = "a snapshot's size in bytes";

pub(super) fn seal(json: &[u8], numbers: &[u8]) -> Result<Vec<u8>> {
    let header = [&MARK[..], &FORMAT.to_le_bytes(), &(json.len() as u32).to_le_bytes()].concat();
    let size = header.len() + json.len() + numbers.len() + blake3::OUT_LEN;
    limits::check(SIZE, size, limits::SNAPSHOT_BYTES)?;
    let mut bytes = Vec::with_capacity(size);
    [&header, json, numbers].into_iter().for_each(|part| bytes.extend_from_slice(part));
    bytes.extend(*blake3::hash(&bytes).as_bytes());
    Ok(bytes)
}

/// The JSON, and the numbers after it.
pub(super) fn open(bytes: &[u8]) -> Result<(&[u8], &[u8])> {
    limits::check(SIZE, bytes.len(), limits::SNAPSHOT_BYTES)?;
    let rest = (bytes.strip_prefix(MARK))
        .ok_or_else(|| Error::Snapshot("these bytes are not a turnstate snapshot".into()))?;
    let short = || damaged("it is cut short");
    let (format, rest) = rest.split_first_chunk().ok_or_else(short)?;
    // A newer format may change all that follows, so it is checked first.
    let format = u32::from_le_bytes(*format);
    if format != FORMAT {
        return Err(Error::Snapshot(format!(
            "the snapshot has format {format}, and this release reads {FORMAT}: upgrade turnstate"
        )));
    }
    let (length, rest) = rest.split_first_chunk().ok_or_else(short)?;
    let (parts, hash) = rest.split_last_chunk::<{ blake3::OUT_LEN }>().ok_or_else(short)?;
    if blake3::hash(&bytes[..bytes.len() - hash.len()]) != *hash {
        return Err(damaged("it was cut short or changed"));
    }
    parts.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or_else(short)
}
