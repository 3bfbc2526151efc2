"""Formatting must not change what a reply says. Where a character may be markup or not, it is shown."""

import random

import pytest

from gentui.reading.markdown import parse_inline
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.markdown.document import Document
from gentui.tui.kit.themes import THEMES
from gentui_core.testing import ScriptedClient
from tests.tui.conftest import chat
from tests.tui.test_comparing import side_by_side

INK = Ink(THEMES[0])


def rows(text, width=200):
    return [line.text.rstrip() for line in Document(width, INK).update(text)]


def with_style(text, style):
    """The characters that are drawn in a style, such as "bold"."""
    segments = [segment for line in Document(200, INK).update(text) for segment in line.segments]
    return "".join(segment.text for segment in segments if segment.style and getattr(segment.style, style))


AS_WRITTEN = [
    "pkg/__init__.py",
    "See https://example.test/pkg/__init__.py and https://example.test/_a_/*b*.",
    r"D:\work\_build\.cache",
    "2*3*4",
    "*.pyc and src/**/*.tmp",
    r"\(a\,b\) and $x^{*} + y^{*}$",
    "Define __init__, __all__ and __FILE__, or _fields_ and _my_var_.",
    "Rename _cache to cache_ now",
    r"\\server\share\#old and \d+\.\d+ and \*stars\*",
    "make all \\\n  install",
    "x**2 + y**2 and a*b + c*d and (a+b)*(c+d)*(e+f)",
    "Ignore **/node_modules/** and **/*.d.ts and *test*.py and *_test_*",
    "find . -name \"*test*\" -o -name '*' -o -name '*'",
    "def f(*args, **kwargs) takes a char* or a char** too",
    "SELECT count(*), count(*) FROM t /* a comment */",
    "x^* + y^* and $a_1 * b_2 *c*$",
    "体积是长*宽*高",
    "Write &amp; for & and &lt; for <, as in ?a=1&copy;",
    "Vec<std::string> and <xs:element> and <https://example.test/a%20b>",
    "handlers[name](event.type) and m[0][1](x) and [a-z](.*) and [x](y)",
    r"Match [A-Z](\d+) or [a-z](\w*)",
    "/*\n * A comment\n * in C\n */",
    "Use a <br> tag",
    "Card ****-****-1234 and key sk-***",
    "if x:\n    return 1\n  done",
    "Title\n=====",
    "a\n=\nb",
    ">= 3.11",
    ">>> 1 + 1",
    "> 90% of them",
    "* * * * *",
    "* */5 * * * backup.sh",
    "*",
    "#",
    "# install it first",
    "~~~~~^^^\nTypeError",
    "- timeout = 5\n+ timeout = 30\n  retries = 2",
    "+ fast\n+ small",
    "$$\na\n=\nb\n$$",
    "$$\nx_1\n- y_1\n+ z *w*\n$$",
    "\\[\na\n- b\n\\]",
    "\\begin{align}\na &= b \\\\\n- c\n\\end{align}",
    "2. two\n5. five\n9. nine",
    "1) one\n1) again",
]


@pytest.mark.parametrize("text", AS_WRITTEN)
def test_technical_text_is_shown_as_it_was_written(text):
    assert rows(text) == text.split("\n")


@pytest.mark.parametrize(
    ("text", "shown", "style", "styled"),
    [
        ("a **bold** word", "a bold word", "bold", "bold"),
        ("an *italic* word", "an italic word", "italic", "italic"),
        ("an _italic_ word", "an italic word", "italic", "italic"),
        ("it is _very slow_.", "it is very slow.", "italic", "very slow"),
        ("_Note that it is slow_", "Note that it is slow", "italic", "Note that it is slow"),
        ("a __bold phrase__ and a __Note__", "a bold phrase and a Note", "bold", "bold phraseNote"),
        ("it is ~~gone~~.", "it is gone.", "strike", "gone"),
        ("***both*** of them", "both of them", "italic", "both"),
        ("**bold and *italic***", "bold and italic", "italic", "italic"),
        ("*italic and **bold***", "italic and bold", "bold", "bold"),
        ("***italic* in bold**", "italic in bold", "bold", "italic in bold"),
        ("**_both_**", "both", "italic", "both"),
        ("*This is all, then.* Next", "This is all, then. Next", "italic", "This is all, then."),
        ("(*aside*) and *(aside)*", "(aside) and (aside)", "italic", "aside(aside)"),
        ("**Note:** a, **Note**: b, **Note:**c", "Note: a, Note: b, Note:c", "bold", "Note:NoteNote:"),
        ("**yes**/**no** and **S**ingle **API**s", "yes/no and Single APIs", "bold", "yesnoSAPI"),
        ("the **1**st and a re**start**", "the 1st and a re**start**", "bold", "1"),
        ("*i.e.* *v1.2* *(see a.py)*", "i.e. v1.2 (see a.py)", "italic", "i.e.v1.2(see a.py)"),
        (">**Note**: tight", "▎ Note: tight", "bold", "Note"),
        ("**$5** or **$10**, not $20", "$5 or $10, not $20", "bold", "$5$10"),
        ("**`a_b`** and **[x](a.md)**", "a_b and x (a.md)", "bold", "a_bx (a.md)"),
        ("**pkg/__init__.py**", "pkg/__init__.py", "bold", "pkg/__init__.py"),
        ("**Pass *args here**", "Pass *args here", "bold", "Pass *args here"),
        ("**src/** and **/api/users** and **.env**", "src/ and /api/users and .env", "bold", "src//api/users.env"),
        (r"**C:\work\**", "C:\\work\\", "bold", "C:\\work\\"),
        ("**Compute 2**3 first**", "Compute 2**3 first", "bold", "Compute 2**3 first"),
        ("**注意：**这会删除文件", "注意：这会删除文件", "bold", "注意："),
        ("这是**“重要”**的", "这是“重要”的", "bold", "“重要”"),
        ("**50%**는 **API**를", "50%는 API를", "bold", "50%API"),
        ("✅**Готово**", "✅Готово", "bold", "Готово"),
        ("it is _not what you want_ here", "it is _not what you want_ here", "italic", "_not what you want_"),
    ],
)  # fmt: skip
def test_emphasis_still_works(text, shown, style, styled):
    assert rows(text) == [shown]
    assert with_style(text, style) == styled


@pytest.mark.parametrize(
    ("text", "shown", "url"),
    [
        ("[docs](https://example.test/a_b_)", "docs (https://example.test/a_b_)", "https://example.test/a_b_"),
        ('[docs](a.md "a title")', 'docs (a.md "a title")', "a.md"),
        ("[these](examples/)", "these (examples/)", "examples/"),
        ("[https://a.test](https://a.test)", "https://a.test", "https://a.test"),
        ("见[文档](https://a.test/文档)", "见文档 (https://a.test/文档)", "https://a.test/%E6%96%87%E6%A1%A3"),
        ("![a cat](https://a.test/c.png)", "[image: a cat] (https://a.test/c.png)", "https://a.test/c.png"),
        ("(https://a.test/__init__.py).", "(https://a.test/__init__.py).", "https://a.test/__init__.py"),
        ("https://a.test/A_(b), too", "https://a.test/A_(b), too", "https://a.test/A_(b)"),
        ("**https://a.test/x**。好", "https://a.test/x。好", "https://a.test/x"),
    ],
)
def test_a_link_shows_its_address_as_written(text, shown, url):
    assert rows(text) == [shown]
    assert {piece.url for piece in parse_inline(text)} - {""} == {url}


def test_a_link_to_a_windows_path_keeps_its_backslashes():
    assert rows(r"[cache](D:\work\_build\.cache)") == [r"cache (D:\work\_build\.cache)"]


def test_a_br_breaks_a_cell_unless_it_is_what_the_cell_is_about():
    table = "| a | b |\n|---|---|\n| one<br>**two** <BR/> three | <br> |\n| `x<br>y` | z |"
    assert rows(table)[3:-1] == [
        "│ one    │ <br> │",
        "│ two    │      │",
        "│ three  │      │",
        "│ x<br>y │ z    │",
    ]


def test_a_bar_in_a_cell_loses_its_backslash_only_between_spaces():
    assert rows("| a |\n|---|\n" + r"| ls \| grep 'x\|y' |")[3] == r"│ ls | grep 'x\|y' │"


def test_a_bar_in_a_code_span_is_no_border():
    assert rows("| a | b |\n|---|---|\n| `str | None` | `x|y` |\n| ` | ` |")[3:5] == [
        "│ str | None │ x|y │",
        "│ `          │ `   │",
    ]


def test_a_fence_inside_a_markdown_fence_does_not_end_it():
    text = "```markdown\n# Title\n```sh\nmake\n```\nMore\n```\nThen **prose**."
    assert rows(text) == [" # Title", " ```sh", " make", " ```", " More", "", "Then prose."]


def test_a_fence_in_other_code_is_no_inner_block():
    assert rows("```python\nx = '''\n```sh\n```\nThen **prose**.")[-1] == "Then prose."


@pytest.mark.parametrize("info", ["src/app.py", "python title=app.py", "mermaid", "print(1)"])
def test_what_follows_an_opening_fence_is_shown_unless_it_is_a_known_language(info):
    assert rows(f"```{info}\nx\n```") == [info, " x"]
    assert rows("```Python\nx\n```") == [" x"]


def test_a_formula_ends_with_its_mark_and_may_stand_in_a_list():
    assert rows("1. So\n   $$\n   a\n   - b\n   $$\n   **done**") == [
        "1. So",
        "   $$",
        "   a",
        "   - b",
        "   $$",
        "   done",
    ]


def test_ordinary_blocks_still_work():
    text = "## C#\n> quoted\n> 1. step\n\n* * *\n* a\n* b\n\n~~~\ncode\n~~~"
    assert rows(text, 8) == ["C#", "", "▎ quoted", "▎ 1. ste", "▎    p", "", "────────", "", "• a", "• b", "", " code"]


NAMES = ["a", "x", "src", "test", "build", "main", "cache", "my_file", "v2", "Data"]
ENDINGS = ["py", "pyc", "tmp", "d.ts", "log"]
WORDS = ["see", "the", "file", "and then", "or", "use", "before", "請看"]
TEMPLATES = [
    "{0}/__init__.{e}", "{0}/__{1}__/{2}.{e}", "~/{0}/_{1}_/{2}", "./_{0}/{1}_.{e}", "https://a.test/{0}/__{1}__.{e}",
    r"D:\{0}\_{1}\.{2}", r"\\{0}\{1}$\[{2}]", r"C:\{0}\*.{e}", r"..\{0}\({1})\#{2}", "app/[{0}]/({1})/{2}.{e}",
    "*.{e}", "{0}/**/*.{e}", "**/*.{e}", "**/{0}/**", "{0}_*.{e}", "*_{0}.{e}", "*.{0}.*", "{0}/*/{1}/*", "*{0}*.{e}",
    "{0}/**", "*.*", "**/_{0}_*", "*-{0}-*", "{0}/*",
    "__init__", "__{0}_{1}__", "_{0}", "__{0}", "{0}_", "{0}_{1}_{2}", "_{0}_{1}_", "self.__{0}__", "{0}.__doc__",
    "*args", "**kwargs", "char*", "void**", "{0}[{1}]({2})", "Map<{0}::{1}>", "&{0};", "&amp;",
    "2*3*4", "{0}*{1}*{2}", "{0}**2", "2**{0}**3", "{0} * {1} * {2}", "({0}+1)*({1}+2)", "{0}^*", "{0}_{{i}}*{1}_{{j}}",
    "$x^{{*}} + {0}^{{*}}$", r"\({0}\,{1}\)", r"$\{{{0}\}} *{1}* \_$", r"\[{0}_1 * {1}_2\]", "$${0}_1 *{1}*$$",
    "{0}~~{1}",
]  # fmt: skip
PLACES = ["{}", "- {}", "3. {}", "> {}", "## {}", "| h |\n|---|\n| {} |"]


def technical_text(chance):
    text = chance.choice(TEMPLATES).format(*chance.choices(NAMES, k=3), e=chance.choice(ENDINGS))
    return chance.choice(["{}", "{}", "{}", "{},", "{}.", "({})", '"{}"']).format(text)


def sentence(chance):
    """Return prose with technical text and real emphasis in it, as it is sent and as it should be shown."""
    sent = ["Now"]
    shown = ["Now"]
    for _ in range(chance.randint(2, 8)):
        words = [technical_text(chance), chance.choice(WORDS)]
        sent += words
        shown += words
        if chance.random() < 0.3:
            sent.append(chance.choice(["**{}**", "*{}*", "`{}`"]).format("really"))
            shown.append("really")
    return " ".join(sent), " ".join(shown)


@pytest.mark.parametrize("seed", range(40))
def test_technical_text_in_prose_comes_out_whole_in_any_chunking(seed):
    chance = random.Random(seed)
    sentences = [sentence(chance) for _ in range(6)]
    text = "\n\n".join(chance.choice(PLACES).format(sent) for sent, _ in sentences)
    growing = Document(1000, INK)
    end = 0
    while end < len(text):
        end += chance.choice([1, 3, 11, 70])
        lines = growing.update(text[:end])
    screen = "\n".join(line.text for line in lines)
    for _, shown in sentences:
        assert shown in screen


async def test_raw_shows_replies_as_they_were_sent_until_it_is_typed_again():
    async with chat("## Plan\n- **one** `two`", "*later*") as ui:
        await ui.turn("go")
        await ui.see("● Plan", "• one two")
        await ui.say("/raw")
        await ui.see("● ## Plan", "- **one** `two`")
        await ui.turn("more")
        await ui.see("● *later*")
        await ui.say("/raw")
        await ui.see("• one two", "● later")


async def test_raw_acts_on_both_sides_of_a_comparison():
    async with side_by_side(ScriptedClient("**left**"), ScriptedClient("**right**"), (120, 30)) as ui:
        await ui.say("go")
        await ui.see("● left", "● right")
        await ui.say("/raw")
        await ui.see("● **left**", "● **right**")
