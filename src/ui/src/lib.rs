//! What an application has done, for people and programs: the status REST API, the web page and event logs.

pub mod page;
