"""What the transcript leaves undrawn while events pour in is there when it is wanted."""

import asyncio

from tests.support.events import event, run, text
from tests.tui.conftest import chat

ACTIVITY = {"messageId": "a", "activityType": "progress"}


async def test_a_page_key_goes_a_whole_page_after_a_flood_of_messages():
    go_on = asyncio.Event()
    flood = [one for number in range(200) for one in text(f"Message {number}.")]
    async with chat(run(text("Ready."), go_on, flood, asyncio.Event())) as ui:
        await ui.say("go")
        await ui.see("Ready.")
        go_on.set()
        await ui.see("Message 199.")
        transcript = ui.app.view.transcript
        await ui.until(lambda: transcript.max_scroll_y >= transcript.size.height)
        await ui.press("pageup")
        await ui.see("Message 184.")


async def test_a_large_activity_shows_its_two_ends_and_then_all_of_it():
    content = {"first": "start", "log": [f"line {number}" for number in range(400)]}
    patch = [{"op": "add", "path": "/log/-", "value": "newest"}]
    events = [event("ACTIVITY_SNAPSHOT", content=content, **ACTIVITY), event("ACTIVITY_DELTA", patch=patch, **ACTIVITY)]
    async with chat(run(*events)) as ui:
        await ui.turn("go")
        await ui.see("first: start", '"line 3",', "… click or enter to expand", '"line 399",', '"newest"')
        await ui.click("click or enter to expand")
        await ui.see('"line 7",')
        rows = ui.app.query_one(".activity").rows()
        assert sum('"line ' in row.text for row in rows) == 400
