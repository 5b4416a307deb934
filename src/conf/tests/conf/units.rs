use std::time::Duration;

use firesteel_conf::{ByteUnit, TimeUnit, UnitError, parse_size, parse_time};

#[test]
fn sizes_are_powers_of_1024_and_bare_numbers_take_the_keys_unit() {
    for (text, bytes) in [("512m", 512 << 20), (" 2GB ", 2 << 30), ("3", 3 << 20), ("1t", 1 << 40), ("1500k", 1 << 20)]
    {
        assert_eq!(parse_size(text, ByteUnit::MiB), Ok(bytes), "{text}");
    }
    assert_eq!(parse_size("1500", ByteUnit::Byte), Ok(1500));
}

#[test]
fn what_spark_refuses_as_a_size_is_refused() {
    for text in ["", "g", "1.5g", "1Gi", "1 g", "-1g", "+1g", "lots", "１g"] {
        assert_eq!(parse_size(text, ByteUnit::MiB), Err(UnitError::NotASize), "{text}");
    }
    for text in ["8192p", "99999999999999999999999"] {
        assert_eq!(parse_size(text, ByteUnit::Byte), Err(UnitError::TooLarge), "{text}");
    }
}

#[test]
fn times_are_cut_to_the_keys_unit() {
    for (text, seconds) in [("1500ms", 1), ("2m", 120), ("2min", 120), ("7", 7), ("1H", 3_600), ("1d", 86_400)] {
        assert_eq!(parse_time(text, TimeUnit::Second), Ok(Duration::from_secs(seconds)), "{text}");
    }
    assert_eq!(parse_time("7", TimeUnit::Millisecond), Ok(Duration::from_millis(7)));
    assert_eq!(parse_time("0.5s", TimeUnit::Second), Err(UnitError::NotATime));
}
