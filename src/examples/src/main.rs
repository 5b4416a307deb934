//! Spark applications in Rust. They share one binary, and so one image.

mod pagerank;
mod pi;
mod word_count;

use std::path::PathBuf;

use clap::Parser;
use firesteel::SparkSession;

/// Runs an example on local[*], or with the settings in the file that SPARK_PROPERTIES_FILE names.
#[derive(Parser)]
enum Example {
    /// Estimate pi from points scattered over a square.
    Pi {
        #[arg(default_value_t = 10_000_000, value_parser = clap::value_parser!(i64).range(1..))]
        points: i64,
        /// How many tasks share the points
        #[arg(default_value_t = 16)]
        partitions: usize,
    },
    /// Print the ten most common words of text files.
    WordCount {
        /// A file, a folder or a pattern
        input: PathBuf,
    },
    /// Print the ten pages that rank highest.
    Pagerank {
        /// Text files with a link on each line: the numbers of two pages
        input: PathBuf,
        #[arg(default_value_t = 10)]
        iterations: u32,
    },
    /// Run tasks that do nothing, which shows what scheduling costs.
    EmptyTasks { tasks: usize },
}

fn main() -> anyhow::Result<()> {
    let example = Example::parse();
    // Executors run this same program, and stay in this call.
    let spark = SparkSession::builder().get_or_create()?;
    let sc = spark.spark_context();
    match example {
        Example::Pi { points, partitions } => pi::run(sc, points, partitions)?,
        Example::WordCount { input } => word_count::run(sc, &input)?,
        Example::Pagerank { input, iterations } => pagerank::run(sc, &input, iterations)?,
        Example::EmptyTasks { tasks } => println!("{} rows", sc.range(0..0, tasks).count()?),
    }
    Ok(())
}
