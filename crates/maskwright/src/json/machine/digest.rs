//! 128-bit hashes of JSON values, for comparing the items of arrays.
//!
//! Invariant: values that JSON Schema calls equal have equal digests. Escapes, the spelling of
//! numbers and the order of keys make no difference.

use crate::number::Decimal;
use crate::util::digest::digest;

/// Two hashes of a value, since validators disagree about long numbers. `9007199254740992` and
/// `9007199254740993` differ, but are equal as `f64`.
///
/// `uniqueItems` needs items that differ for every validator, so it compares `rounded`. Its
/// negation needs items that are equal for every validator, so it compares `exact`.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct ValueDigest {
    rounded: u128,
    exact: u128,
}

fn mix(left: u128, right: u128) -> u128 {
    digest([left.to_le_bytes(), right.to_le_bytes()].as_flattened())
}

impl ValueDigest {
    pub(super) fn of(kind: u8, text: &[u8]) -> Self {
        let both = mix(kind.into(), digest(text));
        Self { rounded: both, exact: both }
    }

    pub(super) fn of_number(value: Decimal) -> Self {
        let scale = u128::from(value.exponent() as u32) << 16
            | u128::from(value.is_negative()) << 8
            | u128::from(b'#');
        // Adding zero turns a negative zero into zero.
        Self {
            rounded: mix(b'#'.into(), (value.to_f64() + 0.0).to_bits().into()),
            exact: mix(scale, value.digits()),
        }
    }

    /// The two entries that stand for the value in an array's set of seen items: the rounded digest
    /// and the exact one.
    pub(super) fn entries(self) -> [[u8; 17]; 2] {
        [(b'~', self.rounded), (b'=', self.exact)].map(|(tag, digest)| {
            let mut entry = [tag; 17];
            entry[1..].copy_from_slice(&digest.to_le_bytes());
            entry
        })
    }

    /// Combines the digest with a key, an index or a container's kind.
    pub(super) fn under(self, label: u128) -> Self {
        Self { rounded: mix(label, self.rounded), exact: mix(label, self.exact) }
    }

    /// Adds one child to a container's digest. Addition ignores order, as an object's equality
    /// does. Array items are labelled with their index first.
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            rounded: self.rounded.wrapping_add(other.rounded),
            exact: self.exact.wrapping_add(other.exact),
        }
    }
}
