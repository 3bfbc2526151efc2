"""The `gentui` app: its composition, start-up, commands, replay and inspector."""
