//! `spark.conf`: a session's settings, and Spark's defaults for those that the client reads.

use firesteel_sql::SparkSession;
use firesteel_sql::error::{Result, SqlError};

use crate::error::required;
use crate::proto::config_request::Operation;
use crate::proto::config_request::operation::OpType;
use crate::proto::{ConfigResponse, KeyValue};

/// The settings that steer the client, and those that scripts commonly read. All values are Spark's, but for the sizes
/// of local relations: a client that sends them a little at a time reuses its memory, which is quicker.
const DEFAULTS: &[(&str, &str)] = &[
    ("spark.connect.session.planCompression.defaultAlgorithm", "ZSTD"),
    ("spark.connect.session.planCompression.threshold", "10485760"),
    ("spark.sql.adaptive.enabled", "true"),
    ("spark.sql.autoBroadcastJoinThreshold", "10485760b"),
    ("spark.sql.connect.serverStacktrace.enabled", "true"),
    ("spark.sql.execution.arrow.maxRecordsPerBatch", "10000"),
    ("spark.sql.execution.arrow.pyspark.enabled", "false"),
    ("spark.sql.execution.arrow.pyspark.selfDestruct.enabled", "false"),
    ("spark.sql.execution.arrow.useLargeVarTypes", "false"),
    ("spark.sql.execution.pandas.convertToArrowArraySafely", "true"),
    ("spark.sql.execution.pandas.inferPandasDictAsMap", "false"),
    ("spark.sql.execution.pandas.structHandlingMode", "legacy"),
    ("spark.sql.execution.pyspark.binaryAsBytes", "true"),
    ("spark.sql.execution.pythonUDF.arrow.enabled", "false"),
    ("spark.sql.execution.pythonUDTF.arrow.enabled", "false"),
    ("spark.sql.files.maxPartitionBytes", "134217728b"),
    ("spark.sql.files.maxRecordsPerFile", "0"),
    ("spark.sql.parquet.compression.codec", "snappy"),
    ("spark.sql.parquet.mergeSchema", "false"),
    ("spark.sql.pyspark.inferNestedDictAsStruct.enabled", "false"),
    ("spark.sql.pyspark.jvmStacktrace.enabled", "false"),
    ("spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled", "false"),
    ("spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled", "false"),
    ("spark.sql.pyspark.plotting.max_rows", "1000"),
    ("spark.sql.repl.eagerEval.enabled", "false"),
    ("spark.sql.repl.eagerEval.maxNumRows", "20"),
    ("spark.sql.repl.eagerEval.truncate", "20"),
    ("spark.sql.session.localRelationBatchOfChunksSizeBytes", "4194304"),
    ("spark.sql.session.localRelationCacheThreshold", "1048576"),
    ("spark.sql.session.localRelationChunkSizeBytes", "4194304"),
    ("spark.sql.session.localRelationChunkSizeRows", "10000"),
    ("spark.sql.shuffle.partitions", "200"),
    ("spark.sql.sources.default", "parquet"),
    ("spark.sql.sources.partitionOverwriteMode", "STATIC"),
    ("spark.sql.storeAssignmentPolicy", "ANSI"),
];

/// What lets a process join the application as an executor. No client needs it.
const HIDDEN: &str = "spark.authenticate.secret";

fn default(key: &str) -> Option<&'static str> {
    let listed = DEFAULTS.iter().find(|(known, _)| *known == key);
    listed.map(|(_, value)| *value).or_else(|| firesteel_sql::conf::default_text(key))
}

/// Carries out `operation`. The response lacks the session's ids.
pub(crate) fn answer(session: &SparkSession, operation: Option<Operation>) -> Result<ConfigResponse> {
    let conf = session.conf();
    let set = |key: &str| conf.get_raw(key).filter(|_| key != HIDDEN).map(str::to_owned);
    let value = |key: &str| set(key).or_else(|| default(key).map(str::to_owned));
    let mut response = ConfigResponse::default();
    let mut give = |key: String, value: Option<String>| response.pairs.push(KeyValue { key, value });
    match required(operation.and_then(|operation| operation.op_type), "an operation")? {
        OpType::Set(request) => {
            for KeyValue { key, value } in request.pairs {
                match session.set(&key, Some(required(value, "a value")?)) {
                    // A builder's options include those that only count when an application starts.
                    Err(error) if request.silent == Some(true) && error.class() == Some("CANNOT_MODIFY_CONFIG") => {
                        response.warnings.push(error.to_string());
                    }
                    outcome => outcome?,
                }
            }
        }
        OpType::Unset(request) => request.keys.iter().try_for_each(|key| session.set(key, None))?,
        OpType::Get(request) => {
            for key in request.keys {
                let missing =
                    || SqlError::new("SQL_CONF_NOT_FOUND", format!("The SQL config \"{key}\" cannot be found."));
                let value = value(&key).ok_or_else(missing)?;
                give(key, Some(value));
            }
        }
        OpType::GetOption(request) => request.keys.iter().for_each(|key| give(key.clone(), value(key))),
        OpType::GetWithDefault(request) => {
            request.pairs.into_iter().for_each(|pair| give(pair.key.clone(), set(&pair.key).or(pair.value)));
        }
        OpType::GetAll(request) => {
            for (key, value) in conf.iter().filter(|(key, _)| *key != HIDDEN) {
                let rest = key.strip_prefix(request.prefix.as_deref().unwrap_or_default());
                rest.into_iter().for_each(|rest| give(rest.to_owned(), Some(value.to_owned())));
            }
        }
        OpType::IsModifiable(request) => {
            request.keys.iter().for_each(|key| give(key.clone(), Some(default(key).is_some().to_string())));
        }
    }
    Ok(response)
}
