"""Write the cases in tests/cases/models: databases, and what other libraries find on them."""

import itertools
import json
import textwrap
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import optimize, sparse
from sklearn import cluster, decomposition, ensemble, linear_model, metrics, naive_bayes, tree
from sklearn.preprocessing import PolynomialFeatures

CASES = Path(__file__).parent.parent / "cases" / "models"
NUMBERS, LEVELS = ["price", "area", "age"], ["kind", "zone"]
FEATURES = NUMBERS + LEVELS
FACTS = 400
FAMILIES = {
    "sold": sm.families.Binomial(),
    "visits": sm.families.Poisson(),
    "units": sm.families.Gamma(sm.families.links.Log()),
}


def database(schema):
    """Its tables. Some keys on both sides of each join are dangling."""
    random = np.random.default_rng(len(schema))

    def reals(count, centre, spread):
        return random.normal(centre, spread, count).round(2)

    stores = pd.DataFrame({"store": range(1, 21), "area": reals(20, 50, 10)})
    stores["zone"] = np.where(stores.store % 3 == 0, "north", "south")
    items = pd.DataFrame({"item": range(1, 31), "price": reals(30, 5, 1.5)})
    items["kind"] = random.choice(["food", "tool", "toy"], 30)
    sales = pd.DataFrame(
        {"store": random.integers(0, 20, FACTS), "item": random.integers(0, 30, FACTS)}
    )
    tables = {"sales": sales, "stores": stores, "items": items}
    if schema == "star":
        stores["age"] = reals(20, 10, 4)
    elif schema == "snowflake":
        stores["town"] = random.integers(0, 9, 20)
        tables["towns"] = pd.DataFrame({"town": range(1, 10), "age": reals(9, 10, 4)})
    else:
        tables["managers"] = pd.DataFrame(
            {"store": random.integers(0, 24, 35), "age": reals(35, 10, 4)}
        )
    known = (
        sales.merge(stores, how="left").merge(items, how="left").fillna({"area": 50, "price": 5})
    )
    signal = 0.08 * (known.area - 50) - 0.6 * (known.price - 5) + (known.kind == "toy")
    sales["units"] = (
        10 + signal + 0.03 * (known.area - 50) * (known.price - 5) + reals(FACTS, 0, 1)
    ).round(2)
    sales["visits"] = random.poisson(np.exp(1 + 0.3 * signal))
    sales["sold"] = (signal + random.logistic(size=FACTS) > 0.3).astype(int)
    sales["grade"] = np.array(["low", "mid", "top"])[
        np.digitize(signal + random.logistic(size=FACTS), [-0.5, 1])
    ]
    return tables


def one_hot(rows):
    return pd.get_dummies(rows[FEATURES], prefix_sep="=").astype(float)


def named(columns, values):
    return dict(zip(columns, np.ravel(values).tolist(), strict=True))


def linear(rows):
    x, y = one_hot(rows), rows.units
    plain, ridge = linear_model.LinearRegression().fit(x, y), linear_model.Ridge(3.0).fit(x, y)
    lasso = linear_model.Lasso(0.2, tol=1e-14, max_iter=10**6).fit(rows[NUMBERS], y)
    through_zero = linear_model.LinearRegression(fit_intercept=False).fit(rows[NUMBERS], y)
    errors = sm.OLS(y, sm.add_constant(rows[NUMBERS])).fit()
    squares = PolynomialFeatures(2, include_bias=False).fit(rows[sorted(NUMBERS)])
    quadratic = linear_model.LinearRegression().fit(squares.transform(rows[sorted(NUMBERS)]), y)
    names = [name.replace(" ", "*") for name in squares.get_feature_names_out()]
    yield (
        "linear",
        """let (plain, ridge) = (linear.fit(Q, F, "units"), linear.fit(Q, F, "units", ridge = 3.0))
        (plain.intercept, plain.weights, plain.rmse, plain.r2, plain.rows, ridge.weights,
         linear.predict(ridge, Q[7]))""",
        [
            *[
                plain.intercept_,
                named(x, plain.coef_),
                metrics.root_mean_squared_error(y, plain.predict(x)),
            ],
            *[plain.score(x, y), len(rows), named(x, ridge.coef_), ridge.predict(x)[7]],
        ],
    )
    yield (
        "linear_options",
        """let plain = linear.fit(Q, N, "units")
        (plain.intercept_error, plain.standard_errors,
         linear.fit(Q, N, "units", lasso = 0.2).weights,
         linear.fit(Q, N, "units", intercept = false).weights,
         linear.fit(Q, N, "units", degree = 2).weights)""",
        [
            *[
                errors.bse["const"],
                errors.bse[NUMBERS].to_dict(),
                named(NUMBERS, lasso.coef_ + 0.0),
            ],
            *[named(NUMBERS, through_zero.coef_), named(names, quadratic.coef_)],
        ],
    )


def glm(rows):
    x = sm.add_constant(one_hot(rows).drop(columns=["kind=food", "zone=north"]))
    fits = [sm.GLM(rows[label], x, family).fit(tol=1e-14) for label, family in FAMILIES.items()]
    yield (
        "glm",
        """fn summary(m) = (m.deviance, m.weights["price"], glm.predict(m, Q[7]), m.converged)
        [summary(glm.fit(Q, F, label, family))
         for label, family in [("sold", "binomial"), ("visits", "poisson"), ("units", "gamma")]]""",
        [[fit.deviance, fit.params["price"], fit.fittedvalues[7], True] for fit in fits],
    )
    fit = sm.MNLogit(rows.grade, x).fit(disp=False, tol=1e-14)
    ridge = linear_model.LogisticRegression(C=1 / 2, solver="newton-cholesky", tol=1e-14).fit(
        one_hot(rows), rows.sold
    )
    yield (
        "logistic",
        """let (many, two) = (logistic.fit(Q, F, "grade"), logistic.fit(Q, F, "sold", ridge = 2.0))
        (many.deviance, logistic.probabilities(many, Q[7]), many.converged, two.intercept,
         two.weights)""",
        [
            -2 * fit.llf,
            fit.predict(x).iloc[7].tolist(),
            True,
            ridge.intercept_[0],
            named(one_hot(rows), ridge.coef_),
        ],
    )


def standard_errors(rows):
    """The weights of the two zones add up to 0, so one column of 1 and -1 stands for both."""
    x = sm.add_constant(rows[NUMBERS].assign(north=np.where(rows.zone == "north", 1, -1)))
    summary = """fn summary(m) = (m.intercept, m.weights["zone=north"], m.intercept_error,
         m.standard_errors["price"], m.standard_errors["zone=north"])
        let G = concat(N, ["zone"])
        """

    def summarised(weights, errors):
        return [*weights[["const", "north"]], *errors[["const", "price", "north"]]]

    fits = [sm.GLM(rows[label], x, family).fit(tol=1e-14) for label, family in FAMILIES.items()]
    yield (
        "glm_errors",
        summary
        + """[summary(glm.fit(Q, G, label, family))
         for label, family in [("sold", "binomial"), ("visits", "poisson"), ("units", "gamma")]]""",
        [summarised(fit.params, fit.bse) for fit in fits],
    )
    fit = sm.MNLogit(rows.grade, x).fit(disp=False, tol=1e-14)
    yield (
        "logistic_errors",
        summary + """[summary(own) for own in logistic.fit(Q, G, "grade").by_class]""",
        [summarised(fit.params[own], fit.bse[own]) for own in fit.params],
    )


def svm(rows):
    """scikit-learn's penalises the intercept, so this minimises the loss directly."""
    x, y = one_hot(rows), 2 * rows.sold.to_numpy() - 1
    design = np.c_[np.ones(len(x)), x - x.mean()]

    def loss(w):
        slack = np.maximum(1 - y * (design @ w), 0)
        return w[1:] @ w[1:] / 2 + slack @ slack, np.r_[0, w[1:]] - 2 * design.T @ (y * slack)

    best = optimize.minimize(
        loss, np.zeros(design.shape[1]), jac=True, method="BFGS", options={"gtol": 1e-10}
    )
    yield (
        "svm",
        """let m = svm.fit(Q, F, "sold")
        (m.loss, m.weights, svm.margin(m, Q[7]), m.converged)""",
        [best.fun, named(x, best.x[1:]), design[7] @ best.x, True],
    )


def trees(rows):
    x, y = rows[NUMBERS], rows.units
    values = tree.DecisionTreeRegressor(max_depth=3, min_samples_leaf=5, random_state=0).fit(x, y)
    classes = tree.DecisionTreeClassifier(max_depth=3, min_samples_leaf=5, random_state=0).fit(
        x, rows.grade
    )
    yield (
        "tree",
        """let (values, classes) = (tree.fit(Q, N, "units", 3, min_leaf = 5),
         tree.fit(Q, N, "grade", 3, min_leaf = 5))
        (values.rmse, tree.predict(values, Q[7]), classes.accuracy,
         tree.probabilities(classes, Q[7]))""",
        [
            *[metrics.root_mean_squared_error(y, values.predict(x)), values.predict(x)[7]],
            *[classes.score(x, rows.grade), classes.predict_proba(x)[7].tolist()],
        ],
    )
    options = {"n_estimators": 10, "max_depth": 3, "min_data_in_bin": 1, "verbose": -1}
    boosted = lightgbm.LGBMRegressor(**options).fit(x, y)
    # For classes, LightGBM only estimates a leaf's rows, from its weight. So no least is set.
    chances = (
        lightgbm.LGBMClassifier(**options, min_child_samples=1).fit(x, rows.sold).predict_proba(x)
    )
    yield (
        "boost",
        """let (values, classes) = (boost.fit(Q, N, "units", 10, 3),
         boost.fit(Q, N, "sold", 10, 3, min_leaf = 1, classify = true))
        (values.rmse, -mean(log(boost.probabilities(classes, x)[x.sold]) for x in Q))""",
        [
            metrics.root_mean_squared_error(y, boosted.predict(x)),
            metrics.log_loss(rows.sold, chances),
        ],
    )
    # Randomised models are compared by their error on the rows that they have not seen.
    held = np.arange(len(rows)) % 3 == 0
    split = """let train = [x for i, x in enumerate(Q) if i % 3 > 0]
        let test = [x for i, x in enumerate(Q) if i % 3 == 0]
        """
    forest = ensemble.RandomForestRegressor(100, max_depth=5, max_features=2, random_state=0).fit(
        x[~held], y[~held]
    )
    yield (
        "forest",
        split
        + """let m = forest.fit(train, N, "units", 100, 5)
        sqrt(mean((forest.predict(m, x) - x.units) ** 2 for x in test))""",
        metrics.root_mean_squared_error(y[held], forest.predict(x[held])),
    )
    pairs = PolynomialFeatures(2, interaction_only=True).fit_transform(one_hot(rows))
    full = linear_model.LinearRegression().fit(pairs[~held], y[~held])
    yield (
        "fm",
        split
        + """let m = fm.fit(train, F, "units")
        sqrt(mean((fm.predict(m, x) - x.units) ** 2 for x in test))""",
        metrics.root_mean_squared_error(y[held], full.predict(pairs[held])),
    )


def unsupervised(rows):
    x = rows[NUMBERS]
    start = [[4.0, 40.0, 8.0], [5.0, 50.0, 10.0], [6.0, 60.0, 12.0]]
    means = cluster.KMeans(3, init=np.array(start), n_init=1, tol=0).fit(x)
    yield (
        "kmeans",
        f"""let m = kmeans.fit(Q, N, centres = {start})
        (m.centres, m.inertia, kmeans.predict(m, Q[7]), m.converged)""",
        [
            [named(NUMBERS, centre) for centre in means.cluster_centers_],
            means.inertia_,
            int(means.labels_[7]),
            True,
        ],
    )
    axes = decomposition.PCA(2).fit(x)
    yield (
        "pca",
        """let m = pca.fit(Q, N, 2)
        (m.components, m.variances, m.shares, pca.predict(m, Q[7]))""",
        [
            *[
                [named(NUMBERS, axis) for axis in axes.components_],
                axes.explained_variance_.tolist(),
            ],
            *[axes.explained_variance_ratio_.tolist(), axes.transform(x)[7].tolist()],
        ],
    )
    columns = ["kind", "grade", "sold", "visits"]
    information = np.zeros((4, 4))
    for i, j in itertools.combinations(range(4), 2):
        information[i, j] = metrics.mutual_info_score(rows[columns[i]], rows[columns[j]])
    yield (
        "chow_liu",
        f"sum(edge.information for edge in chow_liu.fit(Q, {json.dumps(columns)}).edges)",
        -sparse.csgraph.minimum_spanning_tree(-information).sum(),
    )


def others(rows):
    codes = rows[LEVELS].apply(lambda column: column.astype("category").cat.codes)
    normal = naive_bayes.GaussianNB().fit(rows[NUMBERS], rows.grade)
    counted = naive_bayes.CategoricalNB().fit(codes, rows.grade)
    chances = (
        normal.predict_proba(rows[NUMBERS])[7]
        * counted.predict_proba(codes)[7]
        / normal.class_prior_
    )
    yield (
        "naive_bayes",
        'naive_bayes.probabilities(naive_bayes.fit(Q, F, "grade"), Q[7])',
        (chances / chances.sum()).tolist(),
    )
    x = rows[NUMBERS]
    yield (
        "stats",
        """(stats.covariance(Q, N), stats.correlation(Q, N), stats.quantiles(Q, N, [0.1, 0.5]),
         stats.auc([x.sold for x in Q], [x.area for x in Q]),
         stats.r2([x.units for x in Q], [x.age for x in Q]))""",
        [
            *[x.cov().to_dict(), x.corr().to_dict(), x.quantile([0.1, 0.5]).to_dict("list")],
            *[metrics.roc_auc_score(rows.sold, rows.area), metrics.r2_score(rows.units, rows.age)],
        ],
    )


# Standard errors come from the Hessian before Newton's last step.
TOLERANCES = {"forest": 0.05, "fm": 0.05, "svm": 1e-5, "glm_errors": 1e-5, "logistic_errors": 1e-5}


def write_case(schema, tables, name, code, expected):
    # One schema is enough for each other back end. Many trees are too slow to interpret.
    others = {"star": "" if name in {"forest", "fm"} else " interp", "snowflake": " c"}
    # The plans for a large table of facts differ from those for a small one.
    args = "" if schema == "star" else "\n# args: --assume-rows sales=10000000"
    result = textwrap.fill(json.dumps(expected), 110, subsequent_indent="#   ")
    lines = [
        "# Written by tests/models/references.py.",
        f"# data: ../../../models/{schema}\n# modes: llvm{others.get(schema, '')}{args}",
        f"# tolerance: {TOLERANCES.get(name, 1e-6)}",
        f"# expect: {result}\nuse std.{name.removesuffix('_options').removesuffix('_errors')}",
        *[f"table {table}" for table in tables],
        f"let Q = join({', '.join(tables)})",
        f"let (F, N) = ({json.dumps(FEATURES)}, {json.dumps(NUMBERS)})",
        *[line.removeprefix(" " * 8) for line in code.splitlines()],
    ]
    (CASES / schema / f"{name}.rw").write_text("\n".join(lines) + "\n")


def main():
    for schema in ["star", "snowflake", "many_to_many"]:
        tables, folder = database(schema), Path(__file__).parent / schema
        for path in [folder, CASES / schema]:
            path.mkdir(parents=True, exist_ok=True)
        rows, *dimensions = tables.values()
        for name, table in tables.items():
            table.to_csv(folder / f"{name}.csv", index=False)
        for dimension in dimensions:
            rows = rows.merge(dimension)
        for models in [linear, glm, standard_errors, svm, trees, unsupervised, others]:
            for case in models(rows):
                write_case(schema, tables, *case)


if __name__ == "__main__":
    main()
