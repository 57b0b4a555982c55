"""What Jupyter shows for a net and for the result of a check."""

import base64

from bnlang.analysis import Analysis
from bnlang.analysis.messages import messages
from bnlang.model import Network
from bnlang.report.figures import inline
from bnlang.report.graph import Marks, Picture
from bnlang.report.templating import render

MOST_NODES = 100  # a larger picture would be a blur, and slow to draw at every glance


def net_svg(network: Network) -> str | None:
    """None leaves the notebook to show the plain `repr`."""
    return inline(Picture(network, Marks()).draw()) if 0 < len(network.nodes) <= MOST_NODES else None


def check_html(analysis: Analysis) -> str:
    network, marks = analysis.network, Marks.of(analysis)
    near = marks.surroundings(network)
    # As an image, the picture outlives the cleaning that Jupyter gives to a notebook's saved HTML.
    graph = base64.b64encode(Picture(network, marks, near).draw()).decode() if 0 < len(near) <= MOST_NODES else ""
    return render("checked.html", summary=analysis.summary, messages=messages(analysis), graph=graph)
