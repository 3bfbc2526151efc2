"""An example AG-UI backend that turns plain English into shell commands you approve."""
