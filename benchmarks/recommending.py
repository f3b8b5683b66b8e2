"""Recommendations and the mlxtend layer. Usage: python benchmarks/recommending.py [SECTION ...]"""

import pickle
import tempfile
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import peers
import polars as pl
from harness import DATA, Table, best, duration, in_process, lists, run, support_just_under
from scipy import sparse

import basketry as bk

N_CARTS, N_SAMPLED, K = 20_000, 20, 5
PENALTIES = (10, 30, 100, 300, 1000, 3000)
DROP_IN_CASES = [("groceries.csv", 10, 0.5), ("T10I4D100K", 100, 0.5), ("chess", 2557, 0.9)]


def retail():
    return bk.read(DATA / "shop" / "online_retail.csv.gz", basket="InvoiceNo", item="StockCode", quantity="Quantity")


def groceries():
    return bk.read(DATA / "shop" / "groceries.csv")


def journey(n_products=5000, copies=1):
    """The Complete Journey. Each further copy has other households, and a tenth of its products swapped."""
    lines = pl.read_parquet(DATA.parent / "field" / "shop" / "journey_lines.parquet").filter(pl.col("quantity") > 0)
    if n_products:
        counts = lines.group_by("product_id").agg(n=pl.col("basket_id").n_unique()).sort("n", "product_id")
        lines = lines.join(counts.tail(n_products), "product_id", "semi", maintain_order="left")
    chance, products, parts = np.random.default_rng(0), lines["product_id"].to_numpy(), [lines]
    for copy in range(1, copies):
        swapped = np.where(chance.random(len(lines)) < 0.1, chance.permutation(products), products)
        parts.append(lines.with_columns(pl.col("basket_id", "household_id") + copy * 10**12, product_id=swapped))
    names = {"basket": "basket_id", "item": "product_id", "customer": "household_id", "time": "transaction_timestamp"}
    return bk.read(pl.concat(parts), **names)


SHOPS = {"Online Retail": retail, "Journey, 5,000 products": journey, "groceries": groceries}


def as_matrix(baskets):
    sets = baskets._data.sets
    return sparse.csr_matrix(
        (np.ones(len(sets.codes)), sets.codes, sets.offsets), (sets.size, len(baskets._data.catalogue))
    )


def numpy_ease(onehot, penalty):
    """EASE as its paper gives it."""
    gram = (onehot.T @ onehot).toarray()
    gram[np.diag_indices(len(gram))] += penalty
    inverse = np.linalg.inv(gram)
    weights = inverse / -np.diag(inverse)
    weights[np.diag_indices(len(gram))] = 0
    return weights


def ease_hit_rate(weights, holdout):
    carts, hits = as_matrix(holdout.carts), 0
    for start in range(0, len(holdout.hidden), 1000):
        held, hidden = carts[start : start + 1000], holdout.hidden[start : start + 1000]
        scores = held @ weights
        scores[held.nonzero()] = -np.inf
        hits += np.count_nonzero((scores >= scores[np.arange(len(hidden)), hidden, None]).sum(1) <= 10)
    return hits / len(holdout.hidden)


def best_ease(baskets, seeds):
    """EASE's mean hit rate on the carts of `evaluate`, with the penalty that does best on those very carts."""
    from basketry.recommend.holdout import hide_one, split
    from basketry.recommend.learning import without_fees

    rates = {}
    for penalty in PENALTIES:
        weights, rates[penalty] = None, 0
        for seed in seeds:
            chance = np.random.default_rng(seed)
            train, test, held_out = split(without_fees(baskets), 0.2, chance)
            if weights is None or held_out == "random":
                weights = numpy_ease(as_matrix(train), penalty).astype(np.float32)
            rates[penalty] += ease_hit_rate(weights, hide_one(test, chance)) / len(seeds)
    return max((rate, penalty) for penalty, rate in rates.items())


def hit_rates(title, choose):
    print(f"\n### {title}\n")
    for name, read in SHOPS.items():
        baskets = choose(read())
        seeds = range(10 if baskets.times() is None else 3)
        runs = pl.concat(bk.evaluate(baskets, seed=seed) for seed in seeds)
        means = runs.group_by("method", maintain_order=True).agg(pl.col("hit_rate").mean())
        ease, penalty = best_ease(baskets, seeds)
        print(f"- {name}, mean of {len(seeds)} seeds. EASE in NumPy at its best penalty, {penalty}: {ease:.1%}")
        print("\n".join(f"  - {method}: {rate:.1%}, {rate / ease:.2f}×" for method, rate in means.rows()), flush=True)


def quality():
    hit_rates("Hit rate at 10", lambda baskets: baskets)


def validation():
    """The figures to choose the recommender's constants by. They leave out the fifth that `quality` tests on."""
    from basketry.recommend.holdout import split

    hit_rates("Hit rate at 10, in the first four fifths", lambda all_: split(all_, 0.2, np.random.default_rng(0))[0])


def fitting():
    with Table("`Recommender.fit`", "EASE in NumPy") as table:
        for name, read in SHOPS.items():
            baskets = read()
            ours = best(partial(bk.Recommender().fit, baskets), lambda _: True, warm_up=True)
            table.row(name, ours, best(partial(numpy_ease, as_matrix(baskets), 100), lambda _: True))


def huge_baskets():
    chance = np.random.default_rng(0)
    small = [chance.choice(20_000, 4).tolist() for _ in range(30_000)]
    return bk.read(small + [chance.choice(20_000, 4500, replace=False).tolist() for _ in range(8)])


def million_products():
    chance = np.random.default_rng(0)
    common, rare = chance.zipf(1.3, (250_000, 3)) % 10**6, chance.permutation(10**6).reshape(-1, 4)
    return bk.read(np.hstack([common, rare]).tolist())


def allocated(job):
    """The most bytes that a job holds at once, beyond what was there before it."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def scale():
    print("\n### Large inputs\n\n| Case | Call | Peak of the process |\n|---|--:|--:|")
    for name, (data, call) in {
        "`fit`, all of Journey's products": ("journey(None)", "bk.Recommender().fit"),
        "`fit`, ten times its orders": ("journey(None, 10)", "bk.Recommender().fit"),
        "`evaluate`, 30,000 small baskets and eight of 4,500 items": ("huge_baskets()", "bk.evaluate"),
        "`evaluate`, a million products": ("million_products()", "bk.evaluate"),
    }.items():
        timed = f"call, began = {call}, time.perf_counter(); call(data); print(time.perf_counter() - began)"
        _, peak, seconds = in_process(f"import time; from recommending import *; data = {data}; {timed}")
        print(f"| {name} | {duration(float(seconds))} | {peak / 1e6:,.0f} MB |", flush=True)
    baskets = journey(None, 10)
    for limit in "4 GB", "400 MB":
        peak = allocated(partial(bk.Recommender(max_memory=limit).fit, baskets))
        print(f"\nTen times the orders, with a `max_memory` of {limit}: `fit` allocates {peak / 1e6:,.0f} MB at most.")


def serving():
    """This also runs with an earlier release on PYTHONPATH, to compare with it."""
    baskets = retail()
    model, carts = bk.Recommender().fit(baskets), list(baskets[-1000:])
    print(f"\n### Serving Online Retail\n\nThe model pickles to {len(pickle.dumps(model)) / 1e6:.1f} MB.")
    if hasattr(model, "save"):
        with tempfile.TemporaryDirectory() as folder:
            model.save(path := Path(folder, "model"))
            seconds = best(partial(bk.load, path), bool)[0]
            print(f"Its file has {path.stat().st_size / 1e6:.1f} MB and loads in {duration(seconds)}.")

    def serve(some):
        return [model.recommend([cart], K) for cart in some]

    for size, wanted in {"three items": [cart[:3] for cart in carts], "whole orders": carts}.items():
        for n_threads in 1, 2, 8:
            with ThreadPoolExecutor(n_threads) as pool:
                shares = [wanted[thread::n_threads] for thread in range(n_threads)]
                seconds = best(lambda pool=pool, shares=shares: list(pool.map(serve, shares)))[0]
            print(f"- Carts of {size}, one a call, threads: {n_threads}: {seconds / len(carts) * 1e6:.0f} µs a cart")


def partners():
    """Lists of five from the first four fifths of the orders, and how often the later orders hold one of them."""
    print("\n| Data | Time | Products with a partner | Hits, supported | Hits, with `fill` | Hits, bestsellers |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, baskets in {"Journey": journey(None), "Online Retail": retail()}.items():
        seconds, table = best(partial(bk.bought_together, baskets), lambda table: table, warm_up=True)
        covered = table["item"].n_unique() / len(baskets.labels)
        times = baskets.times()
        is_early = times < times.sort()[len(times) * 4 // 5]
        early, late = baskets.take_rows(is_early), [set(cart) for cart in baskets.take_rows(~is_early) if len(cart) > 1]
        filled = bk.bought_together(early, fill=True)
        sides = ["item_id", "partner_id"] if "item_id" in filled.columns else ["item", "partner"]
        lists = [dict(rows.group_by(sides[0]).agg(sides[1]).rows()) for rows in (filled.filter("significant"), filled)]
        leaders = early.products.sort("baskets", descending=True)["item"][:6].to_list()
        lists.append({item: [other for other in leaders if other != item][:5] for item in baskets.labels})
        hits = [np.mean([not cart.isdisjoint(own.get(item, ())) for cart in late for item in cart]) for own in lists]
        print(f"| {name} | {duration(seconds)} | {covered:.0%} | {' | '.join(f'{hit:.1%}' for hit in hits)} |")


def incidence(sets, n_items):
    offsets = np.cumsum([0, *map(len, sets)])
    return sparse.csr_matrix((np.ones(offsets[-1], np.int16), np.concatenate(sets), offsets), (len(sets), n_items))


def sparse_product_baseline(table, n_items):
    """A cart holds an antecedent where their product is the antecedent's length. Equal antecedents are merged."""
    groups = table.group_by("antecedent").agg(pl.col("consequent").list.first(), "confidence")
    antecedents = incidence(groups["antecedent"].to_list(), n_items)
    lengths, by_item = np.diff(antecedents.indptr), antecedents.T.tocsr()
    offers = incidence(groups["consequent"].to_list(), n_items)
    offers.data = np.concatenate(groups["confidence"].to_list())

    def recommend(carts):
        found = []
        for start in range(0, len(carts), 500):
            held = incidence(carts[start : start + 500], n_items)
            overlap = held @ by_item
            whole = np.flatnonzero(overlap.data == lengths[overlap.indices])
            offered = offers[overlap.indices[whole]].tocoo()
            cart = (np.searchsorted(overlap.indptr, whole, "right") - 1)[offered.row]
            fresh = np.asarray(held[cart, offered.col]).ravel() == 0
            found.append(
                pl.DataFrame({"cart": start + cart[fresh], "item": offered.col[fresh], "score": offered.data[fresh]})
            )
        ranked = pl.concat(found).group_by("cart", "item").max().sort("cart", -pl.col("score"), "item")
        return ranked.group_by("cart", maintain_order=True).head(K)

    return recommend


def matching():
    import rusket

    baskets = lists("retail", int)
    rules, carts = bk.mine_rules(baskets, min_count=10, min_confidence=0.5), baskets[-N_CARTS:]
    table, frame = rules.to_polars(), rules.to_pandas()
    frame = frame.rename(columns={"antecedent": "antecedents", "consequent": "consequents"})
    frame[["antecedents", "consequents"]] = frame[["antecedents", "consequents"]].map(tuple)

    def items(found):
        return hash(tuple(found["item"]))

    ours = best(partial(rules.recommend, carts, K), items, warm_up=True)
    with Table(f"{N_CARTS:,} carts against retail's {len(rules):,} rules", "SciPy") as report:
        report.row(f"top {K}", ours, best(partial(sparse_product_baseline(table, 16470), carts), items))
    model = rusket.Recommender(rules_df=frame)
    per_cart = best(lambda: [model.recommend_for_cart(cart, K) for cart in carts[:N_SAMPLED]])[0] / N_SAMPLED
    print(
        f"\nrusket: {duration(per_cart)} a cart on a sample of {N_SAMPLED}, {per_cart * N_CARTS / ours[0]:,.0f}× ours."
    )
    single = best(lambda: [rules.recommend([cart], K) for cart in carts[:200]])[0] / 200
    index = best(lambda: rules[:].recommend(carts[:1], K))[0]
    print(f"One cart in a call of its own: {single * 1e3:.2f} ms. The first call builds the index: {duration(index)}.")


def drop_in():
    import mlxtend.frequent_patterns as theirs

    from basketry import mlxtend as ours

    warnings.simplefilter("ignore")
    mined = {}
    with Table("The mlxtend layer: `fpgrowth`", "mlxtend") as table:
        for name, min_count, _ in DROP_IN_CASES:
            frame = peers.onehot(lists(name), sparse=False)
            options = {"min_support": support_just_under(min_count, len(frame)), "use_colnames": True}
            mined[name] = ours.fpgrowth(frame, **options)
            table.row(
                f"{name}, {min_count}", *(best(partial(each.fpgrowth, frame, **options)) for each in (ours, theirs))
            )
    with Table("The mlxtend layer: `association_rules`", "mlxtend") as table:
        for name, min_count, confidence in DROP_IN_CASES:
            jobs = [
                partial(each.association_rules, mined[name], min_threshold=confidence - 1e-9) for each in (ours, theirs)
            ]
            table.row(f"{name}, {min_count}, confidence {confidence}", best(jobs[0], warm_up=True), best(jobs[1]))


if __name__ == "__main__":
    run(
        {job.__name__: job for job in (quality, fitting, scale, serving, partners, matching, drop_in)},
        {"validation": validation},
    )
