//! The Spark Connect server and Python workers.
