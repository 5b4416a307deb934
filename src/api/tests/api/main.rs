//! Tests of the types, names and arithmetic. The operator's tests put the definition to a real API server.

mod crd;
mod names;
mod resources;
mod spelling;
mod status;
