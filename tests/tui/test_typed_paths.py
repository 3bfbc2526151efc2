import random
from pathlib import Path

from gentui.tui.chat.typed_paths import as_typed, completions, dropped_files, mentioned_files, typed_files


def test_only_a_path_to_a_file_is_a_mention():
    for name in ("a.png", "example.com", "app.route", "dataclass", "b c.txt"):
        Path(name).write_text("x")
    cases = {
        'see @a.png, (@./dataclass) and 看@"b c.txt"': ["a.png", "./dataclass", "b c.txt"],
        "bob@example.com or josé@example.com": [],
        "@dataclass\nclass A: ...\n@app.route('/')\ndef a(): ...": [],
        "```\n@app.route\n``` `@a.png` @missing.png @. @\0.a": [],
    }
    assert {text: mentioned_files(text) for text in cases} == cases


def test_a_drop_is_read_as_each_terminal_writes_it():
    file = Path("it's a.png").resolve()
    other = Path("b.png").resolve()
    file.write_text("x")
    other.write_text("x")
    escaped = str(file).replace(" ", "\\ ").replace("'", "\\'")
    for text in (str(file), f'"{file}" ', f"{escaped} ", f"{file.as_uri()}\r\n"):
        assert dropped_files(text) == [str(file)]
    assert dropped_files(f"{escaped} {other}") == dropped_files(f"{file}\n{other}") == [str(file), str(other)]
    for text in ("", "b.png", f"open {other}", str(file.parent), f"{other}.gone"):
        assert dropped_files(text) == []


def test_each_completion_is_read_back_as_its_file():
    rng = random.Random(5)
    for _ in range(150):
        Path("".join(["f", *rng.choices("ab .,'()@#é`\\", k=rng.randint(0, 5))])).write_text("x")
    paths = completions("F")
    assert len(paths) > 50
    for path in paths:
        assert [Path(found) for found in mentioned_files(f"see @{as_typed(path)}now")] == [Path(path)]
        assert [Path(found) for found in typed_files(as_typed(path))] == [Path(path)]
