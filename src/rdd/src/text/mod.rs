//! Text files, in folders that the driver and all executors see at the same path.

mod lines;
mod read;
mod write;

use std::path::{self, Path, PathBuf};

use crate::{Error, Result};

/// The absolute path that a path or a `file:` URL names. Executors need not share the driver's working folder.
fn local_path(location: &Path) -> Result<PathBuf> {
    let text = location.to_str();
    let text = text.ok_or_else(|| Error::InvalidArgument(format!("the path {} is not UTF-8", location.display())))?;
    let is_scheme = |scheme: &str| scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    let path = match text.split_once(":/").filter(|(scheme, _)| is_scheme(scheme)) {
        None => text,
        Some(("file", rest)) if rest.starts_with("//") || !rest.starts_with('/') => {
            &text[if rest.starts_with("//") { "file://".len() } else { "file:".len() }..]
        }
        Some(("file", _)) => return Err(Error::InvalidArgument("a file: URL cannot name a host".to_owned())),
        // The rest of the URL is not repeated, because it may hold a credential.
        Some((scheme, _)) => {
            return Err(Error::InvalidArgument(format!(
                "RDDs do not support {scheme}:// URLs: give the path of a local or mounted file, or use SQL"
            )));
        }
    };
    path::absolute(path).map_err(Error::file("resolve the path", path))
}
