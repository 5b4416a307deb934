//! Values in the forms that the API gives them, and responses.

use std::convert::Infallible;
use std::iter;
use std::time::{Duration, SystemTime};

use axum::body::Body;
use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};
use chrono::DateTime;
use serde_json::Value;

use super::request::Result;

pub(super) const DATE_FORMAT: &str = "%Y-%m-%dT%H:%M:%S%.3fGMT";

/// JSON text that is written only as it is sent, because that of 100,000 tasks takes over 100 MB.
pub(super) type Pieces = Box<dyn Iterator<Item = String> + Send>;

/// Whole milliseconds, as Spark gives durations.
pub(super) fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

/// Milliseconds with a fraction, because a task may take far less than one.
pub(super) fn exact_millis(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e3
}

pub(super) fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

pub(super) fn epoch_millis(time: SystemTime) -> i64 {
    millis(since_epoch(time)).try_into().unwrap_or(i64::MAX)
}

pub(super) fn date(time: SystemTime) -> String {
    date_of_millis(epoch_millis(time))
}

pub(super) fn date_of_millis(millis: i64) -> String {
    DateTime::from_timestamp_millis(millis).unwrap_or_default().format(DATE_FORMAT).to_string()
}

/// A count for people, such as `1,234,567`.
pub(super) fn count_text(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", count_text(count / 1000), count % 1000),
    }
}

/// A size for people, such as `1.5 MiB`.
pub(super) fn size_text(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    format!("{:.1} {}", bytes as f64 / (1u64 << (10 * power)) as f64, ["B", "KiB", "MiB", "GiB", "TiB"][power as usize])
}

/// A duration for people, such as `1.5 s`.
pub(super) fn duration_text(duration: Duration) -> String {
    match duration.as_secs_f64() {
        ..1.0 => format!("{} ms", duration.as_millis()),
        seconds @ ..60.0 => format!("{seconds:.1} s"),
        seconds @ ..3600.0 => format!("{:.1} m", seconds / 60.0),
        seconds => format!("{:.2} h", seconds / 3600.0),
    }
}

/// One object with the fields of all `parts`.
pub(super) fn merged(parts: impl IntoIterator<Item = Value>) -> Value {
    let fields = |part| if let Value::Object(fields) = part { fields } else { Default::default() };
    Value::Object(parts.into_iter().flat_map(fields).collect())
}

/// An object with a field of this value for each of the `names`, which are separated by spaces.
pub(super) fn each(names: &str, value: impl Into<Value>) -> Value {
    let value = value.into();
    Value::Object(names.split_whitespace().map(|name| (name.to_owned(), value.clone())).collect())
}

/// The text of `value`. As in Spark, fields that are null are left out.
pub(super) fn text(mut value: Value) -> String {
    fn drop_nulls(value: &mut Value) {
        match value {
            Value::Object(fields) => fields.retain(|_, value| {
                drop_nulls(value);
                !value.is_null()
            }),
            Value::Array(items) => items.iter_mut().for_each(drop_nulls),
            _ => {}
        }
    }
    drop_nulls(&mut value);
    serde_json::to_string(&value).expect("a value's keys are strings")
}

pub(super) fn piece(text: String) -> Pieces {
    Box::new(iter::once(text))
}

/// `items` with commas between them, after `open` and before `close`.
pub(super) fn enclosed(open: String, items: impl Iterator<Item = Pieces> + Send + 'static, close: &str) -> Pieces {
    let items = items.enumerate().flat_map(|(index, item)| (index > 0).then(|| ",".to_owned()).into_iter().chain(item));
    Box::new(iter::once(open).chain(items).chain([close.to_owned()]))
}

pub(super) fn array(items: impl Iterator<Item = Pieces> + Send + 'static) -> Pieces {
    enclosed("[".to_owned(), items, "]")
}

pub(super) fn reply(value: impl Into<Value>) -> Result<Response> {
    Ok(json_response(text(value.into()).into()))
}

pub(super) fn reply_in_pieces(mut pieces: Pieces) -> Result<Response> {
    const CHUNK_BYTES: usize = 64 << 10;
    let chunks = iter::from_fn(move || {
        let mut chunk = pieces.next()?;
        while chunk.len() < CHUNK_BYTES
            && let Some(piece) = pieces.next()
        {
            chunk.push_str(&piece);
        }
        Some(Ok::<_, Infallible>(chunk))
    });
    Ok(json_response(Body::from_stream(futures::stream::iter(chunks.fuse()))))
}

/// A page of a list that has `total` items.
pub(super) fn reply_with_page(total: usize, items: impl Iterator<Item = Value> + Send + 'static) -> Result<Response> {
    let mut response = reply_in_pieces(array(items.map(text).map(piece)))?;
    response.headers_mut().insert("x-total-count", total.into());
    Ok(response)
}

fn json_response(body: Body) -> Response {
    ([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], body).into_response()
}
