from gentui.tui.widgets.base import ToolWidget


class Size(ToolWidget):
    def on_result(self, text):
        self.show(f"Measured by {self.tool_name}")
