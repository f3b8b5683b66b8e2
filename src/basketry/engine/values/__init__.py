"""The search for high-utility itemsets: EFIM's projection, merging and bounds, with a new order of items in each base.

These words have one meaning throughout:

    value       What the literature calls utility. An element has one, and an itemset's is the sum of its own elements'
                over the baskets that hold it. Values are whole numbers, so that sums are exact in any order.
    gain        A value if it is positive, and else 0. Bounds add up gains, so they hold where there are losses.
    prefix      The items that the search has chosen so far.
    base        The baskets that hold the prefix, with only the items that may still join it. Equal ones are one row.
    draft       A base from which hopeless items are still being dropped (`narrowing.py`).
    column      One item of a base, with the rows that hold it. An item's code in a base is its column's place there.
    room        How many more items an itemset may take.
    local utility    A bound on the value of any itemset with the prefix and a given item.
    subtree utility  A bound on those among them whose other items are from earlier columns (`columns.py`).
    task        The itemsets whose last column in the root is one of some, which the task is said to own (`tasks.py`).
"""
