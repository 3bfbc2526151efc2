"""A Gentui client for Amazon Bedrock AgentCore Runtime."""

from gentui_agentcore.client import AgentCoreClient, connect

__all__ = ["AgentCoreClient", "connect"]
