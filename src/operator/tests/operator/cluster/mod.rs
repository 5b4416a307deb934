//! The operator's binary against a real API server, under the chart's RBAC. There is no node, so the tests
//! report pod statuses as a kubelet would, and create executors from the template as a driver would.

mod addons;
mod attempts;
mod clients;
mod connect;
mod crashes;
mod harness;
mod install;
mod leader;
mod metrics;
mod migration;
mod namespaces;
mod process;
mod runs;
mod scheduled;
mod schema;
mod values;
