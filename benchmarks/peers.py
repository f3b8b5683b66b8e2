"""Each peer's own way from Python lists to frequent itemsets."""

import itertools
import warnings

import numpy as np
from harness import support_just_under


def pyfim(baskets, min_count, algorithm, **options):
    import fim

    return getattr(fim, algorithm)(baskets, supp=-min_count, **options)


def omitted_by_pyfim(baskets):
    """How many itemsets PyFIM leaves out: those made only of items that are in every basket."""
    return 2 ** len(set(baskets[0]).intersection(*baskets)) - 1


def onehot(baskets, sparse):
    import pandas as pd
    from mlxtend.preprocessing import TransactionEncoder

    encoder = TransactionEncoder().fit(baskets)
    matrix, columns = encoder.transform(baskets, sparse=sparse), list(map(str, encoder.columns_))
    with warnings.catch_warnings(action="ignore"):
        return (
            pd.DataFrame.sparse.from_spmatrix(matrix, columns=columns)
            if sparse
            else pd.DataFrame(matrix, columns=columns)
        )


def mlxtend(baskets, min_count):
    from mlxtend.frequent_patterns import fpgrowth

    return fpgrowth(onehot(baskets, False), support_just_under(min_count, len(baskets)), use_colnames=True)


def rusket(baskets, min_count, algorithm):
    """Through a SciPy matrix, which is quicker than rusket's own `from_transactions`."""
    import pandas as pd
    import rusket
    from scipy import sparse

    codes, labels = pd.factorize(np.fromiter(itertools.chain.from_iterable(baskets), object))
    offsets = np.cumsum([0, *map(len, baskets)])
    matrix = sparse.csr_matrix((np.ones(len(codes), bool), codes, offsets))
    matrix.sort_indices()
    support = support_just_under(min_count, len(baskets))
    return getattr(rusket, algorithm)(matrix, min_support=support, use_colnames=True, column_names=list(labels))
