//! A glob that ignores case.

use crate::os;

pub struct Pattern {
    pub written: Vec<u8>,
}

impl Pattern {
    pub fn new(written: &[u8]) -> Self {
        Self { written: written.to_vec() }
    }

    /// A name also matches itself, so that one with brackets, as Intel's GPUs have, can be pasted as it is.
    pub fn matches(&self, name: &[u8]) -> bool {
        self.is(name) || os::glob_matches(&self.written.to_ascii_lowercase(), &name.to_ascii_lowercase())
    }

    pub fn is(&self, word: &[u8]) -> bool {
        self.written.eq_ignore_ascii_case(word)
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;
    use fastrand::Rng;

    fn by_definition(pattern: &[u8], name: &[u8]) -> bool {
        match pattern.split_first() {
            None => name.is_empty(),
            Some((b'*', rest)) => (0..=name.len()).any(|skipped| by_definition(rest, &name[skipped..])),
            Some((wanted, rest)) => name.split_first().is_some_and(|(found, tail)| {
                (*wanted == b'?' || wanted.eq_ignore_ascii_case(found)) && by_definition(rest, tail)
            }),
        }
    }

    #[test]
    fn agrees_with_the_definition_of_a_glob() {
        let mut rng = Rng::with_seed(4);
        let mut text = |letters: &[u8]| -> Vec<u8> {
            (0..rng.usize(..6)).map(|_| letters[rng.usize(..letters.len())]).collect()
        };
        let mut matched = 0;
        for _ in 0..20_000 {
            let (pattern, name) = (text(b"aAb./**?"), text(b"aAbB./"));
            let expected = by_definition(&pattern, &name);
            assert_eq!(Pattern::new(&pattern).matches(&name), expected, "{pattern:?} {name:?}");
            matched += usize::from(expected);
        }
        assert!(matched > 1000);
    }

    #[test]
    fn brackets_are_a_class_or_themselves() {
        assert!(Pattern::new(b"gfx[0-9]*").matches(b"GFX1030"));
        assert!(Pattern::new(b"Intel(R) Graphics [0x9a49]").matches(b"Intel(R) Graphics [0x9A49]"));
        assert!(!Pattern::new(b"gfx[").matches(b"gfx1"));
    }
}
