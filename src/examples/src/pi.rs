//! The share of random points in a square that fall inside its circle is a quarter of pi.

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

/// The point with this index, from the SplitMix64 generator. A task that is retried draws the same points.
fn point(index: i64) -> (f64, f64) {
    let mut bits = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^= bits >> 31;
    let coordinate = |bits: i32| f64::from(bits) / 2_147_483_648.0;
    (coordinate((bits >> 32) as i32), coordinate(bits as i32))
}
