//! What to write in rw for what one would write in Python or SQL.

/// Advice on a name that rw does not have.
pub fn habit_advice(name: &str) -> Option<String> {
    let advice = match &*name.to_lowercase() {
        "true" => "write `true`",
        "false" => "write `false`",
        "none" | "null" | "na" | "nil" => "a missing value is `null`, and the test for one is `x is null`",
        "pass" => "a body may be empty: `{}`",
        "print" => "a program prints its last expression; for several values, end with a record: `{a = …, b = …}`",
        "return" => "a function's result is its last expression",
        "break" | "continue" => "put the test in the condition of a `while`, or the rest of the step in an `if`",
        "sorted" => "write `sort(c)`, or `sort(c, by = x => key)`",
        "reversed" | "reverse" => "write `[xs[len(xs) - 1 - i] for i in range(len(xs))]`",
        "str" => "write `string(x)`",
        "float" => "write `real(x)`",
        "list" | "array" | "tolist" => "write `[x for x in c]`",
        "dict" => "write `{k: v for k, v in pairs}`",
        "map" | "apply" => "write `[f(x) for x in c]`",
        "filter" | "query" => "write `[x for x in c if test(x)]`",
        "pow" | "power" => "write `a ** b`",
        "keys" => "`dom(d)` is the set of keys, and `for k in d` goes through them",
        "count" | "length" | "size" => "write `len(c)`",
        "avg" | "average" => "write `mean(c)`",
        "std" | "stddev" => "write `stdev(c)`",
        "unique" | "distinct" => "write `set(c)`",
        "eye" => "write `identity(n)`",
        "ones" => "write `repeat(1.0, n)`",
        "isnan" => "write `is_nan(x)`",
        "isna" | "isnull" | "notna" | "notnull" => "write `x is null` or `x is not null`",
        "fillna" | "coalesce" | "ifnull" => "write `x ?? default`",
        "isin" => "write `x in c`",
        "ln" => "write `log(x)`",
        "log2" | "log10" => "write `log(x) / log(base)`",
        "arange" => "write `range(n)`",
        "matmul" => "write `A @ B`",
        "where" => "write `if c then a else b`",
        "rand" | "random" => "write `uniform(0, 1)`",
        "randn" | "gauss" => "write `normal(0, 1)`",
        "open" | "read_csv" | "read_parquet" => "declare an input with `table t`, and give its folder with `--data`",
        "dataframe" => "a table is a list of records: `[{a = 1, b = 2}, {a = 3, b = 4}]`",
        _ => return None,
    };
    Some(advice.into())
}

/// Advice on `value.name`, where the value is not a record.
pub fn method_advice(name: &str) -> Option<String> {
    let advice = match name {
        "append" | "push" | "extend" => "values do not change: with `var xs`, write `xs = concat(xs, [x])`",
        "get" => "write `get(d, key) ?? default`",
        "T" => "write `transpose(A)`",
        "shape" => "write `len(A)` and `len(A[0])`",
        "strip" => "write `trim(s)`",
        "startswith" => "write `starts_with(s, prefix)`",
        "endswith" => "write `ends_with(s, suffix)`",
        "format" | "join" => "build text with `concat(\"total: \", string(x))`",
        "items" | "values" => return Some(format!("there are no methods: write `{name}(d)`")),
        _ if super::public_names().any(|builtin| builtin == name) => {
            return Some(format!("there are no methods: write `{name}(…)`"));
        }
        _ => return habit_advice(name),
    };
    Some(advice.into())
}

/// Advice on `table.name`.
pub fn table_advice(name: &str) -> Option<String> {
    let advice = match name {
        "groupby" | "agg" => "write `group(t, x => x.key)`, or `sum({x.key: x.value} for x in t)` for totals",
        "head" => "write `take(t, 5)`",
        "shape" => "write `len(t)` and `len(fields(t))`",
        "columns" => "write `fields(t)`",
        "merge" | "join" => "write `join(a, b)` or `left_join(a, b, on = [\"key\"])`",
        "sort_values" => "write `sort(t, by = x => x.key)`",
        "dropna" => "write `drop_nulls(t)`",
        "drop_duplicates" => "write `set(t)`",
        "value_counts" => "write `sum({x.key: 1} for x in t)`",
        "assign" => "write `[{...x, new = …} for x in t]`",
        "loc" | "iloc" => "a row is `t[i]`, and the rows that pass a test are `[x for x in t if …]`",
        "iterrows" | "itertuples" => "write `for x in t`",
        _ => return method_advice(name),
    };
    Some(advice.into())
}

/// Advice on a named argument that a function does not have.
pub fn argument_advice(function: &str, name: &str) -> Option<String> {
    let advice = match (function, name) {
        ("sort", "key") => "write `by = x => key`",
        ("sort", "reverse" | "ascending") => "write `descending = true` for the greatest first",
        ("min" | "max", "key") => return Some(format!("write `arg{function}(key for x in c)`")),
        ("join", "how") => "`join` keeps the rows that match, and `left_join` all rows of its first table",
        ("join" | "left_join", "left_on" | "right_on") => "pair different names with `on = {\"dest\": \"faa\"}`",
        ("sum" | "mean" | "min" | "max", "axis") => {
            return Some(format!("write `[{function}(row) for row in A]`, with `transpose(A)` for the columns"));
        }
        _ => return None,
    };
    Some(advice.into())
}

pub fn is_foreign_module(name: &str) -> bool {
    ["math", "np", "numpy", "pandas", "pd", "random", "scipy", "statistics"].contains(&name)
}
