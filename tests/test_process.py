"""Living in a process: imports, threads, forks, Ctrl-C and the cache of compiled kernels."""

import compileall
import io
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import oracle
import pytest

import basketry as bk
from basketry._util import resources
from basketry.engine.arrays import interning
from basketry.engine.runtime.threads import available_cores, in_threads

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")

#: Uses one small kernel, and prints its answer and how many kernels it had to compile.
SMALL_JOB = """
import numpy as np
from basketry.engine.runtime import jit
from basketry.engine.arrays.sets import Sets
compiled = []
jit.compile_listeners.append(lambda: compiled.append(1))
print(Sets.from_lengths(np.array([1, 2]), np.array([7, 8, 9])).take(np.array([1])).codes, len(compiled))
"""


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=200, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("action", ["import basketry", "import basketry.cli; basketry.cli.main(['rules', '--help'])"])
def test_nothing_heavy_loads_before_it_is_needed(action):
    assert python(f"{action}\nimport sys; print({{'numba', 'sklearn', 'polars'}} & set(sys.modules))").endswith("set()")


def test_several_threads_at_once():
    baskets = bk.read(oracle.random_baskets(0, 2000, 100, 5))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda count: bk.mine_rules(baskets, min_count=count).to_polars(), [3, 4, 5] * 4))
    assert all(
        found.equals(bk.mine_rules(baskets, min_count=3 + turn % 3).to_polars()) for turn, found in enumerate(together)
    )


@posix_only
def test_a_forked_child(sample):
    code = f"""
import multiprocessing, polars as pl, basketry as bk
def job(source):
    rules = bk.mine_rules(source, min_count=2, max_len=2).significant(1)
    return repr(bk.mine_itemsets(source, min_count=2, max_len=2)), rules.top(3).to_polars().rows()
sources = [[["a", "b"], ["a", "b", "c"], ["c"]] * 9, {str(sample)!r}]
pl.DataFrame({{"x": range(10**5)}}).group_by("x").len().sort("x")
wanted = list(map(job, sources))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(job, sources).get(60) == wanted)
"""
    assert python(code) == "True"


@posix_only
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_mining_and_leaves_the_process_usable(n_jobs):
    endless = bk.read([[item for item in range(90) if item != left_out] for left_out in range(90)])
    assert bk.count_itemsets(endless, min_count=89) == 90
    sent = []
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    threading.Timer(0.3, lambda: (sent.append(time.monotonic()), os.kill(os.getpid(), signal.SIGINT))).start()
    with pytest.raises(KeyboardInterrupt):
        bk.count_itemsets(endless, min_count=1, n_jobs=n_jobs)
    assert time.monotonic() - sent[0] < 5  # The search would never end; this is no measure of speed.
    assert bk.count_itemsets(endless, min_count=89) == 90


@posix_only
def test_ctrl_c_does_not_wait_for_work_that_cannot_stop():
    release, finished = threading.Event(), []

    def work(_part):
        os.kill(os.getpid(), signal.SIGINT)
        finished.append(release.wait(20))

    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        in_threads(work, [0], 1, slow=True)
    assert finished == []
    release.set()


def test_the_cache_is_reused_and_survives_damage_and_a_race(tmp_path):
    with ThreadPoolExecutor(2) as pool:
        first_runs = list(pool.map(lambda _: python(SMALL_JOB, NUMBA_CACHE_DIR=str(tmp_path)), range(2)))
    assert [run[:5] for run in first_runs] == ["[8 9]"] * 2
    assert python(SMALL_JOB, NUMBA_CACHE_DIR=str(tmp_path)) == "[8 9] 0"
    (cached,) = (tmp_path / "basketry").iterdir()
    cached.write_bytes(cached.read_bytes()[:-2000] + bytes(2000))
    assert python(SMALL_JOB, NUMBA_CACHE_DIR=str(tmp_path)) == "[8 9] 1"
    assert python(SMALL_JOB, NUMBA_CACHE_DIR=str(tmp_path)) == "[8 9] 0"


def test_no_folder_needs_to_be_writable(tmp_path):
    (tmp_path / "file").touch()
    assert python(SMALL_JOB, NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache")) == "[8 9] 1"


def test_a_change_in_an_imported_module_renews_the_cache_and_nothing_is_written_to_the_package(tmp_path):
    package = shutil.copytree(
        Path(bk.__file__).parent, tmp_path / "basketry", ignore=shutil.ignore_patterns("__pycache__")
    )
    files = set(package.rglob("*"))
    environment = {
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
        "PYTHONPATH": str(tmp_path),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    assert [python(SMALL_JOB, **environment) for _ in range(2)] == ["[8 9] 1", "[8 9] 0"]
    with (package / "engine" / "runtime" / "jit.py").open("a") as module:
        module.write("# changed\n")
    assert python(SMALL_JOB, **environment) == "[8 9] 1"
    assert set(package.rglob("*")) == files


def test_a_change_anywhere_in_the_engine_replaces_the_cached_kernels(tmp_path):
    package = shutil.copytree(Path(bk.__file__).parent, tmp_path / "basketry")
    environment = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path)}
    assert python(SMALL_JOB, **environment) == "[8 9] 1"
    folder = tmp_path / "cache" / "basketry"
    (first,) = folder.iterdir()
    idle, of_another, foreign = (folder / name for name in (f"idle-{'0' * 24}", f"other-{'0' * 24}", "notes.txt"))
    for path in (idle, of_another, foreign):
        path.write_bytes(bytes(200))
    for path in (idle, foreign):
        os.utime(path, (0, 0))
    with (package / "engine" / "rules" / "fisher.py").open("a") as module:
        module.write("# changed\n")
    assert python(SMALL_JOB, **environment) == "[8 9] 1"
    assert [path.exists() for path in (first, idle, of_another, foreign)] == [False, False, True, True]


def test_unoptimised_kernels_are_cached_apart(tmp_path):
    levels = [{"NUMBA_OPT": "0"}, {}, {"NUMBA_OPT": "0"}, {}]
    assert [python(SMALL_JOB, NUMBA_CACHE_DIR=str(tmp_path), **level)[-1] for level in levels] == ["1", "1", "0", "0"]


@pytest.mark.parametrize("n_threads", [1, 3])
def test_threads_draw_parts_as_needed_and_deliver_in_order(n_threads):
    drawn, received = [], []

    def work(part):
        time.sleep(0.001 * (part % 3))
        return part, len(drawn)

    assert (
        in_threads(work, (drawn.append(part) or part for part in range(30)), n_threads, receive=received.append) == []
    )
    assert [part for part, _ in received] == list(range(30))
    assert n_threads > 1 or [n_drawn for _, n_drawn in received] == list(range(1, 31))


def test_switching_the_compiler_off_is_refused_by_name(sample):
    command = [sys.executable, "-m", "basketry", "rules", sample]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert done.returncode != 0
    assert "Unset NUMBA_DISABLE_JIT" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("is_zipped", [False, True])
def test_an_install_without_source_files_never_runs_the_kernels_of_another_version(tmp_path, is_zipped):
    def install(change):
        folder = tmp_path / "site"
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(Path(bk.__file__).parent / "engine", folder / "basketry" / "engine")
        for name in ("__init__.py", "errors.py"):
            shutil.copy(Path(bk.__file__).with_name(name), folder / "basketry")
        module = folder / "basketry" / "engine" / "arrays" / "sets.py"
        module.write_text(module.read_text().replace("= source.codes[start]", f"= source.codes[start] + {change}"))
        compileall.compile_dir(folder, legacy=True, quiet=1)
        for source in folder.rglob("*.py"):
            source.unlink()
        return shutil.make_archive(folder, "zip", folder) if is_zipped else str(folder)

    environment = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": install(0)}
    assert [python(SMALL_JOB, **environment) for _ in range(2)] == ["[8 9] 1", "[8 9] 0"]
    install(10)
    assert python(SMALL_JOB, **environment) == "[18 19] 1"


def test_without_a_gil_no_kernel_reads_python_objects(monkeypatch):
    rows = [["tea", "jam", "tea"], ("jam", None), [], ["a label of over eight bytes", "tea"]]
    sources = [lambda: rows, lambda: map(iter, rows), lambda: [{1, 2}, [2, 2**40]]]
    wanted = [oracle.as_dict(bk.mine_itemsets(source(), min_count=1)) for source in sources]
    monkeypatch.setattr(sys, "_is_gil_enabled", lambda: False, raising=False)
    monkeypatch.delattr(interning, "_measure_rows")
    monkeypatch.delattr(interning, "_number_cells")
    assert [oracle.as_dict(bk.mine_itemsets(source(), min_count=1)) for source in sources] == wanted
    runs, labels = interning.intern([[1, True, 1.0, "1", [1]], (1, "1")])
    assert (runs.codes.tolist(), repr(labels)) == ([0, 1, 2, 3, 4, 0, 3], "[1, True, 1.0, '1', [1]]")


def test_the_default_threads_respect_a_containers_quota(monkeypatch):
    real_open, real_exists, quota = open, os.path.exists, "/sys/fs/cgroup/cpu.max"
    with monkeypatch.context() as patch:
        patch.setattr(os, "cpu_count", lambda: 64)
        patch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
        patch.setattr(os.path, "exists", lambda path: path == quota or real_exists(path))
        patch.setattr(
            "builtins.open",
            lambda path, *args, **kwargs: (
                io.StringIO("250000 100000") if path == quota else real_open(path, *args, **kwargs)
            ),
        )
        assert available_cores() == 3


@pytest.mark.parametrize(
    ("groups", "files", "wanted"),
    [
        pytest.param("0::/", {"memory.max": "600000000"}, 3e8, id="a container"),
        pytest.param("0::/job/step", {"job/memory.max": "400000000", "job/step/memory.max": "max"}, 2e8, id="a parent"),
        pytest.param("4:memory:/docker/a\n1:cpu:/", {"memory/memory.limit_in_bytes": "200000000"}, 1e8, id="v1"),
        pytest.param("4:memory:/a", {"memory/a/memory.limit_in_bytes": "9223372036854771712"}, 4e9, id="v1 unlimited"),
        pytest.param("0::/", {"memory.max": "max"}, 4e9, id="unlimited"),
        pytest.param(None, {}, 4e9, id="not Linux"),
    ],
)
def test_the_default_memory_respects_a_containers_limit(monkeypatch, tmp_path, groups, files, wanted):
    for name, text in (files | ({"own": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path, raising=False)
    monkeypatch.setattr(resources, "_OWN_CGROUPS", tmp_path / "own", raising=False)
    monkeypatch.setattr(resources, "_default_memory_limit", resources._default_memory_limit.__wrapped__)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=64e9))
    assert resources.memory_limit(None) == wanted
