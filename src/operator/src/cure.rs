//! What to change, for each cause that Kubernetes, the operator or a driver gives.
//!
//! A cause reaches the status as text, from many hands. So it is known here by its words.

use firesteel_api::{Engine, Role, spelling};

use crate::application::Application;

/// What stands between the cause and the cure in an error message.
const SEPARATOR: &str = "\nTo fix: ";

/// Words of a cause, and its cure. The first row that has any of its words in the cause counts.
///
/// `{name}` is the name that follows those words, `{role}` the kind of pod, and `{kubectl}` the command for the
/// application's namespace. The others are in [`cure`].
const CURES: &[(&[&str], &str)] = &[
    (&["OOMKilled"], "raise {role}.memoryOverhead, which is for all that {role}.memory does not count"),
    (&["OutOfMemoryError"], "raise {role}.memory"),
    (
        &["InvalidImageName", "ErrImagePull", "ImagePullBackOff"],
        "correct the name and tag in image or {role}.image. For a private registry, name its Secret in imagePullSecrets",
    ),
    (&["ErrImageNeverPull"], "correct the image's name, load it into the nodes, or set imagePullPolicy: IfNotPresent"),
    (&["has runAsNonRoot and image"], "give the image a numeric USER, or set {role}.securityContext.runAsUser"),
    (
        &["executable file not found"],
        "use an image that has the program: for SQL and native Python, leave image out or build on Firesteel's",
    ),
    (
        &["exceeded quota: "],
        "ask for less in {role}.cores, {role}.memory or executor.instances, let other pods end, or raise the quota: \
         `{kubectl} describe resourcequota {name}` shows its use",
    ),
    (&["must specify limits.cpu"], "set driver.coreLimit and executor.coreLimit, which the namespace's quota demands"),
    (
        &["usage per Container", "usage per Pod"],
        "set {role}.memory, {role}.cores and {role}.coreLimit within `{kubectl} describe limitranges`",
    ),
    (
        &["violates PodSecurity"],
        "set what it names in {role}.securityContext or {role}.podSecurityContext, or use another namespace",
    ),
    (&["serviceaccount \""], "correct {role}.serviceAccount: `{kubectl} get serviceaccounts` lists them. {account}"),
    (&["couldn't find key "], "add the key {name} to that object, or correct it in {role}.env"),
    (
        &["secret \""],
        "correct the Secret's name, or create it: `{kubectl} create secret generic {name} --from-literal=KEY=VALUE`",
    ),
    (
        &["configmap \""],
        "correct the ConfigMap's name, or create it: `{kubectl} create configmap {name} --from-file=FILE`",
    ),
    (
        &["persistentvolumeclaim \""],
        "correct claimName in volumes, or create the claim {name}: `{kubectl} get pvc` lists those that exist",
    ),
    (&["unbound immediate PersistentVolumeClaims"], "see why the claim has no volume: `{kubectl} describe pvc`"),
    (
        &["Insufficient "],
        "lower {role}.cores, {role}.coreRequest, {role}.memory or {role}.gpu, free some room, or add a larger node: \
         `kubectl describe nodes` shows what each has left",
    ),
    (
        &["node affinity/selector"],
        "correct nodeSelector or {role}.affinity: `kubectl get nodes --show-labels` shows what there is to select",
    ),
    (&["untolerated taint"], "add the nodes' taint to {role}.tolerations"),
    (&["Reason: Evicted"], "ask for more of what the node ran short of, or set restartPolicy.type: OnFailure"),
    (
        &["driver pod not found"],
        "run it again. With restartPolicy.type: OnFailure and onFailureRetries it does so itself",
    ),
    (&["a size is a whole number", "must be a whole number with a unit"], "write 2g for 2Gi, and 1536m for 1.5g"),
    (
        &["cannot read the script", "cannot read /", "can't open file", "[PATH_NOT_FOUND]", "NoSuchFileException"],
        "correct the path. It is one in the pods, not on your machine: put the file in the image, on a volume or in \
         an object store",
    ),
    (&["ClassNotFoundException", "Failed to load class"], "correct mainClass, or add the class's jar to deps.jars"),
    (&["ModuleNotFoundError"], "install the module in the image, or add it to deps.pyFiles"),
];

/// What to change so that `cause` no longer holds `app` back, if that is known.
pub fn cure(app: &Application, cause: &str) -> Option<String> {
    let spec = app.spec.as_ref().ok()?;
    let words = |&(words, cure): &(&[&str], &'static str)| {
        Some((words.iter().find_map(|words| cause.split_once(words))?.1, cure))
    };
    let (rest, cure) = if let Some(refused) = cause.strip_prefix("not supported yet: ") {
        let mut keys = refused.split(", ").filter_map(|field| field.strip_prefix("sparkConf "));
        return Some(match keys.find_map(|key| Some((key, spelling::intended_setting(key)?))) {
            Some((key, intended)) => format!("write {intended} for {key}"),
            None => "leave it out: the native engine has no use for it".to_owned(),
        });
    } else if !cause.contains("is forbidden: User \"system:serviceaccount:") {
        CURES.iter().find_map(words)?
    } else if cause.starts_with("cannot create ") {
        ("", "the operator lacks that right here: add the namespace to the chart's spark.jobNamespaces")
    } else {
        ("", "set driver.serviceAccount to an account that may manage pods. {account}")
    };
    let account = match spec.engine() {
        Engine::Native => "With none named, the driver gets the chart's",
        Engine::Spark => "The chart's is spark-operator-spark",
    };
    let role = if cause.split(' ').any(|word| word == "executor") { Role::Executor } else { Role::Driver };
    // Only a name's own characters, because the cure may be pasted into a shell.
    let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-._".contains(c)).next().unwrap_or_default();
    let cure = cure.replace("{role}", &role.to_string()).replace("{account}", account).replace("{name}", name);
    Some(cure.replace("{kubectl}", &format!("kubectl -n {}", app.namespace())))
}

/// An error message of at most `limit` bytes: as much of `cause` as fits, and then its cure.
pub fn with_cure(app: &Application, cause: &str, limit: usize) -> String {
    let cure = cure(app, cause).map(|cure| format!("{SEPARATOR}{cure}")).filter(|cure| cure.len() < limit / 2);
    let cure = cure.unwrap_or_default();
    format!("{}{cure}", &cause[..cause.floor_char_boundary(limit - cure.len())])
}

/// The cause in a message that [`with_cure`] made.
pub fn cause_in(message: &str) -> &str {
    message.rsplit_once(SEPARATOR).map_or(message, |(cause, _)| cause)
}
