"""The table of likely repurchases."""

from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from basketry._util.display import counted, listed
from basketry._util.validation import check_whole
from basketry._util.warning import warn
from basketry.analysis.habits.history import open_purchases, spare_bytes
from basketry.analysis.shop import Shop, open_shop
from basketry.data.catalogue import one_or_many
from basketry.data.customer_keys import customer_key, customer_keys
from basketry.engine.arrays.sets import Array, offsets_of, stable_order
from basketry.recommend.histories import customer_ids
from basketry.recommend.repurchase.forecast import Forecaster, LastWindow
from basketry.recommend.repurchase.snapshot import Snapshot
from basketry.recommend.scorer import among_flags

PERSONAL_DATA = "These rows say what each customer buys. They are personal data, so protect them as you do the orders."
#: The peak for one item of one basket, if none is a repeat: in the purchases, in a snapshot, and as a row of the table.
_ELEMENT_BYTES = 150


class Repurchases(pl.DataFrame):
    """A Polars table that also says how far to trust it. Tables that are made from it do not."""

    last_window: LastWindow | None = None

    def summary(self) -> str:
        """How the method did on the data's last window, and that the rows are personal data."""
        if (last := self.last_window) is None:
            return PERSONAL_DATA
        checked = (
            f"Checked on {last.start} to {last.end}: it expected {last.mean_chance:.1%} of "
            f"{counted(last.pairs, 'pair')} of customer and item to be bought again, and {last.share_bought:.1%} were."
        )
        if last.average_precision is not None:
            checked += (
                f"\nIts average precision was {last.average_precision:.3f}, against "
                f"{last.commonest_average_precision:.3f} for the customer's commonest."
            )
        return f"{checked}\n{PERSONAL_DATA}"

    def __str__(self) -> str:
        return f"{super().__str__()}\n{self.summary()}"

    def _repr_html_(self, **options: Any) -> str:
        return f"{super()._repr_html_(**options)}<p>{self.summary()}</p>"


def repurchases(
    data: Any,
    days: int = 28,
    n: int | None = 1000,
    *,
    k: int | None = None,
    customers: Any = None,
    among: Any = None,
    keep_fees: bool = False,
    ids: bool = False,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
) -> Repurchases:
    """For each customer and each item that they have bought, the chance that they buy it in the next `days`.

    Those are counted from the end of the data. The chance is learnt from the shop's own earlier windows of that
    length. The rows are personal data.

    Args:
        data: Baskets with customers and times, or anything that `read` takes.
        days: The length of the window.
        n: The most rows to give, or None for all.
        k: The most rows for one customer.
        customers: The only customers to give rows for. All are still learnt from.
        among: The only items to give rows for, such as those in stock.
        keep_fees: Treat items named like charges, such as postage, as products.
        ids: Show items by id rather than by name.
        max_memory: Bytes, or a size such as "2 GB", that the work may take. Under a tight limit it learns from less.
        n_jobs: Threads to use; by default, one for each core.

    Returns:
        A Polars table, likeliest first, with `customer`, `item` and `chance`. `times_bought` counts the days on which
        they bought it, `last_bought` is the latest, and `usual_gap` is the mean days between them, or null. Its
        `summary()` says how the method did on the data's last window, and its `last_window` has those figures.

    Raises:
        InputError: The data has no returning customers or no dates, or covers less than three times `days`.
        SettingError: A setting is out of range.
        TooManyResults: The work would pass `max_memory`.

    Example:
        >>> import basketry as bk
        >>> bk.repurchases("examples/sample_orders.csv", customers="C7", k=1)["customer", "item", "times_bought"].rows()
        [('C7', 'Coffee', 9)]
    """
    check_whole("days", days, required=True)
    check_whole("n", n)
    check_whole("k", k)
    shop = open_shop(data, keep_fees=keep_fees, max_memory=max_memory, n_jobs=n_jobs, needs_times=True)
    purchases, names = open_purchases(shop, _ELEMENT_BYTES), _customer_names(shop)
    is_wanted = np.ones(len(purchases.items), bool)
    if customers is not None:
        is_wanted &= _customer_flags(one_or_many(customers), names)[purchases.buyers]
    if among is not None:
        is_wanted &= among_flags(one_or_many(among), shop.baskets.catalogue)[purchases.items]

    # The matrices are too narrow to gain from the library's own threads, which on a busy machine wait for each other.
    with threadpool_limits(1, user_api="blas"):
        forecaster = Forecaster(purchases, int(days), shop.resources.within(spare_bytes(shop, _ELEMENT_BYTES)))
        now, histories = forecaster.now(), np.flatnonzero(is_wanted)
        chances = forecaster.chances(now, histories)
    rows = np.argsort(-chances, kind="stable")
    if k is not None:
        rows = rows[_ranks_within(purchases.buyers[histories[rows]]) < k]
    histories, chances = histories[rows[:n]], chances[rows[:n]]
    columns = {
        "customer": names.gather(purchases.buyers[histories]),
        "item": shop.baskets.catalogue.column(purchases.items[histories], ids=ids),
        "chance": chances,
    }
    table = Repurchases(columns | _past_columns(now, histories))
    table.last_window = forecaster.last_window
    return table


def _customer_names(shop: Shop) -> pl.Series:
    """For each customer's code, their id. One that a file writes as 17850.0 is 17850."""
    ids, (offsets, rows) = customer_ids(shop.baskets), shop.visits.by_customer
    assert ids is not None
    if ids.dtype == pl.String:
        ids = pl.Series(customer_keys(ids.to_arrow()))
    has_rows = np.diff(offsets) > 0
    return ids.gather(pl.Series(np.where(has_rows, rows[offsets[:-1]], np.nan), nan_to_null=True).cast(pl.UInt32))


def _customer_flags(wanted: list[Any], names: pl.Series) -> Array:
    """For each customer's code, whether they are wanted."""
    codes = {customer_key(name): code for code, name in enumerate(names.to_list()) if name is not None}
    if unknown := [customer for customer in wanted if customer_key(customer) not in codes]:
        warn(f"No purchases are known for {counted(len(unknown), 'customer')}: {listed(unknown, 5)}.")
    flags = np.zeros(len(names), bool)
    flags[[codes[key] for key in map(customer_key, wanted) if key in codes]] = True
    return flags


def _ranks_within(groups: Array) -> Array:
    """For each row, the number of earlier rows of its group."""
    order, ranks = stable_order(groups), np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - offsets_of(np.bincount(groups))[groups[order]]
    return ranks


def _past_columns(now: Snapshot, histories: Array) -> dict[str, pl.Series]:
    purchases, counts = now.purchases, now.counts[histories].astype(np.int64)
    first, last = purchases.days[purchases.first_visits[histories]], purchases.days[now.last_visits(histories)]
    gaps = np.divide(last - first, counts - 1, out=np.full(len(counts), np.nan), where=counts > 1)
    return {
        "times_bought": pl.Series(counts),
        "last_bought": pl.Series(last).cast(pl.Date),
        "usual_gap": pl.Series(gaps, nan_to_null=True),
    }
