"""What can be wrong with the config, a folder's trust, the rules and the MCP servers."""

SENTENCES = {
    # Files
    "Cannot read {}": "无法读取 {}",
    "Cannot write {}": "无法写入 {}",
    "Check the path and its permissions.": "请检查路径及其权限。",
    "{} is not a folder": "{} 不是文件夹",
    "{} is not UTF-8": "{} 不是 UTF-8 编码",
    "Save it again as UTF-8.": "请以 UTF-8 编码重新保存。",
    "{} is not valid JSON": "{} 不是有效的 JSON",
    "JSON needs straight double quotes, and allows no comments or trailing commas.": (
        "JSON 须使用半角双引号，且不允许注释或末尾的逗号。"
    ),
    "{} must hold one JSON object": "{} 的内容必须是一个 JSON 对象",
    'Start it like {"providers": {...}}.': '请以 {"providers": {...}} 的形式开头。',
    # Trust
    "This folder is not trusted": "此文件夹未受信任",
    "These settings in {} can run code or send your key somewhere:": (
        "{} 中的这些设置可能运行代码或将你的密钥发往别处："
    ),
    "Read that file. Then run `uv-agent trust` here, or pass --trust for one command.": (
        "请先阅读该文件，然后在此运行 `uv-agent trust`，或为单条命令加上 --trust。"
    ),
    "Trust this folder? [y/N]": "信任此文件夹吗？[y/N]",
    "Make it writable, or pass --trust.": "请使其可写，或加上 --trust。",
    'With no terminal, use: uv-agent ask "PROMPT"': '没有终端时，请使用：uv-agent ask "提示词"',
    # Models and keys
    "No model is configured": "尚未配置模型",
    "OPENAI_API_KEY and ANTHROPIC_API_KEY are not set, and no local Ollama has a model that calls tools.": (
        "未设置 OPENAI_API_KEY 和 ANTHROPIC_API_KEY，本地 Ollama 中也没有能调用工具的模型。"
    ),
    "Set one of those keys, or write this in {}:": "请设置其中一个密钥，或将以下内容写入 {}：",
    "No level is named {}": "没有名为 {} 的级别",
    "Choose one of: {}.": "请从以下选择：{}。",
    "{} is not set": "未设置 {:word}",
    "{} names it.": "它由 {:word} 指定。",
    "Run `export {}=...` with your key.": "请用你的密钥运行 `export {}=...`。",
    "{} names no variable that is set": "{} 指定的变量未设置",
    "A key itself goes in api_key.": "密钥本身应写在 api_key 中。",
    "{} holds a line break or a character that is not ASCII": "{:word} 含有换行或非 ASCII 字符",
    "Copy the key again, on one line.": "请重新复制密钥，并保持在一行内。",
    "defaults ({})": "默认值（{}）",
    # A problem is its file, its key and one of the phrases that follow.
    "The config is not valid": "配置无效",
    "Correct it, and run the command again.": "请更正后重新运行命令。",
    "{}.json: {} {}": "{}.json：{:word} {:ours}",
    'is not a setting, so scripts would run without asking. Write "runner": {"approval": "ask"}.': (
        '不是设置项，因此脚本会不经询问直接运行。请写成 "runner": {"approval": "ask"}。'
    ),
    'has no model. Add "models": {"main": {"provider": "NAME", "model": "MODEL-NAME"}}': (
        '没有对应的模型。请添加 "models": {"main": {"provider": "NAME", "model": "MODEL-NAME"}}'
    ),
    'is not a setting, so scripts could run unconfined. Write "runner": {"sandbox": "workspace"}.': (
        '不是设置项，因此脚本可能不受限制地运行。请写成 "runner": {"sandbox": "workspace"}。'
    ),
    'is not a setting, so scripts would reach the network. Write "runner": {"network": false}.': (
        '不是设置项，因此脚本将能访问网络。请写成 "runner": {"network": false}。'
    ),
    "is not a setting, so a turn's cost would have no limit. The setting is runtime.max_cost.": (
        "不是设置项，因此每轮的费用将没有上限。正确的设置项是 runtime.max_cost。"
    ),
    "should be a number, not true or false": "应为数字，而不是 true 或 false",
    "is missing (keys are lower case)": "缺失（键名须为小写）",
    "should be an object": "应为对象",
    "is not a setting, and is ignored.": "不是设置项，已被忽略。",
    "is {}, which is not among the {} ({})": "的值是 {}，但 {} 中没有它（{:maybe}）",
    "there are none": "一个也没有",
    "must be a URL like https://api.openai.com/v1": "必须是形如 https://api.openai.com/v1 的 URL",
    "holds a line break or a character that is not ASCII": "含有换行或非 ASCII 字符",
    "target_ratio must be less than trigger_ratio": "中的 target_ratio 必须小于 trigger_ratio",
    # Rules and skills
    "{} was not loaded: {}": "未加载 {}：{}",
    "{} was not loaded: it is a link that leads to no file.": "未加载 {}：它是一个不指向任何文件的链接。",
    "{} was not loaded: it is a link to a file that is not Markdown.": "未加载 {}：它链接到的文件不是 Markdown。",
    "{} was not loaded: it is not UTF-8. Save it again as UTF-8.": (
        "未加载 {}：它不是 UTF-8 编码。请以 UTF-8 重新保存。"
    ),
    "Only the first {} characters of {} were loaded.": "只加载了 {1} 的前 {0:number} 个字符。",
    "@{} in {} was not loaded: {}.": "未加载 {1} 中的 @{0}：{2:maybe}。",
    "it is outside {}": "它位于 {} 之外",
    "there is no such file": "没有这个文件",
    "at most {} files are imported": "最多导入 {:number} 个文件",
    # MCP servers
    "MCP servers were not loaded: {} is not a file, or a link to one.": (
        "未加载 MCP 服务器：{} 不是文件或指向文件的链接。"
    ),
    "MCP servers were not loaded from {}: {}": "未能从 {} 加载 MCP 服务器：{}",
    "MCP servers were not loaded: {} is not UTF-8. Save it again as UTF-8.": (
        "未加载 MCP 服务器：{} 不是 UTF-8 编码。请以 UTF-8 重新保存。"
    ),
    "MCP servers were not loaded: {} is not valid JSON: {}": "未加载 MCP 服务器：{} 不是有效的 JSON：{}",
    "MCP servers were not loaded: {} must look like {}": "未加载 MCP 服务器：{} 的格式应为 {}",
    '"{}" in {} was not read. The file must look like {}': '未读取 {1} 中的 "{0}"。该文件的格式应为 {2}',
    "The MCP server {} in {}": "{1} 中的 MCP 服务器 {0}",
    "{} is left out: {}": "已略过 {:ours}：{:maybe}",
    "{} gets a variable as written: {}": "{:ours} 将按字面收到一个变量：{:maybe}",
    "{} holds a provider's key, which scripts never get. Give the server a key of its own.": (
        "{:word} 保存的是提供方的密钥，脚本永远不会得到它。请为该服务器单独提供密钥。"
    ),
    "the variable {} is not set. Set it before you start uv-agent, or write ${{}:-}.": (
        "未设置变量 {0}。请在启动 uv-agent 之前设置，或写成 ${{1}:-}。"
    ),
    "it is disabled.": "它已被禁用。",
    "it holds a character that no path or URL can have.": "它含有路径或 URL 中不允许的字符。",
    'it needs a "command" or a "url", as a string.': '它需要字符串形式的 "command" 或 "url"。',
    'with a "url", its "type" must be "http" or "sse".': '使用 "url" 时，"type" 必须是 "http" 或 "sse"。',
    "only an editor can fill in ${{}:{}}. Use a variable, as in ${NAME}.": (
        "只有编辑器能填入 ${{0}:{1}}。请改用变量，例如 ${NAME}。"
    ),
    'its "args" must be a list.': '它的 "args" 必须是列表。',
    'uv-agent cannot sign in with "{}". Send a token, under "headers".': (
        'uv-agent 无法通过 "{}" 登录。请在 "headers" 中发送令牌。'
    ),
    'its "headers" must look like {"Authorization": "Bearer ${TOKEN}"}.': (
        '它的 "headers" 格式应为 {"Authorization": "Bearer ${TOKEN}"}。'
    ),
    "its header {} holds a line break or a character that is not ASCII.": "它的请求头 {} 含有换行或非 ASCII 字符。",
    'its "url" must look like https://HOST/PATH or http://HOST:PORT/PATH.': (
        '它的 "url" 格式应为 https://HOST/PATH 或 http://HOST:PORT/PATH。'
    ),
    'its "url" holds a user name. Send an Authorization header, under "headers".': (
        '它的 "url" 中含有用户名。请改在 "headers" 中发送 Authorization 请求头。'
    ),
    'its "envFile" cannot be read: {}.': '无法读取它的 "envFile"：{}。',
    'its "envFile" must name a file in UTF-8.': '它的 "envFile" 必须指向 UTF-8 编码的文件。',
    'its "{}" must be a string.': '它的 "{}" 必须是字符串。',
    'its "{}" must be an object, as in {"NAME": "value"}.': '它的 "{}" 必须是对象，例如 {"NAME": "value"}。',
}
