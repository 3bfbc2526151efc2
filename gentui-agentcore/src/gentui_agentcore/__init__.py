"""A Gentui client for Amazon Bedrock AgentCore Runtime."""
