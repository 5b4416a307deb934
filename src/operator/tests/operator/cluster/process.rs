//! The operator as the kubelet and Prometheus see it.

use std::process::ExitStatus;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::harness::{Operator, eventually, run};

impl Operator {
    /// The whole answer to a request to the server that the log calls `server`.
    pub async fn get(&self, server: &str, path: &str) -> String {
        let port = self.logged(&format!("serving {server} port=")).await;
        let mut connection = tokio::net::TcpStream::connect(format!("127.0.0.1:{port}")).await.unwrap();
        connection.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).await.unwrap();
        let mut answer = String::new();
        connection.read_to_string(&mut answer).await.unwrap();
        answer
    }

    /// Waits until one scrape of `path` has all of `lines`.
    pub async fn exports(&self, path: &str, lines: &[&str]) {
        eventually(async || {
            let scrape = self.get("metrics", path).await;
            let missing = lines.iter().find(|wanted| !scrape.lines().any(|line| line == **wanted));
            missing.map_or(Ok(()), |line| Err((*line, scrape.lines().map(str::to_owned).collect::<Vec<_>>())))
        })
        .await;
    }

    pub async fn exit_status(&mut self) -> ExitStatus {
        eventually(async || self.process.try_wait().unwrap().ok_or("running")).await
    }

    /// Sends SIGTERM, and expects a clean exit.
    pub async fn terminate(&mut self) {
        run("sh", &["-c", &format!("kill -TERM {}", self.process.id())], "");
        assert!(self.exit_status().await.success());
    }
}
