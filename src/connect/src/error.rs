//! Errors as the client wants them: with Spark's error class, and the JVM exception that picks the Python one.

use std::collections::HashMap;
use std::fmt::Display;

use firesteel_sql::error::{NOT_SUPPORTED, SqlError};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

/// A status travels in headers, of which clients take only 8 KiB, with each byte of the message perhaps escaped and
/// all of it repeated in the details. The client fetches a longer message by its id.
pub(crate) const MAX_STATUS_BYTES: usize = 1024;

const ANALYSIS: &str = "org.apache.spark.sql.AnalysisException";
const RUNTIME: &str = "org.apache.spark.SparkRuntimeException";
const GENERAL: &str = "org.apache.spark.SparkException";

/// The exception that Spark raises for each error class, without its subclass, unless [`Failure`] has it by default.
#[rustfmt::skip]
const EXCEPTIONS: &[(&str, &[&str])] = &[
    ("org.apache.spark.sql.catalyst.parser.ParseException", &[
        "DATATYPE_MISSING_SIZE", "INCOMPLETE_TYPE_DEFINITION", "INVALID_ESC", "INVALID_IDENTIFIER",
        "INVALID_NUMERIC_LITERAL_RANGE", "INVALID_SET_SYNTAX", "INVALID_TYPED_LITERAL", "PARSE_EMPTY_STATEMENT",
        "PARSE_SYNTAX_ERROR", "UNCLOSED_BRACKETED_COMMENT", "UNSUPPORTED_DATATYPE", "UNSUPPORTED_TYPED_LITERAL",
    ]),
    ("java.lang.ArithmeticException", &[
        "ARITHMETIC_OVERFLOW", "BINARY_ARITHMETIC_OVERFLOW", "CAST_OVERFLOW", "CAST_OVERFLOW_IN_TABLE_INSERT",
        "DATETIME_OVERFLOW", "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "DIVIDE_BY_ZERO",
        "INTERVAL_ARITHMETIC_OVERFLOW", "INTERVAL_DIVIDED_BY_ZERO", "NUMERIC_VALUE_OUT_OF_RANGE", "REMAINDER_BY_ZERO",
    ]),
    ("java.lang.ArrayIndexOutOfBoundsException", &["INVALID_ARRAY_INDEX", "INVALID_ARRAY_INDEX_IN_ELEMENT_AT"]),
    ("java.lang.NumberFormatException", &["CAST_INVALID_INPUT"]),
    (DATE_TIME, &["CANNOT_PARSE_TIMESTAMP", "DATETIME_FIELD_OUT_OF_BOUNDS", "INVALID_TIMEZONE"]),
    ("java.lang.IllegalArgumentException", &["ILLEGAL_DAY_OF_WEEK", "INVALID_ARGUMENT", "INVALID_CONF_VALUE"]),
    ("java.lang.UnsupportedOperationException", &[NOT_SUPPORTED, "UNSUPPORTED_PARTITION_TRANSFORM"]),
    ("org.apache.spark.SparkNoSuchElementException", &["SQL_CONF_NOT_FOUND"]),
    ("org.apache.spark.api.python.PythonException", &["PYTHON_EXCEPTION"]),
    ("org.apache.spark.sql.connect.common.InvalidPlanInput", &["CONNECT_INVALID_PLAN"]),
    (RUNTIME, &["USER_RAISED_EXCEPTION"]),
    (GENERAL, &[
        "FAILED_READ_FILE", "INTERNAL_ERROR", "INVALID_CURSOR", "INVALID_HANDLE", "OPERATION_CANCELED",
        "SCALAR_SUBQUERY_TOO_MANY_ROWS", "SPARK_JOB_CANCELLED", "TASK_WRITE_FAILED",
    ]),
];

const DATE_TIME: &str = "java.time.DateTimeException";

/// Why a request failed.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    error: SqlError,
    /// Whether it came while rows were computed. Most other errors are `AnalysisException`s.
    is_at_run_time: bool,
}

impl From<SqlError> for Failure {
    fn from(error: SqlError) -> Self {
        Self { error, is_at_run_time: false }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.error.fmt(f)
    }
}

impl Failure {
    pub(crate) fn at_run_time(error: SqlError) -> Self {
        Self { error, is_at_run_time: true }
    }

    pub(crate) fn message(&self) -> String {
        self.error.to_string()
    }

    fn exception(&self) -> &'static str {
        let Some(class) = self.error.class() else { return GENERAL };
        let class = class.split('.').next().unwrap_or(class);
        if class == "CAST_INVALID_INPUT" {
            let message = self.message();
            let target = message.rsplit_once("cast to ").map_or("", |(_, target)| target.trim_start_matches('"'));
            if target.starts_with("DATE") || target.starts_with("TIMESTAMP") {
                return DATE_TIME;
            } else if target.starts_with("BOOLEAN") {
                return RUNTIME;
            }
        }
        let listed = EXCEPTIONS.iter().find(|(_, classes)| classes.contains(&class));
        listed.map_or(if self.is_at_run_time { RUNTIME } else { ANALYSIS }, |(exception, _)| exception)
    }

    /// `error_id` is how the client asks for the whole of a message that is too long for a status.
    pub(crate) fn into_status(self, error_id: Option<String>) -> Status {
        let mut metadata = HashMap::from([("classes".to_owned(), format!("[\"{}\"]", self.exception()))]);
        metadata.extend(self.error.class().map(|class| ("errorClass".to_owned(), class.to_owned())));
        metadata.extend(error_id.map(|id| ("errorId".to_owned(), id)));
        let details = ErrorDetails::with_error_info(self.exception(), "org.apache.spark", metadata);
        let message = self.message();
        Status::with_error_details(Code::Internal, &message[..message.floor_char_boundary(MAX_STATUS_BYTES)], details)
    }
}

/// The status for an error that no session keeps.
pub(crate) fn status(error: SqlError) -> Status {
    Failure::from(error).into_status(None)
}

/// The error for a request that no client of Spark's would send.
pub(crate) fn invalid_plan(problem: impl Display) -> SqlError {
    SqlError::new("CONNECT_INVALID_PLAN", format!("The request is invalid: {problem}."))
}

/// The value of a field that a message must have.
pub(crate) fn required<T>(field: Option<T>, name: &str) -> Result<T, SqlError> {
    field.ok_or_else(|| invalid_plan(format!("it lacks {name}")))
}

/// The refusal of `what`, which only Apache Spark can do.
pub(crate) fn needs_jvm(what: impl Display) -> SqlError {
    let message = format!(
        "The native engine has no JVM, so it cannot run {what}. Run the job on Apache Spark: leave `engine: Native` \
         out of its manifest."
    );
    SqlError::new(NOT_SUPPORTED, message)
}

/// The error for a session or an operation that is not there. `problem` is a subclass of `INVALID_HANDLE`.
pub(crate) fn invalid_handle(problem: &str, message: String) -> SqlError {
    SqlError::new(format!("INVALID_HANDLE.{problem}"), message)
}
