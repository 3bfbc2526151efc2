"""Arranges a conversation's items as a reader is to see them."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from gentui_core.conversation.entries import AgentHeading, AgentResult, Passage, QuickSteps
from gentui_core.conversation.items import Item, Message, Notice, Step, Subagent, ToolCall
from gentui_core.conversation.passages import Interruptions, fence_left_open, follow, move_cuts, new_passage
from gentui_core.conversation.positions import Positions

QUICK_STEP_SECONDS = 0.5


class Layout:
    """Keeps `entries` up to date as the Conversation reports changes. `Conversation.entries` says what they are."""

    def __init__(self) -> None:
        self.entries: list[Item] = []
        self._positions = Positions(self.entries)
        self._interruptions = Interruptions(self._is_below)
        self._passages: dict[Item, list[Passage]] = {}
        """Of each message that has been cut."""
        self._last_words: dict[Message, float] = {}
        """When each message last grew."""
        self._headings: dict[Item, AgentHeading] = {}
        """Of each sub-agent, and of each call that has run one."""
        self._results: dict[AgentHeading, AgentResult] = {}
        self._members: dict[AgentHeading, list[AgentHeading]] = {}
        """Under the heading of a call that has run several sub-agents, theirs."""
        self._put_under: dict[Item, AgentHeading] = {}
        """The heading of each entry that does not simply stand under its owner's."""
        self._suspended: set[Item] = set()
        """The sub-agents that wait for an answer."""
        self._empty_steps: dict[Subagent | None, set[Item]] = {}
        """By agent, the running steps that have shown nothing yet."""
        self._quick_steps: dict[tuple[int, Subagent | None], QuickSteps] = {}
        """By turn and agent."""
        self._folded: dict[Item, QuickSteps] = {}
        self._just_folded: dict[Subagent | None, Step] = {}
        """The step that each agent did last, if that was folded."""

    # Reading

    def entries_of(self, item: Item) -> list[Item]:
        """Return the entries that show an item, from the top down. Given an entry, returns that."""
        if item in self._passages:
            return list(self._passages[item])
        if item in self._folded:
            return [self._folded[item]]
        heading = self._headings.get(item)
        if heading is None:
            return [item]
        if heading in self._results:
            return [heading, self._results[heading]]
        return [heading]

    def index_of(self, entry: Item) -> int | None:
        """Return where an entry is in `entries`, or None if it is not there."""
        return self._positions.find(entry)

    def heading_of(self, item: Item) -> AgentHeading | None:
        """Return the heading that stands for a sub-agent, or for a call that ran one."""
        return self._headings.get(item)

    def headings_over(self, entry: Item) -> Iterator[AgentHeading]:
        """Yield the headings of the cards that an entry is in, innermost first."""
        heading = self._parent_of(entry)
        while heading is not None:
            yield heading
            heading = self._parent_of(heading)

    def depth_of(self, entry: Item) -> int:
        """Return how many cards an entry is in. A card's result is in it, and its heading is not."""
        return sum(1 for _ in self.headings_over(entry))

    def may_be_folded(self, entry: Item, now: float) -> bool:
        """Whether an entry is a running step that may yet prove quick and empty. A live screen waits to draw it."""
        return self._is_empty_step(entry) and now - entry.started < QUICK_STEP_SECONDS

    def _is_empty_step(self, entry: Item) -> bool:
        return entry in self._empty_steps.get(entry.owner, ())

    def _parent_of(self, entry: Item) -> AgentHeading | None:
        if entry in self._put_under:
            return self._put_under[entry]
        return None if entry.owner is None else self._headings.get(entry.owner)

    def _is_in(self, entry: Item, heading: AgentHeading) -> bool:
        inner: Item | None = entry
        while inner is not None and inner is not heading:
            inner = self._parent_of(inner)
        return inner is heading

    def _is_below(self, item: Item, message: Message) -> bool:
        """Whether an item is shown, and below the newest words of `message`."""
        if item in self._folded:
            return False
        index = self.index_of(self.entries_of(item)[-1])
        limit = self.index_of(self.entries_of(message)[-1]) or 0
        return index is not None and index >= limit

    # Any item

    def add(self, item: Item) -> None:
        """Give a new item its place."""
        if isinstance(item, Notice) and item.kind == "error":
            self._unfold_last_step(None)
        self._interruptions.log(item)
        if isinstance(item, Subagent):
            heading = _heading_for(item)
            self._headings[item] = heading
            self._place(heading)
        else:
            self._place(item)
        if isinstance(item, Step):
            self._empty_steps.setdefault(item.owner, set()).add(item)

    def update(self, item: Item) -> None:
        """Pass an item's change on to the entries that stand for it."""
        if item in self._passages:
            passages = self._passages[item]
            for passage in passages if passages[0].dropped != item.dropped else passages[-1:]:
                follow(passage)
        elif item in self._headings:
            if isinstance(item, Subagent) and item.status == "waiting":
                self._suspended.add(item)
            else:
                self._suspended.discard(item)
            self._update_card(self._headings[item])
        elif isinstance(item, Step) and item.status != "running" and self._is_empty_step(item):
            self._end_empty_step(item)

    def remove(self, entry: Item) -> None:
        index = self.index_of(entry)
        if index is not None:
            del self.entries[index]

    def replace(self, old: Item, new: Item) -> None:
        """Show `new` wherever `old` is shown."""
        if isinstance(new, Message) and old in self._passages:
            self._passages[new] = self._passages.pop(old)
            for passage in self._passages[new]:
                passage.whole = new
        elif (index := self.index_of(old)) is not None:
            self._positions.replace(index, new)

    def _place(self, entry: Item) -> None:
        """Put an entry last, or last in the work of its card."""
        parent = self._parent_of(entry)
        if parent is None:
            self.entries.append(entry)
        else:
            self._positions.insert(self._end_of_work(parent), entry)
        self._just_folded.pop(entry.owner, None)
        if parent is not None and isinstance(entry, Message) and entry.role == "assistant":
            parent.last_reply = entry
            if parent in self._put_under:
                self._put_under[parent].last_reply = entry
        if self._empty_steps and not isinstance(entry, Step):
            self._note_work_in_steps(entry)

    def _note_work_in_steps(self, entry: Item) -> None:
        """Note that the running steps of each agent over a new entry have now shown something."""
        self._empty_steps.pop(None, None)
        for heading in self.headings_over(entry):
            for agent in heading.invocations:
                self._empty_steps.pop(agent, None)

    def _end_of_work(self, heading: AgentHeading) -> int:
        """Return the index behind the last entry of a card, not counting its result."""
        end = self._positions.end_of_group(heading, lambda entry: self._is_in(entry, heading))
        has_result = heading in self._results and self.entries[end - 1] is self._results[heading]
        return end - 1 if has_result else end

    # Messages

    def extend(self, message: Message, delta: str, now: float) -> None:
        """Start a new passage for a delta that is about to be added, if the message was interrupted."""
        cut = self._interruptions.cut_before(message, delta)
        if cut is not None:
            self._cut(message, cut, now)
        self._last_words[message] = now

    def close(self, message: Message) -> None:
        """Note that the backend has itself ended a message."""
        self._interruptions.close(message)

    def note_result(self, call: ToolCall) -> None:
        """Note that a call has got its result. Text that streamed beside its arguments goes on below it from now."""
        self._interruptions.log(call)

    def rewrite(self, message: Message, old_text: str) -> None:
        """Fit the passages to a message whose text has been replaced, and take out those that are left empty."""
        passages = self._passages.get(message)
        if passages is None:
            return
        move_cuts(passages, old_text)
        kept = [passage for passage in passages if passage.text.strip()] or passages[:1]
        for passage in set(passages) - set(kept):
            self.remove(passage)
        if kept[-1] is not passages[-1]:
            self._interruptions.look_again(message)
        self._passages[message] = kept
        stop = None
        for passage in reversed(kept):
            passage.stop = stop
            stop = passage.start
            follow(passage)
        kept[0].start = 0

    def _cut(self, message: Message, cut: int, now: float) -> None:
        if message not in self._passages:
            first = new_passage(message, 0, message.started)
            self.replace(message, first)
            self._passages[message] = [first]
        before = self._passages[message][-1]
        before.stop = cut
        before.ended = self._last_words.get(message, before.started)
        follow(before)
        after = new_passage(message, cut, now)
        after.open_fence = fence_left_open(before)
        self._passages[message].append(after)
        self._place(after)

    # Sub-agents

    def join(self, call: ToolCall, agent: Subagent, of_this_run: Collection[Item]) -> None:
        """Make one card of a call and a sub-agent that it runs. `of_this_run` has those that it cannot be resuming."""
        own = self._headings[agent]
        is_joined = own.call is not None or own in self._put_under
        if is_joined or self.index_of(self.entries_of(call)[0]) is None or self._is_in(call, own):
            return
        work = self._take_out(own)
        heading = self._headings.get(call) or self._add_heading(call)
        if suspended := self._resumed_by(agent, heading, of_this_run):
            target = suspended
            target.invocations.append(agent)
        elif heading.agent is None and heading not in self._members:
            target = heading
            target.invocations.append(agent)
        else:
            self._make_group(heading)
            self._members[heading].append(own)
            self._put_under[own] = heading
            self._place(own)
            target = own
        target.last_reply = own.last_reply or target.last_reply
        self._headings[agent] = target
        end = self._end_of_work(target)
        self._positions.insert(end, *work)
        self._update_card(target)

    def _take_out(self, heading: AgentHeading) -> list[Item]:
        """Remove a card from the entries, and return its work."""
        self._remove_result(heading)
        start = self.index_of(heading)
        assert start is not None
        end = self._end_of_work(heading)
        work = self.entries[start + 1 : end]
        del self.entries[start:end]
        return work

    def _add_heading(self, call: ToolCall) -> AgentHeading:
        """Put a heading in the place of a call."""
        heading = AgentHeading(id=call.id, owner=call.owner, turn=call.turn, started=call.started, call=call)
        self.replace(call, heading)
        self._headings[call] = heading
        self._place_question(heading)
        return heading

    def _resumed_by(self, agent: Subagent, heading: AgentHeading, of_this_run: Collection[Item]) -> AgentHeading | None:
        """Return the heading of the suspended sub-agent that `agent` resumes. Some frameworks give it a new id."""
        if not self._suspended:
            return None
        for member in self._members.get(heading, [heading]):
            other = member.agent
            if (
                other is not None
                and other.status == "waiting"
                and other.name == agent.name
                and other not in of_this_run
            ):
                return member
        return None

    def _make_group(self, heading: AgentHeading) -> None:
        """Give the only sub-agent of a call a heading of its own, to make room for another."""
        if heading.agent is None:
            return
        self._remove_result(heading)
        work = self._take_work(heading)
        member = _heading_for(heading.invocations[0])
        member.invocations = heading.invocations
        member.last_reply = heading.last_reply
        heading.invocations = []
        self._members[heading] = [member]
        self._put_under[member] = heading
        for agent in member.invocations:
            self._headings[agent] = member
        end = self._end_of_work(heading)
        self._positions.insert(end, member, *work)
        self._update_card(member)
        self._update_card(heading)

    def _take_work(self, heading: AgentHeading) -> list[Item]:
        """Remove all from a card but its heading and the questions about its call, and return it."""
        start = self.index_of(heading)
        assert start is not None
        end = self._end_of_work(heading)
        inside = self.entries[start + 1 : end]
        self.entries[start + 1 : end] = [entry for entry in inside if self._put_under.get(entry) is heading]
        return [entry for entry in inside if self._put_under.get(entry) is not heading]

    def _update_card(self, heading: AgentHeading) -> None:
        heading.revision += 1
        if heading.agent is not None and heading.agent.status == "failed":
            self._unfold_last_step(heading.agent)
        self._place_question(heading)
        result = self._results.get(heading)
        if result is None:
            result = AgentResult(
                id=heading.id, owner=heading.owner, turn=heading.turn, started=heading.started, heading=heading
            )
        result.revision += 1
        if result.is_empty:
            self._remove_result(heading)
        elif heading not in self._results:
            self._positions.insert(self._end_of_work(heading), result)
            self._results[heading] = result
            self._put_under[result] = heading

    def _remove_result(self, heading: AgentHeading) -> None:
        if result := self._results.pop(heading, None):
            self.remove(result)
            del self._put_under[result]

    def _place_question(self, heading: AgentHeading) -> None:
        """Put a new question about a card's call below the work so far, where the user is reading."""
        question = heading.call.question if heading.call else None
        if question is not None and question not in self._put_under:
            self._put_under[question] = heading
            self._positions.insert(self._end_of_work(heading), question)

    # Steps

    def _end_empty_step(self, step: Step) -> None:
        """Fold a step that has shown nothing, if it ended well and quickly."""
        self._empty_steps[step.owner].discard(step)
        if step.status != "done" or step.ended is None or step.ended - step.started >= QUICK_STEP_SECONDS:
            return
        line = self._quick_steps.get((step.turn, step.owner))
        if line is None:
            line = QuickSteps(id=step.id, owner=step.owner, turn=step.turn, started=step.started)
            self._quick_steps[step.turn, step.owner] = line
            self.replace(step, line)
        else:
            self.remove(step)
        line.steps.append(step)
        line.revision += 1
        self._folded[step] = line
        self._just_folded[step.owner] = step

    def _unfold_last_step(self, agent: Subagent | None) -> None:
        """Show the step right after which an agent has failed. Backends end a step before they report its error."""
        step = self._just_folded.pop(agent, None)
        if step is None:
            return
        line = self._folded.pop(step)
        line.steps.pop()
        line.revision += 1
        if not line.steps:
            self.remove(line)
            del self._quick_steps[step.turn, step.owner]
        self._place(step)


def _heading_for(agent: Subagent) -> AgentHeading:
    return AgentHeading(id=agent.id, owner=agent.owner, turn=agent.turn, started=agent.started, invocations=[agent])
