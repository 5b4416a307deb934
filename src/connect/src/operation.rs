//! One execution of a plan: the responses between the thread that makes them and the client that reads them.
//!
//! A response stays until the client has released it, so that a client whose connection broke can go on from the last
//! one that it got. Both the unsent and the unreleased responses are bounded, and the first bound blocks the producer.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use firesteel_core::SparkContext;
use firesteel_sql::error::{Result, SqlError};
use futures::Stream;
use parking_lot::{Condvar, Mutex};
use prost::Message;
use tonic::Status;

use crate::error::{invalid_handle, status};
use crate::proto::ExecutePlanResponse;
use crate::proto::execute_plan_response::{ResponseType, ResultComplete};

/// How far the producer may run ahead of the client.
const MAX_UNSENT_BYTES: usize = 16 << 20;

/// How much of what was sent can be sent again. It covers what the connection may have had in flight.
const MAX_UNRELEASED_BYTES: usize = 32 << 20;

pub(crate) struct Operation {
    /// What every response says: the ids of the session and of the operation.
    header: ExecutePlanResponse,
    /// The client's names for it, by which it is interrupted.
    pub(crate) tags: Vec<String>,
    /// Marks its jobs. Clients choose operation ids, and so could name another session's.
    pub(crate) job_tag: String,
    is_reattachable: bool,
    detached_timeout: Duration,
    context: SparkContext,
    state: Mutex<State>,
    has_room: Condvar,
}

#[derive(Default)]
struct State {
    /// A response's id is its number, from 0.
    responses: VecDeque<ExecutePlanResponse>,
    /// The number of the first of `responses`.
    first: usize,
    /// The number of the next to send.
    next: usize,
    bytes: usize,
    unsent_bytes: usize,
    outcome: Option<Result<(), Status>>,
    /// Counts the streams so far. Only the latest gets responses.
    readers: usize,
    waker: Option<Waker>,
}

impl State {
    fn push(&mut self, mut response: ExecutePlanResponse) {
        response.response_id = (self.first + self.responses.len()).to_string();
        self.bytes += response.encoded_len();
        self.unsent_bytes += response.encoded_len();
        self.responses.push_back(response);
        self.wake();
    }

    /// Drops the oldest responses that were sent, for as long as `goes_on` says.
    fn release(&mut self, goes_on: impl Fn(&Self) -> bool) {
        while self.first < self.next && goes_on(self) {
            self.bytes -= self.responses.pop_front().map_or(0, |response| response.encoded_len());
            self.first += 1;
        }
    }

    fn wake(&mut self) {
        self.waker.take().into_iter().for_each(Waker::wake);
    }
}

fn cancelled() -> SqlError {
    SqlError::new("OPERATION_CANCELED", "Operation has been canceled.")
}

impl Operation {
    pub(crate) fn new(
        header: ExecutePlanResponse,
        tags: Vec<String>,
        is_reattachable: bool,
        detached_timeout: Duration,
        context: SparkContext,
    ) -> Arc<Self> {
        let job_tag = format!("spark-connect-{}", uuid::Uuid::new_v4());
        let (state, has_room) = Default::default();
        Arc::new(Self { header, tags, job_tag, is_reattachable, detached_timeout, context, state, has_room })
    }

    pub(crate) fn id(&self) -> &str {
        &self.header.operation_id
    }

    pub(crate) fn is_reattachable(&self) -> bool {
        self.is_reattachable
    }

    pub(crate) fn is_running(&self) -> bool {
        self.state.lock().outcome.is_none()
    }

    /// A response with nothing in it yet.
    pub(crate) fn response(&self) -> ExecutePlanResponse {
        self.header.clone()
    }

    /// Queues `response`, as soon as there is room. It fails once the operation has been stopped.
    pub(crate) fn send(&self, response: ExecutePlanResponse) -> Result<()> {
        let mut state = self.state.lock();
        self.has_room.wait_while(&mut state, |state| state.outcome.is_none() && state.unsent_bytes >= MAX_UNSENT_BYTES);
        if state.outcome.is_some() {
            return Err(cancelled());
        }
        state.push(response);
        Ok(())
    }

    /// Says that no more responses will come.
    pub(crate) fn finish(&self, outcome: Result<(), Status>) {
        let mut state = self.state.lock();
        if state.outcome.is_none() {
            if outcome.is_ok() && self.is_reattachable {
                let response_type = Some(ResponseType::ResultComplete(ResultComplete {}));
                state.push(ExecutePlanResponse { response_type, ..self.response() });
            }
            state.outcome = Some(outcome);
            state.wake();
        }
    }

    /// Cancels the operation if it is running, and tells whether it was.
    pub(crate) fn interrupt(&self) -> bool {
        let was_running = self.is_running();
        if was_running {
            self.stop(cancelled());
        }
        was_running
    }

    /// Cancels the operation's jobs and drops its responses. A client that still reads gets `reason`.
    pub(crate) fn stop(&self, reason: SqlError) {
        let mut state = self.state.lock();
        let was_running = state.outcome.replace(Err(status(reason))).is_none();
        state.responses.clear();
        (state.first, state.bytes, state.unsent_bytes) = (state.next, 0, 0);
        state.wake();
        drop(state);
        self.has_room.notify_all();
        if was_running {
            self.context.cancel_current_and_future_jobs_with_tag(&self.job_tag, "its client has given it up");
        }
    }

    /// Forgets the responses up to and including `response_id`.
    pub(crate) fn release_until(&self, response_id: &str) {
        if let Ok(last) = response_id.parse() {
            self.state.lock().release(|state| state.first <= last);
        }
    }

    /// The responses after `last_response_id`, or all of them. An earlier stream gets no more.
    pub(crate) fn attach(self: &Arc<Self>, last_response_id: Option<&str>) -> Result<Responses> {
        let mut state = self.state.lock();
        let next = last_response_id.map_or(Some(0), |last| last.parse::<usize>().ok()?.checked_add(1));
        match next.filter(|next| (state.first..=state.next).contains(next)) {
            Some(next) => state.next = next,
            // The reason why it was stopped is the better answer.
            None if matches!(state.outcome, Some(Err(_))) => {}
            None => {
                let message = "The response to go on from was never sent, or is no longer kept.";
                return Err(SqlError::new("INVALID_CURSOR.POSITION_NOT_AVAILABLE", message));
            }
        }
        state.unsent_bytes = state.responses.range(state.next - state.first..).map(Message::encoded_len).sum();
        state.readers += 1;
        state.wake();
        Ok(Responses { operation: Arc::clone(self), reader: state.readers, has_ended: false })
    }

    /// Gives the operation up, unless a stream later than `reader` has attached.
    fn abandon(&self, reader: usize) {
        if self.state.lock().readers == reader {
            let message = format!("The operation {} was cancelled, because its client had disconnected.", self.id());
            self.stop(invalid_handle("OPERATION_ABANDONED", message));
        }
    }
}

/// The responses of an operation, on their way to the client.
pub(crate) struct Responses {
    operation: Arc<Operation>,
    reader: usize,
    has_ended: bool,
}

impl Responses {
    fn poll(&self, waker: &Waker) -> Poll<Option<Result<ExecutePlanResponse, Status>>> {
        let mut state = self.operation.state.lock();
        if state.readers != self.reader {
            let message = "Another request has attached to the operation.";
            return Poll::Ready(Some(Err(status(SqlError::new("INVALID_CURSOR.DISCONNECTED", message)))));
        }
        if let Some(response) = state.responses.get(state.next - state.first).cloned() {
            state.next += 1;
            state.unsent_bytes -= response.encoded_len();
            let kept = if self.operation.is_reattachable { MAX_UNRELEASED_BYTES } else { 0 };
            state.release(|state| state.bytes - state.unsent_bytes > kept);
            self.operation.has_room.notify_all();
            return Poll::Ready(Some(Ok(response)));
        }
        state.waker = Some(waker.clone());
        state.outcome.clone().map_or(Poll::Pending, |outcome| Poll::Ready(outcome.err().map(Err)))
    }
}

impl Stream for Responses {
    type Item = Result<ExecutePlanResponse, Status>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let item = if self.has_ended { Poll::Ready(None) } else { self.poll(context.waker()) };
        self.has_ended = matches!(item, Poll::Ready(None | Some(Err(_))));
        item
    }
}

impl Drop for Responses {
    fn drop(&mut self) {
        let (operation, reader) = (Arc::downgrade(&self.operation), self.reader);
        let timeout = self.operation.detached_timeout;
        match tokio::runtime::Handle::try_current() {
            Ok(runtime) if self.operation.is_reattachable => drop(runtime.spawn(async move {
                tokio::time::sleep(timeout).await;
                operation.upgrade().inspect(|operation| operation.abandon(reader));
            })),
            _ => self.operation.abandon(reader),
        }
    }
}
