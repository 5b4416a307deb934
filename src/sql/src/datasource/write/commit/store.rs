//! The changes that a commit makes to a store. A driver may die between any two, or within one that takes a list.

use bytes::Bytes;

use crate::datasource::store::{self, Location};
use crate::error::Result;

/// Makes changes. Each method does what its namesake in [`store`] does.
pub trait Store {
    fn create_folder(&self, folder: &Location) -> Result<()>;
    fn put(&self, file: &Location, bytes: Bytes) -> Result<()>;
    fn put_if_absent(&self, file: &Location, bytes: Bytes) -> Result<bool>;
    /// Makes an empty file.
    fn touch(&self, file: &Location) -> Result<()>;
    /// Gives back the sources that are missing.
    fn rename_all(&self, moves: &[(Location, Location)]) -> Result<Vec<Location>>;
    fn sync_all(&self, files: &[Location]) -> Result<()>;
    fn delete_all(&self, files: &[Location]) -> Result<()>;
    fn delete_tree(&self, folder: &Location) -> Result<()>;
    fn delete_if_empty(&self, folder: &Location) -> Result<()>;
}

/// Makes each change in the store that its location names.
pub struct Direct;

impl Store for Direct {
    fn create_folder(&self, folder: &Location) -> Result<()> {
        folder.create_folder()
    }

    fn put(&self, file: &Location, bytes: Bytes) -> Result<()> {
        file.put(bytes)
    }

    fn put_if_absent(&self, file: &Location, bytes: Bytes) -> Result<bool> {
        file.put_if_absent(bytes)
    }

    fn touch(&self, file: &Location) -> Result<()> {
        file.create()?.finish().map(drop)
    }

    fn rename_all(&self, moves: &[(Location, Location)]) -> Result<Vec<Location>> {
        store::rename_all(moves)
    }

    fn sync_all(&self, files: &[Location]) -> Result<()> {
        store::sync_all(files)
    }

    fn delete_all(&self, files: &[Location]) -> Result<()> {
        store::delete_all(files)
    }

    fn delete_tree(&self, folder: &Location) -> Result<()> {
        // A task that has not yet heard that it was killed may be adding files.
        std::iter::repeat_with(|| folder.delete_tree())
            .take(10)
            .find(|it| it.is_ok() || !folder.is_local())
            .unwrap_or_else(|| folder.delete_tree())
    }

    fn delete_if_empty(&self, folder: &Location) -> Result<()> {
        folder.delete_if_empty()
    }
}
