//! Local properties, by which a thread labels its jobs, and the ways to cancel jobs from any thread.

use std::cell::RefCell;

use firesteel_scheduler::{Event, JobId, JobLabel, JobProperties, StageId, TaskId};

use super::event_loop::{LoopMessage, SchedulerRef};
use crate::{JobError, SparkContext};

thread_local! {
    /// This thread's properties in each context. None is empty.
    static PROPERTIES: RefCell<Vec<(SchedulerRef, JobProperties)>> = const { RefCell::new(Vec::new()) };
}

/// What the jobs carry that this thread submits to `scheduler`.
pub(super) fn local_properties(scheduler: &SchedulerRef) -> JobProperties {
    PROPERTIES.with_borrow(|all| {
        all.iter().find(|(owner, _)| owner.is(scheduler)).map(|(_, it)| it.clone()).unwrap_or_default()
    })
}

impl SparkContext {
    /// What the jobs of this thread carry. A new thread starts with none.
    pub fn local_properties(&self) -> JobProperties {
        local_properties(self.scheduler())
    }

    /// Replaces all of this thread's properties, for instance with those of the thread that it works for.
    pub fn set_local_properties(&self, properties: JobProperties) {
        PROPERTIES.with_borrow_mut(|all| {
            all.retain(|(owner, _)| !owner.is(self.scheduler()));
            if properties != JobProperties::default() {
                all.push((self.scheduler().clone(), properties));
            }
        });
    }

    /// One of this thread's properties.
    pub fn local_property(&self, key: &str) -> Option<String> {
        self.local_properties().get(key).map(str::to_owned)
    }

    /// Sets a property, such as `spark.scheduler.pool`, for the jobs that this thread submits. `None` removes it.
    pub fn set_local_property(&self, key: &str, value: Option<&str>) {
        let mut properties = self.local_properties();
        properties.set(key, value);
        self.set_local_properties(properties);
    }

    /// Says what this thread's jobs are for.
    pub fn set_job_description(&self, description: &str) {
        self.set_local_property(JobProperties::DESCRIPTION, Some(description));
    }

    /// Puts this thread's jobs in a group, which can be cancelled as one.
    pub fn set_job_group(&self, group: &str, description: &str) {
        self.set_local_property(JobProperties::GROUP, Some(group));
        self.set_job_description(description);
    }

    /// Undoes [`Self::set_job_group`].
    pub fn clear_job_group(&self) {
        self.set_local_property(JobProperties::GROUP, None);
        self.set_local_property(JobProperties::DESCRIPTION, None);
    }

    /// The tags of this thread's jobs, in the order in which they were added.
    pub fn job_tags(&self) -> Vec<String> {
        self.local_properties().tags().map(str::to_owned).collect()
    }

    /// Tags this thread's jobs. As in Spark, a tag is not empty and has no comma.
    pub fn add_job_tag(&self, tag: &str) -> Result<(), JobError> {
        if tag.is_empty() || tag.contains(',') {
            return Err(JobError::new(format!("invalid job tag {tag:?}: a tag cannot be empty or contain ','")));
        }
        let mut tags = self.job_tags();
        if !tags.iter().any(|other| other == tag) {
            tags.push(tag.to_owned());
            self.set_job_tags(&tags);
        }
        Ok(())
    }

    /// Stops giving this thread's jobs a tag.
    pub fn remove_job_tag(&self, tag: &str) {
        let mut tags = self.job_tags();
        tags.retain(|other| other != tag);
        self.set_job_tags(&tags);
    }

    /// Stops giving this thread's jobs any.
    pub fn clear_job_tags(&self) {
        self.set_job_tags(&[]);
    }

    /// Fails the group's running jobs. Later ones run as usual.
    pub fn cancel_job_group(&self, group: &str, reason: &str) {
        self.cancel_jobs(JobLabel::Group(group.to_owned()), false, reason);
    }

    /// Fails the group's running jobs, and its later ones as they arrive.
    pub fn cancel_job_group_and_future_jobs(&self, group: &str, reason: &str) {
        self.cancel_jobs(JobLabel::Group(group.to_owned()), true, reason);
    }

    /// Fails the running jobs that have a tag. Later ones run as usual.
    pub fn cancel_jobs_with_tag(&self, tag: &str, reason: &str) {
        self.cancel_jobs(JobLabel::Tag(tag.to_owned()), false, reason);
    }

    /// Fails the running jobs that have a tag, and later ones as they arrive.
    pub fn cancel_current_and_future_jobs_with_tag(&self, tag: &str, reason: &str) {
        self.cancel_jobs(JobLabel::Tag(tag.to_owned()), true, reason);
    }

    /// Fails the jobs that are running now. Later ones run as usual.
    pub fn cancel_all_jobs(&self, reason: &str) {
        self.tell_scheduler(Event::AllJobsCancelled { reason: reason.to_owned() });
    }

    /// Fails a job, if it is running.
    pub fn cancel_job(&self, job: JobId, reason: &str) {
        self.tell_scheduler(Event::JobCancelled { job, reason: reason.to_owned() });
    }

    /// Fails every running job that includes a stage.
    pub fn cancel_stage(&self, stage: StageId, reason: &str) {
        self.tell_scheduler(Event::StageCancelled { stage, reason: reason.to_owned() });
    }

    /// Kills one attempt at a task, if it is running. The task is tried again, and is not charged a failure.
    pub fn kill_task_attempt(&self, task: TaskId, reason: &str) {
        self.tell_scheduler(Event::TaskKillRequested { task, reason: reason.to_owned() });
    }

    fn set_job_tags(&self, tags: &[String]) {
        self.set_local_property(JobProperties::TAGS, (!tags.is_empty()).then(|| tags.join(",")).as_deref());
    }

    fn cancel_jobs(&self, label: JobLabel, future_jobs: bool, reason: &str) {
        self.tell_scheduler(Event::JobsCancelled { label, future_jobs, reason: reason.to_owned() });
    }

    fn tell_scheduler(&self, event: Event) {
        self.scheduler().post(LoopMessage::Scheduler(event));
    }
}
