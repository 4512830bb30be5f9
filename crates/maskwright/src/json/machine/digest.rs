//! Hashes of JSON values.

use crate::number::Decimal;
use crate::util::digest::digest;

/// Values differ for every validator if their `rounded` digests do, and are equal for every
/// validator if their `exact` digests are. The two part ways only over long numbers.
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

    /// How an array's set of items holds each digest: the rounded one, and the exact one.
    pub(super) fn entries(self) -> [[u8; 17]; 2] {
        [(b'~', self.rounded), (b'=', self.exact)].map(|(tag, digest)| {
            let mut entry = [tag; 17];
            entry[1..].copy_from_slice(&digest.to_le_bytes());
            entry
        })
    }

    pub(super) fn under(self, label: u128) -> Self {
        Self { rounded: mix(label, self.rounded), exact: mix(label, self.exact) }
    }

    /// Addition forgets the order of an object's keys. An array's items are labelled with theirs.
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            rounded: self.rounded.wrapping_add(other.rounded),
            exact: self.exact.wrapping_add(other.exact),
        }
    }
}
