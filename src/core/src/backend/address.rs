//! The address at which a process can be reached.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::sync::Arc;

use firesteel_conf::{ConfError, SparkConf};

use super::ExternalClusterManager;
use crate::conf::{DRIVER_BIND_ADDRESS, DRIVER_HOST};
use crate::executor_env;

/// Where a driver whose executors are elsewhere listens, which is also what it tells them.
pub(crate) fn driver_address(
    conf: &SparkConf,
    master: &str,
    managers: &[Arc<dyn ExternalClusterManager>],
) -> Result<IpAddr, ConfError> {
    let from_environment = executor_env::read(executor_env::DRIVER_BIND_ADDRESS);
    let bind_address = conf.get_raw(DRIVER_BIND_ADDRESS.key()).or(from_environment.as_deref());
    if let Some(host) = conf.get_optional(&DRIVER_HOST)? {
        return resolve(&host, bind_address).map_err(|reason| ConfError::invalid(DRIVER_HOST.key(), &host, reason));
    }
    if let Some(address) = bind_address {
        return DRIVER_BIND_ADDRESS.parse(address);
    }
    let cluster = managers.iter().find(|manager| manager.can_create(master)).and_then(|it| it.cluster_address(master));
    Ok(cluster.and_then(|cluster| address_towards(cluster).ok()).unwrap_or(Ipv4Addr::LOCALHOST.into()))
}

/// Spark's users often bind to every address beside naming a host. That then means the host's.
fn resolve(host: &str, bind_address: Option<&str>) -> Result<IpAddr, String> {
    let mut addresses = (host, 0).to_socket_addrs().map_err(|error| error.to_string())?.map(|address| address.ip());
    let is_wildcard = |text: &&str| text.trim().parse().is_ok_and(|ip: IpAddr| ip.is_unspecified());
    match bind_address.filter(|text| !is_wildcard(text)) {
        Some(text) => {
            let bound = DRIVER_BIND_ADDRESS.parse(text).map_err(|error| error.to_string())?;
            let rule = || format!("must lead straight to {bound}, which is {}", DRIVER_BIND_ADDRESS.key());
            addresses.find(|&ip| ip == bound).ok_or_else(rule)
        }
        None => addresses
            .find(|&ip| !ip.is_unspecified() && UdpSocket::bind((ip, 0)).is_ok())
            .ok_or_else(|| "must be an address of this machine or pod, or a name for one".to_owned()),
    }
}

/// The local address that the route to `peer` starts from. Connecting a UDP socket sends nothing.
pub(crate) fn address_towards(peer: SocketAddr) -> io::Result<IpAddr> {
    if peer.ip().is_loopback() {
        return Ok(peer.ip());
    }
    let any: IpAddr = if peer.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0))?;
    socket.connect(peer)?;
    Ok(socket.local_addr()?.ip())
}
