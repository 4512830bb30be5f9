//! The grammars in `grammars/`.

use super::*;

macro_rules! example {
    ($file:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../grammars/", $file))
    };
}

#[test]
fn json() {
    let allowed = ["{ \"a\\u00e9\" : [1.5e3, -0, true, {}],\n\"\": null }", "\"é\""];
    let refused = ["[1,]", "01", "{a: 1}", "\"\n\"", "[1 2]"];
    check(gbnf, &[(example!("json.gbnf"), &allowed, &refused)]);
    check(lark, &[(example!("json.lark"), &allowed, &refused)]);
}

#[test]
fn arithmetic() {
    let allowed = ["2 * (x + 1.5) - max(y, 3) ^ 2", "-1^-2%a"];
    let refused = ["1 +", "(1", "1 2", "f()"];
    check(gbnf, &[(example!("arithmetic.gbnf"), &allowed, &refused)]);
    check(lark, &[(example!("arithmetic.lark"), &allowed, &refused)]);
}

#[test]
fn sql() {
    let allowed = [
        "WITH big AS (SELECT id FROM orders WHERE total BETWEEN 10 AND 99.5)
         SELECT c.name, COUNT(*) AS n, RANK() OVER (ORDER BY c.age DESC)
         FROM customers c LEFT JOIN big ON big.id = c.id
         WHERE c.name NOT LIKE 'O''B%' AND c.city IS NOT NULL
         GROUP BY c.name HAVING COUNT(*) > 1 ORDER BY n LIMIT 5;",
        "INSERT INTO t (a, \"B\") VALUES (1, 'x'), (-2, NULL);",
        "UPDATE t SET a = CASE WHEN a IN (1, 2) THEN 0 ELSE CAST(b AS INTEGER) END;",
        "DELETE FROM s.t WHERE NOT EXISTS (SELECT * FROM u);",
        "CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR(20) NOT NULL DEFAULT '');",
    ];
    let refused = ["SELECT FROM t;", "SELECT a FROM t WHERE;", "SELECT 1", "DROP TABLE t;"];
    check(lark, &[(example!("sql.lark"), &allowed, &refused)]);
}

#[test]
fn language() {
    let allowed = ["fn gcd(a: int, b: int) -> int {
            while b != 0 { let rest = a % b; a = b; b = rest; } // Euclid
            return a;
        }
        fn main() {
            let all: [int] = [12, 18];
            for i in 0..all.len() { if !done && i > 0 { all[i] += 1; } else { print(\"\\n\"); } }
        }"];
    let refused = ["", "fn f() { let 1 = 1; }", "fn f() { 1 }", "fn f(a) {}"];
    check(gbnf, &[(example!("language.gbnf"), &allowed, &refused)]);
}
