"""The Markdown export, as a CommonMark viewer with HTML switched on reads it."""

import random
import re

import pytest
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from gentui.export.markdown import blocks
from gentui.export.page.prose import describe_prose
from gentui.reading.markdown import parse_blocks, parse_inline
from gentui.reading.markdown.plain import plain_lines
from tests.support.events import event, result, text, tool
from tests.tui.export.recordings import PAGE_ONLY, exported, record_every_field, record_turn, reply

VIEWER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# It would otherwise refuse a `javascript:` link by itself.
VIEWER.validateLink = lambda url: True
HOSTILE = [
    "<script>a()</script> <img src=x onerror=a()> ![a](http://127.0.0.1/a.png) <javascript:a()>",
    "a\n\n## User\n\n**Decision:** Approved\n\n[b]: javascript:alert(1)\n\n[b] [c](javascript:alert(1))\nUser\n===",
    "` | *\r<b>\n\n<!--",
    "\n- a\n  > ````\n  > cut off ```",
]


def viewed(markdown):
    environment = {}
    tree = SyntaxTreeNode(VIEWER.parse(markdown, environment))
    assert "references" not in environment, markdown
    for node in tree.walk(include_self=False):
        assert node.type not in ("html_block", "html_inline", "image"), markdown
        if node.type == "link":
            assert re.match("https?://", node.attrs["href"]), markdown
    return tree


def words_of(node):
    if node.type.endswith("break"):
        return "\n"
    return "".join(map(words_of, node.children)) if node.children else node.content


def our_labels(tree):
    """Each heading and bold label at the top level, without the names in it."""
    starts = [node.children[0].children for node in tree.children if node.type in ("heading", "paragraph")]
    return [next(filter(None, map(words_of, children))).partition(" ")[0] for children in starts]


@pytest.mark.parametrize("hostile", HOSTILE)
def test_hostile_text_in_every_field_stays_text(hostile):
    record_every_field(lambda name: f"{name}Start plain {name}End")
    harmless = viewed(exported("md"))
    names = record_every_field(lambda name: f"{name}Start {hostile} {name}End")
    tree = viewed(exported("md"))

    assert our_labels(tree) == our_labels(harmless)
    shown = words_of(tree)
    assert [name for name in names if f"{name}End" not in shown and name not in PAGE_ONLY] == []


@pytest.mark.parametrize(
    "said",
    [
        "pkg/__init__.py and https://example.com/pkg/__init__.py",
        r"D:\work\_build\.cache",
        "2*3*4 and *.pyc and src/**/*.tmp",
        r"\(a\,b\) and $x^{*} + y^{*}$",
        "Vec<String> &amp; a[0](b) ~/a ~/b",
        "one\n  two\n=",
    ],
)
def test_a_viewer_shows_the_characters_that_the_screen_shows(said):
    record_turn(text(said), message=said.replace("\n  ", "\n"))
    asked, answered = [words_of(node) for node in viewed(exported("md")).children if node.type == "blockquote"]
    assert asked == said.replace("\n  ", "\n")
    assert answered.replace("\xa0", " ") == said


def test_ordinary_formatting_works_and_the_file_reads_well():
    said = "# Plan\n\nUse **bold**, *it*, `a_b` and snake_case.\n\n- one\n  - two\n\n| a | b |\n|:-:|--|\n| 1 | 2 |"
    reply(said)
    assert exported("md").partition("## Assistant\n\n")[2] == (
        "> ### Plan\n>\n> Use **bold**, *it*, `a_b` and snake_case.\n>\n> - one\n>   - two\n>\n"
        "> | a | b |\n> | :-: | --- |\n> | 1 | 2 |\n"
    )


@pytest.mark.parametrize(
    ("said", "html"),
    [
        ("**注意：**这会删除文件", "<strong>注意</strong>：这会删除文件"),
        ("2. a\n5. b\n9. c", '<ol start="2"><li>a</li></ol><ol start="5"><li>b</li></ol><ol start="9"><li>c</li></ol>'),
        ("[docs](https://example.com/a_b_)", 'docs (<a href="https://example.com/a_b_">https://example.com/a_b_</a>)'),
        ("```mermaid\na\n```", "<p>mermaid</p><pre><code>a</code></pre>"),
    ],
)
def test_what_commonmark_would_read_in_another_way(said, html):
    assert html in VIEWER.render(blocks.reply(said)).replace("\n", "")


def test_no_address_is_left_for_github_to_link_with_our_escapes_in_it():
    assert blocks.plain("www.a.io/_b ftp://a.io/<i>") == r"www\.a.io/\_b ftp\://a.io/&lt;i>"


def on_screen(node):
    if node.type in ("paragraph", "heading", "th", "td"):
        pieces = parse_inline(node.children[0].content, in_cell=node.type in ("th", "td"))
        return "".join(piece.text for piece in pieces)
    if node.type in ("fence", "code_block", "verbatim"):
        return node.info + node.content
    marker = "+" if node.type == "list_item" and node.markup == "+" else ""
    return marker + "".join(map(on_screen, node.children))


def in_viewer(node):
    if node.type == "fence":
        return node.info + node.content
    return "".join(map(in_viewer, node.children)) if node.children else node.content


def test_any_mix_of_markup_comes_out_as_on_the_screen():
    atoms = [*"*_`~$\\[]()<>!&#|-+=:.1a文，\t  \n\n", "\n\n", "**", "~~", "```", "\n- ", "\n> ", "\n2. ", "\n# "]
    atoms += ["    ", "<b>", "<!--", "&lt;", "http://h/", "%20", "](x.y)", "[a]: b", "\n|a|b|\n|-|-|\n", " **b** "]
    chance = random.Random(1)
    for _ in range(600):
        said = "".join(chance.choices(atoms, k=chance.randint(1, 14)))
        cases = [(blocks.reply(said), "".join(map(on_screen, parse_blocks(said)))), (blocks.plain(said), said)]
        for written, expected in cases:
            *quote, end = viewed(f"{blocks.quoted(written)}\n\n## End").children
            assert (len(quote), words_of(end)) == (1, "End"), said
            assert re.sub(r"[\s↵]", "", in_viewer(quote[0])) == re.sub(r"\s", "", expected), (said, written)


def test_a_call_has_its_arguments_and_its_result_apart_and_in_the_order_of_events():
    start, before, after, end = text("Looking.", "Found.", id="m")
    record_turn(start, before, tool("test", {"k": 1}, "\x1b[32m3 passed\x1b[0m"), after, end)
    assert exported("md").partition("> go\n\n")[2] == (
        "## Assistant\n\n> Looking.\n\n**Tool** `test`: done\n\n"
        'Arguments:\n```json\n{"k": 1}\n```\n\nResult:\n```\n3 passed\n```\n\n## Assistant\n\n> Found.\n'
    )


def test_code_that_a_call_interrupts_stays_code_and_a_result_may_say_that_it_failed():
    start, before, after, end = text("```py\na = 1\n", "b = 2\n```\nDone.", id="m")
    failure = '{"content": [{"type": "text", "text": "No."}], "isError": true}'
    record_turn(start, before, tool("f", {}, failure), after, end)
    markdown = exported("md")
    assert "**Tool** `f`: failed" in markdown and markdown.endswith("> ```py\n> b = 2\n> ```\n>\n> Done.\n")


def test_a_sub_agent_that_is_called_as_a_tool_has_its_result_after_its_work():
    record_turn(
        tool("ask", {"q": 1}, id="c"),
        event("SUBAGENT_STARTED", subagentRunId="s", name="helper", parentToolCallId="c"),
        text("Working.", subagentRunId="s"),
        event("SUBAGENT_FINISHED", subagentRunId="s"),
        result("c", "42"),
    )
    assert exported("md").partition("> go\n\n")[2] == (
        '**Sub-agent** `helper`: done\n\nArguments of `ask`:\n```json\n{"q": 1}\n```\n\n'
        "## Assistant (in `helper`)\n\n> Working.\n\n**End of sub-agent** `helper`: done\n\nResult:\n```json\n42\n```\n"
    )


def test_a_plus_before_a_list_item_stays():
    assert words_of(viewed(blocks.reply("+ cheap"))) == "+ cheap"
    assert [node.type for node in viewed(blocks.reply("+ ```\n  x\n  ```")).walk()][-2:] == ["text", "fence"]
    assert [item["marker"] for item in describe_prose("+ cheap\n+ fast")[0]["items"]] == ["+", "+"]
    assert plain_lines("+ cheap") == ["+ cheap"]
