//! Executors, and the datasets that they store.

use std::collections::{BTreeMap, HashMap};

use axum::response::Response;
use firesteel_core::status::{BlockSize, DatasetData, ExecutorData, Span};
use firesteel_scheduler::ExecutorId;
use serde_json::{Value, json};

use super::View;
use super::json::{date, each, merged, millis, reply};
use super::request::{Error, Result};

const DRIVER: &str = "driver";

/// The most partitions that are listed of one dataset.
const MAX_PARTITIONS: usize = 10_000;

/// Puts the driver first, and executors in the order of their numbers.
pub(super) fn rank(executor: &ExecutorId) -> u64 {
    executor.as_str().parse::<u32>().map_or(0, |number| u64::from(number) + 1)
}

/// As in Spark, the driver is among them even if it runs no tasks.
pub(super) fn list(view: &View, only_active: bool) -> Result<Response> {
    let (mut executors, datasets) = (view.store.executors(), view.store.datasets());
    if !executors.iter().any(|executor| executor.id.as_str() == DRIVER) {
        let driver = ExecutorData::new(ExecutorId::new(DRIVER), view.application.span.started);
        executors.push(ExecutorData { address: view.application.info.driver.clone(), ..driver });
    }
    executors.retain(|executor| !only_active || executor.span.ended.is_none());
    executors.sort_by_key(|executor| rank(&executor.id));
    let blocks = |id| datasets.iter().filter_map(|dataset| dataset.blocks.get(id)).map(|blocks| blocks.len()).sum();
    reply(Vec::from_iter(executors.iter().map(|executor| describe(executor, blocks(&executor.id)))))
}

fn describe(executor: &ExecutorData, blocks: usize) -> Value {
    let ExecutorData { tasks, task_metrics, span: Span { started, ended, failure }, .. } = executor;
    let gauge = |name| executor.metrics.get(name).copied();
    let (used, budget) = (gauge("memory.storage").unwrap_or(0), gauge("memory.budget").unwrap_or(0));
    let state = json!({
        "id": executor.id,
        "hostPort": executor.address,
        "node": executor.host,
        "isActive": ended.is_none(),
        "isLost": ended.is_some() && !executor.was_retired,
        "isExcluded": executor.is_excluded,
        "isBlacklisted": executor.is_excluded,
        "addTime": date(*started),
        "removeTime": ended.map(date),
        "removeReason": failure,
        "totalCores": executor.cores,
        "maxTasks": gauge("executor.slots").unwrap_or(executor.cores.into()),
        "resourceProfileId": 0,
    });
    let work = json!({
        "activeTasks": tasks.active,
        "failedTasks": tasks.failed,
        "completedTasks": tasks.succeeded,
        "totalTasks": tasks.active + tasks.succeeded + tasks.failed + tasks.killed,
        "totalDuration": millis(task_metrics.run_time),
        "totalGCTime": 0,
        "totalInputBytes": task_metrics.input_bytes,
        "totalShuffleRead": task_metrics.shuffle_read_bytes(),
        "totalShuffleWrite": task_metrics.shuffle_write_bytes,
        "rddBlocks": blocks,
        "memoryUsed": used,
        "diskUsed": gauge("blocks.bytesOnDisk").unwrap_or(0),
        "maxMemory": budget,
        "residentMemory": gauge("memory.resident"),
        "memoryMetrics": {
            "usedOnHeapStorageMemory": used,
            "usedOffHeapStorageMemory": 0,
            "totalOnHeapStorageMemory": budget,
            "totalOffHeapStorageMemory": 0,
        },
    });
    let maps = each("executorLogs attributes resources", json!({}));
    merged([state, work, maps, each("blacklistedInStages excludedInStages", json!([]))])
}

/// As in Spark, only those of which something is stored, and the newest first.
pub(super) fn datasets(view: &View) -> Result<Response> {
    let (executors, mut datasets) = (view.store.executors(), view.store.datasets());
    datasets.retain(|dataset| dataset.blocks.values().any(|blocks| !blocks.is_empty()));
    reply(Vec::from_iter(datasets.iter().rev().map(|dataset| describe_dataset(dataset, &executors))))
}

pub(super) fn dataset(view: &View, id: u32) -> Result<Response> {
    let found = view.store.datasets().into_iter().find(|dataset| dataset.id.0 == id);
    let found = found.ok_or_else(|| Error::NotFound(format!("no rdd found w/ id {id}")))?;
    reply(describe_dataset(&found, &view.store.executors()))
}

fn describe_dataset(dataset: &DatasetData, executors: &[ExecutorData]) -> Value {
    let executors: HashMap<_, _> = executors.iter().map(|executor| (&executor.id, executor)).collect();
    let (mut total, mut distribution) = (BlockSize::default(), Vec::new());
    let mut partitions = BTreeMap::<usize, (BlockSize, Vec<&str>)>::new();
    for (id, blocks) in dataset.blocks.iter().filter(|(_, blocks)| !blocks.is_empty()) {
        let (executor, mut held) = (executors.get(id), BlockSize::default());
        let address = executor.map_or(id.as_str(), |executor| &executor.address);
        for (&partition, size) in blocks.iter() {
            let (copies, holders) = partitions.entry(partition).or_default();
            [&mut total, &mut held, copies].into_iter().for_each(|sum| add(sum, size));
            holders.push(address);
        }
        let gauge = |name| executor.and_then(|executor| executor.metrics.get(name).copied()).unwrap_or(0);
        let remaining = gauge("memory.budget").saturating_sub(gauge("memory.storage"));
        distribution.push(json!({
            "address": address,
            "executorId": id,
            "memoryUsed": held.memory,
            "memoryRemaining": remaining,
            "diskUsed": held.disk,
            "onHeapMemoryUsed": held.memory,
            "offHeapMemoryUsed": 0,
            "onHeapMemoryRemaining": remaining,
            "offHeapMemoryRemaining": 0,
        }));
    }
    let level = dataset.level.to_string();
    let partition = |(index, (size, holders)): (&usize, &(BlockSize, Vec<&str>))| {
        json!({
            "blockName": format!("rdd_{}_{index}", dataset.id),
            "storageLevel": level,
            "memoryUsed": size.memory,
            "diskUsed": size.disk,
            "executors": holders,
        })
    };
    json!({
        "id": dataset.id,
        "name": dataset.name,
        "numPartitions": dataset.num_partitions,
        "numCachedPartitions": partitions.len(),
        "storageLevel": level,
        "memoryUsed": total.memory,
        "diskUsed": total.disk,
        "dataDistribution": distribution,
        "partitions": Vec::from_iter(partitions.iter().take(MAX_PARTITIONS).map(partition)),
    })
}

fn add(sum: &mut BlockSize, size: &BlockSize) {
    (sum.memory, sum.disk) = (sum.memory.saturating_add(size.memory), sum.disk.saturating_add(size.disk));
}
