"""The prices of model calls. They are in core, since uv-agent's engine needs them too."""

from gentui_core.spans.prices import Prices as Prices
from gentui_core.spans.prices import format_cost as format_cost
