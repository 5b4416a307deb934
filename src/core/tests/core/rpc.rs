use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use firesteel_core::rpc::{Message, RpcEnv, RpcError, SecurityManager};
use firesteel_core::storage::{BlockId, FetchBlock, Position};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::manual::Manual;
use crate::support::{conf, eventually};

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
struct Echo(Bytes);

impl Message for Echo {
    const ENDPOINT: &'static str = "echo";
    type Reply = Bytes;
}

fn bind(secret: &str) -> Arc<RpcEnv> {
    RpcEnv::bind(Ipv4Addr::LOCALHOST.into(), 0, SecurityManager::new(secret)).unwrap()
}

fn echo_server() -> Arc<RpcEnv> {
    let server = bind("s");
    server.set_endpoint(|Echo(bytes), call| call.reply(&bytes));
    server
}

#[test]
fn replies_of_any_size_find_their_requests() {
    let (server, client, mut rng) = (echo_server(), bind("s"), fastrand::Rng::with_seed(3));
    let mut sizes: Vec<_> = (0..100).map(|_| rng.usize(..200_000)).chain([0, 20 << 20]).collect();
    rng.shuffle(&mut sizes);
    let connection = client.connect(server.address());
    let ask = |(index, size)| {
        let bytes = Bytes::from(vec![index as u8; size]);
        (connection.ask(&Echo(bytes.clone())), bytes)
    };
    let pending: Vec<_> = sizes.into_iter().enumerate().map(ask).collect();
    for (reply, sent) in pending.into_iter().rev() {
        assert!(reply.wait(PATIENCE, || false).unwrap() == sent);
    }
}

#[test]
fn a_block_is_served_only_to_a_holder_of_the_secret() {
    let (sc, manual) = Manual::context(&conf(Manual::URL));
    let value = sc.broadcast(vec![vec![1u64], vec![2]]).unwrap();
    let request = FetchBlock { block: BlockId::Broadcast { id: value.id(), piece: 0 }, position: None, max_bytes: 1 };
    let fetch = |secret, request| bind(secret).connect(manual.driver().url()).ask(request).wait(PATIENCE, || false);
    assert!(matches!(fetch("guess", &request), Err(RpcError::Unauthenticated)));
    let driver = manual.driver();
    let page = fetch(driver.secret(), &request).unwrap();
    assert_eq!((page.chunks.len(), page.rest), (1, None));
    // An executor asks for the same proof, and only then says what it holds.
    let _executor = manual.launch("1");
    eventually("it registers", || !sc.status().executors().is_empty());
    let address: std::net::SocketAddr = sc.status().executors()[0].address.parse().unwrap();
    let from_executor = |secret| bind(secret).connect(address).ask(&request).wait(PATIENCE, || false).unwrap_err();
    assert!(matches!(from_executor("guess"), RpcError::Unauthenticated));
    assert!(from_executor(driver.secret()).to_string().ends_with("is not stored here"));
    let beyond = FetchBlock { position: Some(Position { partitions: 0..2, skip: 0 }), ..request.clone() };
    assert!(matches!(fetch(driver.secret(), &beyond), Err(RpcError::Refused(_))));
}

#[test]
fn a_client_sends_nothing_to_a_server_that_cannot_prove_itself() {
    let impostor = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = bind("s");
    let reply = client.connect(impostor.local_addr().unwrap()).ask(&Echo("private".into()));
    let (mut stream, _) = impostor.accept().unwrap();
    stream.write_all(&[b"firesteel/1\n".as_slice(), &[7; 32]].concat()).unwrap();
    let mut nonce_and_proof = [0; 64];
    stream.read_exact(&mut nonce_and_proof).unwrap();
    stream.write_all(&nonce_and_proof[32..]).unwrap();
    assert!(matches!(reply.wait(PATIENCE, || false), Err(RpcError::Unauthenticated)));
    assert_eq!(stream.read(&mut [0]).unwrap(), 0);
}

#[test]
fn strangers_who_babble_or_say_nothing_disturb_nobody() {
    let server = echo_server();
    let _silent = TcpStream::connect(server.address()).unwrap();
    let mut babbler = TcpStream::connect(server.address()).unwrap();
    babbler.write_all(&[0xff; 64]).unwrap();
    let mut heard = Vec::new();
    babbler.read_to_end(&mut heard).unwrap();
    assert!(heard.ends_with(&[0; 32]));
    let client = bind("s");
    assert_eq!(client.connect(server.address()).ask(&Echo("hi".into())).wait(PATIENCE, || false).unwrap(), "hi");
}

#[test]
fn a_wait_ends_whatever_becomes_of_the_request() {
    let (server, client) = (bind("s"), bind("s"));
    let connection = client.connect(server.address());
    let ask = || connection.ask(&Echo(Bytes::new()));
    assert_eq!(ask().wait(PATIENCE, || false).unwrap_err().to_string(), "no endpoint echo is running");
    server.set_endpoint(|_: Echo, _| ());
    assert_eq!(ask().wait(PATIENCE, || false).unwrap_err().to_string(), "the request was dropped");

    let held = Mutex::new(Vec::new());
    server.set_endpoint(move |_: Echo, call| held.lock().push(call));
    assert!(matches!(ask().wait(Duration::from_millis(10), || false), Err(RpcError::Timeout(_))));
    assert!(matches!(ask().wait(PATIENCE, || true), Err(RpcError::Cancelled)));
    let unanswered = ask();
    server.stop();
    for reply in [unanswered, ask()] {
        assert!(matches!(reply.wait(PATIENCE, || false), Err(RpcError::Closed | RpcError::Io(_))));
    }
}
