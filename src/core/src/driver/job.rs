use std::sync::mpsc;

use firesteel_scheduler::{Event, JobId, MapOutputStatistics};

use super::event_loop::{JobKind, LoopMessage, STOPPED, SchedulerRef};
use super::job_control::local_properties;
use crate::stage::ResultChunks;
use crate::{Dependency, JobError};

/// What the event loop tells a job's caller.
pub(crate) enum JobUpdate {
    /// `index` is a position among the partitions that the job asked for.
    Result {
        index: usize,
        chunks: ResultChunks,
    },
    Ended(Result<Option<MapOutputStatistics>, JobError>),
}

/// The caller's end of a job. Dropping it cancels the job, if that is still running.
pub(super) struct JobWaiter {
    job: JobId,
    updates: mpsc::Receiver<JobUpdate>,
    scheduler: SchedulerRef,
    /// Released only after the cancellation has been posted.
    _dependencies: Vec<Dependency>,
}

impl JobWaiter {
    pub(super) fn submit(scheduler: &SchedulerRef, job: JobId, kind: JobKind, dependencies: Vec<Dependency>) -> Self {
        let (sender, updates) = mpsc::channel();
        let properties = local_properties(scheduler);
        // Another context's shuffle has an id that means something else here.
        match dependencies.iter().find(|dependency| !dependency.0.belongs_to(scheduler)) {
            None => scheduler.post(LoopMessage::JobSubmitted { job, kind, properties, updates: sender }),
            Some(foreign) => drop(sender.send(JobUpdate::Ended(Err(foreign_shuffle(foreign))))),
        }
        Self { job, updates, scheduler: scheduler.clone(), _dependencies: dependencies }
    }

    /// Blocks until the job ends, and meanwhile hands its results to `on_result`.
    pub(super) fn wait<E: From<JobError>>(
        self,
        mut on_result: impl FnMut(usize, ResultChunks) -> Result<(), E>,
    ) -> Result<Option<MapOutputStatistics>, E> {
        loop {
            match self.updates.recv().map_err(|_| JobError::new(STOPPED))? {
                JobUpdate::Result { index, chunks } => on_result(index, chunks)?,
                JobUpdate::Ended(outcome) => return Ok(outcome?),
            }
        }
    }
}

impl Drop for JobWaiter {
    fn drop(&mut self) {
        let reason = "its caller has stopped waiting for it".to_owned();
        self.scheduler.post(LoopMessage::Scheduler(Event::JobCancelled { job: self.job, reason }));
    }
}

pub(super) fn foreign_shuffle(dependency: &Dependency) -> JobError {
    JobError::new(format!("{:?} belongs to another SparkContext", dependency.0))
}

/// A map stage that is running. Dropping this cancels it.
#[must_use = "dropping the job cancels it"]
pub struct MapStageJob(pub(super) JobWaiter);

impl MapStageJob {
    /// Blocks until all of the shuffle's map output exists, and returns its sizes.
    pub fn wait(self) -> Result<MapOutputStatistics, JobError> {
        let statistics = self.0.wait(|_, _| Ok::<_, JobError>(()))?;
        Ok(statistics.expect("a map-stage job that succeeds has statistics"))
    }
}
