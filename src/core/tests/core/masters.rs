use firesteel_core::{MasterError, SparkContext};

use crate::manual::Manual;
use crate::support::{conf, start};

fn refusal(master: &str, managers: usize) -> MasterError {
    let builder = SparkContext::builder(&conf(master));
    let builder = (0..managers).fold(builder, |builder, _| builder.cluster_manager(Manual::default()));
    *builder.create().unwrap_err().cause.downcast().unwrap()
}

#[test]
fn the_master_gives_the_default_parallelism() {
    let cores = std::thread::available_parallelism().unwrap().get();
    for (master, expected) in [
        ("local", 1),
        ("local[3]", 3),
        (" local[3, 2] ", 3),
        ("local[*]", cores),
        ("local[*,2]", cores),
        ("local-cluster[2, 3, 64]", 6),
    ] {
        let sc = start(&conf(master));
        assert_eq!((sc.default_parallelism(), sc.is_local()), (expected, !master.contains("cluster")), "{master}");
    }
}

#[test]
fn parallelism_counts_executors_that_are_not_there_yet_unless_it_is_set() {
    assert_eq!(Manual::context(&conf(Manual::URL)).0.default_parallelism(), 6);
    assert_eq!(Manual::context(&conf(Manual::URL).with("spark.default.parallelism", 11)).0.default_parallelism(), 11);
}

#[test]
fn malformed_local_masters_are_refused() {
    let threads = ["[]", "[0]", "[-1]", "[2", "[two]", "[2,0]", "[1,2,3]", "[2]x", "[99999]", "[99999999999999999999]"];
    let clusters = ["", "[2,1]", "[0,1,64]", "[2,0,64]", "[2,1,0]", "[2,1,1g]", "[*,1,64]", "[70000,70000,64]"];
    let masters =
        threads.map(|it| format!("local{it}")).into_iter().chain(clusters.map(|it| format!("local-cluster{it}")));
    for master in masters {
        assert!(matches!(refusal(&master, 0), MasterError::Malformed(url) if url == master), "{master}");
    }
}

#[test]
fn exactly_one_cluster_manager_must_match() {
    assert!(matches!(refusal(Manual::URL, 0), MasterError::NoManager(_)));
    assert!(matches!(refusal("localhost", 1), MasterError::NoManager(_)));
    assert!(refusal(Manual::URL, 2).to_string().ends_with(r#"accept the master URL "manual://here": manual, manual"#));
}

#[test]
fn yarn_and_standalone_are_refused_by_name() {
    assert!(refusal("yarn", 1).to_string().contains("YARN cluster manager, which is not supported"));
    assert!(refusal("spark://host:7077", 1).to_string().contains("standalone cluster manager, which is not supported"));
}

#[test]
fn local_masters_listen_only_on_loopback() {
    for master in ["local", "local-cluster[2,1,64]"] {
        let sc = start(&conf(master).with("spark.driver.bindAddress", "0.0.0.0"));
        assert!(sc.status().executors().iter().all(|executor| executor.address.starts_with("127.0.0.1:")));
    }
}

#[test]
fn an_executor_may_not_want_more_memory_than_local_cluster_gives() {
    let error = SparkContext::new(&conf("local-cluster[1,1,64]").with("spark.executor.memory", "65m")).unwrap_err();
    assert!(error.to_string().contains("spark.executor.memory: it is more than the 64 MiB"), "{error}");
}
