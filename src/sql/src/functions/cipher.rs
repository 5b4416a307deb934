//! AES. An encrypted value starts with its initialization vector, if its mode has one.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::consts::{U12, U16};
use aes::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, BlockSizeUser, KeyInit, KeyIvInit,
};
use aes::{Aes128, Aes192, Aes256};
use aes_gcm::AesGcm;
use aes_gcm::aead::{Aead, Payload};
use datafusion::arrow::array::ArrayRef;

use super::TypedExpr;
use super::args::Args;
use super::function::Function;
use super::signature::{BINARY, Param, STRING};
use super::string::build::{Buffer, Last};
use crate::error::{Result, SqlError};
use crate::types::SparkType::Binary;

const DECRYPTION: &[Param] = &[BINARY, BINARY, STRING, STRING, BINARY];

pub(super) fn functions() -> Vec<Function> {
    let defaults = || ["GCM", "DEFAULT", ""].map(TypedExpr::string);
    vec![
        Function::simple(&["aes_encrypt"], &[BINARY, BINARY, STRING, STRING, BINARY, BINARY], Binary, |args| {
            run(args, true)
        })
        .defaults(["GCM", "DEFAULT", "", ""].map(TypedExpr::string))
        .can_fail()
        .nullable(),
        Function::simple(&["aes_decrypt"], DECRYPTION, Binary, |args| run(args, false))
            .defaults(defaults())
            .can_fail()
            .nullable(),
        Function::scalar(&["try_aes_decrypt"], DECRYPTION, |call| call.trying().forward("aes_decrypt"))
            .defaults(defaults())
            .nullable(),
    ]
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Chaining {
    Ecb,
    Cbc,
    Gcm,
}

impl Chaining {
    fn named((mode, padding): (&str, &str)) -> Result<Self> {
        match (&*mode.to_uppercase(), &*padding.to_uppercase()) {
            ("ECB", "PKCS" | "DEFAULT") => Ok(Self::Ecb),
            ("CBC", "PKCS" | "DEFAULT") => Ok(Self::Cbc),
            ("GCM", "NONE" | "DEFAULT") => Ok(Self::Gcm),
            _ => Err(SqlError::new(
                "UNSUPPORTED_FEATURE.AES_MODE",
                format!("AES has no mode {mode} with padding {padding}."),
            )),
        }
    }

    fn vector_length(self) -> usize {
        match self {
            Self::Ecb => 0,
            Self::Cbc => 16,
            Self::Gcm => 12,
        }
    }
}

/// One value to encrypt or decrypt.
struct Job<'a> {
    encrypts: bool,
    chaining: Chaining,
    key: &'a [u8],
    vector: &'a [u8],
    /// The message, and the data that is only authenticated.
    payload: Payload<'a, 'a>,
}

impl Job<'_> {
    fn apply<C>(self) -> Option<Vec<u8>>
    where
        C: BlockCipherEncrypt + BlockCipherDecrypt + BlockSizeUser<BlockSize = U16> + KeyInit,
    {
        let Self { key, vector, payload: Payload { msg: message, .. }, .. } = self;
        match (self.chaining, self.encrypts) {
            (Chaining::Gcm, true) => {
                AesGcm::<C, U12>::new_from_slice(key).ok()?.encrypt(vector.try_into().ok()?, self.payload).ok()
            }
            (Chaining::Gcm, false) => {
                AesGcm::<C, U12>::new_from_slice(key).ok()?.decrypt(vector.try_into().ok()?, self.payload).ok()
            }
            (_, false) if message.is_empty() => Some(Vec::new()),
            (Chaining::Ecb, true) => {
                Some(ecb::Encryptor::<C>::new_from_slice(key).ok()?.encrypt_padded_vec::<Pkcs7>(message))
            }
            (Chaining::Ecb, false) => {
                ecb::Decryptor::<C>::new_from_slice(key).ok()?.decrypt_padded_vec::<Pkcs7>(message).ok()
            }
            (Chaining::Cbc, true) => {
                Some(cbc::Encryptor::<C>::new_from_slices(key, vector).ok()?.encrypt_padded_vec::<Pkcs7>(message))
            }
            (Chaining::Cbc, false) => {
                cbc::Decryptor::<C>::new_from_slices(key, vector).ok()?.decrypt_padded_vec::<Pkcs7>(message).ok()
            }
        }
    }
}

fn run(args: &Args, encrypts: bool) -> Result<ArrayRef> {
    let (read, mut last) = (args.complete_rows(), Last::default());
    let (given_vector, data) = (args.nullable::<&[u8]>(4), args.nullable::<&[u8]>(args.arrays.len() - 1));
    let mut random = vec![0; if encrypts { args.rows * 16 } else { 0 }];
    getrandom::fill(&mut random).map_err(SqlError::other)?;
    let failure =
        || SqlError::new("INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR", "The value is not encrypted with this key.");
    let mut write = |row: usize, out: &mut Vec<u8>| {
        let Some((input, key, mode, padding)): Option<(&[u8], &[u8], _, _)> = read(row) else { return Ok(None) };
        let apply = match key.len() {
            16 => Job::apply::<Aes128>,
            24 => Job::apply::<Aes192>,
            32 => Job::apply::<Aes256>,
            other => {
                let message = format!("An AES key has 16, 24 or 32 bytes, and this one has {other}.");
                return Err(SqlError::new("INVALID_PARAMETER_VALUE.AES_KEY_LENGTH", message));
            }
        };
        let (chaining, aad) = (*last.get((mode, padding), Chaining::named)?, data(row).unwrap_or_default());
        let length = chaining.vector_length();
        let (vector, msg) = match given_vector(row).unwrap_or_default() {
            _ if !encrypts => input.split_at_checked(length).ok_or_else(failure)?,
            [] => (&random[row * 16..][..length], input),
            vector if vector.len() == length => (vector, input),
            _ if length == 0 => return Err(SqlError::new("UNSUPPORTED_FEATURE.AES_MODE_IV", "ECB takes no vector.")),
            _ => {
                let message = format!("The initialization vector of {mode} must have {length} bytes.");
                return Err(SqlError::new("INVALID_PARAMETER_VALUE.AES_IV_LENGTH", message));
            }
        };
        if !aad.is_empty() && (chaining == Chaining::Cbc || (chaining == Chaining::Ecb && encrypts)) {
            return Err(SqlError::new("UNSUPPORTED_FEATURE.AES_MODE_AAD", format!("{mode} authenticates no data.")));
        }
        out.extend_from_slice(if encrypts { vector } else { &[] });
        out.extend(apply(Job { encrypts, chaining, key, vector, payload: Payload { msg, aad } }).ok_or_else(failure)?);
        Ok(Some(()))
    };
    Buffer::build(args.rows, |row, out| write(row, out).or_else(|error| args.fail_always(|| error)))
}
