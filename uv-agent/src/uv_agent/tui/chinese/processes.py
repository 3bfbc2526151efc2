"""Background processes."""

WORDS = {
    "List the background processes, or stop one": "后台进程；可停止其中一个",
    "No script has started a background process.": "还没有脚本启动过后台进程。",
    "Background processes": "后台进程",
    "{} process": "{} 个进程",
    "{} processes": "{} 个进程",
    "↑↓ move · enter all output": "↑↓ 移动 · enter 全部输出",
    "esc close": "esc 关闭",
    "ctrl+x again to stop": "再按 ctrl+x 即停止",
    "outside the sandbox": "沙箱之外",
    "stopping": "停止中",
    "No output.": "没有输出。",
    "… more above · enter shows it": "… 上方还有内容 · 按 enter 查看",
    "state": "状态",
    "Output": "输出",
    "Stopped the background processes: {}": "已停止后台进程：{}",
}
