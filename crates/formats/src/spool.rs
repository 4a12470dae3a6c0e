//! What writing in bounded memory needs: append-only storage for intermediate data, which is in memory or in a temporary
//! file, and a source of pieces.

use crate::values::reserve;
use octant_data::error::Result;

/// About how many bytes are read from a spool at a time.
const BLOCK_BYTES: usize = 1 << 20;

pub trait Spool {
    fn size(&self) -> u64;

    fn append(&mut self, bytes: &[u8]) -> Result<()>;

    fn read_at(&self, start: u64, bytes: &mut [u8]) -> Result<()>;

    fn into_bytes(self: Box<Self>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        reserve(&mut bytes, self.size())?;
        bytes.resize(self.size() as usize, 0);
        self.read_at(0, &mut bytes)?;
        Ok(bytes)
    }

    /// Passes all the bytes to `visit` in order, in blocks of whole records.
    fn read_blocks(&self, record_length: usize, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let step = BLOCK_BYTES.next_multiple_of(record_length);
        let mut block = Vec::new();
        for start in (0..self.size()).step_by(step) {
            block.resize((self.size() - start).min(step as u64) as usize, 0);
            self.read_at(start, &mut block)?;
            visit(&block)?;
        }
        Ok(())
    }
}

impl Spool for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        if self.capacity() - self.len() < bytes.len() {
            reserve(self, bytes.len().max(self.len() / 4) as u64)?;
        }
        self.extend_from_slice(bytes);
        Ok(())
    }

    fn read_at(&self, start: u64, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&self[start as usize..][..bytes.len()]);
        Ok(())
    }

    fn into_bytes(self: Box<Self>) -> Result<Vec<u8>> {
        Ok(*self)
    }
}

/// Where intermediate data goes.
#[derive(Clone, Copy)]
pub struct Scratch<'a> {
    pub new_spool: &'a dyn Fn() -> Result<Box<dyn Spool>>,
    /// How many bytes of a spool may be taken into memory at once.
    pub memory: u64,
}

impl Scratch<'static> {
    pub const IN_MEMORY: Self = Self { new_spool: &|| Ok(Box::new(Vec::new())), memory: u64::MAX };
}

/// A cloud as consecutive pieces, which can be read again. All have the same attributes, and there is at least one.
#[cfg(not(target_arch = "wasm32"))]
pub trait PieceSource {
    fn piece_count(&self) -> usize;

    fn piece(&self, index: usize) -> Result<octant_data::Points>;

    /// Whether all the points come from records with the fields and the lattice that the pieces state.
    fn is_as_stored(&self) -> bool;
}
