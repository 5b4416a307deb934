//! Variance, covariance and what is made of them. The steps are Spark's, in its order, so that the last digits agree.

use std::sync::Arc;

use super::fold::{Fold, folding};
use super::udaf::{Aggregation, Aggregator, Builder};
use super::where_all_present;
use crate::error::Result;
use crate::functions::arithmetic::divide_by_zero;
use crate::functions::call::Call;
use crate::functions::function::{Function, Resolver};
use crate::functions::signature::{DOUBLE, NUMERIC};
use crate::functions::udf::Binding;
use crate::types::SparkType::Double;

pub(super) fn functions() -> Vec<Function> {
    let plain: Resolver = |call| call.returning(Double);
    let single = |names, it: Builder| Function::aggregate(names, &[DOUBLE], plain).aggregator(it);
    let pair = |names, it: Builder| Function::aggregate(names, &[DOUBLE, DOUBLE], plain).aggregator(it);
    let squares = |names, resolver| {
        Function::aggregate(names, &[DOUBLE, DOUBLE], resolver)
            .aggregator(|it| of::<3>(it, |[n, _, m2]| (n != 0.0).then_some((m2, 1.0, same))))
    };
    // The independent variable comes second.
    let line = |names, it: Builder| {
        let swapped: Resolver = |mut call| {
            call.args.swap(0, 1);
            call.returning(Double)
        };
        Function::aggregate(names, &[DOUBLE, DOUBLE], swapped).aggregator(it)
    };
    vec![
        single(&["stddev", "stddev_samp", "std"], |it| of::<3>(it, |[n, _, m2]| mean(m2, n, 1.0, f64::sqrt))),
        single(&["stddev_pop"], |it| of::<3>(it, |[n, _, m2]| mean(m2, n, 0.0, f64::sqrt))),
        single(&["variance", "var_samp"], |it| of::<3>(it, |[n, _, m2]| mean(m2, n, 1.0, same))),
        single(&["var_pop"], |it| of::<3>(it, |[n, _, m2]| mean(m2, n, 0.0, same))),
        single(&["skewness"], |it| {
            of::<4>(it, |[n, _, m2, m3]| (m2 != 0.0).then(|| (n.sqrt() * m3, (m2 * m2 * m2).sqrt(), same as _)))
        }),
        single(&["kurtosis"], |it| {
            of::<5>(it, |[n, _, m2, _, m4]| (m2 != 0.0).then_some((n * m4, m2 * m2, |ratio| ratio - 3.0)))
        }),
        pair(&["covar_pop"], |it| of_pairs::<false>(it, |[n, _, _, xy, ..]| mean(xy, n, 0.0, same))),
        pair(&["covar_samp"], |it| of_pairs::<false>(it, |[n, _, _, xy, ..]| mean(xy, n, 1.0, same))),
        pair(&["corr"], |it| {
            of_pairs::<false>(it, |[n, _, _, xy, xx, yy]| (n > 1.0).then_some((xy, (xx * yy).sqrt(), same)))
        }),
        Function::aggregate(&["regr_count"], &[NUMERIC, NUMERIC], |call| call.forward("count")).never_null(),
        Function::aggregate(&["regr_avgx"], &[NUMERIC, NUMERIC], |call| only(call, 1)?.forward("avg")),
        Function::aggregate(&["regr_avgy"], &[NUMERIC, NUMERIC], |call| only(call, 0)?.forward("avg")),
        squares(&["regr_sxx"], |call| only(call, 1)?.returning(Double)),
        squares(&["regr_syy"], |call| only(call, 0)?.returning(Double)),
        pair(&["regr_sxy"], |it| of_pairs::<false>(it, |[n, _, _, xy, ..]| (n != 0.0).then_some((xy, 1.0, same)))),
        pair(&["regr_r2"], |it| {
            of_pairs::<false>(it, |[_, _, _, xy, first, second]| match (first, second) {
                (_, 0.0) => None,
                (0.0, _) => Some((1.0, 1.0, same)),
                _ => Some((xy, (first * second).sqrt(), |corr| corr * corr)),
            })
        }),
        line(&["regr_slope"], |it| of_pairs::<true>(it, |[.., xy, xx, _]| (xx != 0.0).then_some((xy, xx, same)))),
        line(&["regr_intercept"], |it| {
            of_pairs::<true>(it, |[_, x, y, xy, xx, _]| (xx != 0.0).then_some((y - xy / xx * x, 1.0, same)))
        }),
    ]
}

/// The call on one of its arguments, which is NULL wherever either is.
fn only(mut call: Call, index: usize) -> Result<Call> {
    call.args = vec![where_all_present(&call, call.args[index].clone())?];
    Ok(call)
}

/// A dividend, a divisor, and what to do with their quotient. The division fails as `/` does.
type Quotient = (f64, f64, fn(f64) -> f64);

/// A statistic, from the state.
type Statistic<const N: usize> = fn([f64; N]) -> Option<Quotient>;

fn same(value: f64) -> f64 {
    value
}

fn mean(sum: f64, n: f64, lost: f64, then: fn(f64) -> f64) -> Option<Quotient> {
    (n != 0.0 && n != lost).then_some((sum, n - lost, then))
}

fn divided(quotient: Option<Quotient>, binding: &Binding) -> Result<Option<f64>> {
    match quotient {
        Some((_, 0.0, _)) => binding.fail(divide_by_zero),
        quotient => Ok(quotient.map(|(above, below, then)| then(above / below))),
    }
}

fn of<const N: usize>(call: &Arc<Aggregation>, statistic: Statistic<N>) -> Result<Box<dyn Aggregator>> {
    folding(call, Moments(statistic))
}

fn of_pairs<const LINE: bool>(call: &Arc<Aggregation>, statistic: Statistic<6>) -> Result<Box<dyn Aggregator>> {
    folding(call, CoMoments::<LINE>(statistic))
}

/// The state is the count, the mean, and the sums of the second and higher powers of distances from the mean.
#[derive(Clone, Copy)]
struct Moments<const N: usize>(Statistic<N>);

impl<const N: usize> Fold for Moments<N> {
    type Value = f64;
    type State = [f64; N];
    type Output = f64;
    const IS_ASSOCIATIVE: bool = false;

    #[inline]
    fn add(m: &mut [f64; N], value: f64) {
        m[0] += 1.0;
        let delta = value - m[1];
        let step = delta / m[0];
        m[1] += step;
        m[2] += delta * (delta - step);
        if N > 3 {
            m[3] = m[3] - 3.0 * step * m[2] + delta * (delta * delta - step * step);
        }
        if N > 4 {
            let (delta2, step2) = (delta * delta, step * step);
            m[4] = m[4] - 4.0 * step * m[3] - 6.0 * step2 * m[2] + delta * (delta * delta2 - step * step2);
        }
    }

    fn merge(m: &mut [f64; N], b: [f64; N]) {
        let a = *m;
        let (n1, n2, delta) = (a[0], b[0], b[1] - a[1]);
        let step = if n1 + n2 == 0.0 { 0.0 } else { delta / (n1 + n2) };
        (m[0], m[1], m[2]) = (n1 + n2, a[1] + step * n2, a[2] + b[2] + delta * step * n1 * n2);
        if N > 3 {
            m[3] = a[3] + b[3] + step * step * delta * n1 * n2 * (n1 - n2) + 3.0 * step * (n1 * b[2] - n2 * a[2]);
        }
        if N > 4 {
            m[4] = a[4]
                + b[4]
                + step * step * step * delta * n1 * n2 * (n1 * n1 - n1 * n2 + n2 * n2)
                + 6.0 * step * step * (n1 * n1 * b[2] + n2 * n2 * a[2])
                + 4.0 * step * (n1 * b[3] - n2 * a[3]);
        }
    }

    fn finish(self, state: [f64; N], binding: &Binding) -> Result<Option<f64>> {
        divided(self.0(state), binding)
    }
}

/// The state is the count, the means of x and y, and the sums of xy, xx and yy, as distances from the means. For a
/// regression `LINE`, xx is added up as [`Moments`] does it.
#[derive(Clone, Copy)]
struct CoMoments<const LINE: bool>(Statistic<6>);

impl<const LINE: bool> Fold for CoMoments<LINE> {
    type Value = (f64, f64);
    type State = [f64; 6];
    type Output = f64;
    const IS_ASSOCIATIVE: bool = false;

    #[inline]
    fn add([n, x_mean, y_mean, xy, xx, yy]: &mut [f64; 6], (x, y): (f64, f64)) {
        *n += 1.0;
        let (dx, dy) = (x - *x_mean, y - *y_mean);
        *x_mean += dx / *n;
        *y_mean += dy / *n;
        *xy += dx * (y - *y_mean);
        *xx += dx * if LINE { dx - dx / *n } else { x - *x_mean };
        *yy += dy * (y - *y_mean);
    }

    fn merge(a: &mut [f64; 6], b: [f64; 6]) {
        let (n1, n2, dx, dy) = (a[0], b[0], b[1] - a[1], b[2] - a[2]);
        let [x_step, y_step] = [dx, dy].map(|delta| if n1 + n2 == 0.0 { 0.0 } else { delta / (n1 + n2) });
        let sum = |at: usize, delta: f64, step: f64| a[at] + b[at] + delta * step * n1 * n2;
        *a = [
            n1 + n2,
            a[1] + x_step * n2,
            a[2] + y_step * n2,
            sum(3, dx, y_step),
            sum(4, dx, x_step),
            sum(5, dy, y_step),
        ];
    }

    fn finish(self, state: [f64; 6], binding: &Binding) -> Result<Option<f64>> {
        divided(self.0(state), binding)
    }
}
