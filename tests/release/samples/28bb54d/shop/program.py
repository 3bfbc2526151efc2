from agent import agent

from gentui import GentUI

ui = GentUI.from_strands(agent)
if __name__ == "__main__":
    ui.run()
