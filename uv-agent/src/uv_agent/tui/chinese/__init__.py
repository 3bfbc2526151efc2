"""The app's words in Simplified Chinese, by their English. A test finds any that is missing."""

from uv_agent.tui.chinese import cards, commands, processes, sandbox, undo

CHINESE = {**cards.WORDS, **commands.WORDS, **processes.WORDS, **sandbox.WORDS, **undo.WORDS}
