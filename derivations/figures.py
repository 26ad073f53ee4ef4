"""What the two papers' pictures share."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import Any

from eqcheck import Figure


def drawn(title: str, draw: Callable[[Any], None]) -> Figure:
    """The SVG figure that `draw` makes on Matplotlib's axes, without pyplot, which would open a window."""
    import matplotlib
    import matplotlib.figure

    figure = matplotlib.figure.Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.add_subplot(title=title)
    axes.spines[["top", "right"]].set_visible(False)
    draw(axes)
    axes.legend(frameon=False)
    svg = io.StringIO()
    # With a salt and no date, every run writes the same file.
    with matplotlib.rc_context({"svg.hashsalt": "eqcheck"}):
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return Figure(title, svg.getvalue())
