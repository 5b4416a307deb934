//! The labels and annotations on an application's pods. Kubeflow's and Spark's keep their names,
//! because Airflow, Kueue and users' own scripts select by them.

/// The name of the `SparkApplication` that an object belongs to.
pub const APP_NAME: &str = "sparkoperator.k8s.io/app-name";
/// The name of the `ScheduledSparkApplication` that created a `SparkApplication`.
pub const SCHEDULED_APP_NAME: &str = "sparkoperator.k8s.io/scheduled-app-name";
/// The name of the `SparkConnect` that an object belongs to.
pub const CONNECT_NAME: &str = "sparkoperator.k8s.io/connect-name";
/// `"true"` on every driver and executor pod. The operator watches only these.
pub const LAUNCHED_BY_OPERATOR: &str = "sparkoperator.k8s.io/launched-by-spark-operator";
/// `"true"` on the operator's objects other than pods.
pub const CREATED_BY_OPERATOR: &str = "sparkoperator.k8s.io/created-by-spark-operator";
/// The attempt that an object belongs to. It equals `status.submissionID`.
pub const SUBMISSION_ID: &str = "sparkoperator.k8s.io/submission-id";

/// [`ROLE_DRIVER`] or [`ROLE_EXECUTOR`].
pub const SPARK_ROLE: &str = "spark-role";
/// The value of [`SPARK_ROLE`] on a driver pod.
pub const ROLE_DRIVER: &str = "driver";
/// The value of [`SPARK_ROLE`] on an executor pod.
pub const ROLE_EXECUTOR: &str = "executor";
/// The value of [`SPARK_ROLE`] on the server pod of a `SparkConnect`.
pub const ROLE_CONNECT_SERVER: &str = "connect-server";
/// The application id, `spark.app.id`.
pub const SPARK_APP_SELECTOR: &str = "spark-app-selector";
/// The application's name, `spark.app.name`.
pub const SPARK_APP_NAME: &str = "spark-app-name";
/// The version of Apache Spark that a pod runs.
pub const SPARK_VERSION: &str = "spark-version";
/// An executor's id. The driver sets it.
pub const SPARK_EXECUTOR_ID: &str = "spark-exec-id";

/// Labels of an application that begin so stay off its pods, or Kueue would queue each pod again.
pub const KUEUE_PREFIX: &str = "kueue.x-k8s.io/";

/// `"true"` on a pod whose role has no `template`.
pub const MUTATED_BY_OPERATOR: &str = "sparkoperator.k8s.io/mutated-by-spark-operator";

/// An annotation on the driver pod: the `status.specHash` of the spec that it was built from.
pub const SPEC_HASH: &str = "sparkoperator.k8s.io/spec-hash";
/// An annotation on the driver pod: the `status.driverInfo` and `status.createdObjects` of its attempt, as JSON.
pub const ATTEMPT_RECORD: &str = "sparkoperator.k8s.io/attempt-record";

/// `"firesteel"` on the driver and executor pods of this operator's attempts. It lets a migration keep Kubeflow's
/// webhook away from pods that are complete already.
pub const BUILT_BY: &str = "sparkoperator.k8s.io/built-by";
