//! The share of points scattered over a square that fall inside its circle is a quarter of pi.

use firesteel::SparkContext;

pub fn run(sc: &SparkContext, points: i64, partitions: usize) -> firesteel::Result<()> {
    let hits = sc.range(0..points, partitions).map(|index| {
        let (x, y) = point(index);
        u64::from(x * x + y * y <= 1.0)
    });
    let inside = hits.reduce(|a, b| a + b)?.unwrap_or(0);
    println!("{inside} of {points} points are inside, so pi is roughly {:.5}", 4.0 * inside as f64 / points as f64);
    Ok(())
}

/// A point of the R2 sequence, which covers the square evenly. A task that is retried gets the same points.
fn point(index: i64) -> (f64, f64) {
    // Each step is a fraction of 2^64, so that wrapping around leaves the fractional part.
    let coordinate = |step: u64| f64::from(((index as u64).wrapping_mul(step) >> 32) as i32) / 2_147_483_648.0;
    (coordinate(0xc13f_a9a9_02a6_328f), coordinate(0x91e1_0da5_c79e_7b1d))
}
