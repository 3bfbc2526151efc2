"""What the engine says of a turn: the provider's failures, retries, endings, compaction and stored threads."""

FOLLOWED_BY_THE_PROVIDER = (
    "HTTP {} from {}",
    "{} reported an error",
    "{} sent a reply that is not in the {} format",
    "The conversation does not fit the model's context",
)
"""The lines under each of these, but for the fix, are the provider's own."""

SENTENCES = {
    # A title with its detail, and a list
    "{}: {}": "{:ours}：{}",
    "{}; {}": "{:ours}；{:ours}",
    # Failures of a request
    "HTTP {} from {}": "HTTP {}，来自 {}",
    "HTTP {} from the proxy {} ({})": "HTTP {}，来自代理服务器 {:word}（{:word}）",
    "{} reported an error": "{:word} 报告了错误",
    "Cannot connect to {}": "无法连接到 {:word}",
    "{} was silent for {} s": "{} 已有 {:number} 秒没有响应",
    "The connection to {} broke": "与 {} 的连接已中断",
    "The reply from {} broke off": "来自 {} 的回复中途断开",
    "{} sent a reply that is not in the {} format": "{} 发来的回复不符合 {} 格式",
    "{} sent too much at once": "{:word} 一次发送的内容过多",
    "The conversation does not fit the model's context": "对话超出了模型的上下文",
    "{} (tried {} times)": "{:ours}（已尝试 {:number} 次）",
    "{}. Retry {} of {} in {} s.": "{0:ours}。{3:number} 秒后进行第 {1:number}/{2:number} 次重试。",
    "It asks for a wait of {} s.": "对方要求等待 {:number} 秒。",
    "Try again later.": "请稍后再试。",
    "Check the account's plan and credit.": "请检查账户的套餐和余额。",
    "Try again. If it always does, check that it serves the {} API.": "请重试。如果总是如此，请确认它提供 {} API。",
    "The provider's safety policy stopped this request. Change the message, or start a new thread.": (
        "提供方的安全策略阻止了此请求。请修改消息，或开始新会话。"
    ),
    "Start the server, or check providers.{}.base_url and your network.": (
        "请启动服务器，或检查 providers.{}.base_url 和你的网络。"
    ),
    "Try again, or raise providers.{}.timeout_s.": "请重试，或调大 providers.{}.timeout_s。",
    "Check providers.{}.api_key, or the variable that api_key_env names.": (
        "请检查 providers.{}.api_key，或 api_key_env 指定的变量。"
    ),
    "Check providers.{}.base_url, the model's name, and that it serves the {} API.": (
        "请检查 providers.{}.base_url 和模型名称，并确认它提供 {} API。"
    ),
    "Check providers.{}.base_url and the model's api.": "请检查 providers.{}.base_url 和模型的 api。",
    "Set the model's context_window_tokens to its real size, or start a new thread.": (
        "请将模型的 context_window_tokens 设为实际大小，或开始新会话。"
    ),
    'If this model takes no images, set "supports_images": false on it.': (
        '如果此模型不接受图片，请为它设置 "supports_images": false。'
    ),
    "Check the model's params in the config. A param set to null is left out of the request.": (
        "请检查配置中该模型的 params。设为 null 的参数不会随请求发送。"
    ),
    # Proxies and certificates
    "the proxy {} ({})": "代理服务器 {:word}（{:word}）",
    "Cannot connect to the proxy {} ({})": "无法连接到代理服务器 {:word}（{:word}）",
    "No way through {}": "无法通过{:ours}",
    "This came from {}. Put your user and password in {}.": "此响应来自{:ours}。请将用户名和密码写入 {}。",
    "This may have come from {}, and not from the backend. {}": "此响应可能来自{:ours}，而非提供方。{:ours}",
    "The request went through {}, which may be at fault.": "请求经过了{:ours}，问题可能出在那里。",
    "Check {}, or add the backend's host to NO_PROXY.": "请检查 {}，或将提供方的主机加入 NO_PROXY。",
    "It does not answer as a SOCKS 5 proxy: {}": "它的响应不符合 SOCKS 5 协议：{}",
    "Connection refused: nothing is listening there.": "连接被拒绝：该地址没有程序在监听。",
    "{} is not a proxy that can be used": "{:word} 不是可用的代理服务器",
    "Write it like http://proxy:3128 or socks5://proxy:1080, or unset it.": (
        "请写成 http://proxy:3128 或 socks5://proxy:1080 的形式，或取消该设置。"
    ),
    "Cannot read the certificates in {} ({})": "无法读取 {} 中的证书（{}）",
    "Point {} at certificates in PEM form, or unset it.": "请让 {} 指向 PEM 格式的证书，或取消该设置。",
    # Endings
    "The reply was cut short ({}).": "回复被中断（{:maybe}）。",
    "stopped": "已停止",
    "error": "出错",
    "no stop reason": "未给出结束原因",
    "{} Its script was not run, and the model is asked for a shorter one.": (
        "{:ours}其脚本未运行，已要求模型改写得更短。"
    ),
    "Its script was not run.": "其脚本未运行。",
    "Send it again, or try another level.": "请重新发送，或换一个级别。",
    "The model refused": "模型拒绝了请求",
    "The provider's filter stopped the reply ({})": "提供方的过滤器中止了回复（{}）",
    "Put the request in other words, try another level, or start a new thread.": (
        "请换一种说法、换一个级别，或开始新会话。"
    ),
    "The reply was cut off at the output limit ({})": "回复因达到输出上限而被截断（{}）",
    "The limit includes thinking, which took all of it.": "该上限包含思考，而思考已将其用尽。",
    "Raise {} in the model's params, lower its effort, or ask for less at once.": (
        "请调大模型 params 中的 {:maybe}、降低其推理强度，或一次少要求一些。"
    ),
    "max_tokens (or max_completion_tokens)": "max_tokens（或 max_completion_tokens）",
    "The reply was cut off at the end of the model's context ({})": "回复因模型的上下文已满而被截断（{}）",
    "The provider kept pausing the reply ({})": "提供方反复暂停回复（{}）",
    'Say "continue" to go on.': "说“继续”即可接着进行。",
    "The reply has a call, but did not end by asking for it to be run ({})": (
        "回复中有调用，但结束时并未要求运行它（{}）"
    ),
    "{} did not finish the reply ({})": "{} 没有完成回复（{:maybe}）",
    "The model gave an empty reply": "模型给出了空回复",
    "The model ended the turn without a reply.": "模型没有说任何话就结束了本轮。",
    "Stopped after {} in one turn": "本轮已进行 {:ours}，因此停止",
    "{} step": "{:number} 步",
    "{} steps": "{:number} 步",
    'Say "continue" to go on, or raise runtime.max_agent_rounds.': (
        "说“继续”即可接着进行，或调大 runtime.max_agent_rounds。"
    ),
    # What a model is not sent
    "Left out of what this model is sent: {}. The thread on disk is whole.": (
        "发送给此模型的内容中省略了：{:maybe}。磁盘上的会话是完整的。"
    ),
    "{} The provider said: {}": "{:ours}提供方的说法：{}",
    "{} image ({})": "{:number} 张图片（{}）",
    "{} images ({})": "{:number} 张图片（{}）",
    "some of its earlier reasoning": "它较早的部分推理",
    "the middle of {} ({} characters are kept)": "{:ours}的中间部分（保留 {:number} 个字符）",
    "{} long text": "{:number} 段长文本",
    "{} long texts": "{:number} 段长文本",
    "the latest messages or results that were refused": "最近被拒绝的消息或结果",
    "The model does not get the image {}: {}": "模型不会收到图片 {}：{:maybe}",
    "the stored copy is gone.": "保存的副本已不存在。",
    "the stored copy {}": "保存的副本{:ours}",
    "has more than {} million pixels. Shrink or crop it first.": "超过 {:number} 百万像素。请先缩小或裁剪。",
    "is not a PNG, JPEG, GIF or WebP image, or is damaged. Convert it first.": (
        "不是 PNG、JPEG、GIF 或 WebP 图片，或已损坏。请先转换。"
    ),
    "is damaged ({}). Write it again.": "已损坏（{}）。请重新写入。",
    "Only the message's text was used. To show an image, give its path.": (
        "只使用了消息中的文本。若要展示图片，请给出其路径。"
    ),
    # Compaction
    "Summarising earlier messages ({}).": "正在将较早的消息压缩为摘要（{:maybe}）。",
    "{} of {} tokens used": "已用 {:number} / {:number} token",
    "the provider says that the context is full": "提供方表示上下文已满",
    "Carrying on without a summary. {}": "未能生成摘要，将照常继续。{:maybe}",
    "The model gave an empty summary": "模型给出了空摘要",
    "Earlier messages were summarised to free up context. The whole thread is still on disk.": (
        "为腾出上下文，较早的消息已压缩为摘要。完整的会话仍保存在磁盘上。"
    ),
    # Levels and cost
    "This thread was on {}, which the config no longer has": "此会话原先使用 {}，但配置中已没有它",
    "This thread was on {}, but that level now uses another provider": "此会话原先使用 {}，但该级别已改用另一个提供方",
    "Nothing was sent, since it would go to {}.": "没有发送任何内容，因为它会被发往 {}。",
    "Choose a level with --level or /level: {}.": "请用 --level 或 /level 选择级别：{}。",
    "The config has changed. This thread was on {}, and goes on with {}.": "配置已更改。此会话原先使用 {}，现改用 {}。",
    "Stopped at {} in one turn": "本轮费用已达 {}，因此停止",
    'Say "continue" to go on, or raise runtime.max_cost.': "说“继续”即可接着进行，或调大 runtime.max_cost。",
    "Stopped, since the cost of this turn is unknown": "本轮费用未知，因此停止",
    "The provider gave no token counts, which runtime.max_cost needs.": (
        "提供方没有给出 token 数，而 runtime.max_cost 需要它。"
    ),
    'Say "continue" to go on, or remove runtime.max_cost.': "说“继续”即可接着进行，或删除 runtime.max_cost。",
    "No price is known for {}, and runtime.max_cost needs one": "{} 的价格未知，而 runtime.max_cost 需要它",
    "Give that model a price in the config, in US dollars for a million tokens: "
    '"price": {"input": 3, "output": 15}. For a local model, write 0.': (
        '请在配置中为该模型写上每百万 token 的美元价格："price": {"input": 3, "output": 15}。本地模型请写 0。'
    ),
    # Requests and stored threads
    "This folder has no thread to continue": "此文件夹中没有可继续的会话",
    "Leave out --continue to start one.": "去掉 --continue 即可开始新会话。",
    "{} threads begin with {}": "有 {:number} 个会话以 {} 开头",
    "and {} more": "另有 {:number} 个",
    "Give more of the id.": "请给出更长的 id。",
    "Agents nest at most {} deep": "智能体最多嵌套 {:number} 层",
    "A nested agent uses {}, which is another provider.": "子智能体使用 {}，这是另一个提供方。",
    "The nested agent ran out of time (timeout_s={}).": "子智能体运行超时（timeout_s={}）。",
    "The request holds no message": "请求中没有消息",
    "Send a user message with some text.": "请发送一条带文本的消息。",
    "That message has been answered already.": "该消息已经回答过了。",
    "This thread is not waiting for that answer": "此会话中没有这个待回答的问题",
    "Nothing was run.": "没有运行任何内容。",
    "Send a new message.": "请发送一条新消息。",
    "Cannot keep the thread in {}": "无法将会话保存到 {}",
    "Check the disk and the folder's permissions, or set UV_AGENT_HOME to another folder.": (
        "请检查磁盘和文件夹权限，或将 UV_AGENT_HOME 设为其他文件夹。"
    ),
    "Skipped {} of {}, as a crash can leave. The rest is whole.": (
        "已跳过 {1} 中 {0:ours}，这可能是崩溃留下的。其余内容完整。"
    ),
    "{} unreadable line": "{:number} 行无法读取的内容",
    "{} unreadable lines": "{:number} 行无法读取的内容",
    "No thread {} in this folder": "此文件夹中没有会话 {}",
    "The latest here: {}.": "此处最近的会话：{}。",
    "A thread belongs to the folder it began in.": "会话属于它开始时所在的文件夹。",
    "Thread {} is busy": "会话 {} 正忙",
    "Another uv-agent is running a turn in it.": "另一个 uv-agent 正在其中运行一轮对话。",
    "Wait for that turn to end, stop it, or start a new thread.": "请等待该轮结束、将其停止，或开始新会话。",
    "{} has format version {}": "{} 的格式版本是 {}",
    "Open it with a newer uv-agent.": "请用更新的 uv-agent 打开它。",
    "{} is not a thread that this uv-agent wrote": "{} 不是此 uv-agent 写入的会话",
    "Its first line is no thread header.": "它的第一行不是会话头。",
}
