"""The items that a sequence must hold, start with or end with, and the branches that they rule out."""

from basketry.engine.arrays.sets import Array
from basketry.engine.runtime.jit import ONE, step, unsigned
from basketry.engine.sequences.root import Prefix
from basketry.engine.sequences.workspace import ENDS, STARTS, Frame, Goal


@step
def is_wanted(prefix: Prefix, goal: Goal) -> bool:
    for rank in goal.required:
        if not _holds(prefix.extensions, rank):
            return False
    first_step, last_step = prefix.extensions[: prefix.step_starts[1]], prefix.extensions[prefix.step_starts[-2] :]
    return _has_role(first_step, goal.roles, STARTS) and _has_role(last_step, goal.roles, ENDS)


@step
def drop_hopeless(prefix: Prefix, goal: Goal, has_gaps: bool, values: Array, frame: Frame) -> None:
    """Take from a frame the extensions that cannot lead to a wanted sequence.

    With no gaps, whatever a longer sequence adds is a frequent extension of this one too. With gaps, that holds only
    for what joins the last step.
    """
    extensions = values[frame.next : frame.end : 2]
    may_follow = may_join = True
    if not _has_role(prefix.extensions[: prefix.step_starts[1]], goal.roles, STARTS):
        may_follow, may_join = False, _offers_role(extensions, 1, goal.roles, STARTS)
    if not has_gaps:
        if len(goal.roles) and not _offers_role(extensions, 0, goal.roles, ENDS):
            may_follow = False
            ends_now = _has_role(prefix.extensions[prefix.step_starts[-2] :], goal.roles, ENDS)
            may_join &= ends_now or _offers_role(extensions, 1, goal.roles, ENDS)
        for rank in goal.required:
            if not _holds(prefix.extensions, rank) and not _offers(extensions, 2 * rank):
                may_follow = False
                may_join &= _offers(extensions, 2 * rank + 1)
    kept = frame.next
    for position in range(frame.next, frame.end, unsigned(2)):
        if may_join if values[position] & 1 else may_follow:
            values[kept], values[kept + ONE] = values[position], values[position + ONE]
            kept += unsigned(2)
    frame.end = kept


@step
def _holds(extensions: Array, rank: int) -> bool:
    return _offers(extensions, 2 * rank) or _offers(extensions, 2 * rank + 1)


@step
def _offers(extensions: Array, wanted: int) -> bool:
    found = False
    for extension in extensions:
        found |= extension == wanted
    return found


@step
def _has_role(extensions: Array, roles: Array, role: int) -> bool:
    return len(roles) == 0 or _offers_role(extensions, 0, roles, role) or _offers_role(extensions, 1, roles, role)


@step
def _offers_role(extensions: Array, joins: int, roles: Array, role: int) -> bool:
    found = False
    for extension in extensions:
        found |= extension & 1 == joins and roles[extension >> 1] & role != 0
    return found
