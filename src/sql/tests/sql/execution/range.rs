//! `range`.

use super::*;

#[test]
fn range_gives_each_number_once_however_it_is_sliced() {
    let session = session(THREADS, &[]);
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..60 {
        let scale = [1, i64::MAX / 20][rng.usize(..2)];
        let (start, end, step) =
            (rng.i64(-20..=20) * scale, rng.i64(-20..=20) * scale, [-7, -1, 1, 3][rng.usize(..4)] * scale);
        let numbers = std::iter::successors(Some(start), |id| id.checked_add(step));
        let expected: Vec<_> =
            numbers.take_while(|&id| if step > 0 { id < end } else { id > end }).map(|id| id.to_string()).collect();
        let sql = format!("SELECT * FROM range({start}, {end}, {step}, {})", rng.u8(1..9));
        assert_eq!(rows(&session, &sql), expected, "{sql}");
    }
}
