from gentui.plugins import on_event, register_command, register_tool
from gentui.tui.widgets.base import ToolWidget
from gentui.tui.widgets.registry import register_widget


@register_widget("get_weather")
class Sky(ToolWidget):
    def on_result(self, text):
        self.show(f"{self.args['city']}: {text}")


@register_command("brief", "ask for a short answer")
def brief(app, args):
    app.submit_text(f"In one sentence: {args}")


@on_event("RUN_ERROR")
def ring(app, event):
    app.bell()


@register_tool("screen_size", "The size of the user's terminal")
def screen_size(app, args):
    return {"columns": app.size.width, "rows": app.size.height}


def setup(app):
    app.notify("The sky plugin is on.")
