"""What users name in their settings for pytest: the flags, and the warning that they may filter."""

FLAGS_WITH_A_VALUE = {
    "target": ("TARGET", "what to test, in place of the suites' own targets"),
    "judge": ("TARGET", "the judge, in place of the suites' own, such as openai://MODEL"),
    "repeat": ("N", "run each test N times"),
    "pass-rate": ("PERCENT", "how many of a test's repeats must pass (default: 100)"),
    "max-seconds": ("N", "the limit for a turn that sets none, and for a judge (default: 600)"),
    "recordings": ("FOLDER", "where failed tests are recorded (default: the state folder)"),
    "config": ("FILE", "read FILE in place of ./gentui.toml"),
}
"""Each is a flag of `gentui test`, which gets `gentui-` before its name."""


class GentuiWarning(UserWarning):
    """A test has passed, but something in it went wrong, such as a tool."""
