//! The server's settings and limits.

use std::time::Duration;

use firesteel_conf::{ByteUnit, ConfigEntry, TimeUnit};

pub static PORT: ConfigEntry<u16> = ConfigEntry::parsed("spark.connect.grpc.binding.port")
    .default("15002")
    .doc("The port to listen on. With 0, any free one.");

pub static ADDRESS: ConfigEntry<std::net::IpAddr> = ConfigEntry::parsed("spark.connect.grpc.binding.address")
    .doc("The address to listen on: by default 127.0.0.1, or 0.0.0.0 with a token. Only loopback needs no token.");

pub static TOKEN: ConfigEntry<String> =
    ConfigEntry::string("spark.connect.authenticate.token").doc("What every request must present, as a bearer token.");

/// The environment variable that stands in for [`TOKEN`], to the server as to the client.
pub const TOKEN_VARIABLE: &str = "SPARK_CONNECT_AUTHENTICATE_TOKEN";

pub static MAX_MESSAGE_SIZE: ConfigEntry<u64> =
    ConfigEntry::size("spark.connect.grpc.maxInboundMessageSize", ByteUnit::Byte)
        .default("128m")
        .doc("The largest request.");

pub static MAX_PLAN_SIZE: ConfigEntry<u64> = ConfigEntry::size("spark.connect.maxPlanSize", ByteUnit::Byte)
    .default("512m")
    .doc("The largest that a compressed plan may be once it is decompressed.");

pub static MAX_ARTIFACT_SIZE: ConfigEntry<u64> =
    ConfigEntry::size("spark.firesteel.connect.maxArtifactSize", ByteUnit::Byte)
        .default("512m")
        .doc("The largest file, or chunk of local data, that a client may upload.");

pub static LOCAL_RELATION_LIMIT: ConfigEntry<u64> =
    ConfigEntry::size("spark.sql.session.localRelationSizeLimit", ByteUnit::Byte)
        .default("3g")
        .doc("The most data in one `createDataFrame`.");

pub static SESSION_TIMEOUT: ConfigEntry<Duration> =
    ConfigEntry::time("spark.connect.session.manager.defaultSessionTimeout", TimeUnit::Millisecond)
        .default("60m")
        .doc("How long a session lasts with no request and no running operation.");

pub static DETACHED_TIMEOUT: ConfigEntry<Duration> =
    ConfigEntry::time("spark.connect.execute.manager.detachedTimeout", TimeUnit::Millisecond)
        .default("5s")
        .doc("How long an operation waits for its client to reconnect, before its tasks are cancelled.");

/// How many sessions may be open.
pub const MAX_SESSIONS: usize = 10_000;

/// How many operations may run at once, in all sessions. Each holds a thread.
pub const MAX_OPERATIONS: usize = 400;
