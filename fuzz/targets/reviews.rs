#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| release_sentinel_fuzz::reviews(data));
