//! The gRPC methods. Each decodes its request, finds its session and hands the work on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use firesteel_core::SparkContext;
use firesteel_sql::error::{Result, SqlError};
use prost::Message;
use tokio::sync::Semaphore;
use tonic::{Request, Response, Status, Streaming};

use self::generated::spark_connect_service_server::SparkConnectService;
pub(crate) use self::generated::spark_connect_service_server::SparkConnectServiceServer;
use crate::artifacts::Upload;
use crate::conf::{self, MAX_OPERATIONS};
use crate::error::{invalid_handle, required, status};
use crate::operation::{Operation, Responses};
use crate::proto::execute_plan_request::request_option::RequestOption;
use crate::proto::interrupt_request::{Interrupt, InterruptType};
use crate::proto::release_execute_request::Release;
use crate::session::{SessionKey, Sessions, key};
use crate::{analyze, codec, execute, proto, settings};

mod generated {
    include!(concat!(env!("OUT_DIR"), "/spark.connect.SparkConnectService.rs"));
}

type Reply<T> = Result<Response<T>, Status>;

pub(crate) struct Service {
    context: SparkContext,
    sessions: Arc<Sessions>,
    detached_timeout: Duration,
    running: Arc<Semaphore>,
}

impl Service {
    pub(crate) fn new(context: SparkContext, sessions: Arc<Sessions>) -> Result<Self> {
        let detached_timeout = context.conf().get(&conf::DETACHED_TIMEOUT)?;
        Ok(Self { context, sessions, detached_timeout, running: Arc::new(Semaphore::new(MAX_OPERATIONS)) })
    }
}

fn decode<M: Message + Default>(request: Request<Bytes>) -> Result<M, Status> {
    codec::decode(request.into_inner()).map_err(status)
}

fn internal_error() -> Status {
    status(SqlError::new("INTERNAL_ERROR", "The server failed on this request. Its log says why."))
}

#[tonic::async_trait]
impl SparkConnectService for Service {
    type ExecutePlanStream = Responses;
    type ReattachExecuteStream = Responses;

    async fn execute_plan(&self, request: Request<Bytes>) -> Reply<Responses> {
        let request: proto::ExecutePlanRequest = decode(request)?;
        let session = self.sessions.get(&key!(request)).map_err(status)?;
        let turn = Arc::clone(&self.running).try_acquire_owned().map_err(|_| {
            status(SqlError::other(format!("The server is running {MAX_OPERATIONS} operations, and takes no more.")))
        })?;
        let (mut is_reattachable, mut takes_chunks) = (false, false);
        for option in request.request_options.iter().filter_map(|option| option.request_option.as_ref()) {
            is_reattachable |= matches!(option, RequestOption::ReattachOptions(it) if it.reattachable);
            takes_chunks |= matches!(option, RequestOption::ResultChunkingOptions(it) if it.allow_arrow_batch_chunking);
        }
        let header = proto::ExecutePlanResponse {
            session_id: session.id.clone(),
            server_side_session_id: session.server_id.clone(),
            operation_id: request.operation_id.unwrap_or_else(|| uuid::Uuid::new_v4().to_string()),
            ..Default::default()
        };
        let context = self.context.clone();
        let operation = Operation::new(header, request.tags, is_reattachable, self.detached_timeout, context);
        session.add_operation(&operation).map_err(status)?;
        let responses = operation.attach(None).map_err(status)?;
        tokio::task::spawn_blocking(move || {
            let run =
                || execute::run(&session, &operation, request.plan, takes_chunks).map_err(|it| session.status(it));
            operation.finish(catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| Err(internal_error())));
            if !operation.is_reattachable() {
                session.forget_operation(operation.id());
            }
            session.touch();
            drop(turn);
        });
        Ok(Response::new(responses))
    }

    async fn reattach_execute(&self, request: Request<Bytes>) -> Reply<Responses> {
        let request: proto::ReattachExecuteRequest = decode(request)?;
        let session = self.sessions.get(&key!(request)).map_err(status)?;
        let operation = session.operation(&request.operation_id).filter(|operation| operation.is_reattachable());
        let missing =
            || invalid_handle("OPERATION_NOT_FOUND", format!("There is no operation {}.", request.operation_id));
        let responses = operation.ok_or_else(missing).and_then(|it| it.attach(request.last_response_id.as_deref()));
        responses.map(Response::new).map_err(status)
    }

    /// Clients release in the background, so the session may be gone by now.
    async fn release_execute(&self, request: Request<Bytes>) -> Reply<proto::ReleaseExecuteResponse> {
        let request: proto::ReleaseExecuteRequest = decode(request)?;
        let mut response =
            proto::ReleaseExecuteResponse { session_id: request.session_id.clone(), ..Default::default() };
        if let Some(session) = self.sessions.find(&key!(request))
            && let Some(operation) = session.operation(&request.operation_id)
        {
            match required(request.release, "what to release").map_err(status)? {
                Release::ReleaseUntil(until) => operation.release_until(&until.response_id),
                Release::ReleaseAll(_) => {
                    operation.interrupt();
                    session.forget_operation(operation.id());
                }
            }
            response.server_side_session_id.clone_from(&session.server_id);
            response.operation_id = Some(request.operation_id);
        }
        Ok(Response::new(response))
    }

    async fn interrupt(&self, request: Request<Bytes>) -> Reply<proto::InterruptResponse> {
        let request: proto::InterruptRequest = decode(request)?;
        let session = self.sessions.get(&key!(request)).map_err(status)?;
        let interrupted_ids = session.interrupt(|operation| match (request.interrupt_type(), &request.interrupt) {
            (InterruptType::All, _) => true,
            (InterruptType::Tag, Some(Interrupt::OperationTag(tag))) => operation.tags.contains(tag),
            (InterruptType::OperationId, Some(Interrupt::OperationId(id))) => operation.id() == id,
            _ => false,
        });
        let (session_id, server_side_session_id) = (request.session_id, session.server_id.clone());
        Ok(Response::new(proto::InterruptResponse { session_id, server_side_session_id, interrupted_ids }))
    }

    async fn analyze_plan(&self, request: Request<Bytes>) -> Reply<proto::AnalyzePlanResponse> {
        let request: proto::AnalyzePlanRequest = decode(request)?;
        let session = self.sessions.get(&key!(request)).map_err(status)?;
        let (session_id, server_side_session_id) = (request.session_id, session.server_id.clone());
        let answer = move || analyze::answer(&session, request.analyze).map_err(|error| session.status(error));
        let result = Some(tokio::task::spawn_blocking(answer).await.map_err(|_| internal_error())??);
        Ok(Response::new(proto::AnalyzePlanResponse { session_id, server_side_session_id, result }))
    }

    async fn config(&self, request: Request<Bytes>) -> Reply<proto::ConfigResponse> {
        let request: proto::ConfigRequest = decode(request)?;
        let session = self.sessions.get(&key!(request)).map_err(status)?;
        let response = settings::answer(&session.sql, request.operation).map_err(|error| session.status(error))?;
        let (session_id, server_side_session_id) = (request.session_id, session.server_id.clone());
        Ok(Response::new(proto::ConfigResponse { session_id, server_side_session_id, ..response }))
    }

    async fn add_artifacts(&self, request: Request<Streaming<Bytes>>) -> Reply<proto::AddArtifactsResponse> {
        let (mut messages, mut upload, mut owner) = (request.into_inner(), Upload::default(), None);
        while let Some(message) = messages.message().await? {
            let request: proto::AddArtifactsRequest = codec::decode(message).map_err(status)?;
            let session = match &owner {
                Some(session) => session,
                None => owner.insert(self.sessions.get(&key!(request)).map_err(status)?),
            };
            session.touch();
            upload.receive(request.payload, &session.artifacts).map_err(status)?;
        }
        let (session_id, server_side_session_id) =
            owner.map(|session| (session.id.clone(), session.server_id.clone())).unwrap_or_default();
        let artifacts = upload.finish().map_err(status)?;
        Ok(Response::new(proto::AddArtifactsResponse { session_id, server_side_session_id, artifacts }))
    }

    async fn artifact_status(&self, request: Request<Bytes>) -> Reply<proto::ArtifactStatusesResponse> {
        let request: proto::ArtifactStatusesRequest = decode(request)?;
        let session = self.sessions.get(&key!(request)).map_err(status)?;
        let status = |name: String| {
            let exists = session.artifacts.contains(&name);
            (name, proto::artifact_statuses_response::ArtifactStatus { exists })
        };
        Ok(Response::new(proto::ArtifactStatusesResponse {
            session_id: request.session_id,
            server_side_session_id: session.server_id.clone(),
            statuses: request.names.into_iter().map(status).collect(),
        }))
    }

    async fn release_session(&self, request: Request<Bytes>) -> Reply<proto::ReleaseSessionResponse> {
        let request: proto::ReleaseSessionRequest = decode(request)?;
        let key = SessionKey { user: request.user_context.as_ref(), id: &request.session_id, observed_id: None };
        let server_side_session_id = self.sessions.close(&key).map(|it| it.server_id.clone()).unwrap_or_default();
        Ok(Response::new(proto::ReleaseSessionResponse { session_id: request.session_id, server_side_session_id }))
    }

    async fn fetch_error_details(&self, request: Request<Bytes>) -> Reply<proto::FetchErrorDetailsResponse> {
        let request: proto::FetchErrorDetailsRequest = decode(request)?;
        let session = self.sessions.get(&key!(request)).map_err(status)?;
        let message = session.error_message(&request.error_id);
        let error = message.map(|message| proto::fetch_error_details_response::Error { message, ..Default::default() });
        Ok(Response::new(proto::FetchErrorDetailsResponse {
            session_id: request.session_id,
            server_side_session_id: session.server_id.clone(),
            root_error_idx: error.is_some().then_some(0),
            errors: error.into_iter().collect(),
        }))
    }
}
