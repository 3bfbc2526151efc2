"""Finding what to leave out of a request that the provider rejects, so that no one item ends a thread for good.

Errors seldom say which item they mean. So each guess is sent in turn, the smallest loss first. A rejected request is
quick and is not billed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from uv_agent.config.load import Route
from uv_agent.engine.budget import estimate, estimate_record
from uv_agent.providers.rejections import Cause
from uv_agent.providers.wire import is_own
from uv_agent.threads.history import images_in, model_text, since_last_answer
from uv_agent.threads.records import LeftOut, Note, Record, Reply, Result, User

_SHORTEST_CLIP_CHARACTERS = 2000
_LARGE_SHARE = 0.25
_IMAGES_TRIED_ALONE = 8


class Recovery:
    """The guesses for one request. `known` is what the thread already leaves out for this route."""

    def __init__(self, records: Sequence[Record], route: Route, known: LeftOut) -> None:
        self._records = records
        self._route = route
        self._known = known
        self._cause: Cause | None = None
        self._guesses: dict[Cause, Iterator[LeftOut]] = {}
        self._helped = LeftOut()
        self._guess = LeftOut()
        self._tried: list[LeftOut] = []

    @property
    def left_out(self) -> LeftOut:
        """What the next request leaves out, beyond what is known."""
        return self._helped.joined(self._guess)

    def try_next(self, cause: Cause, sent_images: list[str]) -> bool:
        """Move on to the next guess, and say whether there is one."""
        self._tried.append(self._known.joined(self.left_out))
        if cause != self._cause:  # Another complaint means that the last guess cured the first.
            self._helped = self.left_out
            self._cause = cause
        if cause not in self._guesses:
            self._guesses[cause] = self._guesses_for(cause, sent_images)
        for guess in self._guesses[cause]:
            self._guess = guess
            if self._known.joined(self.left_out) not in self._tried:
                return True
        return False

    def _guesses_for(self, cause: Cause, sent_images: list[str]) -> Iterator[LeftOut]:
        if cause == "size":
            yield from self._clipped_texts()
        if cause == "reasoning" and self._route.model.api == "anthropic_messages" and self._own_replies():
            yield LeftOut(stale_thinking=True)
        if cause in ("reasoning", "unknown"):
            own = self._own_replies()
            yield LeftOut(native=own[-1:])
            yield LeftOut(native=own)
        if cause != "reasoning":
            yield from self._fewer_images(sent_images)
        if cause == "unknown":
            yield from self._clipped_texts()
            yield from self._withheld_texts()

    def _own_replies(self) -> list[str]:
        replies = [record for record in self._records if isinstance(record, Reply)]
        return [reply.id for reply in replies if is_own(self._route, reply) and reply.id not in self._known.native]

    def _fewer_images(self, sent: list[str]) -> Iterator[LeftOut]:
        """Try the old images first: if there are too many, it is the new ones that the model needs."""
        images = images_in(self._records)
        unseen = images_in(since_last_answer(self._records))
        old = [key for key in sent if key not in unseen]
        new = [key for key in sent if key in unseen]
        alone = [[key] for key in new[:_IMAGES_TRIED_ALONE]]
        for keys in [old, *alone, sent[:-1], new, sent]:
            yield LeftOut(images={key: images[key].source for key in keys})

    def _clipped_texts(self) -> Iterator[LeftOut]:
        """Cut the longest texts ever shorter, if one of them is a large share of the request."""
        lengths = {}
        for record in self._records:
            if text := model_text(record):
                lengths[record.id] = self._known.texts.get(record.id, len(text))
        whole = [record for record in self._records if record.id not in self._known.texts]
        longest = max((estimate_record(record) for record in whole if record.id in lengths), default=0)
        if longest < _LARGE_SHARE * estimate(whole) and not any(self._known.texts.values()):
            return
        # At about four characters to a token, the first try takes at most a quarter of the window.
        limit = min(max(lengths.values(), default=0) // 2, self._route.model.context_window_tokens)
        while limit >= _SHORTEST_CLIP_CHARACTERS:
            yield LeftOut(texts={key: limit for key, length in lengths.items() if length > limit})
            limit //= 4

    def _withheld_texts(self) -> Iterator[LeftOut]:
        """Withhold what the provider has never taken. The user's newest message is always sent."""
        unseen = since_last_answer(self._records)
        results = [record.id for record in unseen if isinstance(record, Result)]
        messages = [record.id for record in unseen if isinstance(record, User | Note)][:-1]
        replies = [record.id for record in self._records if isinstance(record, Reply)][-1:]
        for ids in (messages, results, [*messages, *results, *replies]):
            yield LeftOut(texts=dict.fromkeys(ids, 0))


def after_refusal(records: Sequence[Record], refusal: Reply) -> LeftOut:
    """Withhold a refused reply, and the messages and results that it answered. They would be refused again."""
    unseen = [record for record in since_last_answer(records) if isinstance(record, User | Reply | Result)]
    return LeftOut(texts={record.id: 0 for record in [*unseen, refusal]})
