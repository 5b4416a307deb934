use std::sync::Arc;

use firesteel_conf::SparkConf;

use crate::{BoxError, MetricsSystem};

/// Code that runs in the driver from start-up to stop.
pub trait DriverPlugin: Send + Sync + 'static {
    /// Names the plugin in errors.
    fn name(&self) -> &str;

    /// Starts the plugin, before memory and executors are set up. What it changes in `conf` holds for both.
    fn init(&self, conf: &mut SparkConf) -> Result<(), BoxError>;

    /// Adds the plugin's metrics, once the application's id is known.
    fn register_metrics(&self, _application_id: &str, _metrics: &MetricsSystem) {}

    /// Stops the plugin. It is called if and only if [`Self::init`] succeeded.
    fn shutdown(&self) {}
}

/// The plugins that have started.
pub(crate) struct PluginContainer(Vec<Arc<dyn DriverPlugin>>);

impl PluginContainer {
    pub(crate) fn new(plugins: &[Arc<dyn DriverPlugin>], conf: &mut SparkConf) -> Result<Self, BoxError> {
        let mut container = Self(Vec::new());
        for plugin in plugins {
            if let Err(error) = plugin.init(conf) {
                container.stop();
                return Err(format!("plugin {} failed: {error}", plugin.name()).into());
            }
            container.0.push(plugin.clone());
        }
        Ok(container)
    }

    pub(crate) fn register_metrics(&self, application_id: &str, metrics: &MetricsSystem) {
        self.0.iter().for_each(|plugin| plugin.register_metrics(application_id, metrics));
    }

    pub(crate) fn stop(&self) {
        self.0.iter().rev().for_each(|plugin| plugin.shutdown());
    }
}
