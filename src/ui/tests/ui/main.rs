//! Tests of the REST API and of event logs.

mod event_log;
mod history;
mod logs;
mod rest;
