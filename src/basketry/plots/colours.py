"""The colours that plots and the report share."""

import numpy as np

from basketry.engine.arrays.sets import Array

INK, MUTED, GRID, ACCENT, WARM = "#1f2933", "#62707c", "#e4e8eb", "#16756b", "#d9822b"
SCALE = [[0, "#cfe8e2"], [0.5, "#45a293"], [1, "#0b3f3a"]]
#: For lifts: orange below 1, nearly white at 1, and green above.
BELOW_AND_ABOVE = [[0, WARM], [0.5, "#f4f5f3"], [1, ACCENT]]
THEME_COLOURS = (ACCENT, WARM, "#3b6fb6", "#b5446e", "#7a9a2e", "#7c5cb0", "#2a9fbf", "#a5572f", "#c2a014", "#d1604f")


def lift_steps(lifts: Array) -> Array:
    """The ticks of a colour key for lifts: doublings, as many below 1 as above. A few extreme lifts may pass them."""
    doublings = np.abs(np.log2(lifts[np.isfinite(lifts) & (lifts > 0)]))
    reach = int(np.clip(np.ceil(np.quantile(doublings, 0.95)), 1, 3)) if len(doublings) else 1
    return 2.0 ** np.arange(-reach, reach + 1)
