//! Credentials are taken out of all that listeners hear.

use firesteel_conf::SparkConf;
use firesteel_core::SparkContext;
use firesteel_core::status::{REDACTED, Redactor};

use crate::support::conf;

/// Each has a credential in place of `$`.
const FORMS: [&str; 20] = [
    "OPTIONS (password '$')",
    "OPTIONS (path 'x', PASSWORD = \"$\", header true)",
    "OPTIONS ('fs.s3a.secret.key' '$')",
    "OPTIONS (`fs.s3a.access.key`='$')",
    "OPTIONS (token /* mine */ -- really\n 'a\\'b''c' \"$\")",
    "OPTIONS (api_key r'a\\' '$')",
    "OPTIONS (comment 'my token ', password '$')",
    "OPTIONS (comment 'my token', password '$')",
    "TBLPROPERTIES ('secret'='$')",
    "map('fs.azure.account.key.me.dfs.core.windows.net', '$')",
    "{\"private_key\": \"$\"}",
    "WHERE password = '$'",
    "password@2 = a $ AND id@0 > 3",
    "SET spark.hadoop.fs.s3a.secret.key=a/b+ $",
    "set /* it */ `fs.azure.sas.lake.me` = a&b=$",
    "jdbc:postgresql://me:$@db:5432/sales",
    "s3a://AKIA:a/b+$@bucket/path",
    "http://host/a,ftp://me:p@$@host",
    "https://me.blob.core.windows.net/lake?sv=1&sig=$&se=2",
    "Server=db;Pwd=$;User=me",
];

fn shown(conf: &SparkConf, text: &str) -> String {
    Redactor::new(conf).unwrap().text(text, 1000).replace(REDACTED, "#")
}

#[test]
fn no_part_of_a_credential_shows_wherever_it_stands_and_wherever_the_text_is_cut() {
    let (redactor, mut random) = (Redactor::new(&SparkConf::new()).unwrap(), fastrand::Rng::with_seed(9));
    let noise = ["'", "\"", "`", "token", " ", "=", "é", "\\", "://", "@", ":", "/*", "--", "\n", "r", "set", ","];
    for form in FORMS {
        for _ in 0..200 {
            let [before, after] =
                [(); 2].map(|()| (0..8).map(|_| noise[random.usize(..noise.len())]).collect::<String>());
            let text = format!("{before} {} {after}", form.replace('$', "ZZZZ"));
            let shown = redactor.text(&text, random.usize(8..text.len() + 8));
            assert!(!shown.contains('Z'), "{text:?} shows as {shown:?}");
        }
    }
}

#[test]
fn the_rest_of_a_text_stays() {
    let same = [
        "SELECT token, count(*) FROM tokens a JOIN b ON a.token = b.token WHERE password IS NULL GROUP BY token",
        "on=[(token@0, token@1)], filter=token@0 = token@2",
        "abfss://lake@me.dfs.core.windows.net/a:b@c http://host:8080/me@home",
        "SET spark.sql.shuffle.partitions=8",
    ];
    same.into_iter().for_each(|text| assert_eq!(shown(&SparkConf::new(), text), text));
    let text = "USING csv OPTIONS (password 'a', url 'ftp://me:b@host/?sig=c&d=e', header true)";
    assert_eq!(
        shown(&SparkConf::new(), text),
        "USING csv OPTIONS (password #, url 'ftp://me:#@host/?sig=#&d=e', header true)"
    );
    assert_eq!(shown(&SparkConf::new(), &"é".repeat(2000)), "é".repeat(500) + "…");
}

#[test]
fn settings_add_to_what_is_hidden() {
    let settings = SparkConf::new()
        .with("spark.redaction.regex", "(?i)pin")
        .with("spark.redaction.string.regex", r"\d{4}-\d{4}")
        .with("spark.my.pin", "open sesame")
        .with("spark.kubernetes.driver.secrets.keys", "/mnt/keys");
    let text = "PIN = '1', password = '2', card 1234-5678, open sesame, /mnt/keys";
    assert_eq!(shown(&settings, text), "PIN = #, password = #, card #, #, /mnt/keys");
    let redactor = Redactor::new(&settings).unwrap();
    for (key, value) in [("a.pin", "1"), ("spark.executorEnv.AWS_ACCESS_KEY_ID", "1"), ("options", "-Dpassword 1")] {
        assert_eq!(redactor.setting(key, value, 100), REDACTED);
    }
    assert_eq!(redactor.setting("spark.executor.memory", "1g", 100), "1g");

    let error = SparkContext::new(&conf("local").with("spark.redaction.regex", "(")).unwrap_err().to_string();
    assert!(error.contains("spark.redaction.regex") && error.contains("unclosed group"), "{error}");
}
