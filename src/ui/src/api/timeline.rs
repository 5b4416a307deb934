//! When tasks ran in each slot of each executor, in a number of bars that does not grow with the tasks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::time::Duration;

use axum::response::Response;
use firesteel_core::status::{State, TaskData};
use serde_json::{Value, json};

use super::json::{exact_millis, reply, since_epoch};
use super::request::{Params, Result};
use super::{View, executors, jobs, tasks};

/// There are no more bars than this, and two for each slot.
const MAX_BARS: usize = 5000;

/// One task, or several that followed each other in a slot. Times are since the epoch.
struct Bar<'a> {
    start: Duration,
    end: Duration,
    /// The first of them that failed, or else the first.
    task: &'a TaskData,
    count: usize,
}

pub(super) fn answer(view: &View, params: &Params) -> Result<Response> {
    let micros = |text: &str| Some(text.parse::<f64>().ok()? * 1e3).filter(|it| it.is_finite() && *it >= 0.0);
    let read = |text: &str| micros(text).map(|micros| Duration::from_micros(micros.round() as u64));
    let time = |name| params.first(name, "milliseconds since 1970", read);
    let (from, to, stages) = (time("from")?, time("to")?, jobs::chosen_stages(view, params)?);
    let all = view.store.tasks();
    let chosen = all.iter().filter(|task| stages.as_ref().is_none_or(|stages| stages.contains(&task.task.stage)));
    let bars = chosen.map(|task| {
        let start = since_epoch(task.started);
        Bar { start, end: start.saturating_add(task.duration(view.now)), task, count: 1 }
    });
    let is_within = |bar: &Bar| from.is_none_or(|from| bar.end >= from) && to.is_none_or(|to| bar.start <= to);
    let mut bars = Vec::from_iter(bars.filter(is_within));
    bars.sort_by_key(|bar| bar.start);
    let (count, now) = (bars.len(), since_epoch(view.now));
    let from = from.or(bars.first().map(|bar| bar.start)).unwrap_or(now);
    let to = to.or(bars.iter().map(|bar| bar.end).max()).unwrap_or(now).max(from);

    let mut by_executor = BTreeMap::<_, Vec<_>>::new();
    for bar in bars {
        let executor = &bar.task.task.executor;
        by_executor.entry((executors::rank(executor), executor)).or_default().push(bar);
    }
    let by_executor = Vec::from_iter(by_executor.into_iter().map(|((_, id), bars)| (id, into_slots(bars))));
    // After merging, any two neighbours span more than this.
    let slots: usize = by_executor.iter().map(|(_, slots)| slots.len()).sum();
    let width = (count > MAX_BARS).then(|| (to - from) / (MAX_BARS / (2 * slots)).max(1) as u32);
    let executors = by_executor.into_iter().map(|(id, mut slots)| {
        if let Some(width) = width {
            slots.iter_mut().for_each(|bars| merge(bars, width));
        }
        let bars = slots.iter().enumerate().flat_map(|(slot, bars)| bars.iter().map(move |bar| describe(bar, slot)));
        json!({ "id": id, "slots": slots.len(), "bars": Vec::from_iter(bars) })
    });
    let executors = Vec::from_iter(executors);
    reply(json!({ "from": exact_millis(from), "to": exact_millis(to), "tasks": count, "executors": executors }))
}

/// Gives each bar, in the order of their starts, the first slot that is free by then.
fn into_slots(bars: Vec<Bar>) -> Vec<Vec<Bar>> {
    let (mut slots, mut busy, mut free) = (Vec::new(), BinaryHeap::new(), BinaryHeap::new());
    for bar in bars {
        while let Some(&Reverse((end, slot))) = busy.peek()
            && end <= bar.start
        {
            busy.pop();
            free.push(Reverse(slot));
        }
        let Reverse(slot) = free.pop().unwrap_or_else(|| {
            slots.push(Vec::new());
            Reverse(slots.len() - 1)
        });
        busy.push(Reverse((bar.end, slot)));
        slots[slot].push(bar);
    }
    slots
}

/// Makes one bar of neighbours that together span no more than `width`.
fn merge(bars: &mut Vec<Bar>, width: Duration) {
    bars.dedup_by(|next, bar| {
        let fits = next.end - bar.start <= width;
        if fits {
            (bar.end, bar.count) = (next.end, bar.count + 1);
            if next.task.state() == State::Failed && bar.task.state() != State::Failed {
                bar.task = next.task;
            }
        }
        fits
    });
}

fn describe(&Bar { start, end, task, count }: &Bar, slot: usize) -> Value {
    json!({
        "start": exact_millis(start),
        "end": exact_millis(end),
        "slot": slot,
        "status": tasks::status(task.state()),
        "stage": task.task.stage.stage,
        "attempt": task.task.stage.attempt,
        "task": task.task.id,
        "count": count,
    })
}
