"""The search for frequent sequences: PrefixSpan's depth-first growth, counted on bitmaps.

These words have one meaning throughout:

    history     One customer's steps, in order. All histories lie end to end, and a step is known by its place there.
    rank        An item's place among the frequent items, 0 being the commonest.
    common      An item that has bitmaps (`root.py`). The other frequent items are rare, and are kept in lists.
    window      The steps that may follow a step in a match: the rest of its history, or as many as the gaps allow.
    extension   One item of a sequence, as `2 * rank + joins`. It begins a new step, or joins the last one. An item
                that joins is commoner than those before it in its step, so that a sequence grows in one way only.
    prefix      The extensions that the search has chosen so far.
    occurrence  A step at which a match of the prefix ends.
    head        An occurrence whose window is searched for the next step. With no gaps that is only the first of each
                history, whose window holds all the others.
    frame       One level of the search: a prefix, its occurrences and its frequent extensions (`workspace.py`).
    task        The sequences whose first extension is one of some items, which the task is said to own (`tasks.py`).
"""
