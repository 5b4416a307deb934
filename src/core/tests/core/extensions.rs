//! Executor plugins, and a second shuffle manager.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use bytes::Bytes;
use firesteel_conf::SparkConf;
use firesteel_core::{
    AnyChunk, BoxError, Chunks, DriverPlugin, ExecutorPlugin, FetchFailure, MapOutput, MapOutputWriter, PluginContext,
    ShuffleId, ShuffleManager, SparkContext, TaskContext, TaskError, TaskFailure,
};
use serde::{Deserialize, Serialize};

use crate::manual::Calls;
use crate::support::*;

/// Keeps each partition of each map task in a file, in a folder that all processes share.
#[derive(Serialize, Deserialize)]
pub struct SharedFolder(pub PathBuf);

struct Files {
    prefix: PathBuf,
    partitions: Vec<Vec<Vec<u8>>>,
}

impl ShuffleManager for SharedFolder {
    fn init(&self, _: &SparkConf, executor_id: &str) -> Result<(), BoxError> {
        Ok(fs::create_dir(self.0.join(format!("running-{executor_id}")))?)
    }

    fn writer(
        &self,
        shuffle: ShuffleId,
        count: usize,
        task: &TaskContext,
    ) -> Result<Box<dyn MapOutputWriter>, TaskError> {
        let folder = self.0.join(shuffle.to_string());
        fs::create_dir_all(&folder)?;
        Ok(Box::new(Files { prefix: folder.join(task.task_attempt_id().to_string()), partitions: vec![vec![]; count] }))
    }

    fn reader(
        &self,
        shuffle: ShuffleId,
        outputs: Vec<MapOutput>,
        partitions: Range<usize>,
        _: &TaskContext,
    ) -> Result<Chunks<AnyChunk>, TaskError> {
        let mut chunks = Vec::new();
        for (output, partition) in outputs.iter().flat_map(|output| partitions.clone().map(move |it| (output, it))) {
            let file = fs::read(self.0.join(format!("{shuffle}/{}.{partition}", output.task_attempt_id())));
            let executor = Some(output.executor().clone());
            let file =
                file.map_err(|it| TaskError::FetchFailed(FetchFailure { shuffle, executor, message: it.to_string() }))?;
            chunks.extend(postcard::from_bytes::<Vec<Bytes>>(&file).unwrap());
        }
        Ok(Box::new(chunks.into_iter().map(|bytes| Ok(AnyChunk::from_encoded(bytes)))))
    }

    fn unregister(&self, shuffle: ShuffleId) {
        fs::remove_dir_all(self.0.join(shuffle.to_string())).ok();
    }

    fn stop(&self) {
        fs::create_dir(self.0.join(format!("stopped-{}", std::process::id()))).ok();
    }
}

impl MapOutputWriter for Files {
    fn push(&mut self, partition: usize, chunk: AnyChunk) -> Result<(), TaskError> {
        chunk.encode().map(|bytes| self.partitions[partition].push(bytes))
    }

    fn commit(self: Box<Self>) -> Result<(), TaskError> {
        for (partition, chunks) in self.partitions.iter().enumerate() {
            fs::write(self.prefix.with_extension(partition.to_string()), postcard::to_stdvec(chunks).unwrap())?;
        }
        Ok(())
    }
}

#[test]
fn another_shuffle_manager_keeps_recovers_and_frees_map_output() {
    for (master, processes) in MASTERS.into_iter().zip([1, 3]) {
        let dir = tempfile::tempdir().unwrap();
        let builder = SparkContext::builder(&with_quick_heartbeats(conf(master)));
        let sc = builder.shuffle_manager(SharedFolder(dir.path().to_owned())).create().unwrap();
        let count = |prefix| {
            dir.path()
                .read_dir()
                .unwrap()
                .flatten()
                .filter(|it| it.file_name().to_string_lossy().starts_with(prefix))
                .count()
        };
        eventually("each process has started it", || count("running") == processes);
        let shuffle = sc.shuffle(tasks(4, Numbers(5000)), Modulo(3)).unwrap();
        assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(20_000, 3));
        assert_eq!((files(dir.path()).len(), metric(&sc, "blocks.stored")), (12, 0));
        fs::remove_file(&files(dir.path())[0]).unwrap();
        assert_eq!(rows(&sc, &read(&shuffle)), by_remainder(20_000, 3));
        drop(shuffle);
        eventually("its files are removed", || files(dir.path()).is_empty());
        sc.stop();
        assert_eq!(count("stopped"), processes);
    }
}

/// Tells the driver's plugin of each call that it gets, and then panics if it is to.
#[derive(Serialize, Deserialize)]
struct Reporter {
    panics_in: String,
    shutdowns: PathBuf,
    #[serde(skip)]
    context: OnceLock<PluginContext>,
}

impl Reporter {
    fn new(panics_in: &str, shutdowns: &tempfile::TempDir) -> Self {
        Self { panics_in: panics_in.to_owned(), shutdowns: shutdowns.path().to_owned(), context: OnceLock::new() }
    }

    fn report(&self, call: &str) {
        assert_eq!(self.context.get().unwrap().ask_driver(call.as_bytes()).unwrap(), b"noted");
        assert!(call != self.panics_in, "no {call}");
    }
}

impl ExecutorPlugin for Reporter {
    fn name(&self) -> &str {
        "reporter"
    }

    fn init(&self, context: &PluginContext) -> Result<(), BoxError> {
        context.metrics().counter("reporter.answer").add(context.conf().get_raw("spark.answer").unwrap().parse()?);
        context.metrics().gauge("reporter.broken", || std::panic::resume_unwind(Box::new(())));
        self.context.get_or_init(|| context.clone());
        self.report("init");
        Ok(())
    }

    fn on_task_start(&self, _: &TaskContext) {
        self.report("start");
    }

    fn on_task_succeeded(&self, _: &TaskContext) {
        self.report("succeeded");
    }

    fn on_task_failed(&self, _: &TaskContext, failure: &TaskFailure) {
        self.report(&format!("failed: {failure}"));
    }

    fn shutdown(&self) {
        fs::write(self.shutdowns.join(self.context.get().unwrap().executor_id()), "").unwrap();
    }
}

struct Listener(Calls);

impl DriverPlugin for Listener {
    fn name(&self) -> &str {
        "reporter"
    }

    fn init(&self, conf: &mut SparkConf) -> Result<(), BoxError> {
        conf.set("spark.answer", 42);
        Ok(())
    }

    fn receive(&self, executor_id: &str, message: &[u8]) -> Result<Vec<u8>, BoxError> {
        self.0.note(&format!("{executor_id} {}", str::from_utf8(message)?)).map(|()| b"noted".to_vec())
    }
}

#[test]
fn an_executor_plugin_sees_each_task_and_talks_to_the_drivers_though_it_panics() {
    #[derive(Serialize, Deserialize)]
    struct FailOnce;
    impl Step for FailOnce {
        fn run(&self, _: usize, task: &TaskContext) -> Computed {
            if task.attempt_number() == 0 { Err(TaskError::failed("at first")) } else { one_chunk(vec![1]) }
        }
    }
    for (master, id) in [("local[1,2]", "driver"), ("local-cluster[1,1,64]", "1")] {
        let (calls, dir) = (Calls::default(), tempfile::tempdir().unwrap());
        let builder = SparkContext::builder(&with_quick_heartbeats(conf(master))).plugin(Listener(calls.clone()));
        let sc = builder.executor_plugin(Reporter::new("start", &dir)).create().unwrap();
        assert_eq!(rows(&sc, &tasks(1, FailOnce)), [1]);
        assert_eq!(
            calls.made(),
            ["init", "start", "failed: at first", "start", "succeeded"].map(|call| format!("{id} {call}"))
        );
        eventually("its metric reaches the driver", || metric(&sc, "reporter.answer") == 42);
        sc.stop();
        assert_eq!(files(dir.path()), [dir.path().join(id)]);
    }
}

#[test]
fn an_executor_plugin_that_cannot_start_fails_the_application() {
    let dir = tempfile::tempdir().unwrap();
    let builder = |master| {
        SparkContext::builder(&conf(master))
            .plugin(Listener(Calls::default()))
            .executor_plugin(Reporter::new("init", &dir))
    };
    let error = builder("local").create().unwrap_err();
    assert_eq!((error.step, error.cause.to_string().as_str()), (9, "plugin reporter failed: it panicked: no init"));
    let error = builder("local-cluster[1,1,64]").create().unwrap().collect(&tasks(1, Numbers(1))).unwrap_err();
    assert!(error.message.contains("exit status: 1"), "{error}");
    assert!(files(dir.path()).is_empty());
}
