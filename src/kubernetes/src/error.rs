//! Why the cluster manager cannot start.

use std::error::Error as _;
use std::io;

use firesteel_api::pods::SpecError;
use firesteel_conf::ConfError;

use crate::conf::{DRIVER_POD_NAME, IMAGE};

/// Why no executor can be asked for.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Conf(#[from] ConfError),
    #[error("invalid master URL {0:?}: use k8s://https://HOST[:PORT]")]
    Master(String),
    #[error("cannot build the executor pods: {0}")]
    Spec(#[from] SpecError),
    #[error("cannot create the Secret by which executors know the driver: {0}")]
    Secret(String),
    #[error("cannot use the executor pod template {path}: {reason}")]
    Template { path: String, reason: String },
    #[error("executors have no image: set {}, or {} if the driver runs in a pod", IMAGE.key(), DRIVER_POD_NAME.key())]
    NoImage,
    #[error("cannot find credentials for Kubernetes: {0}")]
    Credentials(String),
    #[error("cannot read the driver's pod {name} ({}): {reason}", DRIVER_POD_NAME.key())]
    DriverPod { name: String, reason: String },
    #[error("cannot start the executor pod allocator: {0}")]
    Io(#[from] io::Error),
}

/// The server's own words, or else the innermost cause: the client's outer errors only name its layers.
pub fn describe(error: &kube::Error) -> String {
    if let kube::Error::Api(status) = error {
        return status.message.clone();
    }
    let innermost = std::iter::successors(error.source(), |&cause| cause.source()).last();
    format!("no answer from the API server: {}", innermost.unwrap_or(error))
}
