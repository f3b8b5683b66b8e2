"""The recommender, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.utils.validation import check_is_fitted

from basketry._util.estimator import Estimator
from basketry._util.validation import check_whole
from basketry.analysis.shop import open_shop
from basketry.data.matching import in_catalogue
from basketry.recommend import saving
from basketry.recommend.holdout import hide_one
from basketry.recommend.learning import learn
from basketry.recommend.scorer import Scorer, Settings
from basketry.results.export import PathLike
from basketry.results.rules import Rules

_DEFAULT = Settings()


class Recommender(Estimator):
    """Recommends items for a cart, and for the customer who holds it, and says why.

    It learns a weight from each item to its closest others, by ridge regression on pair counts, and adds up the weights
    of the whole cart. Where the data has times, items that have stopped selling fade. Where it has customers, the
    model holds what each of them has bought.

    Args:
        min_count: The least number of baskets that a pair must be in for one of its items to suggest the other.
        smoothing: How far to distrust weights, most of all those of rare items. It scales the ridge penalty.
        keep_fees: Treat items named like charges, such as postage, as products. By default they are never offered,
            and a warning names them.
        max_memory: The most that `fit` may use, as bytes or a size such as "500 MB". By default it is 4 GB or half the
            machine's. Under a tight limit the model keeps fewer weights.
        n_jobs: Threads to use; by default, one for each core.

    Example:
        >>> import basketry as bk
        >>> model = bk.Recommender().fit("examples/sample_orders.csv")
        >>> model.recommend([["tea"]], k=1).select("item", "because").rows()
        [('Scones', ['Tea'])]
    """

    def __init__(
        self,
        *,
        min_count: int = _DEFAULT.min_count,
        smoothing: float = _DEFAULT.smoothing,
        keep_fees: bool = _DEFAULT.keep_fees,
        max_memory: int | str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_count = min_count
        self.smoothing = smoothing
        self.keep_fees = keep_fees
        self.max_memory = max_memory
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from baskets, with their customers and times if they have them.

        Args:
            X: Baskets, or anything that `read` takes.
            y: Ignored.

        Returns:
            The recommender itself.

        Raises:
            SettingError: A setting is out of range.
            TooManyResults: Even the smallest model of this data would pass `max_memory`.

        Example:
            >>> import basketry as bk
            >>> bk.Recommender(min_count=2).fit([["tea", "jam"], ["tea", "jam"], ["egg"]])
            Recommender(min_count=2)
        """
        settings = Settings(self.min_count, self.smoothing, self.keep_fees)
        self._scorer = learn(
            open_shop(X, keep_fees=self.keep_fees, max_memory=self.max_memory, n_jobs=self.n_jobs), settings
        )
        return self

    def recommend(
        self,
        carts: Any,
        k: int = 5,
        *,
        customers: Any = None,
        among: Any = None,
        across: str | None = None,
        new_only: bool = False,
        ids: bool = False,
    ) -> pl.DataFrame:
        """Up to `k` items for each cart, best first. Any number of threads may call this at once.

        Args:
            carts: Lists of items, by id or by name, or anything else that `read` takes. A warning names any unknown
                items, which are passed over.
            k: The most items for one cart.
            customers: A customer's id, or None, for each cart. Their history then counts along with the cart, and an
                empty cart gets their likely next basket. An unknown customer is anonymous.
            among: The only items that may be offered, such as those in stock.
            across: A level of categories. No item is offered from a category that the cart already has.
            new_only: Offer only what each cart's customer has never bought. It needs `customers`.
            ids: Show items by id rather than by name.

        Returns:
            A table with `cart` (its position in the input), `rank` (from 1), `item`, `score` and `because`. The last
            lists up to three reasons, strongest first: items of the cart, or "bought before". It is empty for an
            item that is offered as a bestseller. With `customers` it always holds text.

        Raises:
            SettingError: `customers` is not as long as `carts`, `new_only` lacks it, or the items have no categories
                called `across`.

        Example:
            >>> import basketry as bk
            >>> model = bk.Recommender().fit("examples/sample_orders.csv")
            >>> model.recommend([["tea"]], k=2, among=["scones", "rice"]).select("item", "because").rows()
            [('Scones', ['Tea']), ('Rice', [])]
        """
        return self._fitted().recommend(
            carts, k, customers=customers, among=among, across=across, new_only=new_only, ids=ids
        )

    def score(self, X: Any, y: Any = None, *, k: int = 10) -> float:
        """The hit rate: how often one item, hidden from an anonymous basket of `X`, is among the `k` recommended.

        Args:
            X: Baskets, or anything that `read` takes.
            y: Ignored.
            k: How many recommendations each cart gets.

        Raises:
            InputError: No basket holds two items.

        Example:
            >>> import basketry as bk
            >>> bk.Recommender().fit([["tea", "jam"], ["egg", "ham"]] * 5).score([["jam", "tea"]], k=1)
            1.0
        """
        scorer = self._fitted()
        check_whole("k", k, required=True)
        shop = open_shop(X, keep_fees=scorer.settings.keep_fees, n_jobs=self.n_jobs)
        holdout = hide_one(shop.baskets, np.random.default_rng(0))
        found = scorer.suggest(in_catalogue(holdout.carts, scorer.catalogue), k)
        return float(np.mean(holdout.reciprocal_ranks(found.item_sets(len(holdout.hidden)), scorer.catalogue) > 0))

    def save(self, path: PathLike, *, histories: bool = True) -> None:
        """Write the model to a file that `basketry.load` opens. The file holds no code and no pickle.

        Args:
            path: The file, whose name by custom ends in ".basketry". It is replaced only once it is complete.
            histories: Whether to save the customers' ids and what each has bought, which is personal data. Without
                them, every customer of the loaded model is anonymous.

        Raises:
            OutputError: The file cannot be written.

        Example:
            >>> import pathlib, tempfile, basketry as bk
            >>> with tempfile.TemporaryDirectory() as folder:
            ...     path = pathlib.Path(folder, "shop.basketry")
            ...     bk.Recommender().fit("examples/sample_orders.csv").save(path, histories=False)
            ...     bk.load(path)
            Recommender()
        """
        saving.write(self._fitted(), path, histories=histories)

    @property
    def rules_(self) -> Rules:
        """The pairs that the model keeps and that reach `min_count`, as rules whose `score` is the weight."""
        return self._fitted().rules

    @property
    def fees_(self) -> list[Any]:
        """The items that are never offered, because their names say that they are charges."""
        return self._fitted().catalogue.column(self._fitted().fees).to_list()

    def __sklearn_is_fitted__(self) -> bool:
        return "_scorer" in vars(self)

    def _fitted(self) -> Scorer:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._scorer


def fitted_recommender(scorer: Scorer) -> Recommender:
    """The recommender of what a file held."""
    recommender = Recommender(**scorer.settings._asdict())
    recommender._scorer = scorer  # noqa: SLF001
    return recommender
