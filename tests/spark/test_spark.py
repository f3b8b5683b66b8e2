"""The Spark estimator against the local engine and MLlib."""

import contextlib
import datetime
import decimal
import doctest
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import oracle
import polars as pl
import psutil
import pyspark
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import as_dict, small_baskets, words
from places import LOCAL, PROJECT, needs_java
from pyspark.ml import Pipeline, PipelineModel, fpm
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import basketry as bk
from basketry.engine.arrays.sets import Sets
from basketry.engine.fpgrowth import expansion, shards
from basketry.engine.fpgrowth.root import frequent_items, ranks_of
from basketry.spark import FPGrowth, FPGrowthModel, PrefixSpan, estimator, frames, prefixspan, saving

needs_spark_4 = pytest.mark.skipif(pyspark.__version__.startswith("3."), reason="Spark 3.5 lacks this")


def session(master, *, connect=False):
    os.environ.update(LOCAL)
    settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": 2, "spark.driver.host": "127.0.0.1"}
    settings |= {"spark.sql.session.timeZone": "Asia/Tokyo", "spark.connect.grpc.binding.address": "127.0.0.1"}
    builder = SparkSession.builder.config(map=settings)
    return (builder.remote(master) if connect else builder.master(master)).getOrCreate()


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    # Java outlives this session, and keeps its folder. The manual's example would otherwise save into the checkout.
    with contextlib.chdir(tmp_path_factory.mktemp("java")):
        started = session("local[2]")
    with started:
        yield started


def frame(spark, baskets, kind="string"):
    return spark.createDataFrame([(basket,) for basket in baskets], f"items array<{kind}>")


def itemsets_of(model):
    rows = model.freqItemsets.collect()
    assert len({frozenset(items) for items, _ in rows}) == len(rows)
    return {frozenset(items): count for items, count in rows}


def rules_of(rows):
    return {(frozenset(left), frozenset(right)): tuple(figures) for left, right, *figures in rows}


def local_rules(baskets, support, confidence, **options):
    table = bk.mine_rules(baskets, support, min_confidence=confidence, **options).to_polars()
    return rules_of(table.select("antecedent", "consequent", "confidence", "lift", "support").rows())


@given(small_baskets, st.integers(1, 4), st.integers(1, 9), st.integers(1, 9))
def test_shards_give_each_itemset_once(lists, min_count, n_groups, max_len):
    baskets, found = bk.read(lists), []
    ranked = frequent_items(baskets._data.item_counts, 1)
    group_of = shards.balance(shards.estimate_work(baskets._data.item_counts[ranked], len(baskets)), n_groups)
    ranks = Sets(baskets._data.sets.offsets, ranks_of(ranked, len(ranked))[baskets._data.sets.codes])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(expansion, "ELEMENTS_PER_PART", 20)
        for group, shard in shards.cut_shards(ranks, group_of):
            for sets, counts in shards.mine_shard(shard, np.flatnonzero(group_of == group), ranked, min_count, max_len):
                assert len(sets.codes) <= 20
                found += zip(map(frozenset, baskets._data.catalogue.python_lists(sets)), counts, strict=True)
    assert len(found) == len(dict(found))
    assert dict(found) == oracle.frequent(lists, min_count, max_len)


@needs_java
@pytest.mark.parametrize(
    ("kind", "n_groups", "max_len"), [("string", None, None), ("long", 1, None), ("int", 3, 2), ("string", 7, 3)]
)
def test_the_local_engines_itemsets_and_rules(spark, kind, n_groups, max_len):
    baskets = [
        [str(item) if kind == "string" else item for item in basket] for basket in oracle.random_baskets(1, 500, 90, 4)
    ]
    model = FPGrowth(minSupport=0.006, minConfidence=0.5, numPartitions=n_groups, maxLen=max_len).fit(
        frame(spark, baskets, kind)
    )
    model.freqItemsets.cache()
    local = bk.mine_itemsets(baskets, 0.006, max_len=max_len)
    assert itemsets_of(model) == as_dict(local)
    assert rules_of(model.associationRules.collect()) == local_rules(baskets, 0.006, 0.5, max_len=max_len)
    assert model.toItemsets().to_polars().rows() == local.top(None).to_polars().rows()


@needs_java
def test_mllibs_results_and_schemas(spark):
    baskets = frame(spark, oracle.random_baskets(2, 200, 12, 3), "int")
    carts = frame(spark, [[0], [1, 2, 3], [], None, [99]], "int")
    ours, theirs = (make(minSupport=0.0425, minConfidence=0.4001).fit(baskets) for make in (FPGrowth, fpm.FPGrowth))
    ours.freqItemsets.cache()
    assert itemsets_of(ours) == itemsets_of(theirs)
    wanted = rules_of(theirs.associationRules.collect())
    assert rules_of(ours.associationRules.collect()) == {
        rule: pytest.approx(figures) for rule, figures in wanted.items()
    }
    assert (ours.freqItemsets.schema, ours.associationRules.schema) == (
        theirs.freqItemsets.schema,
        theirs.associationRules.schema,
    )
    predictions = [
        [(row.items, sorted(row.prediction)) for row in model.transform(carts).collect()] for model in (ours, theirs)
    ]
    assert predictions[0] == predictions[1]
    assert ours.transform(carts).schema == theirs.transform(carts).schema
    assert {param.name for param in FPGrowth().params} == {param.name for param in fpm.FPGrowth().params} | {"maxLen"}


@needs_java
def test_thresholds_repeats_and_nulls(spark):
    baskets = [*words("pqq*7 p*2 qr*3 r*36"), ["r", None], [], None]
    model = FPGrowth(minSupport=0.14, minConfidence=0.7, numPartitions=50).fit(frame(spark, baskets))
    assert itemsets_of(model) == {frozenset("p"): 9, frozenset("q"): 10, frozenset("r"): 40, frozenset("pq"): 7}
    assert model.associationRules.count() == 2
    by_number = FPGrowth().fit(frame(spark, [[1, 2]], "int"))
    assert by_number.transform(frame(spark, [[2**40, 1]], "long")).collect()[0].prediction == [2]
    assert model.setMinConfidence(0.75).associationRules.count() == 1
    with pytest.raises(bk.TooManyResults):
        model.toItemsets(max_memory=50)


@needs_java
@pytest.mark.parametrize("baskets", [[], words("a b c d")])
def test_nothing_frequent(spark, baskets):
    model = FPGrowth(minSupport=0.5).fit(frame(spark, baskets))
    assert len(model.toItemsets()) == model.associationRules.count() == 0
    assert model.transform(frame(spark, [["a"]])).collect()[0].prediction == []


@needs_java
def test_errors(spark):
    for unfit, message in [
        (FPGrowth(itemsCol="x"), 'No column "x"'),
        (FPGrowth(minSupport=5), "minSupport"),
        (FPGrowth(maxLen=0), "maxLen"),
    ]:
        with pytest.raises(bk.BasketryError, match=message):
            unfit.fit(frame(spark, [["a"]]))
    with pytest.raises(bk.BasketryError, match="collect_set"):
        FPGrowth(itemsCol="id").fit(spark.range(3))


@needs_java
def test_a_loaded_pipeline_is_saved_over_itself(spark, tmp_path):
    first, path = str(tmp_path / "estimator"), str(tmp_path / "pipeline")
    FPGrowth(minSupport=0.3, maxLen=2).setPredictionCol("next").save(first)
    Pipeline(stages=[FPGrowth.load(first)]).fit(frame(spark, words("ab*5 a bc*3"))).save(path)
    PipelineModel.load(path).write().overwrite().save(path)
    loaded = PipelineModel.load(path)
    assert loaded.transform(frame(spark, [["c"]])).collect()[0].next == ["b"]
    assert rules_of(loaded.stages[0].associationRules.collect()) == local_rules(words("ab*5 a bc*3"), 0.3, 0.8)


@needs_java
@pytest.mark.parametrize("most_on_driver", [0, 100])
def test_a_model_in_format_1_opens_and_is_saved_over_itself(spark, tmp_path, monkeypatch, most_on_driver):
    """That folder was saved from 30 baskets of tea and jam, 5 of tea, and 40 of salt. Never rewrite it."""
    monkeypatch.setattr(saving, "_MOST_ELEMENTS_ON_DRIVER", most_on_driver)
    path = str(shutil.copytree(PROJECT / "tests" / "saved" / "spark-format-1", tmp_path / "model"))
    old = FPGrowthModel.load(path)
    old.write().overwrite().save(path)
    wanted = {("tea",): 35, ("jam",): 30, ("salt",): 40, ("jam", "tea"): 30}
    for model in (old, FPGrowthModel.load(path)):
        assert itemsets_of(model) == {frozenset(items): count for items, count in wanted.items()}
        assert (model.getMaxLen(), model.getPredictionCol(), model.getMinSupport()) == (2, "next", 0.2)
    assert [tuple(row) for row in model.associationRules.collect()] == [
        (["jam"], ["tea"], 1.0, pytest.approx(75 / 35), 0.4)
    ]


@needs_java
def test_transform_takes_the_estimators_parameters(spark):
    unfit = FPGrowth(minSupport=0.1, minConfidence=0.9)
    model = unfit.fit(frame(spark, words("ab a*3")))
    assert model.uid == unfit.uid
    assert model.transform(frame(spark, [["a"]]), {unfit.minConfidence: 0.1}).collect()[0].prediction == ["b"]
    assert model.getMinConfidence() == 0.9


@needs_java
@needs_spark_4
def test_collated_strings_are_told_apart_by_their_text_as_in_mllib(spark):
    lists = words("ab*3 Ab*2 aA")
    baskets = frame(spark, lists).selectExpr("transform(items, item -> item COLLATE UTF8_LCASE) AS items")
    model = FPGrowth(minSupport=0.1, minConfidence=0.6).fit(baskets)
    assert itemsets_of(model) == itemsets_of(fpm.FPGrowth(minSupport=0.1).fit(baskets)) == oracle.frequent(lists, 1)
    assert rules_of(model.associationRules.collect()) == local_rules(lists, 0.1, 0.6)
    assert [row.prediction for row in model.transform(baskets).collect()] == [[]] * 3 + [["a"]] * 2 + [["b"]]


@needs_java
@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("long", 2**60 + 1, 2**60 + 2),
        ("timestamp", datetime.datetime(2020, 1, 1, 9), datetime.datetime(2020, 1, 1, 10)),
        ("decimal(4,2)", decimal.Decimal("1.50"), decimal.Decimal("2.25")),
    ],
)
def test_items_come_back_from_transform_exactly(spark, kind, first, second):
    model = FPGrowth().fit(frame(spark, [[first, second]], kind))
    carts = frame(spark, [[first, None], [second], None], kind)
    assert [row.prediction for row in model.transform(carts).collect()] == [[second], [first], []]


@needs_java
@pytest.mark.parametrize("n_groups", [2, 37])
def test_each_group_has_a_partition_to_itself(spark, n_groups):
    keys = spark.createDataFrame([(key,) for key in frames.partition_keys(n_groups).tolist()], "key int")
    partitions = keys.repartition(n_groups, "key").select(F.spark_partition_id()).collect()
    assert sorted(partition for (partition,) in partitions) == list(range(n_groups))


@needs_java
def sequences_of(found):
    return sorted((list(map(sorted, steps)), count) for steps, count in found.collect())


@pytest.mark.parametrize("most_sent", [32_000_000, 500])
def test_prefixspan_gives_mllibs_sequences_and_schema(spark, most_sent):
    lists = np.random.default_rng(0).integers(0, 9, (40, 5, 2)).tolist()
    rows = spark.createDataFrame([(history,) for history in [*lists, [], None]], "visits array<array<int>>")
    options = {"minSupport": 0.2, "maxPatternLength": 3, "sequenceCol": "visits"}
    ours = PrefixSpan(**options).setMaxLocalProjDBSize(most_sent).findFrequentSequentialPatterns(rows)
    theirs = fpm.PrefixSpan(**options).findFrequentSequentialPatterns(rows)
    expected = sequences_of(theirs)
    assert (sequences_of(ours), ours.schema) == (expected, theirs.schema)
    assert len(expected) > 50


def test_prefixspan_on_nulls_and_on_nothing(spark):
    histories = [[["a", None, "a"], None, [], ["b"]], [None, ["b", "a"], ["b"]]]
    rows = spark.createDataFrame([(history,) for history in histories], "sequence array<array<string>>")
    find = PrefixSpan(minSupport=1).findFrequentSequentialPatterns
    assert sequences_of(find(rows)) == [([["a"]], 2), ([["a"], ["b"]], 2), ([["b"]], 2)]
    assert sequences_of(find(rows.limit(0))) == []
    with pytest.raises(bk.InputError, match="given as sequenceCol"):
        find(frame(spark, [["a"]]))
    with pytest.raises(bk.InputError, match="arrays of arrays"):
        find(frame(spark, [["a"]]).toDF("sequence"))


@pytest.mark.parametrize(("module", "n_examples"), [(estimator, 10), (prefixspan, 2)])
def test_the_examples_in_the_docstrings(spark, module, n_examples):
    failed, attempted = doctest.testmod(module, extraglobs={"spark": spark})
    assert (failed, attempted > n_examples) == (0, True)


@needs_java
def test_the_spark_submit_example(sample, tmp_path):
    pl.read_csv(sample).write_parquet(tmp_path / "lines.parquet")
    submit = [
        Path(sys.executable).with_name("spark-submit"),
        "--master",
        "local[2]",
        "--conf",
        "spark.ui.enabled=false",
        "--conf",
        "spark.sql.shuffle.partitions=2",
    ]
    example = [
        PROJECT / "examples" / "spark_rules.py",
        "lines.parquet",
        "rules",
        "--min-support",
        "0.01",
        "--quantity",
        "quantity",
    ]
    environment = os.environ | LOCAL | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([*submit, *example], cwd=tmp_path, env=environment, check=True)
    assert rules_of(pl.read_parquet(tmp_path / "rules" / "*.parquet").rows()) == local_rules(
        bk.read(sample, item="sku"), 0.01, 0.2
    )


def lose_an_executor(marker):
    """Mine on two executor processes, and end one while its task is handing on itemsets."""

    def stall_once(batches):
        for batch in batches:
            yield batch
            if not Path(marker).exists():
                Path(f"{marker}.{os.getpid()}").write_text(str(os.getpid()))
                Path(f"{marker}.{os.getpid()}").replace(marker)
                time.sleep(10)

    def end_the_stalled_executor():
        while not Path(marker).exists():
            time.sleep(0.1)
        ancestors = psutil.Process(int(Path(marker).read_text())).parents()
        executor = next(process for process in ancestors if "CoarseGrainedExecutorBackend" in str(process.cmdline()))
        assert executor in psutil.Process().children(recursive=True)
        executor.kill()
        ended.append(executor.pid)

    baskets, ended = oracle.random_baskets(3, 3000, 80, 5), []
    with session("local-cluster[2,1,2048]") as cluster:
        itemsets = FPGrowth(minSupport=0.001, numPartitions=4).fit(frame(cluster, baskets, "long")).freqItemsets
        threading.Thread(target=end_the_stalled_executor, daemon=True).start()
        rows = itemsets.mapInArrow(stall_once, itemsets.schema).collect()
    wanted = as_dict(bk.mine_itemsets(baskets, 0.001))
    assert (len(ended), len(rows)) == (1, len(wanted))
    assert {frozenset(items): count for items, count in rows} == wanted


def in_a_process_of_its_own(function, path):
    """A process has one Spark context, so a test that needs another kind runs apart. Returns Spark's log."""
    code = f"import test_spark; test_spark.{function.__name__}({str(path)!r})"
    folders = [*Path(__file__).parents[:2], Path(bk.__file__).parents[1]]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=path.parent, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stderr


@needs_java
def test_losing_an_executor_changes_nothing(tmp_path):
    assert "Lost executor" in in_a_process_of_its_own(lose_an_executor, tmp_path / "stalled")


def use_spark_connect(path):
    os.environ["SPARK_TESTING"] = "1"  # The server that this session starts then takes any free port.
    remote = session("local[2]", connect=True)
    baskets = frame(remote, words("ab*2 c d"))
    empty, model = (FPGrowth(minSupport=support).fit(baskets) for support in (0.9, 0.5))
    assert empty.associationRules.count() == 0
    assert empty.transform(baskets).first().prediction == []
    for saved in (empty, FPGrowth(), model):
        saved.write().overwrite().save(path)
    assert FPGrowthModel.load(path).transform(frame(remote, [["a"]])).first().prediction == ["b"]
    histories = baskets.select(F.array("items", "items").alias("sequence"))
    assert PrefixSpan(minSupport=0.5).findFrequentSequentialPatterns(histories).count() == 12
    remote.stop()


@needs_java
@needs_spark_4
def test_spark_connect(tmp_path):
    in_a_process_of_its_own(use_spark_connect, tmp_path / "model")
    assert {path.name for path in (tmp_path / "model").iterdir()} == {"items", "itemsets", "metadata"}


def test_without_pyspark_the_error_says_what_to_install():
    code = "import sys; sys.modules['pyspark'] = None; import basketry.spark"
    assert (
        'pip install ".[spark]"' in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
