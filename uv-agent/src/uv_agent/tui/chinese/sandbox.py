"""The sandbox."""

WORDS = {
    "Where scripts may write": "脚本可以写入的位置",
}
