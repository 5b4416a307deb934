//! Declares the gRPC service. `apache-spark-connect-proto` has its messages, and generates no server.

use tonic_build::manual::{Builder, Method, MethodBuilder, Service};

/// Requests arrive as bytes, because decoding one may recurse deeply: see `src/codec.rs`.
fn method(name: &str, route: &str, response: &str) -> MethodBuilder {
    Method::builder()
        .name(name)
        .route_name(route)
        .input_type("bytes::Bytes")
        .output_type(format!("crate::proto::{response}"))
        .codec_path("crate::codec::Codec")
}

fn main() {
    let methods = [
        method("execute_plan", "ExecutePlan", "ExecutePlanResponse").server_streaming(),
        method("reattach_execute", "ReattachExecute", "ExecutePlanResponse").server_streaming(),
        method("release_execute", "ReleaseExecute", "ReleaseExecuteResponse"),
        method("interrupt", "Interrupt", "InterruptResponse"),
        method("analyze_plan", "AnalyzePlan", "AnalyzePlanResponse"),
        method("config", "Config", "ConfigResponse"),
        method("add_artifacts", "AddArtifacts", "AddArtifactsResponse").client_streaming(),
        method("artifact_status", "ArtifactStatus", "ArtifactStatusesResponse"),
        method("release_session", "ReleaseSession", "ReleaseSessionResponse"),
        method("fetch_error_details", "FetchErrorDetails", "FetchErrorDetailsResponse"),
    ];
    let service = Service::builder().package("spark.connect").name("SparkConnectService");
    let service = methods.into_iter().fold(service, |service, method| service.method(method.build()));
    Builder::new().build_client(false).compile(&[service.build()]);
    println!("cargo::rerun-if-changed=build.rs");
}
