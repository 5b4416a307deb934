//! Compression, in the framing of the Java libraries that Spark uses.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::str::FromStr;

use firesteel_core::CompressionCodec;
use twox_hash::XxHash32;

/// Spark's default for lz4 and snappy.
const BLOCK: usize = 32 << 10;
/// The most that lz4-java allows. A longer block is taken for damage.
const MAX_BLOCK: usize = 32 << 20;

const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];
const LZ4_MAGIC: &[u8] = b"LZ4Block";
const LZ4_RAW: u8 = 0x10;
const LZ4_COMPRESSED: u8 = 0x20;
/// The size of a block, as a power of two above 1 KiB.
const LZ4_LEVEL: u8 = BLOCK.ilog2() as u8 - 10;
/// The magic, the version and the least version that can read it.
const SNAPPY_HEADER: &[u8] = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01";

/// How a log's files are compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    None,
    Zstd,
    Lz4,
    Snappy,
}

impl FromStr for Codec {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.parse() {
            Ok(CompressionCodec::Zstd) => Ok(Self::Zstd),
            Ok(CompressionCodec::Lz4) => Ok(Self::Lz4),
            Ok(CompressionCodec::Snappy) => Ok(Self::Snappy),
            Err(_) if name.eq_ignore_ascii_case("none") => Ok(Self::None),
            Err(_) => Err("must be zstd, lz4, snappy or none"),
        }
    }
}

impl Codec {
    pub(super) fn extension(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Zstd => ".zstd",
            Self::Lz4 => ".lz4",
            Self::Snappy => ".snappy",
        }
    }

    /// What a file begins with.
    pub(super) fn header(self) -> &'static [u8] {
        if self == Self::Snappy { SNAPPY_HEADER } else { &[] }
    }

    /// The next piece of a file. It is whole in itself, so the file can be read to its end whenever the driver dies.
    pub(super) fn compress(self, lines: &[u8]) -> io::Result<Vec<u8>> {
        Ok(match self {
            Self::None => lines.to_vec(),
            Self::Zstd => zstd::bulk::compress(lines, 1)?,
            Self::Lz4 => lines.chunks(BLOCK).map(lz4_block).collect::<Vec<_>>().concat(),
            Self::Snappy => lines.chunks(BLOCK).map(snappy_block).collect::<io::Result<Vec<_>>>()?.concat(),
        })
    }

    pub(super) fn decompress<'a>(self, file: impl Read + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
        let file = BufReader::with_capacity(2 * BLOCK, file);
        Ok(match self {
            Self::None => Box::new(file),
            Self::Zstd => Box::new(BufReader::with_capacity(2 * BLOCK, zstd::Decoder::with_buffer(file)?)),
            Self::Lz4 => Box::new(BufReader::new(Blocks { file, read_block: read_lz4, block: io::Cursor::default() })),
            Self::Snappy => {
                Box::new(BufReader::new(Blocks { file, read_block: read_snappy, block: io::Cursor::default() }))
            }
        })
    }

    /// The first place in bytes from the middle of a file at which reading may be able to begin.
    pub(super) fn first_piece(self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::None => Some(0),
            Self::Zstd => memchr::memmem::find(bytes, ZSTD_MAGIC),
            Self::Lz4 => memchr::memmem::find(bytes, LZ4_MAGIC),
            Self::Snappy => None,
        }
    }
}

fn lz4_checksum(block: &[u8]) -> u32 {
    XxHash32::oneshot(0x9747_b28c, block) & 0x0fff_ffff
}

fn lz4_block(block: &[u8]) -> Vec<u8> {
    let compressed = lz4_flex::compress(block);
    let numbers = [compressed.len() as u32, block.len() as u32, lz4_checksum(block)].map(u32::to_le_bytes);
    [LZ4_MAGIC, &[LZ4_COMPRESSED | LZ4_LEVEL], numbers.as_flattened(), &compressed].concat()
}

fn read_lz4(file: &mut dyn Read) -> io::Result<Vec<u8>> {
    let (magic, [token]) = (read_array::<8>(file)?, read_array(file)?);
    let mut number = || read_array(file).map(u32::from_le_bytes);
    let (stored, length, checksum) = (number()?, number()? as usize, number()?);
    if magic != LZ4_MAGIC || length > MAX_BLOCK {
        return Err(damaged("it is not lz4"));
    }
    let stored = read_stored(file, stored)?;
    let block =
        if token & 0xf0 == LZ4_RAW { stored } else { lz4_flex::decompress(&stored, length).map_err(damaged)? };
    if block.is_empty() || lz4_checksum(&block) == checksum { Ok(block) } else { Err(damaged("a checksum is wrong")) }
}

fn snappy_block(block: &[u8]) -> io::Result<Vec<u8>> {
    let compressed = snap::raw::Encoder::new().compress_vec(block)?;
    Ok([&(compressed.len() as u32).to_be_bytes()[..], &compressed].concat())
}

fn read_snappy(file: &mut dyn Read) -> io::Result<Vec<u8>> {
    let length = read_array(file)?;
    if SNAPPY_HEADER.starts_with(&length) {
        return read_array::<{ SNAPPY_HEADER.len() - 4 }>(file).map(|_| Vec::new());
    }
    let stored = read_stored(file, u32::from_be_bytes(length))?;
    if snap::raw::decompress_len(&stored)? > MAX_BLOCK {
        return Err(damaged("it is not snappy"));
    }
    Ok(snap::raw::Decoder::new().decompress_vec(&stored)?)
}

fn read_array<const N: usize>(file: &mut dyn Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}

fn read_stored(file: &mut dyn Read, length: u32) -> io::Result<Vec<u8>> {
    if length as usize > MAX_BLOCK {
        return Err(damaged("a block is too long"));
    }
    let mut bytes = vec![0; length as usize];
    file.read_exact(&mut bytes).map(|()| bytes)
}

fn damaged(cause: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.to_string())
}

/// The contents of a file of blocks.
struct Blocks<R> {
    file: R,
    read_block: fn(&mut dyn Read) -> io::Result<Vec<u8>>,
    block: io::Cursor<Vec<u8>>,
}

impl<R: BufRead> Read for Blocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.fill_buf()?.is_empty() && !self.file.fill_buf()?.is_empty() {
            self.block = io::Cursor::new((self.read_block)(&mut self.file)?);
        }
        self.block.read(buffer)
    }
}
