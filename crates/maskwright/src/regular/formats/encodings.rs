//! Base 64 (RFC 4648), and JSON Web Tokens (RFC 7519), which are written in it.

use super::Definition;

/// The bits of a last digit that belong to no byte are zero, since strict decoders demand it.
fn encoded(digit: &str, padding: &str) -> String {
    let one_byte = format!("{digit}[AQgw](?:==){padding}");
    let two_bytes = format!("{digit}{{2}}[AEIMQUYcgkosw048]={padding}");
    format!("(?:{digit}{{4}})*(?:{one_byte}|{two_bytes})?")
}

/// Lenient decoders skip line breaks, and take either alphabet.
const LENIENT: &str = r"[\w+/=\t\n\r -]*";

pub(super) fn base64() -> Definition {
    Definition::between(encoded("[A-Za-z0-9+/]", ""), LENIENT.into())
}

/// Some decoders need the padding and others forbid it. A schema can say which with a `pattern`.
pub(super) fn base64url() -> Definition {
    Definition::between(encoded(r"[\w-]", "?"), LENIENT.into())
}

/// Three parts, of which the first begins as a JSON object does. What they encode is not read:
/// a model can only copy a token, and a real one may have any header.
pub(super) fn jwt() -> Definition {
    Definition::between(r"e[wy][\w-]+\.[\w-]*\.[\w-]*".into(), r"[^.]+(?:\.[^.]*){2}".into())
}
