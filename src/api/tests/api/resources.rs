use firesteel_api::Role;
use firesteel_api::resources::{DEFAULT_OVERHEAD_FACTOR, pod_memory_mib};
use firesteel_conf::{ConfError, SparkConf};

fn memory(role: Role, settings: &[(&str, &str)]) -> Result<u64, ConfError> {
    let conf: SparkConf =
        settings.iter().map(|(key, value)| (key.replace("ROLE", &role.to_string()), *value)).collect();
    pod_memory_mib(&conf, role, DEFAULT_OVERHEAD_FACTOR)
}

#[test]
fn overhead_follows_sparks_rules() {
    let big = ("spark.ROLE.memory", "8g");
    let shared_factor = ("spark.kubernetes.memoryOverheadFactor", "0.5");
    let own_factor = ("spark.ROLE.memoryOverheadFactor", "0.25");
    let cases: &[(&[(&str, &str)], u64)] = &[
        (&[], 1024 + 384),
        (&[("spark.ROLE.memory", "512m")], 896),
        (&[("spark.ROLE.memory", "512")], 896),
        (&[big], 8192 + 819),
        (&[big, shared_factor], 8192 + 4096),
        (&[big, shared_factor, own_factor], 8192 + 2048),
        (&[big, own_factor, ("spark.ROLE.memoryOverhead", "10m")], 8192 + 10),
        (&[("spark.ROLE.minMemoryOverhead", "200m")], 1024 + 200),
    ];
    for role in [Role::Driver, Role::Executor] {
        for (settings, expected) in cases {
            assert_eq!(memory(role, settings).unwrap(), *expected, "{role} {settings:?}");
        }
    }
}

#[test]
fn off_heap_memory_counts_for_executors_when_it_is_enabled() {
    let settings = [("spark.memory.offHeap.size", "1g"), ("spark.memory.offHeap.enabled", "true")];
    assert_eq!(memory(Role::Executor, &settings).unwrap(), 1408 + 1024);
    assert_eq!(memory(Role::Executor, &settings[..1]).unwrap(), 1408);
    assert_eq!(memory(Role::Driver, &settings).unwrap(), 1408);
}

#[test]
fn bad_values_name_their_setting() {
    let bad = [
        ("spark.executor.memory", ["2Gi", "1.5g", "0", "99999999999p"]),
        ("spark.executor.memoryOverhead", ["", "-1", "lots", "1 g"]),
        ("spark.kubernetes.memoryOverheadFactor", ["NaN", "-0.1", "1e300", "10%"]),
    ];
    for (key, values) in bad {
        for value in values {
            let error = memory(Role::Executor, &[(key, value)]).unwrap_err().to_string();
            assert!(error.contains(key), "{error}");
        }
    }
}

#[test]
fn the_largest_sizes_do_not_overflow() {
    let settings = [("spark.executor.memory", "8191p"), ("spark.executor.memoryOverheadFactor", "100")];
    assert_eq!(memory(Role::Executor, &settings).unwrap(), (8191 << 30) * 101);
}
