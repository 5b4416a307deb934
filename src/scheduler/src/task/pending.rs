//! A task set's tasks that wait for a slot, and delay scheduling.
//!
//! A task is listed under each location that it prefers. The locations that may have both a task and a free slot are
//! kept in a queue, so that finding a match looks at no other executor or task. An entry whose task was launched
//! through another list stays where it is until it is met.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::exclusion::FailureHistory;
use super::executors::{Change, Executor, Executors};
use crate::locality::Preference;
use crate::{TaskLocality, TaskLocation};

/// The levels of locality that are waited for: a preferred executor, and then a preferred host.
const LEVELS: usize = 2;
const PROCESS: usize = 0;
const NODE: usize = 1;

/// How long each level is waited for.
pub(super) type Waits = [Duration; LEVELS];

fn level_of(location: &TaskLocation) -> usize {
    if matches!(location, TaskLocation::Executor(_)) { PROCESS } else { NODE }
}

#[derive(Clone, Debug, Default)]
struct Task {
    is_pending: bool,
    worth_waiting: bool,
    /// The levels that it is pending for, and that some usable executor could give it.
    wants: [bool; LEVELS],
    /// Its preferences, as a range of `PendingTasks::preferred`.
    preferred: std::ops::Range<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Preferred {
    place: usize,
    /// The task did not ask for this host, but for an executor on it.
    is_implied: bool,
}

#[derive(Debug, Default)]
struct Place {
    tasks: VecDeque<usize>,
    is_promising: bool,
}

/// Tasks are named by their positions in the set.
#[derive(Debug)]
pub(super) struct PendingTasks {
    tasks: Vec<Task>,
    len: usize,
    preferred: Vec<Preferred>,
    places: IndexMap<TaskLocation, Place, RandomState>,
    promising: [VecDeque<usize>; LEVELS],
    /// Those that wait for no location.
    anywhere: VecDeque<usize>,
    /// Those that may wait for one.
    choosy: VecDeque<usize>,
    wanting: [usize; LEVELS],
    waits: Waits,
    /// How many levels have been waited for in vain. The set never waits for them again.
    given_up: usize,
    /// Since when it has been leaving slots free.
    declining_since: Option<Instant>,
}

impl PendingTasks {
    /// All of `num_tasks` tasks are pending. `preferences` is empty, or has one for each.
    pub(super) fn new(num_tasks: usize, preferences: Vec<Preference>, waits: Waits, executors: &Executors) -> Self {
        let mut pending = Self {
            tasks: vec![Task::default(); num_tasks],
            len: 0,
            preferred: Vec::new(),
            places: IndexMap::default(),
            promising: Default::default(),
            anywhere: VecDeque::new(),
            choosy: VecDeque::new(),
            wanting: [0; LEVELS],
            waits,
            given_up: 0,
            declining_since: None,
        };
        for (index, Preference { locations, worth_waiting }) in preferences.into_iter().enumerate() {
            let start = pending.preferred.len();
            for location in locations {
                let host = match &location {
                    TaskLocation::Executor(id) => executors.get(id).and_then(|executor| executor.host.clone()),
                    TaskLocation::Host(_) => None,
                };
                pending.prefer(location, false);
                host.into_iter().for_each(|host| pending.prefer(TaskLocation::Host(host), true));
            }
            pending.tasks[index] = Task { worth_waiting, preferred: start..pending.preferred.len(), ..Task::default() };
        }
        (0..num_tasks).for_each(|index| pending.insert(index, VecDeque::push_back, executors));
        pending
    }

    fn prefer(&mut self, location: TaskLocation, is_implied: bool) {
        let entry = self.places.entry(location);
        self.preferred.push(Preferred { place: entry.index(), is_implied });
        entry.or_default();
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn has_preferences(&self) -> bool {
        !self.places.is_empty()
    }

    pub(super) fn contains(&self, index: usize) -> bool {
        self.tasks[index].is_pending
    }

    /// Some task that is pending.
    pub(super) fn any(&mut self) -> Option<usize> {
        [&mut self.anywhere, &mut self.choosy].into_iter().find_map(|queue| {
            while queue.pop_front_if(|&mut index| !self.tasks[index].is_pending).is_some() {}
            queue.front().copied()
        })
    }

    /// Retries go first: a task that always fails then fails its job soon.
    pub(super) fn retry(&mut self, index: usize, executors: &Executors) {
        if !self.contains(index) {
            self.insert(index, VecDeque::push_front, executors);
        }
    }

    fn insert(&mut self, index: usize, push: fn(&mut VecDeque<usize>, usize), executors: &Executors) {
        self.tasks[index].is_pending = true;
        self.len += 1;
        for at in self.tasks[index].preferred.clone() {
            let place = self.preferred[at].place;
            push(&mut self.places[place].tasks, index);
            self.promise(place);
        }
        self.set_wants(index, self.levels_for(index, executors));
        if self.tasks[index].worth_waiting {
            push(&mut self.choosy, index);
        }
        if self.tasks[index].wants == [false; LEVELS] {
            push(&mut self.anywhere, index);
        }
    }

    pub(super) fn remove(&mut self, index: usize) {
        if std::mem::take(&mut self.tasks[index].is_pending) {
            self.len -= 1;
            self.set_wants(index, [false; LEVELS]);
        }
    }

    pub(super) fn note(&mut self, change: &Change, executors: &Executors) {
        let (Change::Opened(location) | Change::Toggled(location)) = change;
        let Some(place) = self.places.get_index_of(location) else { return };
        if matches!(change, Change::Opened(_)) {
            return self.promise(place);
        }
        for at in 0..self.places[place].tasks.len() {
            let index = self.places[place].tasks[at];
            let (before, after) = (self.tasks[index].wants, self.levels_for(index, executors));
            if self.contains(index) && before != after {
                self.set_wants(index, after);
                self.anywhere.extend((after == [false; LEVELS]).then_some(index));
            }
        }
    }

    /// Takes the best task for some free slot that `history` allows it.
    pub(super) fn take<'a>(
        &mut self,
        executors: &'a Executors,
        history: &FailureHistory,
        now: Instant,
    ) -> Option<(usize, &'a Executor)> {
        let found = self.find(executors, history, now);
        match found {
            Some((index, _)) => self.remove(index),
            None if self.awaited_level().is_some() => drop(self.declining_since.get_or_insert(now)),
            None => {}
        }
        found
    }

    /// No slot is free, so nothing is being lost by waiting.
    pub(super) fn stop_timer(&mut self) {
        self.declining_since = None;
    }

    /// When it will accept a slot that it has just declined.
    pub(super) fn deadline(&self) -> Option<Instant> {
        self.declining_since?.checked_add(self.waits[self.awaited_level()?])
    }

    pub(super) fn locality(&self, index: usize, executor: &Executor) -> TaskLocality {
        let is_near = |level| {
            self.preferences_of(index).any(|(location, _)| match location {
                TaskLocation::Executor(id) => level == PROCESS && *id == executor.id,
                TaskLocation::Host(host) => level == NODE && executor.host.as_ref() == Some(host),
            })
        };
        if self.tasks[index].preferred.is_empty() || is_near(PROCESS) {
            TaskLocality::ProcessLocal
        } else if is_near(NODE) {
            TaskLocality::NodeLocal
        } else {
            TaskLocality::Any
        }
    }

    fn find<'a>(
        &mut self,
        executors: &'a Executors,
        history: &FailureHistory,
        now: Instant,
    ) -> Option<(usize, &'a Executor)> {
        while let Some((deadline, level)) = self.deadline().filter(|&at| at <= now).zip(self.awaited_level()) {
            (self.given_up, self.declining_since) = (level + 1, Some(deadline));
        }
        let awaited = self.awaited_level();
        let tasks = &self.tasks;
        let is_pending = |index: usize| tasks[index].is_pending;
        for promising in &mut self.promising[..awaited.map_or(LEVELS, |level| level + 1)] {
            while let Some(at) = promising.pop_front() {
                let (location, place) = self.places.get_index_mut(at).expect("places are never removed");
                let found = pick(&mut place.tasks, is_pending, executors.free_at(location), history);
                place.is_promising = found.is_some();
                if found.is_some() {
                    promising.push_back(at);
                    return found;
                }
            }
        }
        let is_content = |index: usize| is_pending(index) && tasks[index].wants == [false; LEVELS];
        let found = pick(&mut self.anywhere, is_content, executors.free(), history);
        if found.is_some() || awaited.is_some() {
            return found;
        }
        pick(&mut self.choosy, is_pending, executors.free(), history)
    }

    /// The best level that some task can still hope for. Worse slots are declined.
    fn awaited_level(&self) -> Option<usize> {
        (self.given_up..LEVELS).find(|&level| self.wanting[level] > 0 && !self.waits[level].is_zero())
    }

    fn levels_for(&self, index: usize, executors: &Executors) -> [bool; LEVELS] {
        let mut levels = [false; LEVELS];
        if !self.tasks[index].worth_waiting {
            return levels;
        }
        // An implied host follows its executor, and is worth nothing without it.
        let mut is_usable = false;
        for (location, is_implied) in self.preferences_of(index) {
            is_usable = if is_implied { is_usable } else { executors.is_usable(location) };
            levels[level_of(location)] |= is_usable;
        }
        levels
    }

    fn preferences_of(&self, index: usize) -> impl Iterator<Item = (&TaskLocation, bool)> {
        let preferred = &self.preferred[self.tasks[index].preferred.clone()];
        preferred.iter().filter_map(|it| Some((self.places.get_index(it.place)?.0, it.is_implied)))
    }

    fn set_wants(&mut self, index: usize, wants: [bool; LEVELS]) {
        let before = std::mem::replace(&mut self.tasks[index].wants, wants);
        for (level, wanting) in self.wanting.iter_mut().enumerate() {
            *wanting = *wanting + usize::from(wants[level]) - usize::from(before[level]);
        }
    }

    fn promise(&mut self, at: usize) {
        let (location, place) = self.places.get_index_mut(at).expect("places are never removed");
        if !place.tasks.is_empty() && !std::mem::replace(&mut place.is_promising, true) {
            self.promising[level_of(location)].push_back(at);
        }
    }
}

/// Removes from `queue` the first task that may run on one of `executors`, and the stale entries on the way to it.
fn pick<'a>(
    queue: &mut VecDeque<usize>,
    is_current: impl Fn(usize) -> bool,
    executors: impl Iterator<Item = &'a Executor>,
    history: &FailureHistory,
) -> Option<(usize, &'a Executor)> {
    for executor in executors {
        if queue.is_empty() {
            break;
        }
        if history.stage_avoids(executor) {
            continue;
        }
        let mut at = 0;
        while let Some(&index) = queue.get(at) {
            if is_current(index) && history.task_avoids(index, executor) {
                at += 1;
                continue;
            }
            queue.remove(at);
            if is_current(index) {
                return Some((index, executor));
            }
        }
    }
    None
}
