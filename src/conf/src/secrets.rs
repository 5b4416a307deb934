//! Tells the names of credentials from those of other settings and variables.

/// The words of Spark's default `spark.redaction.regex`, and those in the names of other credentials.
const SECRET_WORDS: [&str; 16] = [
    "secret",
    "password",
    "token",
    "accesskey",
    "accountkey",
    "apikey",
    "authorization",
    "azuresas",
    "connectionstring",
    "encryptionkey",
    "masterkey",
    "passphrase",
    "passwd",
    "privatekey",
    "saskey",
    "storagekey",
];

/// Whether `name` speaks of a credential, in any case and however its words are joined.
///
/// It is no regular expression because compiling one would be a good part of a driver's start-up.
pub fn is_secret(name: &str) -> bool {
    if name.len() < "token".len() {
        return false;
    }
    let mut letters = name.to_ascii_lowercase();
    letters.retain(|ch| !matches!(ch, '.' | '_' | '-'));
    SECRET_WORDS.iter().any(|word| letters.contains(word))
}
