"""What the engine says of a script: why it was not run, and what undo cannot do about it."""

from uv_agent.tui.chinese import undo

_ALSO_SAID_BY_UNDO = (
    "too large",
    "past the limit for ignored files",
    "cannot be read",
    "a pipe, socket or device",
    "dependencies or a build",
    "too many files",
    "a git repository",
    "What is staged in git has changed",
    "A script ran with no snapshot, so its changes are not known",
    "There is more, which is not listed",
)

SENTENCES = {
    # Not run
    "Not run: the user rejected this script.{}": "未运行：你拒绝了此脚本。{:maybe}",
    "Their reason: {}": "理由：{}",
    "Ask what they want instead.": "模型会询问你希望改做什么。",
    "Not run: the user edited this call, and the edit is not valid. {}": "未运行：你修改了此调用，但修改无效。{:maybe}",
    "Not run: the user moved on without approving it.": "未运行：你没有批准它就继续了。",
    "Not run: it needs approval, which a nested agent cannot ask for.": "未运行：它需要批准，而子智能体无法请求批准。",
    "Not run: the turn ended first.": "未运行：本轮已先行结束。",
    "Not run: the reply broke off.": "未运行：回复中途断开。",
    "Not run: the reply was cut short.": "未运行：回复被中断。",
    "Not run: the reply did not end by asking for it ({}).": "未运行：回复结束时并未要求运行它（{:maybe}）。",
    "Not run: your reply was cut off at the output limit. Send it again in shorter scripts, one at a time.": (
        "未运行：回复因达到输出上限而被截断。已要求模型改用更短的脚本逐个发送。"
    ),
    "uv-agent ended before this call had a result. The script may have run in part.": (
        "此调用得到结果之前 uv-agent 就已退出。脚本可能已运行了一部分。"
    ),
    "The script did not run, because uv could not build its environment:": "脚本未运行，因为 uv 无法构建它的环境：",
    "uv built no environment. uv_args takes only options of `uv run`, such as --python 3.12.": (
        "uv 没有构建环境。uv_args 只接受 `uv run` 的选项，例如 --python 3.12。"
    ),
    "An edit cannot add unsandboxed.": "修改时不能添加 unsandboxed。",
    # The sandbox
    "Not run: the sandbox's temp folder cannot be made ({}).": "未运行：无法创建沙箱的临时文件夹（{}）。",
    "The sandbox cannot start here ({}), so each script waits for approval.": (
        "此处无法使用沙箱（{:maybe}），因此每个脚本都会等待批准。"
    ),
    "The sandbox cannot start here ({}), so scripts run with all your rights.": (
        "此处无法使用沙箱（{:maybe}），因此脚本将以你的全部权限运行。"
    ),
    "the sandbox needs Linux": "沙箱需要 Linux",
    "the launcher was killed": "启动器被终止",
    "the kernel has no Landlock of version {} or later": "内核没有 {:number} 或更高版本的 Landlock",
    "the network cannot be switched off on {}": "无法在 {:word} 上关闭网络",
    "{} has been moved, or replaced by a link": "{} 已被移动，或被替换为链接",
    "Scripts cannot write to {}, which is in runner.writable_roots. Create it, and give its real path.": (
        "脚本无法写入 runner.writable_roots 中的 {}。请创建该文件夹，并使用它的真实路径。"
    ),
    "This machine blocks user namespaces, so the sandbox is weaker: it uses only Landlock.": (
        "此处禁用了命名空间，因此沙箱仅使用 Landlock，防护较弱。"
    ),
    # The model's mistakes
    "There is no tool named {}. The only tool is run_python.": "没有名为 {} 的工具。唯一的工具是 run_python。",
    "The code or an argument holds a NUL or half of a surrogate pair. Write it as an escape.": (
        "代码或参数中含有 NUL 或不完整的代理对。应写成转义形式。"
    ),
    "{} ran {}, not {}. Pass one of the two ids.": "{} 运行的是 {}，而不是 {}。只应传入其中一个 id。",
    "Pass code, script_id or run_id.": "应传入 code、script_id 或 run_id。",
    "The arguments are not valid JSON ({}). If they were cut off, send a shorter script.": (
        "参数不是有效的 JSON（{}）。如果是被截断了，应发送更短的脚本。"
    ),
    'The arguments must be an object, like {"code": "print(1)"}.': '参数必须是对象，例如 {"code": "print(1)"}。',
    "{}. run_python takes {}.": "{:maybe}。run_python 接受 {}。",
    "{}: Input should be a list of strings": "{:word}：应为字符串列表",
    "The `# /// script` block is not valid TOML: {}": "`# /// script` 块不是有效的 TOML：{}",
    "In the `# /// script` block, dependencies must be a list of strings.": (
        "`# /// script` 块中的 dependencies 必须是字符串列表。"
    ),
    "The `# /// script` block must hold only comment lines, and end with a line of `# ///`.": (
        "`# /// script` 块只能包含注释行，并以一行 `# ///` 结尾。"
    ),
    "No saved script has the id {}. Old ones are dropped: pass its run_id, or the code.": (
        "没有 id 为 {} 的已保存脚本。旧脚本会被清除：应传入它的 run_id 或代码。"
    ),
    "No run has the id {}. If its log has been pruned, pass the code.": "没有 id 为 {} 的运行。它的日志可能已被清理。",
    "No run has the id {}.": "没有 id 为 {} 的运行。",
    "Several runs have ids that start with {}. Pass the code.": "有多次运行的 id 以 {} 开头。应传入代码。",
    # Undo
    "Undo is off": "撤销已关闭",
    "git cannot be run ({}).": "无法运行 git（{}）。",
    "Install git, and start uv-agent again.": "请安装 git，然后重新启动 uv-agent。",
    "git failed in {}: {}": "git 在 {} 中失败：{}",
    "git cannot be run (there is none on PATH, outside the workspace).": "无法运行 git（工作区之外的 PATH 中没有它）。",
    "git {} takes over {} s in this folder.": "git {} 在此文件夹中耗时超过 {:number} 秒。",
    "git could not tell which files are ignored.": "git 无法判断哪些文件被忽略。",
    "Check this folder's .gitignore files.": "请检查此文件夹中的 .gitignore 文件。",
    "That turn's snapshot was pruned or lost": "该轮的快照已被清理或丢失",
    "Undo is off. Cannot keep a snapshot in {}: {}": "撤销已关闭。无法将快照保存到 {}：{}",
    "It is not a regular file": "它不是普通文件",
    "It is not a path within the workspace": "它不是工作区内的路径",
    "A link or a file stands where its folder was": "它的文件夹已被链接或文件取代",
    "A pipe, socket or device stands in its place": "它的位置上现在是管道、套接字或设备",
    "A folder with other files stands there": "它的位置上现在是含有其他文件的文件夹",
    "The thread has changed since the preview": "会话已有新的进展",
    "Nothing was changed.": "没有做任何改动。",
    "Run /{} again.": "请再次运行 /{}。",
    "Start uv-agent in a smaller folder, or list the bulk in .gitignore.": (
        "请在较小的文件夹中启动 uv-agent，或将大量文件列入 .gitignore。"
    ),
    "Cannot keep a snapshot in {}: {}": "无法将快照保存到 {}：{}",
    "Listing this folder takes over {} s.": "列出此文件夹的内容需要超过 {} 秒。",
    "This folder has over {} files that are not ignored.": "此文件夹中未被忽略的文件超过 {} 个。",
    "This folder has over {} MB of files that are not ignored.": "此文件夹中未被忽略的文件超过 {} MB。",
    "Undo leaves out {}, which is larger than {} MB.": "撤销不包含 {}，因为它大于 {} MB。",
    # What the model was told of an undo or a redo, which a reopened thread shows
    'The user {} the file changes of the turn "{}".': "你{:ours}“{}”这一轮的文件改动。",
    'The user {} only part of the file changes of the turn "{}".': "你只{:ours}“{}”这一轮的部分文件改动。",
    "undid": "撤销了",
    "redid": "重做了",
    "These are as they were before it: {}.": "以下文件已恢复到该轮之前：{}。",
    "These are as they were after it: {}.": "以下文件已恢复到该轮之后：{}。",
    "These were left as they are: {}.": "以下文件保持原样：{}。",
    "This could not be put back: {}.": "以下内容无法恢复：{:maybe}。",
    "{} was created ({})": "新建了 {:word}（{:ours}）",
    "{} was deleted ({})": "删除了 {:word}（{:ours}）",
    "{} was changed ({})": "改动了 {:word}（{:ours}）",
    "git's {} was created, at {}": "git 的 {:word} 是新建的，位于 {:word}",
    "git's {} was deleted; it was at {}": "git 的 {:word} 已被删除，原先位于 {:word}",
    "git's {} moved from {} to {}": "git 的 {:word} 从 {:word} 移到了 {:word}",
    **{english: undo.WORDS[english] for english in _ALSO_SAID_BY_UNDO},
}
