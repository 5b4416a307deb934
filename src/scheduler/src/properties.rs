//! What the thread that submits a job says about it.

use std::collections::BTreeMap;
use std::sync::Arc;

/// A job's local properties. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JobProperties(Arc<BTreeMap<String, String>>);

impl JobProperties {
    /// The job's group.
    pub const GROUP: &str = "spark.jobGroup.id";
    /// What the job is for, in a person's words.
    pub const DESCRIPTION: &str = "spark.job.description";
    /// The job's tags, separated by commas.
    pub const TAGS: &str = "spark.job.tags";
    /// The job's pool in `FAIR` mode.
    pub const POOL: &str = "spark.scheduler.pool";

    /// A property's value.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// Sets a property, or with `None` removes it.
    pub fn set(&mut self, key: &str, value: Option<&str>) {
        let properties = Arc::make_mut(&mut self.0);
        match value {
            Some(value) => properties.insert(key.to_owned(), value.to_owned()),
            None => properties.remove(key),
        };
    }

    /// All properties, in the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// The job's tags.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.get(Self::TAGS).unwrap_or_default().split(',').filter(|tag| !tag.is_empty())
    }

    /// Every name by which the job can be cancelled.
    pub(crate) fn labels(&self) -> impl Iterator<Item = JobLabel> {
        let group = self.get(Self::GROUP).map(|group| JobLabel::Group(group.to_owned()));
        group.into_iter().chain(self.tags().map(|tag| JobLabel::Tag(tag.to_owned())))
    }
}

/// A name that several jobs may share. A job has one group at most, and any number of tags.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum JobLabel {
    Group(String),
    Tag(String),
}
