"""The few findings that lead a report, each about different products."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from basketry.data.catalogue import Catalogue
from basketry.data.names import are_variants
from basketry.report.model import Finding
from basketry.report.sections import Section

_N_HIGHLIGHTS = 6


def highlights(sections: list[Section], kinds: Catalogue) -> list[Finding]:
    """Each kind's best finding in turn, unless an earlier one has its products, their variants or their group."""
    groups = [set(group) for section in sections for group in section.groups()]
    named: list[int] = []
    covered: set[Any] = set()  # the products so far, with their groups, and the categories

    def fresh(findings: Iterator[Finding]) -> Iterator[Finding]:
        for finding in findings:
            subjects = [*finding.products, *finding.categories]
            meetings = np.array(list(itertools.product(finding.products, named)), np.int64).reshape(-1, 2)
            if covered.isdisjoint(subjects) and not are_variants(kinds, *meetings.T).any():
                named.extend(finding.products)
                covered.update(subjects, *(group for group in groups if not group.isdisjoint(finding.products)))
                yield finding

    def in_turns(kinds_of_finding: list[Iterator[Finding]]) -> Iterator[Finding]:
        for turn in itertools.zip_longest(*map(fresh, kinds_of_finding)):
            yield from filter(None, turn)

    main = in_turns([findings for section in sections for findings in section.findings()])
    lesser = in_turns([findings for section in sections for findings in section.lesser_findings()])
    return list(itertools.islice(itertools.chain(main, lesser), _N_HIGHLIGHTS))
