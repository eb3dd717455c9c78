//! Everything that parses a manifest or a variable. The library is a cdylib, so its source files are included.

#![no_main]

#[path = "../../loader/manifest/parse.rs"]
mod parse;
#[path = "../../loader/config/values.rs"]
mod values;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(name) = parse::library_name(bytes) {
        assert!(!name.is_empty() && name == name.trim_ascii() && !name.iter().any(u8::is_ascii_control));
        // A name that is written back in quotes reads the same.
        assert_eq!(parse::library_name(&[b"\"", &name[..], b"\"\r\n"].concat()), Ok(name));
    }
    let without_colons: Vec<u8> = bytes.iter().copied().filter(|&byte| byte != b':').collect();
    assert_eq!(values::paths(bytes).collect::<Vec<_>>().concat(), without_colons);
    assert!(values::words(bytes).all(|word| !word.is_empty() && word == word.trim_ascii() && !word.contains(&b',')));
    assert!(values::seconds(bytes).is_none_or(|limit| !limit.is_zero()));
    if let (Some(index), Some(flag)) = (values::index(bytes), values::boolean(bytes)) {
        assert_eq!(index != 0, flag);
    }
});
