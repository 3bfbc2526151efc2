"""Notices and errors from gentui's widgets and from core."""

SENTENCES = {
    # Durations and counts
    "{}ms": "{:number} 毫秒",
    "{}s": "{:number} 秒",
    "{}m {}s": "{:number} 分 {:number} 秒",
    "{}h {}m": "{:number} 小时 {:number} 分",
    "{} character": "{:number} 个字符",
    "{} characters": "{:number} 个字符",
    "{} event": "{:number} 个事件",
    "{} events": "{:number} 个事件",
    "{} line": "{:number} 行",
    "{} lines": "{:number} 行",
    "{} more problem": "另有 {:number} 个问题",
    "{} more problems": "另有 {:number} 个问题",
    # The app
    "Something went wrong": "出错了",
    "Only web and mail links are opened: {}": "只能打开网页和邮件链接：{}",
    "There is no theme {}": "没有名为 {} 的主题",
    "Did you mean {}?": "你是指 {:word} 吗？",
    "/theme lists them.": "/theme 会列出全部主题。",
    "The app needs a terminal": "应用需要终端",
    "Gentui could not go on.": "应用无法继续运行。",
    # Cards
    "the start": "开头",
    "the end": "末尾",
    "… {} of {} · click or enter to expand": "… 共 {1:ours}，仅显示{0:ours} · 点击或按 enter 展开",
    "… the end of {} · click or enter to expand": "… 共 {:ours}，仅显示末尾 · 点击或按 enter 展开",
    "Shown as a plain card: {}": "以普通卡片显示：{}",
    "Shown as a plain card: {}.": "以普通卡片显示：{}。",
    "Shown as a plain card: {} raised {}: {}": "以普通卡片显示：{} 引发了 {}：{}",
    "The widget {} failed": "组件 {:word} 出错",
    "{} failed, and was removed": "{:word} 出错，已被移除",
    "not sent": "未发送",
    "not sent · /retry sends it": "未发送",
    "sent again": "已重新发送",
    "replaced": "已被替换",
    "replaced by a retry": "已被重试替换",
    "the backend left this out of its history": "不在后端的历史记录中",
    # Files
    "No preview: {}.": "无法预览：{:maybe}。",
    "Pillow cannot be imported": "无法导入 Pillow",
    "the data is not valid base64": "数据不是有效的 base64",
    "the image is too large": "图片过大",
    "the image cannot be read": "无法读取图片",
    "{} is not in the conversation": "{} 不在对话中",
    "It is at {}, and is not fetched.": "它位于 {}，不会被获取。",
    "{} is damaged": "{:word} 已损坏",
    "Its data is not valid base64.": "它的数据不是有效的 base64。",
    "Cannot save {} in {}": "无法将 {} 保存到 {}",
    # Surfaces
    "agent's surface": "智能体的界面",
    "The agent removed the surface {}.": "智能体移除了界面 {}。",
    "It cannot be drawn: {}": "无法绘制：{}",
    "… {}, which gentui check lists": "… {:ours}，可用 gentui check 列出",
    "The agent removed the field that you were in. Esc goes to the prompt.": (
        "智能体移除了你所在的输入框。按 Esc 返回输入区。"
    ),
    "This surface was replaced by a retry": "此界面已被重试替换",
    "The widget for {} failed": "{} 的组件出错",
    "{} was not sent": "{} 未发送",
    "Press it again.": "请再按一次。",
    # Questions
    "The backend did not take the last answer, or the connection broke before it could confirm it.": (
        "上一个回答未被接受，或在确认之前连接已中断。"
    ),
    "Expired at {}.": "已于 {:word} 过期。",
    "Expires at {}.": "将于 {:word} 过期。",
    "There is no Cancel, since this backend would go ahead on a cancel. Dismiss sends nothing.": (
        "此后端在取消时仍会继续。“放弃”不会发送任何内容。"
    ),
    "The backend has blocked this command.": "后端已阻止此命令。",
    "The arguments must be a JSON object": "参数必须是 JSON 对象",
    "in JSON, a word needs double quotes around it": "在 JSON 中，单词要用双引号括起来",
    "not JSON: {} at line {}, column {}": "不是 JSON：第 {1} 行第 {2} 列，{0}",
    "JSON has no {}": "JSON 中没有 {:word}",
    "That question has already been answered": "该问题已经回答过了",
    "That answer has already been sent": "该回答已经发送",
    # The conversation
    "The agent failed": "智能体运行失败",
    "The agent is still working": "智能体仍在工作",
    "Wait for it, or stop it.": "请等待，或将其停止。",
    "The agent is waiting for your answer": "智能体正在等待你的回答",
    "Answer it first, or start a new thread.": "请先回答，或开始新会话。",
    "That is already on its way to the agent": "该内容已在发送给智能体的途中",
    "The message could not be sent": "消息无法发送",
    "The run failed with {}": "运行因 {:word} 而失败",
    "The traceback is in the app's inspector, or in a recording (--record).": (
        "调用栈可在 gentui 的检查器或录制文件（--record）中查看。"
    ),
    "A span is missing from the trace, since its report cannot be read: {}": (
        "追踪中缺少一条记录，因为无法读取其报告：{}"
    ),
    "The run finished without a reply.": "运行已结束，但没有回复。",
    "The backend cancelled the run.": "后端取消了此次运行。",
    "The stream was cut short": "事件流被中断",
    "It ended after {}, with no RUN_FINISHED or RUN_ERROR.": "它在 {:ours}后结束，没有 RUN_FINISHED 或 RUN_ERROR。",
    "The backend may have crashed. See its log.": "后端可能已崩溃。请查看其日志。",
    "Skipped {}, which Gentui could not read: {}": "已跳过无法读取的 {}：{}",
    "Gentui could not read how the run ended": "无法读取此次运行的结束方式",
    "Send the next message.": "请发送下一条消息。",
}
