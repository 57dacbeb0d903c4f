pub fn digits(number: u64) -> usize {
    itoa::Buffer::new().format(number).len()
}

#[test]
fn counts_digits() {
    assert_eq!(digits(100), 3);
}
