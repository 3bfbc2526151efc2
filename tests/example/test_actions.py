from tests.support.actions import press_of
from tests.support.serving import serving
from tests.support.strands_model import ScriptedModel, said


async def test_an_action_reaches_the_model_once_also_after_a_restart(app, chat):
    model = ScriptedModel()
    press = press_of("Marguerite")
    with serving(app(model)) as url, serving(app(model)) as restarted_url:
        session = chat(url)
        await session.send("hello")
        await session.act(press)
        assert said(model.seen[-1]) == ["hello", press.action.wording]

        await session.client.aclose()
        session.client = chat(restarted_url).client
        await session.send("thanks")
        assert said(model.seen[-1]) == ["hello", press.action.wording, "thanks"]
