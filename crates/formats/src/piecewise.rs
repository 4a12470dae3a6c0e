//! Writes a cloud that is too large for memory, from consecutive pieces of it.

use crate::format::{Sink, Writer};
use crate::io_error::write_error;
use crate::spool::{PieceSource, Scratch};
use crate::values::{append, reserve};
use crate::{numpy, scan};
use octant_data::Dataset;
use octant_data::error::Result;

type PieceWriter = fn(&dyn PieceSource, Scratch, &mut dyn Sink) -> Result<Vec<String>>;

impl Writer {
    /// Whether [`Self::write_pieces`] holds only one piece at a time.
    pub fn streams(&self) -> bool {
        self.piece_writer().is_some()
    }

    /// Writes the same file as [`crate::write`] would for the joined pieces.
    pub fn write_pieces(&self, pieces: &dyn PieceSource, scratch: Scratch, out: &mut dyn Sink) -> Result<Vec<String>> {
        let Some(write) = self.piece_writer().filter(|_| pieces.piece_count() > 1) else {
            return crate::write(&joined(pieces)?, self, out);
        };
        let warnings = write(pieces, scratch, out)?;
        out.flush().map_err(write_error)?;
        Ok(warnings)
    }

    fn piece_writer(&self) -> Option<PieceWriter> {
        match self.extensions[0] {
            "las" => Some(scan::write_pieces::las),
            "laz" => Some(scan::write_pieces::laz),
            "copc.laz" => Some(scan::write_pieces::copc),
            "npz" => Some(numpy::write_pieces),
            _ => None,
        }
    }
}

fn joined(pieces: &dyn PieceSource) -> Result<Dataset> {
    let mut all = pieces.piece(0)?;
    for index in 1..pieces.piece_count() {
        let piece = pieces.piece(index)?;
        reserve(&mut all.position, piece.position.len() as u64)?;
        all.position.extend(piece.position);
        for (array, more) in all.attributes.iter_mut().zip(piece.attributes) {
            append(&mut array.values, more.values)?;
        }
    }
    Ok(Dataset::Points(all))
}
