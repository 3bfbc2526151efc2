import asyncio

from gentui_core import Emitter, Session
from gentui_core.testing import check_client


class Shout:
    async def run(self, input):
        emit = Emitter(input)
        for event in emit.start() + emit.text(input.messages[-1].content.upper()) + emit.finish():
            yield event

    async def aclose(self):
        pass


async def main():
    await check_client(Shout())
    session = Session(Shout())
    await session.send("hello")
    print(session.conversation.messages[-1].text)


asyncio.run(main())
