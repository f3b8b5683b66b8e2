"""Itemsets and rules beside PyFIM, rusket and mlxtend. Usage: python benchmarks/mining.py [SECTION ...]"""

import ast
import tempfile
from functools import partial

import peers
from harness import DATA, Table, best, command, duration, in_process, lists, run

import basketry as bk

SEARCH_CASES = [
    ("chess", 1279), ("mushroom", 82), ("connect", 20268), ("connect", 54046), ("T10I4D100K", 100),
    ("T10I4D100K", 10), ("retail", 89), ("retail", 10), ("BMS-WebView-1", 36),
]  # fmt: skip
LISTING_CASES = [
    ("chess", 1918), ("chess", 1279), ("mushroom", 407), ("connect", 50668), ("T10I4D100K", 100),
    ("T10I4D100K", 10), ("retail", 89), ("retail", 10), ("BMS-WebView-1", 36),
]  # fmt: skip
KIND_CASES = [
    ("chess", 1279),
    ("mushroom", 82),
    ("connect", 20268),
    ("retail", 10),
    ("T10I4D100K", 10),
    ("BMS-WebView-1", 36),
]
RULE_CASES = [("retail", 10, 0.5), ("chess", 1918, 0.9)]

#: A peer that may run away gets this many seconds and bytes in a process of its own.
PEER_SECONDS, PEER_BYTES = 20, 12e9


def best_of_pyfim(baskets, min_count, summarise=len, **options):
    return min(
        best(partial(peers.pyfim, baskets, min_count, name, **options), summarise) for name in ("fpgrowth", "eclat")
    )


def search():
    with Table("Search alone: counting on one thread", "PyFIM") as table:
        for name, min_count in SEARCH_CASES:
            baskets = lists(name, int)
            ours = best(partial(bk.count_itemsets, bk.read(baskets), min_count=min_count, n_jobs=1), int, warm_up=True)
            seconds, found = best_of_pyfim(baskets, min_count, lambda spectrum: int(sum(spectrum.values())), report="#")
            reading = best_of_pyfim(baskets, len(baskets) + 1, report="#")[0]
            table.row(f"{name}, {min_count}", ours, (seconds - reading, found + peers.omitted_by_pyfim(baskets)))


def apart(name, call):
    code = f"import harness, peers; harness.SECONDS = 2; baskets = harness.lists({name!r}); import rusket, mlxtend\n"
    done = in_process(code + f"print(harness.best(lambda: peers.{call}))", PEER_SECONDS, PEER_BYTES)
    return done and ast.literal_eval(done[2])


def listing(all_peers=True):
    names = ["PyFIM", "rusket", "mlxtend"] if all_peers else ["PyFIM"]
    with Table("From Python lists to all itemsets", *names) as table:
        for name, min_count in LISTING_CASES:
            baskets = lists(name)
            ours = best(partial(mine_to_table, bk.mine_itemsets, baskets, min_count=min_count), warm_up=True)
            seconds, found = best_of_pyfim(baskets, min_count)
            others = []
            if all_peers:
                rusket = [
                    apart(name, f"rusket(baskets, {min_count}, {algorithm!r})") for algorithm in ("fpgrowth", "eclat")
                ]
                others = [min(filter(None, rusket), default=None), apart(name, f"mlxtend(baskets, {min_count})")]
            table.row(f"{name}, {min_count}", ours, (seconds, found + peers.omitted_by_pyfim(baskets)), *others)


def mine_to_table(mine, baskets, **options):
    return mine(baskets, **options).to_polars()


def kinds():
    for kind in ("closed", "generators", "maximal"):
        with Table(f"From Python lists to a table: {kind}", "PyFIM") as table:
            for name, min_count in KIND_CASES:
                baskets = lists(name)
                ours = best(
                    partial(mine_to_table, bk.mine_itemsets, baskets, min_count=min_count, kind=kind), warm_up=True
                )
                seconds, found = best_of_pyfim(baskets, min_count, target=kind[0])
                table.row(
                    f"{name}, {min_count}",
                    ours,
                    (seconds, found + (kind == "closed" and peers.omitted_by_pyfim(baskets) > 0)),
                )


def rules():
    with Table("From Python lists to rules", "PyFIM") as table:
        for name, min_count, confidence in RULE_CASES:
            baskets, options = lists(name), {"min_count": min_count, "min_confidence": confidence}
            ours = best(partial(mine_to_table, bk.mine_rules, baskets, **options), warm_up=True)
            theirs = best_of_pyfim(
                baskets, min_count, target="r", conf=100 * confidence, mode="o", zmin=2, report="aCL"
            )
            table.row(f"{name}, {min_count}, confidence {confidence}", ours, theirs)
    mined = bk.mine_rules(baskets, **options)
    for prune in ("non_redundant", "significant"):
        # A copy is pruned each time, since rules keep the evidence that they have computed.
        seconds, kept = best(lambda prune=prune: getattr(mined[:], prune)(), warm_up=True)
        print(f"`{prune}()` keeps {kept:,} of those {len(mined):,} in {duration(seconds)}.")


def threads():
    print("\n### Two threads against one, counting\n")
    for name, min_count in [("chess", 320), ("retail", 3)]:
        count = partial(bk.count_itemsets, bk.read(lists(name)), min_count=min_count)
        (one, found), (two, again) = (best(partial(count, n_jobs=n_jobs), int) for n_jobs in (1, 2))
        assert found == again
        print(f"- {name}, {min_count} ({found:,} itemsets): {duration(one)} and {duration(two)}, {one / two:.2f}×")


def memory():
    print("\n### Peak memory of the whole process: chess, 1279\n")
    ours = "import basketry as bk; found = bk.mine_itemsets(baskets, min_count=1279).to_polars()"
    for label in ("str", "int"):
        load = f"import harness; baskets = harness.lists('chess', {label})\n"
        jobs = {"Basketry": ours, "PyFIM": "import fim; found = fim.fpgrowth(baskets, supp=-1279)"}
        jobs["rusket"] = "import peers; found = peers.rusket(baskets, 1279, 'fpgrowth')"
        peaks = {name: in_process(load + job, 60, PEER_BYTES) for name, job in jobs.items()}
        print(
            f"- {label} labels: " + ", ".join(f"{name} {done[1] / 1e6:,.0f} MB" for name, done in peaks.items() if done)
        )


def process():
    path = DATA / "shop" / "Market_Basket_Optimisation.csv"
    script = f"""
import csv, pandas as pd
from mlxtend.frequent_patterns import fpgrowth
from mlxtend.preprocessing import TransactionEncoder
baskets = [[item.strip() for item in row] for row in csv.reader(open({str(path)!r}))]
encoder = TransactionEncoder().fit(baskets)
frame = pd.DataFrame(encoder.transform(baskets), columns=encoder.columns_)
fpgrowth(frame, 0.01, use_colnames=True).to_csv(sys.stdout)
"""

    def n_lines(done):
        return len(done[2].splitlines())

    with Table("A whole process: the Kaggle file at 1%", "mlxtend") as table:
        ours = partial(command, "itemsets", path, "--min-support", 0.01)
        table.row("`basketry itemsets`", best(ours, n_lines, warm_up=True), best(partial(in_process, script), n_lines))
    with tempfile.TemporaryDirectory() as empty:
        print(f"\nThe first run ever, which compiles: {duration(ours(NUMBA_CACHE_DIR=empty)[0])}.")


if __name__ == "__main__":
    quick = {"listing-pyfim": partial(listing, all_peers=False)}
    sections = {job.__name__: job for job in (search, listing, kinds, rules, threads, memory, process)}
    run(sections, quick)
