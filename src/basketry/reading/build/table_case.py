"""Letter case in a table. "Yes" and "yes" are one answer as people type it, but AA, Aa and aa are three codes."""

import re
import unicodedata
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pyarrow as pa

from basketry._util.display import counted, listed
from basketry.data.catalogue import tidy_key
from basketry.data.notes import Note, Option
from basketry.engine.arrays.sets import Array
from basketry.reading.build.labels import spellings
from basketry.reading.parse.columns import Column, to_arrow
from basketry.reading.parse.numbers import NO, YES

#: Letters, in lower case, that are no word: one or two, or runs of one letter, as in AaBb and the rating Aaa.
_CODE = re.compile(r".{0,2}|(?:(.)\1++)++")


def tidy_but_for_codes(labels: pa.Array, of_columns: pa.Array, counts: Array) -> tuple[Column, list[Note]] | None:
    """The tidy spelling of each label, where case tells codes or columns apart. None if it tells nothing apart.

    The labels are `column=value`, each with its column and the number of rows that hold it.
    """
    groups, commonest = spellings(labels, counts)
    if len(commonest) == len(labels):
        return None
    texts, columns = labels.to_pylist(), of_columns.to_pylist()
    values = [text.removeprefix(f"{column}=") for text, column in zip(texts, columns, strict=True)]
    with_others = {column for column, value in zip(columns, values, strict=True) if not _is_yes_or_no(value)}
    alike: dict[tuple[str, str], list[int]] = defaultdict(list)
    is_shared = np.bincount(groups)[groups] > 1
    for at in np.flatnonzero(is_shared).tolist():
        is_code = columns[at] in with_others and _is_code(values[at])
        alike[columns[at], _plainly_spaced(values[at]) if is_code else tidy_key(values[at])].append(at)
    if len(alike) == len(np.unique(groups[is_shared])):
        return None

    tidied = commonest.take(to_arrow(groups)).to_pylist()
    for members in alike.values():
        _, spelling = spellings(labels.take(to_arrow(np.array(members))), counts[members])
        for at in members:
            tidied[at] = spelling[0].as_py()
    n_parts = Counter(groups[members[0]] for members in alike.values())
    coded = dict.fromkeys(column for (column, _), members in alike.items() if n_parts[groups[members[0]]] > 1)
    advice = ("If it does not, pass ", Option("tidy", True), ".")
    notes = [Note(f"Took letter case to matter in {listed(coded, 8)}", advice=advice, is_guess=True)]
    if merged := [members for members in alike.values() if len(members) > 1]:
        fact = f"Merged {counted(sum(map(len, merged)) - len(merged), 'spelling')} of words"
        example = f", such as {listed([texts[at] for at in merged[0][:2]])}"
        notes.append(Note(fact, example, advice=(Option("tidy", False), " keeps them apart.")))
    return Column.encode(to_arrow(tidied, pl.String)), notes


def _is_yes_or_no(value: str) -> bool:
    return tidy_key(value) in YES or tidy_key(value) in NO


def _is_code(value: str) -> bool:
    letters = "".join(filter(str.isalpha, tidy_key(value)))
    return letters not in ("no", "ja", "si", "sí", "ok") and bool(_CODE.fullmatch(letters))


def _plainly_spaced(value: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(value.split()))
