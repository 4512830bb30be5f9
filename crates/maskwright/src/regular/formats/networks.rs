//! IP addresses with a prefix length (RFC 4632). In a network, the bits past the prefix are zero.

use super::{Definition, HEX, ip};

/// Python's `ipaddress` also reads netmasks, scope ids and padded lengths, which are not offered.
pub(super) fn loosely(patterns: &[String]) -> Definition {
    Definition::between(patterns.join("|"), format!("{HEX}*[.:](?:{HEX}|[.:/])+(?:%[^]+)?"))
}

pub(super) fn cidr_v4() -> String {
    format!("{}/{}", ip::v4(), one_of(0..=32))
}

pub(super) fn cidr_v6() -> String {
    format!("{}/{}", ip::v6(), one_of(0..=128))
}

/// A bare address is a network of one.
pub(super) fn v4() -> String {
    let mut networks = vec![format!("{}(?:/32)?", ip::v4())];
    for length in 0..32 {
        let (whole_octets, step) = (length / 8, 256 >> (length % 8));
        let (partial, zeros) = (one_of((0..256).step_by(step)), r"\.0".repeat(3 - whole_octets));
        networks.push(format!(r"(?:{}\.){{{whole_octets}}}{partial}{zeros}/{length}", ip::OCTET));
    }
    networks.join("|")
}

/// Short of a whole address, the zeros are written as a final `::`, as in `2001:db8::/32`.
pub(super) fn v6() -> String {
    let group = format!("{HEX}{{1,4}}");
    let mut networks = vec![format!("{}(?:/128)?", ip::v6()), format!("::/{}", one_of(0..=128))];
    for groups in 1..8 {
        let bits = 16 * groups;
        let mut endings = vec![format!("{group}::/{}", one_of(bits..=128))];
        endings.extend((1..=16).map(|zeros| format!("{}::/{}", ending_in(zeros), bits - zeros)));
        networks.push(format!("(?:{group}:){{{}}}(?:{})", groups - 1, endings.join("|")));
    }
    networks.join("|")
}

/// The groups whose last `zeros` bits are zero.
fn ending_in(zeros: usize) -> String {
    let (zero_digits, digit) = (zeros / 4, [HEX, "[02468ACEace]", "[048Cc]", "[08]"][zeros % 4]);
    match 3usize.checked_sub(zero_digits) {
        Some(free_digits) => {
            format!("(?:{HEX}{{0,{free_digits}}}{digit}0{{{zero_digits}}}|0{{1,4}})")
        }
        None => "0{1,4}".into(),
    }
}

fn one_of(numbers: impl Iterator<Item = usize>) -> String {
    format!("(?:{})", Vec::from_iter(numbers.map(|number| number.to_string())).join("|"))
}
