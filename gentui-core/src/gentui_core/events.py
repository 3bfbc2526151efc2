"""The protocol's types, which are those of the ag-ui-protocol package."""

from ag_ui.core import *  # noqa: F403
from ag_ui.core import __all__ as __all__
