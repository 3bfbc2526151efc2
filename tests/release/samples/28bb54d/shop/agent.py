from strands import Agent
from strands.models import Model


class Repeater(Model):
    """Replies with every text of the history that it was sent."""

    def get_config(self):
        return {}

    def update_config(self, **config):
        pass

    def structured_output(self, *args, **kwargs):
        raise NotImplementedError

    async def stream(self, messages, *args, **kwargs):
        texts = [block["text"] for message in messages for block in message["content"]]
        yield {"messageStart": {"role": "assistant"}}
        yield {"contentBlockDelta": {"delta": {"text": f"Heard({' + '.join(texts)})"}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn"}}


agent = Agent(model=Repeater())
