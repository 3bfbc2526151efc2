"""The version that all the workspace's packages share."""

VERSION = "1.0.0"
