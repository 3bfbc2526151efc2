from uv_agent_runtime import look_at

look_at('logo.png')
