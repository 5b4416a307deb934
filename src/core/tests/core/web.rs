//! The driver's HTTP server.

use std::io::{Read as _, Write as _};
use std::net::{SocketAddr, TcpListener, TcpStream};

use axum::Router;
use axum::routing::get;
use firesteel_core::{SparkContext, StorageLevel, WebContext};

use crate::cache::Dataset;
use crate::support::*;

/// The body, or else the status line.
fn fetch(address: SocketAddr, path: &str) -> Result<String, String> {
    fetch_from(address, &address.to_string(), path)
}

fn fetch_from(address: SocketAddr, host: &str, path: &str) -> Result<String, String> {
    let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.0\r\nHost: {host}\r\n\r\n").unwrap();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    if head.starts_with("HTTP/1.0 200") { Ok(body.to_owned()) } else { Err(head.lines().next().unwrap().to_owned()) }
}

/// The values of the lines that start with `prefix`.
fn values(page: &str, prefix: &str) -> Vec<f64> {
    page.lines()
        .filter(|line| line.starts_with(prefix))
        .map(|line| line.rsplit_once(' ').unwrap().1.parse().unwrap())
        .collect()
}

#[test]
fn prometheus_finds_the_driver_and_its_executors_under_sparks_names() {
    for (master, cores) in MASTERS.into_iter().zip([&[2.0][..], &[1.0, 1.0, 0.0]]) {
        let conf =
            with_quick_heartbeats(conf(master)).with("spark.app.name", "a \"b\"\n\\").with("spark.app.id", "app-1");
        let sc = start(&conf.with("spark.hadoop.fs.s3a.secret.key", "hunter2"));
        let dataset = Dataset::new(&sc, StorageLevel::MEMORY_ONLY, 3, 10);
        dataset.scan();
        rows(&sc, &read(&sc.shuffle(tasks(2, Numbers(100)), Modulo(2)).unwrap()));
        let page = |path| fetch(sc.web_address().unwrap(), path).unwrap();
        let total = |name: &str| {
            values(&page("/metrics/executors/prometheus"), &format!("metrics_executor_{name}{{")).iter().sum::<f64>()
        };
        eventually("all is reported", || (total("completedTasks_total"), total("rddBlocks")) == (7.0, 3.0));
        assert!(total("totalShuffleWrite_bytes_total") >= 1600.0 && total("totalDuration_seconds_total") > 0.0);
        assert_eq!(total("totalShuffleRead_bytes_total"), total("totalShuffleWrite_bytes_total"));

        let all = page("/metrics");
        let labels = r#"{application_id="app-1",application_name="a \"b\"\n\\",executor_id="#;
        assert_eq!(values(&all, &format!("metrics_executor_totalCores{labels}")), cores, "{all}");
        assert_eq!(values(&all, "firesteel_memory_budget{").len(), cores.len());
        assert!(all.contains("# TYPE metrics_executor_failedTasks_total counter\n") && !all.contains("hunter2"));
        let jobs = r#"metrics_app_1_driver_DAGScheduler_job_allJobs_Value{type="gauges"}"#;
        eventually("the jobs are counted", || values(&page("/metrics/prometheus/"), jobs) == [2.0]);
    }
}

#[test]
fn an_application_adds_routes_and_may_turn_the_metrics_or_the_server_off() {
    let routes = |web: &WebContext| {
        let name = web.conf.get_raw("spark.app.name").unwrap().to_owned();
        Router::new().route("/name", get(async || name))
    };
    let sc = SparkContext::builder(&conf("local").with("spark.ui.prometheus.enabled", false))
        .routes(routes)
        .create()
        .unwrap();
    let address = sc.web_address().unwrap();
    assert!(address.ip().is_loopback());
    assert_eq!(fetch(address, "/name").unwrap(), "test");
    assert_eq!(fetch(address, "/metrics").unwrap_err(), "HTTP/1.0 404 Not Found");
    assert_eq!(SparkContext::new(&conf("local").with("spark.ui.enabled", false)).unwrap().web_address(), None);
}

#[test]
fn a_port_that_is_taken_is_passed_over() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let sc = SparkContext::new(&conf("local").with("spark.ui.port", port)).unwrap();
    assert!((port + 1..=port + 16).contains(&sc.web_address().unwrap().port()));
    // Applications that leave the port to the default all start, however many there are.
    let conf = conf("local").with("spark.port.maxRetries", 0);
    let [first, second] = [(); 2].map(|()| SparkContext::new(&conf).unwrap());
    assert_ne!(first.web_address(), second.web_address());
}

#[test]
fn clients_that_never_leave_are_dropped_and_shut_nobody_out() {
    let sc = SparkContext::new(&conf("local")).unwrap();
    let address = sc.web_address().unwrap();
    let idle: Vec<_> = (0..100).map(|_| TcpStream::connect(address).unwrap()).collect();
    assert!(fetch(address, "/metrics").is_ok());
    assert!(idle[..37].iter().all(|mut stream| stream.read(&mut [0]).unwrap() == 0));
}

#[test]
fn on_loopback_only_names_that_no_other_site_can_have_are_answered() {
    let conf = conf("local").with("spark.firesteel.ui.allowedHosts", "a.test, Proxy.test");
    let sc = SparkContext::builder(&conf).routes(|_| Router::new().route("/", get(async || ""))).create().unwrap();
    let refusal = |host| fetch_from(sc.web_address().unwrap(), host, "/").err();
    for host in ["localhost", "LOCALHOST:9", "ui.localhost:9", "127.0.0.1:9", "[::1]:9", "proxy.test:443"] {
        assert_eq!(refusal(host), None, "{host}");
    }
    for host in ["other.test", "localhost.other.test:9", "127.0.0.1.other.test", "mylocalhost", "a b", ""] {
        assert_eq!(refusal(host).as_deref(), Some("HTTP/1.0 403 Forbidden"), "{host}");
    }
}
