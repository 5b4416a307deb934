//! Hadoop's framing of Snappy and LZ4, which is not that of their own tools.
//!
//! A file is a series of blocks. A block is its uncompressed length, and then compressed pieces until that length is
//! reached, each after its own length. Lengths are four bytes, big-endian.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Write};

/// Hadoop reads a piece into a buffer of 256 KiB.
const WRITTEN_PIECE_BYTES: usize = 128 << 10;
const MAX_PIECE_BYTES: usize = 16 << 20;

#[derive(Clone, Copy)]
pub(super) enum Algorithm {
    Snappy,
    Lz4,
}

pub(super) struct BlockReader<R> {
    input: BufReader<R>,
    algorithm: Algorithm,
    /// What the current block has still to give, after `piece`.
    pending: usize,
    piece: Cursor<Vec<u8>>,
}

impl<R: Read> BlockReader<R> {
    pub(super) fn new(input: R, algorithm: Algorithm) -> Self {
        Self { input: BufReader::new(input), algorithm, pending: 0, piece: Cursor::default() }
    }

    fn length(&mut self) -> io::Result<usize> {
        let mut bytes = [0; 4];
        self.input.read_exact(&mut bytes)?;
        Ok(u32::from_be_bytes(bytes) as usize)
    }

    fn next_piece(&mut self) -> io::Result<()> {
        let foreign = || io::Error::new(ErrorKind::InvalidData, "it is damaged, or does not have Hadoop's framing");
        let mut compressed =
            vec![0; Some(self.length()?).filter(|length| *length <= MAX_PIECE_BYTES).ok_or_else(foreign)?];
        self.input.read_exact(&mut compressed)?;
        let mut piece = vec![0; self.pending.min(MAX_PIECE_BYTES)];
        let length = match self.algorithm {
            Algorithm::Snappy => snap::raw::Decoder::new().decompress(&compressed, &mut piece).ok(),
            Algorithm::Lz4 => lz4_flex::block::decompress_into(&compressed, &mut piece).ok(),
        };
        piece.truncate(length.ok_or_else(foreign)?);
        self.pending -= piece.len();
        self.piece = Cursor::new(piece);
        Ok(())
    }
}

impl<R: Read> Read for BlockReader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.piece.fill_buf()?.is_empty() {
            if self.pending > 0 {
                self.next_piece()?;
            } else if self.input.fill_buf()?.is_empty() {
                break;
            } else {
                self.pending = self.length()?;
            }
        }
        self.piece.read(out)
    }
}

pub(super) struct BlockWriter<W> {
    pub(super) out: W,
    algorithm: Algorithm,
    is_empty: bool,
}

impl<W: Write> BlockWriter<W> {
    pub(super) fn new(out: W, algorithm: Algorithm) -> Self {
        Self { out, algorithm, is_empty: true }
    }

    pub(super) fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        for piece in bytes.chunks(WRITTEN_PIECE_BYTES) {
            let compressed = match self.algorithm {
                Algorithm::Snappy => snap::raw::Encoder::new().compress_vec(piece)?,
                Algorithm::Lz4 => lz4_flex::block::compress(piece),
            };
            self.out.write_all(
                [piece.len(), compressed.len()].map(|length| (length as u32).to_be_bytes()).as_flattened(),
            )?;
            self.out.write_all(&compressed)?;
            self.is_empty = false;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<W> {
        if self.is_empty {
            self.out.write_all(&[0; 4])?;
        }
        Ok(self.out)
    }
}
