//! Estimates how much memory a value takes, by walking it with serde.

use std::fmt;

use serde::ser::{self, Serialize, Serializer};

/// The pointer, length and capacity of a string or collection.
const HEADER: usize = 3 * size_of::<usize>();

/// An allocator rounds a block up to a multiple of this.
const GRANULE: usize = 16;

/// The bytes of `value` and of all that it owns. Spare capacity and skipped fields cannot be seen.
#[inline]
pub fn estimate_size<T: Serialize>(value: &T) -> usize {
    let mut counter = Counter(0);
    if std::mem::needs_drop::<T>() {
        // A value that cannot be serialized fails where that is needed, with a better message.
        value.serialize(&mut counter).ok();
    }
    counter.0.max(size_of::<T>())
}

struct Counter(usize);

impl Counter {
    #[inline]
    fn add(&mut self, bytes: usize) -> &mut Self {
        self.0 += bytes;
        self
    }
}

/// Methods that count so many bytes and no more.
macro_rules! leaves {
    ($($method:ident($($name:tt: $argument:ty),*) => $bytes:expr;)*) => {$(
        #[inline]
        fn $method(self, $($name: $argument),*) -> fmt::Result {
            self.add($bytes);
            Ok(())
        }
    )*};
}

/// Methods that count so many bytes, and then the fields or elements that follow.
macro_rules! branches {
    ($($method:ident($($argument:ty),*) => $bytes:expr;)*) => {$(
        #[inline]
        fn $method(self, $(_: $argument),*) -> Result<Self, fmt::Error> {
            Ok(self.add($bytes))
        }
    )*};
}

/// Methods that count so many bytes, and one value.
macro_rules! wrappers {
    ($($method:ident($receiver:ty $(, $argument:ty)*) => $bytes:expr;)*) => {$(
        #[inline]
        fn $method<T: Serialize + ?Sized>(self: $receiver, $(_: $argument,)* value: &T) -> fmt::Result {
            value.serialize(self.add($bytes))
        }
    )*};
}

type Name = &'static str;

impl Serializer for &mut Counter {
    type Ok = ();
    type Error = fmt::Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    leaves! {
        serialize_bool(_: bool) => 1;
        serialize_i8(_: i8) => 1;
        serialize_i16(_: i16) => 2;
        serialize_i32(_: i32) => 4;
        serialize_i64(_: i64) => 8;
        serialize_i128(_: i128) => 16;
        serialize_u8(_: u8) => 1;
        serialize_u16(_: u16) => 2;
        serialize_u32(_: u32) => 4;
        serialize_u64(_: u64) => 8;
        serialize_u128(_: u128) => 16;
        serialize_f32(_: f32) => 4;
        serialize_f64(_: f64) => 8;
        serialize_char(_: char) => 4;
        serialize_str(text: &str) => HEADER + text.len().next_multiple_of(GRANULE);
        serialize_bytes(bytes: &[u8]) => HEADER + bytes.len().next_multiple_of(GRANULE);
        serialize_none() => 16;
        serialize_unit() => 0;
        serialize_unit_struct(_: Name) => 0;
        serialize_unit_variant(_: Name, _: u32, _: Name) => 8;
    }

    wrappers! {
        serialize_some(Self) => 8;
        serialize_newtype_struct(Self, Name) => 0;
        serialize_newtype_variant(Self, Name, u32, Name) => 8;
    }

    branches! {
        serialize_seq(Option<usize>) => HEADER + GRANULE;
        serialize_tuple(usize) => 0;
        serialize_tuple_struct(Name, usize) => 0;
        serialize_tuple_variant(Name, u32, Name, usize) => 8;
        serialize_map(Option<usize>) => 2 * HEADER + GRANULE;
        serialize_struct(Name, usize) => 0;
        serialize_struct_variant(Name, u32, Name, usize) => 8;
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! compounds {
    ($($compound:ident { $($methods:tt)* })*) => {$(
        impl ser::$compound for &mut Counter {
            type Ok = ();
            type Error = fmt::Error;

            wrappers! { $($methods)* }
            leaves! { end() => 0; }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element(&mut Self) => 0; }
    SerializeTuple { serialize_element(&mut Self) => 0; }
    SerializeTupleStruct { serialize_field(&mut Self) => 0; }
    SerializeTupleVariant { serialize_field(&mut Self) => 0; }
    SerializeStruct { serialize_field(&mut Self, Name) => 0; }
    SerializeStructVariant { serialize_field(&mut Self, Name) => 0; }
    // A map's slots are about half empty.
    SerializeMap { serialize_key(&mut Self) => 8; serialize_value(&mut Self) => 8; }
}
