//! The user's code that every executor runs beside its tasks. It travels as a stage's code does.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::closure::{Closure, ClosureSerializer};
use crate::rpc::Message;
use crate::{ExecutorPlugin, ShuffleManager, TaskError};

/// A value that waits for the driver to have a closure serializer.
type Pending<T> = Box<dyn FnOnce(&ClosureSerializer) -> Result<Closure<T>, TaskError> + Send + Sync>;

/// What a builder has been given.
#[derive(Default)]
pub(crate) struct PendingExtensions {
    executor_plugins: Vec<Pending<Arc<dyn ExecutorPlugin>>>,
    shuffle_manager: Option<Pending<Arc<dyn ShuffleManager>>>,
}

impl PendingExtensions {
    pub(crate) fn add_executor_plugin<P: ExecutorPlugin + Serialize + DeserializeOwned>(&mut self, plugin: P) {
        self.executor_plugins.push(Box::new(move |closures| {
            closures.serialize(|serializer, data| Ok(Arc::new(serializer.deserialize::<P>(data)?) as _), &plugin)
        }));
    }

    pub(crate) fn set_shuffle_manager<M: ShuffleManager + Serialize + DeserializeOwned>(&mut self, manager: M) {
        self.shuffle_manager = Some(Box::new(move |closures| {
            closures.serialize(|serializer, data| Ok(Arc::new(serializer.deserialize::<M>(data)?) as _), &manager)
        }));
    }

    pub(crate) fn pack(self, closures: &ClosureSerializer) -> Result<Extensions, TaskError> {
        Ok(Extensions {
            executor_plugins: self.executor_plugins.into_iter().map(|pack| pack(closures)).collect::<Result<_, _>>()?,
            shuffle_manager: self.shuffle_manager.map(|pack| pack(closures)).transpose()?,
        })
    }
}

/// Executor plugins and the shuffle manager, serialized.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Extensions {
    executor_plugins: Vec<Closure<Arc<dyn ExecutorPlugin>>>,
    shuffle_manager: Option<Closure<Arc<dyn ShuffleManager>>>,
}

impl Extensions {
    pub(crate) fn executor_plugins(
        &self,
        closures: &ClosureSerializer,
    ) -> Result<Vec<Arc<dyn ExecutorPlugin>>, TaskError> {
        self.executor_plugins.iter().map(|plugin| closures.deserialize(plugin)).collect()
    }

    pub(crate) fn shuffle_manager(
        &self,
        closures: &ClosureSerializer,
    ) -> Result<Option<Arc<dyn ShuffleManager>>, TaskError> {
        self.shuffle_manager.as_ref().map(|manager| closures.deserialize(manager)).transpose()
    }
}

/// An executor sends this together with its registration, so it costs no round trip.
#[derive(Serialize, Deserialize)]
pub(crate) struct GetExtensions;

impl Message for GetExtensions {
    const ENDPOINT: &'static str = "extensions";
    type Reply = Extensions;
}
