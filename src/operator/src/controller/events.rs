//! Writes events in the background, so that no application waits for them.

use firesteel_api::names;
use futures::StreamExt;
use futures::channel::mpsc;
use jiff::Timestamp;
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use kube::{Api, Client, Resource};
use parking_lot::Mutex;
use tracing::warn;

use crate::application::Application;
use crate::companions::{COMPONENT, post_params};
use crate::lifecycle::Event;

/// How many events may wait. More are dropped.
const MAX_WAITING: usize = 20_000;
/// Far fewer than there are workers, so that in a burst pods come first.
const PARALLEL_WRITES: usize = 2;

/// Takes events. The future that [`Recorder::new`] returns writes them, and ends after the recorder is dropped.
pub(super) struct Recorder {
    queue: Mutex<mpsc::Sender<Waiting>>,
}

struct Waiting {
    about: core::ObjectReference,
    event: Event,
    time: Timestamp,
}

impl Recorder {
    pub fn new(client: Client) -> (Self, impl Future<Output = ()> + Send + use<>) {
        let (queue, waiting) = mpsc::channel(MAX_WAITING);
        let writer = waiting.for_each_concurrent(PARALLEL_WRITES, move |waiting| write(client.clone(), waiting));
        (Self { queue: Mutex::new(queue) }, writer)
    }

    pub fn record(&self, app: &Application, event: Event) {
        let waiting = Waiting { about: app.object_ref(&()), event, time: Timestamp::now() };
        if let Err(error) = self.queue.lock().try_send(waiting) {
            warn!(reason = error.into_inner().event.reason, "dropped an event, because too many are waiting");
        }
    }
}

async fn write(client: Client, Waiting { about, event, time }: Waiting) {
    let api = Api::namespaced(client, about.namespace.as_deref().unwrap_or_default());
    let name =
        names::shortened(about.name.as_deref().unwrap_or_default(), &uuid::Uuid::new_v4().simple().to_string(), 253);
    let event = core::Event {
        metadata: ObjectMeta { name: Some(name), ..ObjectMeta::default() },
        involved_object: about,
        type_: Some(if event.is_warning { "Warning" } else { "Normal" }.to_owned()),
        reason: Some(event.reason.to_owned()),
        message: Some(event.message),
        source: Some(core::EventSource { component: Some(COMPONENT.to_owned()), host: None }),
        count: Some(1),
        first_timestamp: Some(Time(time)),
        last_timestamp: Some(Time(time)),
        ..core::Event::default()
    };
    if let Err(error) = api.create(&post_params(), &event).await {
        warn!(%error, "cannot record an event");
    }
}
