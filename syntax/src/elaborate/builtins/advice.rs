//! What to write in rw for what one would write in Python or SQL.

/// Advice on a name that rw does not have.
pub fn habit_advice(name: &str) -> Option<String> {
    let advice = match name {
        "True" | "TRUE" => "write `true`",
        "False" | "FALSE" => "write `false`",
        "None" | "NULL" | "NA" => "write `null`",
        "print" => "a program prints its last expression; for several values, end with a record: `{a = …, b = …}`",
        "return" => "a function's result is its last expression",
        "break" | "continue" => "put the test in the condition of a `while`, or the rest of the step in an `if`",
        "sorted" => "write `sort(c)`, or `sort(c, by = x => key)`",
        "reversed" | "reverse" => "write `[xs[len(xs) - 1 - i] for i in range(len(xs))]`",
        "str" => "write `string(x)`",
        "float" => "write `real(x)`",
        "list" => "write `[x for x in c]`",
        "dict" => "write `{k: v for k, v in pairs}`",
        "map" => "write `[f(x) for x in c]`",
        "filter" => "write `[x for x in c if test(x)]`",
        "pow" => "write `a ** b`",
        "keys" => "`dom(d)` is the set of keys, and `for k in d` goes through them",
        "count" | "length" | "size" => "write `len(c)`",
        "avg" | "average" => "write `mean(c)`",
        "std" => "write `stdev(c)`",
        "unique" | "distinct" => "write `set(c)`",
        "eye" => "write `identity(n)`",
        "ones" => "write `repeat(1.0, n)`",
        "isnan" => "write `is_nan(x)`",
        "np" | "numpy" | "math" | "pd" => "built-in functions need no prefix: write `sqrt(x)`, `dot(a, b)`",
        _ => return None,
    };
    Some(advice.into())
}

/// Advice on `value.name`, where the value is not a record.
pub fn method_advice(name: &str) -> Option<String> {
    let advice = match name {
        "append" | "push" => "values do not change: with `var xs`, write `xs = concat(xs, [x])`",
        "T" => "write `transpose(A)`",
        "shape" => "write `len(A)` and `len(A[0])`",
        "strip" => "write `trim(s)`",
        "startswith" => "write `starts_with(s, prefix)`",
        "endswith" => "write `ends_with(s, suffix)`",
        "groupby" => "write `group(t, x => x.key)`",
        _ if super::public_names().any(|builtin| builtin == name) => {
            return Some(format!("there are no methods: write `{name}(…)`"));
        }
        _ => return habit_advice(name),
    };
    Some(advice.into())
}
