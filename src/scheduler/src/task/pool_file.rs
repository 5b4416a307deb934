//! Reads `fairscheduler.xml`.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroU32;
use std::str::FromStr;

use foldhash::HashMap;
use roxmltree::{Document, Node, ParsingOptions};

use super::pools::PoolSettings;

const MAX_BYTES: u64 = 1 << 20;
/// Elements, comments and runs of text: enough for a thousand pools.
const MAX_NODES: u32 = 16_000;
/// The parser recurses, and every node may be a level.
const STACK_SIZE: usize = 256 << 20;

/// The pools that the file at `location`, a path or a `file:` URL, defines.
pub(super) fn read(location: &str) -> Result<HashMap<String, PoolSettings>, String> {
    let path = location.strip_prefix("file://").or_else(|| location.strip_prefix("file:")).unwrap_or(location);
    if path.contains("://") {
        return Err("must be a file on the driver's own file system".to_owned());
    }
    let text = File::open(path).and_then(|file| io::read_to_string(file.take(MAX_BYTES + 1)));
    let text = text.map_err(|error| format!("cannot be read: {error}"))?;
    if text.len() as u64 > MAX_BYTES {
        return Err("is larger than 1 MiB".to_owned());
    }
    let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
    let document = stacker::grow(STACK_SIZE, || Document::parse_with_options(&text, options));
    let document = document.map_err(|error| match error {
        roxmltree::Error::NodesLimitReached => format!("has more than {MAX_NODES} XML nodes"),
        error => format!("is not valid XML: {error}"),
    })?;
    let mut pools = HashMap::default();
    for node in document.descendants().filter(|node| node.has_tag_name("pool")) {
        let line = || document.text_pos_at(node.range().start).row;
        let name = node.attribute("name").ok_or_else(|| format!("the pool on line {} has no name", line()))?;
        let settings = pool(node).map_err(|reason| format!("pool {name:?} on line {}: {reason}", line()))?;
        if pools.insert(name.to_owned(), settings).is_some() {
            return Err(format!("pool {name:?} is defined again on line {}", line()));
        }
    }
    Ok(pools)
}

fn pool(node: Node) -> Result<PoolSettings, String> {
    let mut pool = PoolSettings::default();
    for field in node.children().filter(Node::is_element) {
        match field.tag_name().name() {
            "schedulingMode" => pool.mode = value(field)?.unwrap_or(pool.mode),
            "minShare" => pool.min_share = value(field)?.unwrap_or(pool.min_share),
            "weight" => pool.weight = value(field)?.map_or(pool.weight, NonZeroU32::get),
            other => return Err(format!("<{other}> is none of schedulingMode, minShare and weight")),
        }
    }
    Ok(pool)
}

/// `None` if the element is empty.
fn value<T: FromStr<Err: Display>>(field: Node) -> Result<Option<T>, String> {
    let text: String = field.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect();
    let parsed = Some(text.trim()).filter(|text| !text.is_empty()).map(str::parse).transpose();
    parsed.map_err(|error| format!("invalid {} {:?}: {error}", field.tag_name().name(), text.trim()))
}
