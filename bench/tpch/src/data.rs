//! The eight tables, as Parquet files.

use std::fs::{self, File};
use std::path::Path;
use std::sync::LazyLock;
use std::thread;

use anyhow::{Context, Result, ensure};
use arrow::record_batch::RecordBatchReader;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use tpchgen::distribution::Distributions;
use tpchgen::generators::{
    CustomerGenerator, LineItemGenerator, NationGenerator, OrderGenerator, PartGenerator, PartSuppGenerator,
    RegionGenerator, SupplierGenerator,
};
use tpchgen::text::TextPool;
use tpchgen_arrow::{
    CustomerArrow, LineItemArrow, NationArrow, OrderArrow, PartArrow, PartSuppArrow, RegionArrow, SupplierArrow,
};

/// The tables' names. Each is the file `NAME.parquet`.
pub const TABLES: [&str; 8] = ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"];

const ROW_GROUP_ROWS: usize = 128 * 1024;

/// Comments are cut from a pool of text. The specification's has 300 MiB, too slow to make for a quick test.
pub(crate) static SMALL_TEXT_POOL: LazyLock<TextPool> =
    LazyLock::new(|| TextPool::new(1 << 20, Distributions::static_default()));

/// Writes every table into `dir`, as Snappy-compressed Parquet.
///
/// From scale factor 1 up the rows are exactly dbgen's. Below it, where there are no official answers, only the
/// comment columns differ.
pub fn generate(dir: &Path, scale: f64) -> Result<()> {
    ensure!((0.001..=100_000.0).contains(&scale), "scale factor {scale} is not between 0.001 and 100000");
    let d = Distributions::static_default();
    let text = if scale < 1.0 { &*SMALL_TEXT_POOL } else { TextPool::get_or_init_default() };
    let tables: [Rows; 8] = [
        Box::new(CustomerArrow::new(CustomerGenerator::new_with_distributions_and_text_pool(scale, 1, 1, d, text))),
        Box::new(LineItemArrow::new(LineItemGenerator::new_with_distributions_and_text_pool(scale, 1, 1, d, text))),
        Box::new(NationArrow::new(NationGenerator::new_with_distributions_and_text_pool(d, text))),
        Box::new(OrderArrow::new(OrderGenerator::new_with_distributions_and_text_pool(scale, 1, 1, d, text))),
        Box::new(PartArrow::new(PartGenerator::new_with_distributions_and_text_pool(scale, 1, 1, d, text))),
        Box::new(PartSuppArrow::new(PartSuppGenerator::new_with_text_pool(scale, 1, 1, text))),
        Box::new(RegionArrow::new(RegionGenerator::new_with_distributions_and_text_pool(d, text))),
        Box::new(SupplierArrow::new(SupplierGenerator::new_with_distributions_and_text_pool(scale, 1, 1, d, text))),
    ];
    write_all(dir, TABLES.into_iter().zip(tables))
}

pub(crate) type Rows<'a> = Box<dyn RecordBatchReader + Send + 'a>;

/// Writes each table on a thread of its own.
pub(crate) fn write_all<'a>(dir: &Path, tables: impl IntoIterator<Item = (&'a str, Rows<'a>)>) -> Result<()> {
    fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
    thread::scope(|scope| {
        let writers: Vec<_> = tables
            .into_iter()
            .map(|(name, rows)| {
                let path = dir.join(format!("{name}.parquet"));
                scope.spawn(move || write(&path, rows).with_context(|| format!("cannot write {}", path.display())))
            })
            .collect();
        writers.into_iter().try_for_each(|writer| writer.join().expect("a table's writer does not panic"))
    })
}

fn write(path: &Path, rows: Rows) -> Result<()> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_max_row_group_row_count(Some(ROW_GROUP_ROWS))
        .build();
    // With no Arrow schema in them, the files tell an Arrow reader nothing that they do not tell Spark.
    let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(File::create(path)?, rows.schema(), options)?;
    for batch in rows {
        writer.write(&batch?)?;
    }
    writer.close()?;
    Ok(())
}
