//! TPC-H for scripts: writes the data, prints the SQL and checks results.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use firesteel_tpch::{Parameters, QUERIES, check, generate, generate_tpcds, query, views};

/// TPC-H data, queries and official answers.
#[derive(Parser)]
enum Command {
    /// Write the eight tables into DIR as Parquet files.
    Generate {
        dir: PathBuf,
        /// The scale factor.
        #[arg(long, default_value_t = 1.0)]
        scale: f64,
    },
    /// Write the 24 tables of TPC-DS into DIR as Parquet files.
    GenerateTpcds {
        dir: PathBuf,
        /// The scale factor.
        #[arg(long, default_value_t = 1.0)]
        scale: f64,
    },
    /// Print a Spark SQL script: a view of each table in DIR, then the queries. Each statement ends with ";\n".
    Script {
        dir: PathBuf,
        /// The scale factor of the data.
        #[arg(long, default_value_t = 1.0)]
        scale: f64,
        /// Draw the parameters with this seed. Without one they are those of the official answers.
        #[arg(long)]
        seed: Option<u64>,
        /// Only these queries, by number.
        #[arg(long, value_delimiter = ',')]
        queries: Vec<usize>,
    },
    /// Check a script's output at scale factor 1: CSV results on stdin, with an empty line between them.
    Check {
        /// The queries that the script ran, if not all.
        #[arg(long, value_delimiter = ',')]
        queries: Vec<usize>,
    },
}

fn main() -> Result<()> {
    let or_all = |queries: Vec<usize>| if queries.is_empty() { QUERIES.collect() } else { queries };
    match Command::parse() {
        Command::Generate { dir, scale } => generate(&dir, scale),
        Command::GenerateTpcds { dir, scale } => generate_tpcds(&dir, scale),
        Command::Script { dir, scale, seed, queries } => {
            let parameters = seed.map_or(Parameters::Validation, Parameters::Drawn);
            let queries = or_all(queries).into_iter().map(|number| query(number, scale, parameters));
            let queries = queries.collect::<Result<Vec<_>>>()?;
            for statement in views(&dir).iter().chain(&queries) {
                writeln!(io::stdout(), "{statement};")?;
            }
            Ok(())
        }
        Command::Check { queries } => check_output(&or_all(queries)),
    }
}

fn check_output(queries: &[usize]) -> Result<()> {
    let output = io::read_to_string(io::stdin()).context("cannot read stdin")?.replace("\r\n", "\n");
    let results: Vec<&str> = output.split("\n\n").filter(|result| !result.trim().is_empty()).collect();
    ensure!(results.len() == queries.len(), "stdin holds {} results, not {}", results.len(), queries.len());
    let wrong: Vec<String> =
        queries.iter().zip(results).filter_map(|(&n, csv)| check(n, csv).err()).map(|e| format!("{e:#}")).collect();
    ensure!(wrong.is_empty(), "{} of {} answers are wrong:\n{}", wrong.len(), queries.len(), wrong.join("\n"));
    writeln!(io::stdout(), "{} results match the official answers", queries.len())?;
    Ok(())
}
