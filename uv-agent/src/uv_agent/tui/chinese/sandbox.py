"""The sandbox."""

WORDS = {
    "Show or change where scripts may write": "查看或更改脚本可以写入的位置",
    "The agent runs Python scripts here. /sandbox shows where they may write.": (
        "智能体在此运行 Python 脚本。/sandbox 可查看脚本能写入的位置。"
    ),
    # The status line
    "sandbox": "沙箱",
    "workspace sandbox": "工作区沙箱",
    "read-only sandbox": "只读沙箱",
    "(partial)": "（部分）",
    "no sandbox": "无沙箱",
    "offline": "离线",
    # /sandbox
    "Sandbox": "沙箱",
    "change": "更改",
    "Scripts write only to this folder and a temp folder.": "脚本只能写入此文件夹和一个临时文件夹。",
    "Scripts write only to a temp folder.": "脚本只能写入一个临时文件夹。",
    "Scripts write wherever you can.": "你能写入的位置，脚本都能写入。",
    "What is running now keeps the sandbox that it started in.": "正在运行的内容仍使用启动时的沙箱。",
    "mode": "模式",
    "writes to": "可写入",
    "but not to": "不可写入",
    "anywhere that you can": "你能写入的所有位置",
    "a temp folder, which is removed when you quit": "一个临时文件夹，退出时删除",
    "network": "网络",
    "enforced by": "实现方式",
    "namespaces": "命名空间",
    "namespaces and Landlock": "命名空间和 Landlock",
    "Landlock alone, since namespaces are blocked here": "仅 Landlock，因为此处禁用了命名空间",
    "Not guarded": "未防护",
    "A script can read your files, apart from uv-agent's keys.": "脚本可以读取你的文件，uv-agent 的密钥除外。",
    "What it writes in this folder is not confined when you run it yourself.": (
        "脚本写入此文件夹的内容，在你自己运行时不受沙箱限制。"
    ),
    "A script can change .git, .uv-agent and .agents, and read keys that are kept there.": (
        "脚本可以修改 .git、.uv-agent 和 .agents，并读取其中保存的密钥。"
    ),
    "A script can change the mode and the times of any file of yours.": "脚本可以修改你任何文件的权限和时间戳。",
    "With the network off, a script cannot reach its own servers either.": "断网时，脚本也无法连接自己的服务器。",
    "A script can stop your other programs.": "脚本可以终止你的其他程序。",
    "A script can reach other programs through their Unix sockets.": "脚本可以通过 Unix 套接字连接其他程序。",
    "A script can write to your home folder, and so to files that your shell runs.": (
        "脚本可以写入你的主目录，因而也能修改 shell 会运行的文件。"
    ),
    "A script can change uv-agent itself, which loads code from a folder that it can write to.": (
        "uv-agent 会从脚本可写入的文件夹加载代码，因此脚本可以修改 uv-agent 本身。"
    ),
}
