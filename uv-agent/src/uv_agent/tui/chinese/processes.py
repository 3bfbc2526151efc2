"""Background processes."""

WORDS = {
    "The background processes; stop one": "后台进程；可停止其中一个",
}
