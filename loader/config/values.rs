//! How the values of variables are spelled.

use std::time::Duration;

/// A colon list of paths. Empty entries, which `VAR=$VAR:more` leaves, are dropped. Spaces belong to the path.
pub fn paths(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    value.split(|&byte| byte == b':').filter(|entry| !entry.is_empty())
}

/// A comma list of words or patterns, without the spaces around them.
pub fn words(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    value.split(|&byte| byte == b',').map(<[u8]>::trim_ascii).filter(|entry| !entry.is_empty())
}

pub fn boolean(value: &[u8]) -> Option<bool> {
    match &*value.trim_ascii().to_ascii_lowercase() {
        b"t" | b"true" | b"yes" | b"on" => Some(true),
        b"f" | b"false" | b"no" | b"off" => Some(false),
        // OCL_ICD_DEBUG is a bit mask, and -1 asks for everything.
        other => {
            let digits = other.strip_prefix(b"-").unwrap_or(other);
            let is_number = !digits.is_empty() && digits.iter().all(u8::is_ascii_digit);
            is_number.then(|| digits.iter().any(|&digit| digit != b'0'))
        }
    }
}

pub fn index(value: &[u8]) -> Option<usize> {
    str::from_utf8(value.trim_ascii()).ok()?.parse().ok()
}

/// A positive number of seconds, to the millisecond. Parsing a float would add 20 KiB to the library.
pub fn seconds(value: &[u8]) -> Option<Duration> {
    let value = str::from_utf8(value.trim_ascii()).ok()?;
    let (whole, fraction) = value.split_once('.').unwrap_or((value, ""));
    if !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let mut digits = whole.bytes().chain(fraction.bytes().chain(*b"000").take(3));
    let milliseconds =
        digits.try_fold(0_u64, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))?;
    (milliseconds > 0).then(|| Duration::from_millis(milliseconds))
}

#[cfg(test)]
mod tests {
    use super::{Duration, boolean, index, paths, seconds, words};
    use fastrand::Rng;

    fn entry(rng: &mut Rng, forbidden: &[u8]) -> Vec<u8> {
        let length = rng.usize(1..12);
        std::iter::repeat_with(|| rng.u8(1..)).filter(|byte| !forbidden.contains(byte)).take(length).collect()
    }

    #[test]
    fn a_path_list_gives_back_its_entries_however_many_colons_part_them() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..2000 {
            let entries: Vec<_> = (0..rng.usize(..6)).map(|_| entry(&mut rng, b":")).collect();
            let mut list = b":".repeat(rng.usize(..3));
            for entry in &entries {
                list.extend([entry.clone(), b":".repeat(rng.usize(1..4))].concat());
            }
            assert_eq!(paths(&list).collect::<Vec<_>>(), entries);
        }
    }

    #[test]
    fn a_word_list_gives_back_its_entries_without_padding() {
        let mut rng = Rng::with_seed(2);
        for _ in 0..2000 {
            let entries: Vec<_> = (0..rng.usize(..6)).map(|_| entry(&mut rng, b", \t\n\r\x0c")).collect();
            let padded: Vec<_> = entries
                .iter()
                .map(|entry| {
                    [b" ".repeat(rng.usize(..3)), entry.clone(), b" ,".repeat(rng.usize(..3))].concat()
                })
                .collect();
            assert_eq!(words(&padded.join(&b',')).collect::<Vec<_>>(), entries);
        }
    }

    #[test]
    fn seconds_are_exact_to_the_millisecond() {
        let mut rng = Rng::with_seed(3);
        for _ in 0..2000 {
            let milliseconds = rng.u64(1..10_000_000);
            let text = format!("{}.{:03}", milliseconds / 1000, milliseconds % 1000);
            assert_eq!(
                seconds(text.trim_end_matches('0').as_bytes()),
                Some(Duration::from_millis(milliseconds))
            );
        }
        assert_eq!(seconds(b"30"), Some(Duration::from_secs(30)));
        for bad in ["0", "-1", ".", "1e3", "1.2.3", "5s", "99999999999999999999"] {
            assert_eq!(seconds(bad.as_bytes()), None, "{bad}");
        }
    }

    #[test]
    fn booleans_and_indices() {
        for (text, value) in
            [("1", true), ("True", true), ("T", true), ("15", true), ("-1", true), ("00", false)]
        {
            assert_eq!(boolean(text.as_bytes()), Some(value), "{text}");
        }
        assert_eq!([boolean(b"maybe"), boolean(b"-")], [None, None]);
        assert_eq!([index(b" 2"), index(b"-1"), index(b"1x")], [Some(2), None, None]);
    }
}
