//! Sends a closure that captures nothing, and a value for it, to another process of the same binary.
//!
//! It is the method of `firesteel_core`'s stages, one level down: a function that was compiled for the closure's type
//! travels as its distance from [`ANCHOR`]. This module holds all of the crate's `unsafe`.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use bytes::Bytes;
use firesteel_core::{TaskContext, TaskError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Data;
use crate::error::fatal;

/// A closure or function that can run on executors: one that captures nothing.
///
/// Give it values from the driver with [`Rdd::with`](crate::Rdd::with). A closure that captures does not compile.
#[diagnostic::on_unimplemented(
    message = "a closure that runs on executors cannot capture variables",
    note = "pass them with `rdd.with(values).map(|values, row| ...)`"
)]
pub trait Stateless: Copy + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<F: Copy + Send + Sync + 'static> Stateless for F {}

/// Does not compile if the closure captures. Public methods call it too, so that the error shows where the user's is.
pub(crate) fn captures_nothing<F: Stateless>(_: F) {
    const {
        assert!(
            size_of::<F>() == 0,
            "a closure that runs on executors cannot capture variables or be a function pointer: \
                 pass values with `rdd.with(values).map(|values, row| ...)`"
        );
    }
}

type Trampoline<A> = fn(&[u8], &TaskContext, A) -> Result<Box<dyn Any>, TaskError>;

static ANCHOR: u8 = 0;

thread_local! {
    static DECODING_FOR: RefCell<Option<TaskContext>> = const { RefCell::new(None) };
}

/// A function of an `A`, with the value that it was given on the driver.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Closure<A> {
    offset: usize,
    value: Bytes,
    /// The broadcast variables and accumulators in the value live as long as the driver's closure does.
    #[serde(skip)]
    original: Option<Arc<dyn Any + Send + Sync>>,
    argument: PhantomData<fn(A)>,
}

impl<A> Closure<A> {
    /// Fails, with the reason, if `value` cannot be serialized.
    pub(crate) fn new<E: Data, R: 'static, F>(value: E, function: F) -> Result<Self, String>
    where
        F: Fn(E, A) -> Result<R, TaskError> + Stateless,
    {
        captures_nothing(function);
        let trampoline: Trampoline<A> = trampoline::<E, A, R, F>;
        let offset = (trampoline as *const ()).expose_provenance().wrapping_sub(anchor());
        Ok(Self { offset, value: encode(&value)?, original: Some(Arc::new(value)), argument: PhantomData })
    }

    /// Calls the function with a copy of the value that is this task's own.
    #[expect(unsafe_code, reason = "safe Rust cannot call a function that is known by its address")]
    pub(crate) fn call<R: 'static>(&self, task: &TaskContext, argument: A) -> Result<R, TaskError> {
        let address = std::ptr::with_exposed_provenance::<()>(anchor().wrapping_add(self.offset));
        // SAFETY: `new` took the offset from a `Trampoline<A>`. This type is private, and is decoded only as part of a
        // stage, which `firesteel_core` takes from no one but an authenticated driver that runs this same executable.
        let trampoline = unsafe { std::mem::transmute::<*const (), Trampoline<A>>(address) };
        let result = trampoline(&self.value, task, argument)?;
        Ok(*result.downcast().expect("a closure's caller knows its type"))
    }

    /// The value, serialized.
    pub(crate) fn value(&self) -> &[u8] {
        &self.value
    }
}

impl<A> Clone for Closure<A> {
    fn clone(&self) -> Self {
        Self { offset: self.offset, value: self.value.clone(), original: self.original.clone(), argument: PhantomData }
    }
}

#[expect(unsafe_code, reason = "safe Rust cannot make a closure from its type")]
fn trampoline<E: Data, A, R: 'static, F>(
    value: &[u8],
    task: &TaskContext,
    argument: A,
) -> Result<Box<dyn Any>, TaskError>
where
    F: Fn(E, A) -> Result<R, TaskError> + Stateless,
{
    // SAFETY: `F` has no bytes and is `Copy`, and `Closure::new` was given one, of which this is a copy.
    let function: F = unsafe { std::mem::zeroed() };
    Ok(Box::new(function(decode(value, task)?, argument)?))
}

fn anchor() -> usize {
    (&raw const ANCHOR).addr()
}

pub(crate) fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Bytes, String> {
    let bytes = postcard::to_stdvec(value);
    Ok(bytes.map_err(|error| format!("a {} cannot be serialized: {error}", std::any::type_name::<T>()))?.into())
}

/// Decodes a value from the driver, and ties the broadcast variables and accumulators in it to `task`.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8], task: &TaskContext) -> Result<T, TaskError> {
    struct Restore(Option<TaskContext>);
    impl Drop for Restore {
        fn drop(&mut self) {
            DECODING_FOR.set(self.0.take());
        }
    }
    let _restore = Restore(DECODING_FOR.replace(Some(task.clone())));
    crate::chunks::catch(|| postcard::from_bytes(bytes))?
        .map_err(|error| fatal(format!("a {} cannot be deserialized: {error}", std::any::type_name::<T>())))
}

/// The task for which [`decode`] is running. There is none if a shared variable, the `what`, came in a row.
pub(crate) fn decoding_for(what: &str) -> TaskContext {
    let task = DECODING_FOR.with_borrow(Clone::clone);
    task.unwrap_or_else(|| panic!("{what} cannot be part of a row: pass it to a closure with Rdd::with"))
}
