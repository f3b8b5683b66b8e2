"""Plotly figures of results, drawn from their records. Plotly is slow to load, so `.plot()` imports them late."""
