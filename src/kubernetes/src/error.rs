//! Why the cluster manager cannot start.

use std::error::Error as _;
use std::io;

use firesteel_conf::ConfError;

use crate::conf::{DRIVER_POD_NAME, POD_TEMPLATE_FILE};

/// Why no executor can be asked for.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Conf(#[from] ConfError),
    #[error("invalid master URL {0:?}: use k8s://https://HOST[:PORT]")]
    Master(String),
    #[error(
        "a k8s:// master needs {}; to have it made for you, run the application as a SparkApplication",
        POD_TEMPLATE_FILE.key()
    )]
    NoTemplate,
    #[error("cannot use the executor pod template {path}: {reason}")]
    Template { path: String, reason: String },
    #[error("executors have no image: name one in the pod template, or set {}", DRIVER_POD_NAME.key())]
    NoImage,
    #[error("cannot find credentials for Kubernetes: {0}")]
    Credentials(String),
    #[error("cannot read the driver's pod {name} ({}): {reason}", DRIVER_POD_NAME.key())]
    DriverPod { name: String, reason: String },
    #[error("cannot start the executor pod allocator: {0}")]
    Io(#[from] io::Error),
}

/// The server's own words, or else the innermost cause: the client's outer errors only name its layers.
pub(crate) fn describe(error: &kube::Error) -> String {
    if let kube::Error::Api(status) = error {
        return status.message.clone();
    }
    let innermost = std::iter::successors(error.source(), |&cause| cause.source()).last();
    format!("no answer from the API server: {}", innermost.unwrap_or(error))
}
