//! Writes a stream of point records as a LAS, LAZ or COPC file. The header is completed at the end.

use std::io::SeekFrom;

use laz::laszip::{ChunkTable, ChunkTableEntry};

use super::compression::LazCompressor;
use super::tally::RecordTally;
use super::write_copc::{Hierarchy, write_nodes};
use super::write_header::LasEnvelope;
use super::write_octree::{OctreeLimits, SampledOctree};
use super::write_plan::LasWritePlan;
use crate::format::Sink;
use crate::io_error::write_error;
use crate::parallel::map_in_order;
use crate::spool::{Scratch, Spool};
use octant_data::error::Result;
use octant_data::{Lattice, Points};

/// How many bytes of records are gathered at most, so that their chunks can be compressed side by side.
const MAX_PENDING_BYTES: u64 = if cfg!(target_arch = "wasm32") { 1 << 20 } else { 128 << 20 };

#[derive(Clone, Copy)]
pub enum Storage {
    Las,
    Laz,
    Copc(OctreeLimits),
}

enum Body {
    Plain,
    Chunks { compressor: LazCompressor, pending: Vec<u8>, table: ChunkTable },
    Octree { compressor: LazCompressor, records: Box<dyn Spool>, limits: OctreeLimits },
}

pub struct LasFileWriter<'a> {
    envelope: LasEnvelope,
    tally: RecordTally,
    body: Body,
    scratch: Scratch<'a>,
}

impl<'a> LasFileWriter<'a> {
    /// `points` supplies the metadata. None of its points is written.
    pub fn begin(
        points: &Points,
        plan: &LasWritePlan,
        lattice: Lattice,
        storage: Storage,
        scratch: Scratch<'a>,
        out: &mut dyn Sink,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let compressor = || LazCompressor::new(plan.format, plan.record_length, plan.is_for_copc);
        let body = match storage {
            Storage::Las => Body::Plain,
            Storage::Laz => Body::Chunks { compressor: compressor()?, pending: Vec::new(), table: Default::default() },
            Storage::Copc(limits) => {
                Body::Octree { compressor: compressor()?, records: (scratch.new_spool)()?, limits }
            }
        };
        let compressor = match &body {
            Body::Plain => None,
            Body::Chunks { compressor, .. } | Body::Octree { compressor, .. } => Some(compressor),
        };
        let envelope = LasEnvelope::new(points, plan, lattice, compressor, warnings)?;
        out.write_all(&envelope.before_points).map_err(write_error)?;
        if compressor.is_some() {
            // This is the room for the offset of the table of chunks.
            out.write_all(&[0; 8]).map_err(write_error)?;
        }
        Ok(Self { envelope, tally: RecordTally::EMPTY, body, scratch })
    }

    pub fn add(&mut self, records: &[u8], out: &mut dyn Sink) -> Result<()> {
        let record_length = self.envelope.record_length;
        self.tally.add(records, self.envelope.format, record_length);
        match &mut self.body {
            Body::Plain => out.write_all(records).map_err(write_error),
            Body::Octree { records: spool, .. } => spool.append(records),
            Body::Chunks { compressor, pending, table } => {
                pending.extend_from_slice(records);
                if pending.len() as u64 >= self.scratch.memory.min(MAX_PENDING_BYTES) {
                    let whole_chunks = pending.len() - pending.len() % (compressor.chunk_size() * record_length);
                    write_chunks(&pending[..whole_chunks], record_length, compressor, table, out)?;
                    pending.drain(..whole_chunks);
                }
                Ok(())
            }
        }
    }

    pub fn finish(self, out: &mut dyn Sink, warnings: &mut Vec<String>) -> Result<()> {
        let Self { mut envelope, tally, body, scratch } = self;
        let table_offset = match body {
            Body::Plain => None,
            Body::Chunks { compressor, pending, mut table } => {
                write_chunks(&pending, envelope.record_length, &compressor, &mut table, out)?;
                Some(write_table(&table, &compressor, out)?)
            }
            Body::Octree { compressor, records, limits } => {
                let bounds = tally.bounds(&envelope.lattice);
                let octree = SampledOctree::new(bounds, envelope.lattice, envelope.record_length, limits);
                let nodes = write_nodes(&octree, records, &compressor, scratch, out)?;
                if nodes.len() > 1 {
                    warnings.push("COPC stores points by the nodes of its octree, so their order changes".to_owned());
                }
                let mut table = ChunkTable::default();
                for node in &nodes {
                    table.push(ChunkTableEntry { point_count: node.count as u64, byte_count: node.bytes as u64 });
                }
                let table_offset = write_table(&table, &compressor, out)?;
                let hierarchy = Hierarchy::new(&nodes, out.stream_position().map_err(write_error)?);
                envelope.set_copc_info(&hierarchy.info(&octree, tally.times()));
                envelope.after_points.insert(0, hierarchy.record);
                Some(table_offset)
            }
        };
        envelope.complete(&tally, out.stream_position().map_err(write_error)?)?;
        envelope.after_points.iter().try_for_each(|record| out.write_all(&record.bytes)).map_err(write_error)?;
        envelope.before_points.extend(table_offset.into_iter().flat_map(u64::to_le_bytes));
        out.rewind().and_then(|()| out.write_all(&envelope.before_points)).map_err(write_error)?;
        out.seek(SeekFrom::End(0)).map(drop).map_err(write_error)
    }
}

fn write_chunks(
    records: &[u8],
    record_length: usize,
    compressor: &LazCompressor,
    table: &mut ChunkTable,
    out: &mut dyn Sink,
) -> Result<()> {
    let mut chunks = records.chunks(compressor.chunk_size() * record_length).map(Ok);
    map_in_order(&mut chunks, &|records| compressor.chunk(records), &mut |chunk| {
        table.push(ChunkTableEntry { point_count: compressor.chunk_size() as u64, byte_count: chunk.len() as u64 });
        out.write_all(&chunk).map_err(write_error)
    })
}

/// Returns the table's offset.
fn write_table(table: &ChunkTable, compressor: &LazCompressor, out: &mut dyn Sink) -> Result<u64> {
    let offset = out.stream_position().map_err(write_error)?;
    out.write_all(&compressor.table(table)?).map_err(write_error)?;
    Ok(offset)
}
