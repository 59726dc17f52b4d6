//! The productions that reach the builtins which compiled code does by itself: of maps, data views and conversions.
//!
//! Until something changes, `table` is a map, `members` a set, `view` a data view, and `tied` a bound function.

use super::grammar::Production;

/// The productions of `symbol`, besides those that [`super::grammar`] has.
pub(super) fn productions(symbol: char) -> &'static [Production] {
    match symbol {
        'I' => INTEGERS,
        'N' => &[(1, "view.getFloat64(@X, @C)"), (1, "view.getFloat32(@X)"), (1, "Number(@V)"), (1, "parseInt(@N)")],
        'C' => CONDITIONS,
        'O' => &[(1, "({ ...@O, y: @I })"), (1, "Object.freeze(new P(@I, @I))"), (1, "Object(@O)")],
        'T' => &[(1, "String(@T)"), (1, "'h'")],
        'S' => STATEMENTS,
        'Z' => CHANGES,
        _ => &[],
    }
}

const INTEGERS: &[Production] = &[
    (2, "(table.get(@X) ?? @L)"),
    (1, "view.getInt8(@X)"),
    (1, "view.getInt16(@X, @C)"),
    (1, "view.getUint16(@X)"),
    (1, "view.getUint32(@X, true)"),
    (1, "tied(@I)"),
    (1, "last(...r)"),
    (1, "sum.apply(@O, w)"),
];

const CONDITIONS: &[Production] = &[
    (1, "table.has(@V)"),
    (1, "members.has(@N)"),
    (2, "(s[@X] @< 'l')"),
    (1, "Boolean(@V)"),
    (1, "Number.isFinite(@V)"),
    (1, "Object.prototype.hasOwnProperty.call(@O, 'z')"),
];

const STATEMENTS: &[Production] = &[
    (2, "table.set(@X, @I);"),
    (1, "if (members.size < 9) members.add(@V);"),
    (1, "view.setInt16(@X, @I, @C);"),
    (1, "view.setUint32(@X, @N);"),
    (1, "view.setFloat32(@X, @I | 0, true);"),
    (1, "for (const [k@#] of [...table].slice(0, 3)) @R"),
];

const CHANGES: &[Production] = &[
    (1, "table = members;"),
    (1, "table.set(1, @Y);"),
    (1, "view = new DataView(new ArrayBuffer(9), 2);"),
    (1, "view = new DataView(t.buffer ?? view.buffer);"),
    (1, "tied = choose.bind(null);"),
    (1, "Object.seal(p);"),
];
