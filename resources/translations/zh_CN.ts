<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="zh_CN">
<context>
    <name></name>
    <message>
        <source>{file} was written by a newer dsh-guard. Upgrade to use it.</source>
        <translation>{file} 由更新版本的 dsh-guard 写入，请升级后再使用。</translation>
    </message>
    <message>
        <source>{file} is in use by another process, which may be upgrading it.</source>
        <translation>{file} 正被另一个进程使用，该进程可能正在升级它。</translation>
    </message>
    <message>
        <source>{file} cannot be used just now: {cause}.</source>
        <translation>暂时无法使用 {file}：{cause}。</translation>
    </message>
    <message>
        <source>{file} cannot be used: {cause}.</source>
        <translation>无法使用 {file}：{cause}。</translation>
    </message>
    <message>
        <source>The demo needs the dsh runtime, about 300 MB. Install dsh-guard again with its demo extra, by adding [demo] to the path or name that you installed.</source>
        <translation>演示需要 dsh 运行时（约 300 MB）。请在安装时所用的路径或名称后加上 [demo]，重新安装 dsh-guard。</translation>
    </message>
    <message>
        <source>The demo&apos;s dsh stopped: {cause}</source>
        <translation>演示中的 dsh 已停止：{cause}</translation>
    </message>
    <message>
        <source>Close the dsh-guard window, then purge again.</source>
        <translation>请先关闭 dsh-guard 窗口，再重新清除。</translation>
    </message>
    <message>
        <source>Press Connect in the window, or run `dsh-guard connect`.</source>
        <translation>请在窗口中点击“连接”，或运行 `dsh-guard connect`。</translation>
    </message>
    <message>
        <source>A home can be guarded from one system only. Give dsh in WSL or a container a home of its own, and install and connect dsh-guard there.</source>
        <translation>一个主目录只能由一个系统守护。请为 WSL 或容器中的 dsh 单独设置主目录，并在那里安装和连接 dsh-guard。</translation>
    </message>
    <message>
        <source>The original plugin {name} is still installed, and would act twice.</source>
        <translation>原插件 {name} 仍然安装着，会导致重复生效。</translation>
    </message>
    <message>
        <source>Run `dsh plugin --profile {profile} remove {name}`, or remove its patch row.</source>
        <translation>请运行 `dsh plugin --profile {profile} remove {name}`，或删除它的补丁行。</translation>
    </message>
    <message>
        <source>Remove its row from {file}.</source>
        <translation>请从 {file} 中删除它所在的行。</translation>
    </message>
    <message>
        <source>None of the original plugins is installed.</source>
        <translation>没有安装任何原插件。</translation>
    </message>
    <message>
        <source>Not connected: no turn is guarded.</source>
        <translation>未连接：回合不受守护。</translation>
    </message>
    <message>
        <source>The bridge row points at another home.</source>
        <translation>桥接行指向了另一个 dsh 主目录。</translation>
    </message>
    <message>
        <source>The bridge file is missing: dsh 0.2 runs unguarded, and 0.1.5 does not boot.</source>
        <translation>桥接文件丢失：dsh 0.2 会在无守护的状态下运行，0.1.5 则无法启动。</translation>
    </message>
    <message>
        <source>The bridge is from another version.</source>
        <translation>桥接文件来自其他版本。</translation>
    </message>
    <message>
        <source>The bridge is mounted in {file}.</source>
        <translation>桥接已挂载在 {file} 中。</translation>
    </message>
    <message>
        <source>{file} mounts dsh-guard a second time, and dsh 0.1.5 then does not boot.</source>
        <translation>{file} 重复挂载了 dsh-guard，dsh 0.1.5 会因此无法启动。</translation>
    </message>
    <message>
        <source>Switch to it in the window, or run `dsh-guard --home &quot;{folder}&quot; connect`.</source>
        <translation>请在窗口中切换到该主目录，或运行 `dsh-guard --home &quot;{folder}&quot; connect`。</translation>
    </message>
    <message>
        <source>dsh does not know how to start the engine.</source>
        <translation>dsh 不知道如何启动引擎。</translation>
    </message>
    <message>
        <source>This home was connected from another system ({system}), whose Python cannot run here.</source>
        <translation>此主目录是从另一个系统（{system}）连接的，那里的 Python 无法在这里运行。</translation>
    </message>
    <message>
        <source>{python} cannot start the engine ({cause}).</source>
        <translation>{python} 无法启动引擎（{cause}）。</translation>
    </message>
    <message>
        <source>dsh starts another installation of dsh-guard, with {python}.</source>
        <translation>dsh 启动的是另一处安装的 dsh-guard，使用 {python}。</translation>
    </message>
    <message>
        <source>{python} can start the engine.</source>
        <translation>{python} 可以启动引擎。</translation>
    </message>
    <message>
        <source>Make room on that disk, or make it writable. Until then no engine can start, and nothing is saved.</source>
        <translation>请为该磁盘腾出空间，或使其可写。在此之前引擎无法启动，也无法保存任何内容。</translation>
    </message>
    <message>
        <source>The engine is running (pid {pid}).</source>
        <translation>引擎正在运行（pid {pid}）。</translation>
    </message>
    <message>
        <source>A part from before the last upgrade still runs, and guards.</source>
        <translation>升级前的某个组件仍在运行，守护仍然有效。</translation>
    </message>
    <message>
        <source>Until that is mended, the last good values are in force.</source>
        <translation>修复之前，沿用最后一次有效的值。</translation>
    </message>
    <message>
        <source>Until it works, no turn there is steered. On the Loop continue card, choose another judge model or mend the cause, and press Test judge.</source>
        <translation>恢复之前，该路由上的回合都不会被引导。请在“自动续跑”卡片中另选判定模型或排除原因，然后点击“测试判定”。</translation>
    </message>
    <message>
        <source>Guarding is not affected. To start the lab afresh, quit the window and move that file away. It has your labels and drafts.</source>
        <translation>守护不受影响。如需让实验室重新开始，请退出窗口并移走该文件。你的标注和草稿都在其中。</translation>
    </message>
    <message>
        <source>It is left as it is, and nothing is saved to it. To start afresh, delete it.</source>
        <translation>该文件将保持原样，不会写入任何内容。如需重新开始，请删除它。</translation>
    </message>
    <message>
        <source>A process holds the engine&apos;s lock, but cannot be reached.</source>
        <translation>有进程持有引擎锁，但无法与它通信。</translation>
    </message>
    <message>
        <source>Close the dsh-guard window, and end any `dsh-guard serve`.</source>
        <translation>请关闭 dsh-guard 窗口，并结束所有 `dsh-guard serve`。</translation>
    </message>
    <message>
        <source>No engine is running. dsh starts one when it needs it.</source>
        <translation>当前没有引擎在运行，dsh 会在需要时自动启动。</translation>
    </message>
    <message>
        <source>Watching only: no limit is enforced.</source>
        <translation>仅观察：不执行任何上限。</translation>
    </message>
    <message>
        <source>To enforce them, set turn-budget.onLimit to block or ask.</source>
        <translation>如需执行上限，请将 turn-budget.onLimit 设为 block 或 ask。</translation>
    </message>
    <message>
        <source>All limits are paused until {time}.</source>
        <translation>所有上限已暂停，将于 {time} 恢复。</translation>
    </message>
    <message>
        <source>Resume them on the Live page.</source>
        <translation>可以在“实时”页面恢复。</translation>
    </message>
    <message>
        <source>The settings are valid.</source>
        <translation>设置有效。</translation>
    </message>
    <message>
        <source>A dsh-guard that was killed left {lock}.</source>
        <translation>被强制结束的 dsh-guard 留下了 {lock}。</translation>
    </message>
    <message>
        <source>The next save clears it, or you can delete it.</source>
        <translation>下次保存时会自动清除，也可以手动删除。</translation>
    </message>
    <message>
        <source>No lock is left over.</source>
        <translation>没有残留的锁。</translation>
    </message>
    <message>
        <source>Settings files that dsh took are backed up in {folder} ({count}).</source>
        <translation>被 dsh 移走的设置文件已备份到 {folder}（{count} 个）。</translation>
    </message>
    <message>
        <source>No settings file has needed a backup.</source>
        <translation>还没有需要备份的设置文件。</translation>
    </message>
    <message>
        <source>The newest session ran on another system, in {folder}, where it cannot be guarded.</source>
        <translation>最近的会话运行在另一个系统上（{folder}），那里无法受到守护。</translation>
    </message>
    <message>
        <source>dsh writes log format {number}, which this dsh-guard does not know.</source>
        <translation>dsh 写入的日志格式为 {number}，当前的 dsh-guard 无法识别。</translation>
    </message>
    <message>
        <source>Upgrade dsh-guard. Until then, counts may be wrong.</source>
        <translation>请升级 dsh-guard。在此之前计数可能不准确。</translation>
    </message>
    <message>
        <source>Every dsh log is in a known format.</source>
        <translation>所有 dsh 日志的格式均可识别。</translation>
    </message>
    <message>
        <source>Guarding is not affected. The History page can set the file aside.</source>
        <translation>守护不受影响。可以在“历史”页面将该文件移开。</translation>
    </message>
    <message>
        <source>line {line} is over 64 MB</source>
        <translation>第 {line} 行超过 64 MB</translation>
    </message>
    <message>
        <source>line {line} is not JSON</source>
        <translation>第 {line} 行不是 JSON</translation>
    </message>
    <message>
        <source>it does not begin with a session header</source>
        <translation>开头不是会话头</translation>
    </message>
    <message>
        <source>format {number} is newer than this dsh-guard knows</source>
        <translation>格式 {number} 比当前的 dsh-guard 所支持的更新</translation>
    </message>
    <message>
        <source>{file} is not a usable dsh log: {why}.</source>
        <translation>{file} 不是可用的 dsh 日志：{why}。</translation>
    </message>
    <message>
        <source>A row in {file} disables dsh-guard. Remove its disabled: true.</source>
        <translation>{file} 中有一行禁用了 dsh-guard，请删除其中的 disabled: true。</translation>
    </message>
    <message>
        <source>Could not read {file}: {cause}.</source>
        <translation>无法读取 {file}：{cause}。</translation>
    </message>
    <message>
        <source>Could not write {file}: {cause}.</source>
        <translation>无法写入 {file}：{cause}。</translation>
    </message>
    <message>
        <source>{used:,} of {limit:,} steps</source>
        <translation>{used:,} / {limit:,} 步</translation>
    </message>
    <message>
        <source>1 step</source>
        <translation>1 步</translation>
    </message>
    <message>
        <source>{used:,} of {limit:,} tool calls</source>
        <translation>{used:,} / {limit:,} 次工具调用</translation>
    </message>
    <message>
        <source>1 tool call</source>
        <translation>1 次工具调用</translation>
    </message>
    <message>
        <source>{used:,} of {limit:,} tokens</source>
        <translation>{used:,} / {limit:,} token</translation>
    </message>
    <message>
        <source>{amount} tokens</source>
        <translation>{amount} token</translation>
    </message>
    <message>
        <source>Steps per task</source>
        <translation>每任务步骤数</translation>
    </message>
    <message>
        <source>All that one message of yours sets off: goal rounds, wake-ups and subagents.</source>
        <translation>你的一条消息引发的全部步骤：包括目标的各轮、唤醒和子智能体。</translation>
    </message>
    <message>
        <source>Task steps</source>
        <translation>任务步骤</translation>
    </message>
    <message>
        <source>{used:,} of {limit:,} task steps</source>
        <translation>任务步骤 {used:,} / {limit:,}</translation>
    </message>
    <message>
        <source>{amount} task steps</source>
        <translation>{amount} 个任务步骤</translation>
    </message>
    <message>
        <source>1 task step</source>
        <translation>1 个任务步骤</translation>
    </message>
    <message>
        <source>Cost per task</source>
        <translation>每个任务的费用</translation>
    </message>
    <message>
        <source>All that one message of yours sets off, with retries and judge calls.</source>
        <translation>你的一条消息引发的全部费用，含重试和判定调用。</translation>
    </message>
    <message>
        <source>Task cost</source>
        <translation>任务费用</translation>
    </message>
    <message>
        <source>{used} of {limit} for the task</source>
        <translation>任务费用 {used} / {limit}</translation>
    </message>
    <message>
        <source>{amount} a task</source>
        <translation>每任务 {amount}</translation>
    </message>
    <message>
        <source>{amount} for this task</source>
        <translation>{amount}（仅本任务）</translation>
    </message>
    <message>
        <source>Stalled steps in a row</source>
        <translation>连续停滞步骤数</translation>
    </message>
    <message>
        <source>Steps that only repeat earlier calls or errors. The model is told halfway.</source>
        <translation>只是重复先前调用或错误的步骤。达到一半时会提醒模型。</translation>
    </message>
    <message>
        <source>Stalled</source>
        <translation>停滞</translation>
    </message>
    <message>
        <source>{used:,} of {limit:,} stalled steps</source>
        <translation>停滞步骤 {used:,} / {limit:,}</translation>
    </message>
    <message>
        <source>{amount} stalled steps</source>
        <translation>{amount} 个停滞步骤</translation>
    </message>
    <message>
        <source>1 stalled step</source>
        <translation>1 个停滞步骤</translation>
    </message>
    <message>
        <source>Cut repeating responses</source>
        <translation>中断重复的响应</translation>
    </message>
    <message>
        <source>Cancels reasoning or text that has collapsed into a loop.</source>
        <translation>思考或正文陷入循环时取消该响应。</translation>
    </message>
    <message>
        <source>Repeating</source>
        <translation>重复</translation>
    </message>
    <message>
        <source>a response fell into a loop</source>
        <translation>响应陷入循环</translation>
    </message>
    <message>
        <source>repeating responses cut</source>
        <translation>中断重复的响应</translation>
    </message>
    <message>
        <source>Over all of a session&apos;s own turns, however many tasks it has had.</source>
        <translation>统计会话自身的所有回合，不论其中有多少个任务。</translation>
    </message>
    <message>
        <source>{used:,} of {limit:,} session tokens</source>
        <translation>会话 {used:,} / {limit:,} token</translation>
    </message>
    <message>
        <source>{amount} session tokens</source>
        <translation>{amount} 会话 token</translation>
    </message>
    <message>
        <source>Cost per day</source>
        <translation>每天的费用</translation>
    </message>
    <message>
        <source>All sessions of this home, from midnight on. You are warned at 80%.</source>
        <translation>此主目录的全部会话，从零点起算。达到 80% 时会提醒你。</translation>
    </message>
    <message>
        <source>Today</source>
        <translation>今日</translation>
    </message>
    <message>
        <source>{used} of {limit} today</source>
        <translation>今日费用 {used} / {limit}</translation>
    </message>
    <message>
        <source>{amount} a day</source>
        <translation>每天 {amount}</translation>
    </message>
    <message>
        <source>{amount} for today</source>
        <translation>{amount}（仅今日）</translation>
    </message>
    <message>
        <source>Seconds</source>
        <translation>秒数</translation>
    </message>
    <message>
        <source>one response ran past {limit:,} s</source>
        <translation>单次响应超过 {limit:,} 秒</translation>
    </message>
    <message>
        <source>{amount} s a response</source>
        <translation>每次响应 {amount} 秒</translation>
    </message>
    <message>
        <source>The last step had no text.</source>
        <translation>最后一步没有文本。</translation>
    </message>
    <message>
        <source>A tool call was printed as text.</source>
        <translation>工具调用被当作文本输出了。</translation>
    </message>
    <message>
        <source>Loop continue is off.</source>
        <translation>自动续跑已关闭。</translation>
    </message>
    <message>
        <source>The turn has been stopped.</source>
        <translation>该回合已被停止。</translation>
    </message>
    <message>
        <source>A response was cut off by the output cap, so dsh ends this turn regardless.</source>
        <translation>有响应被输出上限截断，dsh 无论如何都会结束本回合。</translation>
    </message>
    <message>
        <source>The last step called a tool.</source>
        <translation>最后一步调用了工具。</translation>
    </message>
    <message>
        <source>No earlier step called a tool.</source>
        <translation>之前的步骤都没有调用工具。</translation>
    </message>
    <message>
        <source>The last steer was answered without a tool call.</source>
        <translation>上次引导之后，模型没有调用工具。</translation>
    </message>
    <message>
        <source>The turn has had all {most} of its steers.</source>
        <translation>本回合的 {most} 次引导已用完。</translation>
    </message>
    <message>
        <source>The budget has no room: {spent}.</source>
        <translation>预算已无余量：{spent}。</translation>
    </message>
    <message>
        <source>You have just refused one of its calls.</source>
        <translation>你刚刚拒绝了它的一次调用。</translation>
    </message>
    <message>
        <source>The session is in plan mode.</source>
        <translation>会话处于计划模式。</translation>
    </message>
    <message>
        <source>A subagent or background job that this turn started still runs.</source>
        <translation>本回合启动的子智能体或后台任务仍在运行。</translation>
    </message>
    <message>
        <source>The judge call failed: {error}</source>
        <translation>判定调用失败：{error}</translation>
    </message>
    <message>
        <source>The answer was cut off by the token cap. Raise judgeMaxTokens.</source>
        <translation>回答被 token 上限截断，请调高 judgeMaxTokens。</translation>
    </message>
    <message>
        <source>The answer was empty.</source>
        <translation>回答为空。</translation>
    </message>
    <message>
        <source>The answer was neither true nor false.</source>
        <translation>回答既不是 true 也不是 false。</translation>
    </message>
    <message>
        <source>The running engine (pid {pid}) is another version. End that process.</source>
        <translation>正在运行的引擎（pid {pid}）是其他版本，请结束该进程。</translation>
    </message>
    <message>
        <source>The engine (pid {pid}) is not answering. End that process.</source>
        <translation>引擎（pid {pid}）没有响应，请结束该进程。</translation>
    </message>
    <message>
        <source>You allowed more</source>
        <translation>你追加了额度</translation>
    </message>
    <message>
        <source>The engine cannot read the command {name}.</source>
        <translation>引擎无法识别命令 {name}。</translation>
    </message>
    <message>
        <source>No running dsh has session {name}. Start `dsh web`, and try again.</source>
        <translation>正在运行的 dsh 中没有会话 {name}。请启动 `dsh web` 后重试。</translation>
    </message>
    <message>
        <source>That session has closed.</source>
        <translation>该会话已关闭。</translation>
    </message>
    <message>
        <source>No dsh is running. Models are called through dsh&apos;s own service, so start one, for example with `dsh web`.</source>
        <translation>当前没有 dsh 在运行。模型要通过 dsh 自己的服务调用，请先启动一个，例如运行 `dsh web`。</translation>
    </message>
    <message>
        <source>dsh has no log of {name}, so that session cannot go on.</source>
        <translation>dsh 没有会话 {name} 的日志，因此无法继续。</translation>
    </message>
    <message>
        <source>That turn has already ended.</source>
        <translation>该回合已经结束。</translation>
    </message>
    <message>
        <source>That session is archived. Restore it in dsh first.</source>
        <translation>该会话已归档，请先在 dsh 中取消归档。</translation>
    </message>
    <message>
        <source>dsh did not answer.</source>
        <translation>dsh 没有回应。</translation>
    </message>
    <message>
        <source>No session&apos;s id begins with “{start}”.</source>
        <translation>没有 ID 以“{start}”开头的会话。</translation>
    </message>
    <message>
        <source>That fits {count} sessions, such as {some}.</source>
        <translation>有 {count} 个会话与之匹配，例如 {some}。</translation>
    </message>
    <message>
        <source>Stopped by you</source>
        <translation>已由你停止</translation>
    </message>
    <message>
        <source>Not woken, since its task has been stopped</source>
        <translation>所属任务已停止，未唤醒</translation>
    </message>
    <message>
        <source>Tool call denied: {spent}</source>
        <translation>工具调用被拒绝：{spent}</translation>
    </message>
    <message>
        <source>Told that this step is its last</source>
        <translation>已告知这是最后一步</translation>
    </message>
    <message>
        <source>Told that it is repeating {what}</source>
        <translation>已提醒模型正在重复：{what}</translation>
    </message>
    <message>
        <source>“{call}” has run for over five minutes</source>
        <translation>“{call}”已运行超过五分钟</translation>
    </message>
    <message>
        <source>“{call}” has waited five minutes for you in dsh</source>
        <translation>“{call}”已在 dsh 中等你五分钟</translation>
    </message>
    <message>
        <source>Stopped after its step to wrap up in</source>
        <translation>收尾的一步已用完，已停止</translation>
    </message>
    <message>
        <source>{why}. {more}</source>
        <translation>{why}。{more}</translation>
    </message>
    <message>
        <source>You asked it to wrap up</source>
        <translation>你已要求它收尾</translation>
    </message>
    <message>
        <source>“{text}”</source>
        <translation>“{text}”</translation>
    </message>
    <message>
        <source>Limit reached but not enforced: {spent}</source>
        <translation>已达上限，但未执行：{spent}</translation>
    </message>
    <message>
        <source>Stopped: {spent}</source>
        <translation>已停止：{spent}</translation>
    </message>
    <message>
        <source>The turn was stopped while the judge was thinking.</source>
        <translation>判定进行期间，回合被停止。</translation>
    </message>
    <message>
        <source>Not judged. {reason}</source>
        <translation>未判定。{reason}</translation>
    </message>
    <message>
        <source>No verdict. {cause}</source>
        <translation>无结论。{cause}</translation>
    </message>
    <message>
        <source>Judge: finished.</source>
        <translation>判定：已完成。</translation>
    </message>
    <message>
        <source>Judge: should continue.</source>
        <translation>判定：应继续。</translation>
    </message>
    <message>
        <source>{found} Not steered. {reason}</source>
        <translation>{found}未引导。{reason}</translation>
    </message>
    <message>
        <source>{found} Dry run, so not steered.</source>
        <translation>{found}试运行，因此未引导。</translation>
    </message>
    <message>
        <source>text, in quotes</source>
        <translation>带引号的文本</translation>
    </message>
    <message>
        <source>a list of texts</source>
        <translation>文本列表</translation>
    </message>
    <message>
        <source>a whole number</source>
        <translation>整数</translation>
    </message>
    <message>
        <source>This is History&apos;s list of tasks, which lacks the model&apos;s last messages. Use “Add from History” instead.</source>
        <translation>这是“历史”导出的任务列表，其中没有模型的最后一条消息。请改用“从‘历史’添加”。</translation>
    </message>
    <message>
        <source>a list with a text for each step in “tools”</source>
        <translation>与“tools”各步一一对应的文本列表</translation>
    </message>
    <message>
        <source>“continue”, “finished” or nothing</source>
        <translation>“continue”、“finished”或留空</translation>
    </message>
    <message>
        <source>“example”, “live”, “history”, “pasted” or “imported”</source>
        <translation>“example”、“live”、“history”、“pasted”或“imported”</translation>
    </message>
    <message>
        <source>true or false</source>
        <translation>true 或 false</translation>
    </message>
    <message>
        <source>{file} is over the limit of 200 MB.</source>
        <translation>{file} 超过了 200 MB 的限制。</translation>
    </message>
    <message>
        <source>Each case must be a JSON object, in braces.</source>
        <translation>每个用例都必须是用花括号括起的 JSON 对象。</translation>
    </message>
    <message>
        <source>This case has no “text”, which is the model&apos;s last message.</source>
        <translation>此用例缺少“text”，即模型的最后一条消息。</translation>
    </message>
    <message>
        <source>“{name}” must be {kind}, not “{value}”.</source>
        <translation>“{name}”应为{kind}，而不是“{value}”。</translation>
    </message>
    <message>
        <source>The lab holds up to {most:,} cases.</source>
        <translation>实验室最多保存 {most:,} 个用例。</translation>
    </message>
    <message>
        <source>{file}, line {line}: {problem}</source>
        <translation>{file} 第 {line} 行：{problem}</translation>
    </message>
    <message>
        <source>{file} is over the limit of 1 MB.</source>
        <translation>{file} 超过了 1 MB 的限制。</translation>
    </message>
    <message>
        <source>This is not valid JSON. Look for a missing quote, comma or bracket.</source>
        <translation>这不是有效的 JSON。请检查是否缺少引号、逗号或括号。</translation>
    </message>
    <message>
        <source>This is not UTF-8 text. Save the file as UTF-8.</source>
        <translation>这不是 UTF-8 文本，请将文件另存为 UTF-8。</translation>
    </message>
    <message>
        <source>There is no column named “text”. Name the columns in a row above the cases, and save a workbook as CSV.</source>
        <translation>没有名为“text”或“文本”的列。请在用例上方加一行列名；工作簿请另存为 CSV。</translation>
    </message>
    <message>
        <source>Two columns are named “{name}”.</source>
        <translation>有两列都名为“{name}”。</translation>
    </message>
    <message>
        <source>This row has more cells than there are columns. Put quotes around text that has “{sign}” in it.</source>
        <translation>这一行的单元格比列多。含有“{sign}”的文本请加上引号。</translation>
    </message>
    <message>
        <source>A quoted cell does not end properly. Write each quote inside it twice.</source>
        <translation>有一个带引号的单元格没有正确结束。其中的引号请各写两遍。</translation>
    </message>
    <message>
        <source>Write key: value, with a half-width colon and a space after it.</source>
        <translation>请写成“键: 值”，冒号须为半角，后面加一个空格。</translation>
    </message>
    <message>
        <source>This is not valid YAML ({detail}).</source>
        <translation>这不是有效的 YAML（{detail}）。</translation>
    </message>
    <message>
        <source>YAML does not allow a tab here. Use spaces.</source>
        <translation>YAML 不允许在此处使用制表符，请改用空格。</translation>
    </message>
    <message>
        <source>The file holds more than one YAML document.</source>
        <translation>文件包含多个 YAML 文档。</translation>
    </message>
    <message>
        <source>Nested more than {most} levels deep.</source>
        <translation>嵌套超过 {most} 层。</translation>
    </message>
    <message>
        <source>No anchor is named {name}.</source>
        <translation>没有名为 {name} 的锚点。</translation>
    </message>
    <message>
        <source>The file has over {most:,} values.</source>
        <translation>文件中的值超过 {most:,} 个。</translation>
    </message>
    <message>
        <source>{key} appears twice.</source>
        <translation>{key} 出现了两次。</translation>
    </message>
    <message>
        <source>That number is too large.</source>
        <translation>这个数太大了。</translation>
    </message>
    <message>
        <source>Use a whole number, 1 or more.</source>
        <translation>请输入不小于 1 的整数。</translation>
    </message>
    <message>
        <source>Use a whole number from {low} to {high}.</source>
        <translation>请输入 {low} 到 {high} 之间的整数。</translation>
    </message>
    <message>
        <source>Use a whole number, 1 or more, or off.</source>
        <translation>请输入不小于 1 的整数，或 off。</translation>
    </message>
    <message>
        <source>Use a token count such as 250000, 250k or 2M, or off.</source>
        <translation>请输入 token 数，例如 250000、250k 或 2M，或 off。</translation>
    </message>
    <message>
        <source>An amount has up to nine digits and six decimals.</source>
        <translation>金额最多九位整数、六位小数。</translation>
    </message>
    <message>
        <source>This amount is in {named}, but the currency is {currency}. Set turn-budget.currency to {named}, or give the amount in {currency}.</source>
        <translation>此金额的币种是 {named}，但当前币种是 {currency}。请把 turn-budget.currency 设为 {named}，或改用 {currency} 填写。</translation>
    </message>
    <message>
        <source>Use an amount such as 4 or 0.15, with up to six decimals.</source>
        <translation>请填写金额，例如 4 或 0.15，最多六位小数。</translation>
    </message>
    <message>
        <source>Use an amount above 0, such as 35 or 4.50, or off.</source>
        <translation>请填写大于 0 的金额，例如 35 或 4.50，或填 off。</translation>
    </message>
    <message>
        <source>Use an amount above 0, such as 35 or 4.50.</source>
        <translation>请填写大于 0 的金额，例如 35 或 4.50。</translation>
    </message>
    <message>
        <source>Use a token count such as 250000, 250k or 2M.</source>
        <translation>请填写 token 数，例如 250000、25万 或 2M。</translation>
    </message>
    <message>
        <source>Use a number from {low} to {high}.</source>
        <translation>请输入 {low} 到 {high} 之间的数。</translation>
    </message>
    <message>
        <source>Use true or false.</source>
        <translation>请使用 true 或 false。</translation>
    </message>
    <message>
        <source>Use one of: {names}.</source>
        <translation>请使用以下之一：{names}。</translation>
    </message>
    <message>
        <source>No dsh is running in {home}.</source>
        <translation>{home} 中没有正在运行的 dsh。</translation>
    </message>
    <message>
        <source>Run `dsh-guard allow {session}` to allow more and go on.</source>
        <translation>运行 `dsh-guard allow {session}` 可追加额度并继续。</translation>
    </message>
    <message>
        <source>Not connected. Run `dsh-guard connect`.</source>
        <translation>尚未连接。请运行 `dsh-guard connect`。</translation>
    </message>
    <message>
        <source>Limits are not paused.</source>
        <translation>上限未暂停。</translation>
    </message>
    <message>
        <source>Write some text, or reset this to the built-in wording.</source>
        <translation>请输入文本，或重置为内置措辞。</translation>
    </message>
    <message>
        <source>Keep it within {most:,} characters.</source>
        <translation>请不要超过 {most:,} 个字符。</translation>
    </message>
    <message>
        <source>This is not valid Unicode text.</source>
        <translation>这不是有效的 Unicode 文本。</translation>
    </message>
    <message>
        <source>Use a name on one line, of up to 200 characters.</source>
        <translation>请输入单行名称，最多 200 个字符。</translation>
    </message>
    <message>
        <source>Keep at least one of the step, tool call and token limits on.</source>
        <translation>步骤、工具调用和 token 三项上限中，至少要保留一项。</translation>
    </message>
    <message>
        <source>{key}: {problem}</source>
        <translation>{key}：{problem}</translation>
    </message>
    <message>
        <source>Expected sections such as turn-budget: at the top level.</source>
        <translation>顶层应当是 turn-budget: 这样的配置段。</translation>
    </message>
    <message>
        <source>Expected a list of rows.</source>
        <translation>内容应当是由多行组成的列表。</translation>
    </message>
    <message>
        <source>Expected key: value lines under this section.</source>
        <translation>此配置段下应当是“键: 值”形式的行。</translation>
    </message>
    <message>
        <source>Between braces, write a number without commas.</source>
        <translation>在花括号内，数字不能带逗号。</translation>
    </message>
    <message>
        <source>{typo} is not a setting. Did you mean {key}?</source>
        <translation>没有 {typo} 这项设置。是不是想写 {key}？</translation>
    </message>
    <message>
        <source>This is not a setting, and is ignored.</source>
        <translation>没有这项设置，已忽略。</translation>
    </message>
    <message>
        <source>This is not used until it has both input and output.</source>
        <translation>input 和 output 都填写后才会生效。</translation>
    </message>
    <message>
        <source>This has no value, so the limit stays as it was. To lift it, write off.</source>
        <translation>此项没有值，上限保持不变。如要取消上限，请写 off。</translation>
    </message>
    <message>
        <source>One request takes more than {count:,} tokens, so turns stop after their first step. For thousands write k, and for millions M.</source>
        <translation>一次请求就会超过 {count:,} token，因此回合在第一步之后就会停止。可以写成 250k、2M 或 500万。</translation>
    </message>
    <message>
        <source>This is indented, so it is read as text. Its settings stay as they were.</source>
        <translation>这一行有缩进，因此被当作文本。其中的设置保持原来的值。</translation>
    </message>
    <message>
        <source>This belongs under {section}:, which starts its line. Until then it stays as it was.</source>
        <translation>此项应放在顶格的 {section}: 之下。改正之前，它保持原来的值。</translation>
    </message>
    <message>
        <source>Indent this under {section}.</source>
        <translation>请将它缩进到 {section} 之下。</translation>
    </message>
    <message>
        <source>Did you mean {key}?</source>
        <translation>是不是想写 {key}？</translation>
    </message>
    <message>
        <source>Another program holds {lock}. If none is saving, delete that file.</source>
        <translation>另一个程序持有 {lock}。如果没有程序正在保存，请删除该文件。</translation>
    </message>
    <message>
        <source>Steps per turn</source>
        <translation>每回合步骤数</translation>
    </message>
    <message>
        <source>Model requests that one turn may make.</source>
        <translation>一个回合最多可以发出的模型请求数。</translation>
    </message>
    <message>
        <source>{amount} steps</source>
        <translation>{amount} 步</translation>
    </message>
    <message>
        <source>Tool calls per turn</source>
        <translation>每回合工具调用数</translation>
    </message>
    <message>
        <source>Further calls are denied, and the model gets one step to answer.</source>
        <translation>超出的调用会被拒绝，模型还有一步用来作答。</translation>
    </message>
    <message>
        <source>{amount} tool calls</source>
        <translation>{amount} 次工具调用</translation>
    </message>
    <message>
        <source>Tokens per turn</source>
        <translation>每回合 token 数</translation>
    </message>
    <message>
        <source>Input, cache and output, as the provider reports them. Takes 250k or 2M.</source>
        <translation>输入、缓存与输出，以 provider 上报为准。可写作 250k 或 2M。</translation>
    </message>
    <message>
        <source>At a limit</source>
        <translation>达到上限时</translation>
    </message>
    <message>
        <source>Stop the turn, hold it for your answer, or only record it.</source>
        <translation>停止回合、挂起等你决定，或者只做记录。</translation>
    </message>
    <message>
        <source>Seconds to wait for an answer</source>
        <translation>等待决定的秒数</translation>
    </message>
    <message>
        <source>In the window or in dsh&apos;s page. Then a held turn stops.</source>
        <translation>可在窗口或 dsh 网页中回答。超时后，挂起的回合即停止。</translation>
    </message>
    <message>
        <source>Announce the last step</source>
        <translation>预告最后一步</translation>
    </message>
    <message>
        <source>Tell the model when a step is its last, and deny tools in it.</source>
        <translation>告知模型当前是最后一步，并拒绝其中的工具调用。</translation>
    </message>
    <message>
        <source>Count cache reads</source>
        <translation>计入缓存读取</translation>
    </message>
    <message>
        <source>Whether cached input counts against the token limits.</source>
        <translation>命中缓存的输入是否计入 token 上限。</translation>
    </message>
    <message>
        <source>Include subagents</source>
        <translation>包含子智能体</translation>
    </message>
    <message>
        <source>Their tokens also count against the turn that started them.</source>
        <translation>子智能体的 token 也计入启动它们的回合。</translation>
    </message>
    <message>
        <source>Tokens per session</source>
        <translation>每会话 token 数</translation>
    </message>
    <message>
        <source>Seconds per response</source>
        <translation>每次响应的秒数</translation>
    </message>
    <message>
        <source>Cancels a turn when one model response runs this long.</source>
        <translation>单次模型响应达到这个时长时，取消该回合。</translation>
    </message>
    <message>
        <source>Currency</source>
        <translation>币种</translation>
    </message>
    <message>
        <source>Of every amount in the settings, and shown.</source>
        <translation>设置中和界面上所有金额的币种。</translation>
    </message>
    <message>
        <source>Your own prices</source>
        <translation>自定义价格</translation>
    </message>
    <message>
        <source>For a million tokens, at all hours. A cache price left out is that of input.</source>
        <translation>每百万 token 的价格，不分时段。未填的缓存价格按输入价格计。</translation>
    </message>
    <message>
        <source>Yuan per dollar</source>
        <translation>美元兑人民币汇率</translation>
    </message>
    <message>
        <source>Converts prices that are known only in dollars.</source>
        <translation>用于换算只有美元报价的价格。</translation>
    </message>
    <message>
        <source>Limits by folder</source>
        <translation>按文件夹设置上限</translation>
    </message>
    <message>
        <source>For sessions in or under a folder. The deepest folder wins.</source>
        <translation>适用于该文件夹及其子文件夹中的会话，以最深的文件夹为准。</translation>
    </message>
    <message>
        <source>Send reminders</source>
        <translation>发送提醒</translation>
    </message>
    <message>
        <source>Tell the model to wrap up when a turn runs long. Never stops a turn.</source>
        <translation>回合过长时提醒模型收尾，不会停止回合。</translation>
    </message>
    <message>
        <source>Remind after step</source>
        <translation>超过多少步后提醒</translation>
    </message>
    <message>
        <source>The first reminder comes with the next step.</source>
        <translation>第一次提醒随下一步发出。</translation>
    </message>
    <message>
        <source>Repeat every</source>
        <translation>重复间隔</translation>
    </message>
    <message>
        <source>Steps between later reminders.</source>
        <translation>之后每次提醒相隔的步数。</translation>
    </message>
    <message>
        <source>Continue unfinished turns</source>
        <translation>续跑未完成的回合</translation>
    </message>
    <message>
        <source>Ask a judge whether a turn announced an action and then stopped.</source>
        <translation>让判定模型判断：回合是否宣布了操作却停了下来。</translation>
    </message>
    <message>
        <source>Judge prompt</source>
        <translation>判定提示词</translation>
    </message>
    <message>
        <source>What counts as unfinished. The judge must answer true or false.</source>
        <translation>怎样才算未完成。判定模型必须回答 true 或 false。</translation>
    </message>
    <message>
        <source>Steer text</source>
        <translation>引导语</translation>
    </message>
    <message>
        <source>What the model is told when its turn is steered on.</source>
        <translation>引导回合继续时，对模型说的话。</translation>
    </message>
    <message>
        <source>Steers per turn</source>
        <translation>每回合引导次数</translation>
    </message>
    <message>
        <source>After this many, the turn closes.</source>
        <translation>达到这个次数后，回合结束。</translation>
    </message>
    <message>
        <source>Resumes per task</source>
        <translation>每个任务的续接次数</translation>
    </message>
    <message>
        <source>New turns after a response was cut at the output cap, or a passing error.</source>
        <translation>响应被输出上限截断或遇到临时错误后，自动开启的新回合数。</translation>
    </message>
    <message>
        <source>Steps shown to the judge</source>
        <translation>提供给判定的步骤数</translation>
    </message>
    <message>
        <source>The newest steps, each with the names of its tools.</source>
        <translation>最近的若干步，以及每步所用工具的名称。</translation>
    </message>
    <message>
        <source>Characters shown to the judge</source>
        <translation>提供给判定的字符数</translation>
    </message>
    <message>
        <source>A longer last message keeps its beginning and its end.</source>
        <translation>最后一条消息过长时，保留开头和结尾。</translation>
    </message>
    <message>
        <source>Dry run</source>
        <translation>试运行</translation>
    </message>
    <message>
        <source>Judge and record, but never steer or resume.</source>
        <translation>只判定和记录，不引导也不续接。</translation>
    </message>
    <message>
        <source>Judge turns without tools</source>
        <translation>判定未使用工具的回合</translation>
    </message>
    <message>
        <source>Also judge a turn that called no tool. Costs a call for every plain answer.</source>
        <translation>没有调用工具的回合也做判定。每个普通回答都会多一次调用。</translation>
    </message>
    <message>
        <source>Steer broken calls</source>
        <translation>引导格式错误的调用</translation>
    </message>
    <message>
        <source>Steer an empty ending, or a tool call printed as text, without a judge.</source>
        <translation>结尾为空，或工具调用被输出成文本时，不经判定直接引导。</translation>
    </message>
    <message>
        <source>Debug</source>
        <translation>调试</translation>
    </message>
    <message>
        <source>Show every evaluation on the Live page, and log it to guard/engine.log.</source>
        <translation>在“实时”页面显示每次评估，并写入 guard/engine.log。</translation>
    </message>
    <message>
        <source>Judge provider</source>
        <translation>判定所用的 provider</translation>
    </message>
    <message>
        <source>Unset, the judge uses the conversation&apos;s provider.</source>
        <translation>留空则使用当前对话的 provider。</translation>
    </message>
    <message>
        <source>Judge model</source>
        <translation>判定模型</translation>
    </message>
    <message>
        <source>Unset, the judge uses the conversation&apos;s model.</source>
        <translation>留空则使用当前对话的模型。</translation>
    </message>
    <message>
        <source>Judge output cap</source>
        <translation>判定输出上限</translation>
    </message>
    <message>
        <source>In tokens. Until you set it, a model that must think gets 4,096.</source>
        <translation>单位为 token。未设置时，无法关闭思考的模型可用 4,096。</translation>
    </message>
    <message>
        <source>Judge temperature</source>
        <translation>判定温度</translation>
    </message>
    <message>
        <source>0 gives the most repeatable verdicts.</source>
        <translation>设为 0 时，结论最稳定。</translation>
    </message>
    <message>
        <source>Seconds to wait for the judge</source>
        <translation>等待判定的秒数</translation>
    </message>
    <message>
        <source>Then there is no verdict, and the turn closes.</source>
        <translation>超时则视为无结论，回合结束。</translation>
    </message>
    <message>
        <source>There is no setting {key}. Did you mean {close}?</source>
        <translation>没有 {key} 这项设置。是不是想写 {close}？</translation>
    </message>
    <message>
        <source>There is no setting {key}. `config get` lists them all.</source>
        <translation>没有 {key} 这项设置。`config get` 可以列出全部设置。</translation>
    </message>
    <message>
        <source>{file} would grow past the limit of 1 MB.</source>
        <translation>{file} 将会超过 1 MB 的限制。</translation>
    </message>
    <message>
        <source>{file} cannot be changed here without changing something else in it, for example through a YAML anchor. Edit it by hand.</source>
        <translation>在此修改 {file} 会连带改变其中的其他内容（例如通过 YAML 锚点），请手动编辑。</translation>
    </message>
    <message>
        <source>{file} has lost settings of dsh-guard&apos;s, so they no longer apply. `dsh-guard config restore` puts them back, or with --discard forgets them.</source>
        <translation>{file} 丢失了 dsh-guard 的设置，它们已不再生效。运行 `dsh-guard config restore` 可以恢复，加上 --discard 则放弃。</translation>
    </message>
    <message>
        <source>That would leave profile {name} with no limit on.</source>
        <translation>这会使 profile {name} 没有任何上限。</translation>
    </message>
    <message>
        <source>Reminded to wrap up</source>
        <translation>已提醒收尾</translation>
    </message>
    <message>
        <source>Steered on</source>
        <translation>已引导继续</translation>
    </message>
    <message>
        <source>These jobs run on: {jobs}</source>
        <translation>以下后台作业仍在运行：{jobs}</translation>
    </message>
    <message>
        <source>Completed</source>
        <translation>已完成</translation>
    </message>
    <message>
        <source>Wrapped up at your request, unfinished</source>
        <translation>已按你的要求收尾，任务未完成</translation>
    </message>
    <message>
        <source>Ended with its goal still open</source>
        <translation>本回合已结束，目标尚未了结</translation>
    </message>
    <message>
        <source>Given up: {reason}</source>
        <translation>已放弃：{reason}</translation>
    </message>
    <message>
        <source>The goal broke off. {reason}</source>
        <translation>目标中断了。{reason}</translation>
    </message>
    <message>
        <source>The goal was not reached. {reason}</source>
        <translation>目标未达成。{reason}</translation>
    </message>
    <message>
        <source>The goal ran out of rounds</source>
        <translation>目标的轮数已用完</translation>
    </message>
    <message>
        <source>The goal was paused</source>
        <translation>目标已暂停</translation>
    </message>
    <message>
        <source>The goal was cleared</source>
        <translation>目标已清除</translation>
    </message>
    <message>
        <source>dsh went away between two goal rounds</source>
        <translation>dsh 在两轮目标之间退出了</translation>
    </message>
    <message>
        <source>You asked it to continue</source>
        <translation>你已要求它继续</translation>
    </message>
    <message>
        <source>Resumed, since the last response broke off</source>
        <translation>上一次响应中断，已续接</translation>
    </message>
    <message>
        <source>Wrapped up at {spent}</source>
        <translation>已收尾：{spent}</translation>
    </message>
    <message>
        <source>Blocked by a guard or plugin</source>
        <translation>被守护或插件拦截</translation>
    </message>
    <message>
        <source>Cancelled: {detail}</source>
        <translation>已取消：{detail}</translation>
    </message>
    <message>
        <source>Cancelled in dsh</source>
        <translation>已在 dsh 中取消</translation>
    </message>
    <message>
        <source>Failed: {detail}</source>
        <translation>失败：{detail}</translation>
    </message>
    <message>
        <source>Cut off by the model&apos;s output cap</source>
        <translation>被模型的输出上限截断</translation>
    </message>
    <message>
        <source>Interrupted: dsh went away</source>
        <translation>已中断：dsh 已退出</translation>
    </message>
    <message>
        <source>Ended: {detail}</source>
        <translation>已结束：{detail}</translation>
    </message>
    <message>
        <source>There is no display for a window. `dsh-guard --help` lists what works without one.</source>
        <translation>没有可用于显示窗口的屏幕。`dsh-guard --help` 列出了无需窗口的命令。</translation>
    </message>
    <message>
        <source>There is no folder {folder}.</source>
        <translation>文件夹 {folder} 不存在。</translation>
    </message>
    <message>
        <source>There is no preset {name}. Use one of: {names}.</source>
        <translation>没有名为 {name} 的预设。可用的有：{names}。</translation>
    </message>
    <message>
        <source>{key} is not set.</source>
        <translation>{key} 未设置。</translation>
    </message>
    <message>
        <source>--output goes with --csv.</source>
        <translation>--output 需与 --csv 一起使用。</translation>
    </message>
    <message>
        <source>There is no profile {name} in {folder}.</source>
        <translation>{folder} 中没有名为 {name} 的 profile。</translation>
    </message>
    <message>
        <source>{fresh} fresh · {cached} cached</source>
        <translation>新增 {fresh} · 缓存 {cached}</translation>
    </message>
    <message>
        <source>Turns</source>
        <translation>回合</translation>
    </message>
    <message>
        <source>Tasks</source>
        <translation>任务</translation>
    </message>
    <message>
        <source>Spending</source>
        <translation>花费</translation>
    </message>
    <message>
        <source>What if</source>
        <translation>假设分析</translation>
    </message>
    <message>
        <source>History</source>
        <translation>历史</translation>
    </message>
    <message>
        <source>Try again</source>
        <translation>重试</translation>
    </message>
    <message>
        <source>Set aside…</source>
        <translation>移开…</translation>
    </message>
    <message>
        <source>Reading the history…</source>
        <translation>正在读取历史…</translation>
    </message>
    <message>
        <source>The newest {count:,} turns are kept, on this computer only.</source>
        <translation>保留最近 {count:,} 个回合，仅存于本机。</translation>
    </message>
    <message>
        <source>Clear history…</source>
        <translation>清空历史…</translation>
    </message>
    <message>
        <source>Reading dsh&apos;s logs: {done:,} of {total:,}</source>
        <translation>正在读取 dsh 日志：{done:,} / {total:,}</translation>
    </message>
    <message>
        <source>Logs skipped: {count}</source>
        <translation>已跳过的日志：{count}</translation>
    </message>
    <message>
        <source>{cause} Guarding is not affected.</source>
        <translation>{cause}守护不受影响。</translation>
    </message>
    <message>
        <source>Clear all past turns? dsh&apos;s own logs and the judge lab&apos;s cases stay, but these turns are not read in again.</source>
        <translation>要清空所有历史回合吗？dsh 自己的日志和判定实验室的用例会保留，但这些回合不会再被读入。</translation>
    </message>
    <message>
        <source>Clear history</source>
        <translation>清空历史</translation>
    </message>
    <message>
        <source>Move the history file to {folder}, and start a new one from dsh&apos;s logs? They do not tell why a turn was stopped, its limits, or what the judge cost.</source>
        <translation>要将历史文件移到 {folder}，并根据 dsh 的日志重新建立吗？日志中没有回合被停止的原因、当时的上限和判定的费用。</translation>
    </message>
    <message>
        <source>Set aside</source>
        <translation>移开</translation>
    </message>
    <message>
        <source>Cost by day</source>
        <translation>每日费用</translation>
    </message>
    <message>
        <source>limit {value}</source>
        <translation>上限 {value}</translation>
    </message>
    <message>
        <source>Suggest a prompt</source>
        <translation>推荐提示词</translation>
    </message>
    <message>
        <source>Scripted: no real model writes or judges here.</source>
        <translation>脚本模拟：这里的改写和判定都不来自真实模型。</translation>
    </message>
    <message>
        <source>Start (at most {count} calls)</source>
        <translation>开始（最多 {count} 次调用）</translation>
    </message>
    <message>
        <source>{model} rewrites the saved prompt from its mistakes on {studied} labelled cases, in up to {rounds} rounds. The best rewrite is then tested on {held} other cases, which the rewriting never sees. It replaces the draft, and nothing is applied.</source>
        <translation>{model} 会根据已保存的提示词在 {studied} 个已标注用例上的错误来改写它，最多 {rounds} 轮。最好的一版再用改写时从未见过的另外 {held} 个用例测试。结果会替换草稿，不会自动应用。</translation>
    </message>
    <message>
        <source>There are too few labelled cases. Label more endings first.</source>
        <translation>已标注的用例太少。请先多标注一些回合结尾。</translation>
    </message>
    <message>
        <source>Your own cases among those to test on: {count}. That is too few to tell whether it does better on your work. Label more endings for that.</source>
        <translation>用于测试的用例中，你自己的只有 {count} 个，不足以判断它在你的工作中是否更好。请多标注一些回合结尾。</translation>
    </message>
    <message>
        <source>Round {round} of {rounds}</source>
        <translation>第 {round} / {rounds} 轮</translation>
    </message>
    <message>
        <source>Testing the rewrite</source>
        <translation>正在测试改写结果</translation>
    </message>
    <message>
        <source>Finding the mistakes</source>
        <translation>正在找出错误</translation>
    </message>
    <message>
        <source>{stage} · calls so far: {count}</source>
        <translation>{stage} · 已调用 {count} 次</translation>
    </message>
    <message>
        <source>The best rewrite so far is now the draft, untested.</source>
        <translation>目前最好的改写已成为草稿，但未经测试。</translation>
    </message>
    <message>
        <source>Cancelled</source>
        <translation>已取消</translation>
    </message>
    <message>
        <source>The suggestion is now the draft, after {calls} calls. On the {count} cases that the rewriting never saw:</source>
        <translation>经过 {calls} 次调用，推荐的提示词已成为草稿。在改写时从未见过的 {count} 个用例上：</translation>
    </message>
    <message>
        <source>Suggestion</source>
        <translation>推荐</translation>
    </message>
    <message>
        <source>It does better than chance would explain.</source>
        <translation>它确实更好，差距超出了偶然的范围。</translation>
    </message>
    <message>
        <source>It does worse than chance would explain.</source>
        <translation>它确实更差，差距超出了偶然的范围。</translation>
    </message>
    <message>
        <source>That is too few to tell it from chance.</source>
        <translation>数量太少，无法排除偶然。</translation>
    </message>
    <message>
        <source>Of your own cases, it puts right {gained} and gets newly wrong {lost}.</source>
        <translation>在你自己的用例中，它纠正了 {gained} 个，新判错 {lost} 个。</translation>
    </message>
    <message>
        <source>Failed</source>
        <translation>失败</translation>
    </message>
    <message>
        <source>Estimated cost</source>
        <translation>估算费用</translation>
    </message>
    <message>
        <source>Tokens read from cache</source>
        <translation>缓存读取的 token 占比</translation>
    </message>
    <message>
        <source>Cost in peak hours</source>
        <translation>高峰时段的费用占比</translation>
    </message>
    <message>
        <source>Share</source>
        <translation>占比</translation>
    </message>
    <message>
        <source>Cost by project</source>
        <translation>各项目的费用</translation>
    </message>
    <message>
        <source>Cost by model</source>
        <translation>各模型的费用</translation>
    </message>
    <message>
        <source>Started</source>
        <translation>开始时间</translation>
    </message>
    <message>
        <source>Dearest tasks</source>
        <translation>最贵的任务</translation>
    </message>
    <message>
        <source>Nothing was spent in this period.</source>
        <translation>这段时间没有花费。</translation>
    </message>
    <message>
        <source>No cost is known for this period.</source>
        <translation>这段时间的费用未知。</translation>
    </message>
    <message>
        <source>All time</source>
        <translation>全部时间</translation>
    </message>
    <message>
        <source>7 days</source>
        <translation>最近 7 天</translation>
    </message>
    <message>
        <source>30 days</source>
        <translation>最近 30 天</translation>
    </message>
    <message>
        <source>Period</source>
        <translation>时间范围</translation>
    </message>
    <message>
        <source>From … to …</source>
        <translation>自选日期…</translation>
    </message>
    <message>
        <source>Project</source>
        <translation>项目</translation>
    </message>
    <message>
        <source>All projects</source>
        <translation>全部项目</translation>
    </message>
    <message>
        <source>All models</source>
        <translation>全部模型</translation>
    </message>
    <message>
        <source>From</source>
        <translation>开始日期</translation>
    </message>
    <message>
        <source>To</source>
        <translation>结束日期</translation>
    </message>
    <message>
        <source>Title</source>
        <translation>标题</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Steps</source>
        <translation>步骤</translation>
    </message>
    <message>
        <source>Tokens</source>
        <translation>Token 数</translation>
    </message>
    <message>
        <source>unknown</source>
        <translation>未知</translation>
    </message>
    <message>
        <source>another turn has unknown steps</source>
        <translation>其他回合中有步骤的用量未知</translation>
    </message>
    <message>
        <source>Cost by then</source>
        <translation>当时的任务费用</translation>
    </message>
    <message>
        <source>That day by then</source>
        <translation>当时的当日费用</translation>
    </message>
    <message>
        <source>Steers</source>
        <translation>引导</translation>
    </message>
    <message>
        <source>Response seconds</source>
        <translation>响应秒数</translation>
    </message>
    <message>
        <source>Stopped</source>
        <translation>已停止</translation>
    </message>
    <message>
        <source>Wrapped up</source>
        <translation>已收尾</translation>
    </message>
    <message>
        <source>Cost</source>
        <translation>费用</translation>
    </message>
    <message>
        <source>Search</source>
        <translation>搜索</translation>
    </message>
    <message>
        <source>Steered</source>
        <translation>被引导过</translation>
    </message>
    <message>
        <source>Task</source>
        <translation>任务</translation>
    </message>
    <message>
        <source>Outcome</source>
        <translation>结局</translation>
    </message>
    <message>
        <source>Search titles, requests, projects and models</source>
        <translation>搜索标题、请求、项目和模型</translation>
    </message>
    <message>
        <source>Sort</source>
        <translation>排序</translation>
    </message>
    <message>
        <source>Export…</source>
        <translation>导出…</translation>
    </message>
    <message>
        <source>Any ending</source>
        <translation>全部结局</translation>
    </message>
    <message>
        <source>Refresh</source>
        <translation>刷新</translation>
    </message>
    <message>
        <source>Past tasks</source>
        <translation>过去的任务</translation>
    </message>
    <message>
        <source>Tasks: {count:,}</source>
        <translation>任务：{count:,}</translation>
    </message>
    <message>
        <source>Not exported. {cause}</source>
        <translation>未导出。{cause}</translation>
    </message>
    <message>
        <source>Turns: {count:,}</source>
        <translation>回合数：{count:,}</translation>
    </message>
    <message>
        <source>Tokens: {count}</source>
        <translation>token：{count}</translation>
    </message>
    <message>
        <source>No task matches.</source>
        <translation>没有符合条件的任务。</translation>
    </message>
    <message>
        <source>No tasks yet. They appear here as dsh finishes them.</source>
        <translation>还没有任务。dsh 完成任务后会显示在这里。</translation>
    </message>
    <message>
        <source>{cost} for all {count:,} turns</source>
        <translation>全部 {count:,} 个回合共 {cost}</translation>
    </message>
    <message>
        <source>Apply these limits</source>
        <translation>应用这些上限</translation>
    </message>
    <message>
        <source>Back to saved</source>
        <translation>恢复已保存的值</translation>
    </message>
    <message>
        <source>Try the suggestion</source>
        <translation>试试建议值</translation>
    </message>
    <message>
        <source>Stopped by</source>
        <translation>停止原因</translation>
    </message>
    <message>
        <source>At step</source>
        <translation>所在步骤</translation>
    </message>
    <message>
        <source>Turns stopped</source>
        <translation>会停止的回合数</translation>
    </message>
    <message>
        <source>Tasks, by: {name}</source>
        <translation>任务数，按“{name}”分布</translation>
    </message>
    <message>
        <source>Sessions, by: {name}</source>
        <translation>会话数，按“{name}”分布</translation>
    </message>
    <message>
        <source>Days, by: {name}</source>
        <translation>天数，按“{name}”分布</translation>
    </message>
    <message>
        <source>Turns, by: {name}</source>
        <translation>回合数，按“{name}”分布</translation>
    </message>
    <message>
        <source>The most so far: {most}. Drag in the plot to move the limit.</source>
        <translation>迄今最高：{most}。在图中拖动即可调整上限。</translation>
    </message>
    <message>
        <source>Counting…</source>
        <translation>正在统计…</translation>
    </message>
    <message>
        <source>Newest tasks that would be stopped</source>
        <translation>会被停止的任务（最近的）</translation>
    </message>
    <message>
        <source>Nothing to plot yet.</source>
        <translation>还没有可绘制的数据。</translation>
    </message>
    <message>
        <source>Once dsh has run some turns, try limits on them here.</source>
        <translation>等 dsh 运行过一些回合后，可在这里用它们试算上限。</translation>
    </message>
    <message>
        <source>Of those, {count:,} had completed.</source>
        <translation>其中 {count:,} 个实际上已完成。</translation>
    </message>
    <message>
        <source>{past} of {tokens} tokens were spent past them.</source>
        <translation>全部 {tokens} token 中有 {past} 花在上限之后。</translation>
    </message>
    <message>
        <source>the limits of projects {names}</source>
        <translation>项目 {names} 的上限</translation>
    </message>
    <message>
        <source>the patches of profiles {names}</source>
        <translation>profile {names} 的补丁</translation>
    </message>
    <message>
        <source>Also applied, as saved: {settings}</source>
        <translation>同时按已保存的值计入：{settings}</translation>
    </message>
    <message>
        <source>A turn that was stopped counts only as far as it got.</source>
        <translation>已被停止的回合只计到它停下的位置。</translation>
    </message>
    <message>
        <source>Suggested: {limits}. That is what {percent}% of your {count:,} completed turns stayed within, plus {headroom}%, rounded up.</source>
        <translation>建议：{limits}。算法：你的 {count:,} 个已完成回合中有 {percent}% 不超过的用量，加 {headroom}% 后向上取整。</translation>
    </message>
    <message>
        <source>A suggestion needs {needed} completed turns, and you have {count}.</source>
        <translation>给出建议需要 {needed} 个已完成的回合，目前有 {count} 个。</translation>
    </message>
    <message>
        <source>No past turns yet</source>
        <translation>还没有历史回合</translation>
    </message>
    <message>
        <source>These limits would have stopped {stopped:,} of {turns:,} turns</source>
        <translation>这些上限会停止 {turns:,} 个回合中的 {stopped:,} 个</translation>
    </message>
    <message>
        <source>Turns with unknown tokens: {count:,}. They count for what was reported, and are left out of the token plot and its suggestion.</source>
        <translation>token 用量未知的回合：{count:,} 个。它们按已上报的用量计算，不计入 token 图表及其建议值。</translation>
    </message>
    <message>
        <source>Turns that used a model with no price: {count:,}. Money limits leave that part out.</source>
        <translation>有 {count:,} 个回合使用了没有价格的模型，费用上限不计入这部分。</translation>
    </message>
    <message>
        <source>Saved prompt</source>
        <translation>已保存的提示词</translation>
    </message>
    <message>
        <source>Draft prompt</source>
        <translation>提示词草稿</translation>
    </message>
    <message>
        <source>Apply</source>
        <translation>应用</translation>
    </message>
    <message>
        <source>Discard</source>
        <translation>放弃</translation>
    </message>
    <message>
        <source>Earlier versions</source>
        <translation>历史版本</translation>
    </message>
    <message>
        <source>Saved</source>
        <translation>已保存</translation>
    </message>
    <message>
        <source>Draft</source>
        <translation>草稿</translation>
    </message>
    <message>
        <source>not applied</source>
        <translation>尚未应用</translation>
    </message>
    <message>
        <source>same as saved</source>
        <translation>与已保存的相同</translation>
    </message>
    <message>
        <source>Built-in wording</source>
        <translation>内置措辞</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Cases</source>
        <translation>用例</translation>
    </message>
    <message>
        <source>Filter</source>
        <translation>筛选</translation>
    </message>
    <message>
        <source>Any origin</source>
        <translation>所有来源</translation>
    </message>
    <message>
        <source>All cases</source>
        <translation>全部用例</translation>
    </message>
    <message>
        <source>Selected case</source>
        <translation>所选用例</translation>
    </message>
    <message>
        <source>Select a case to see what the judge receives, and what it answered.</source>
        <translation>选择一个用例，查看判定模型收到的内容和它的回答。</translation>
    </message>
    <message>
        <source>Should continue</source>
        <translation>应继续</translation>
    </message>
    <message>
        <source>Finished</source>
        <translation>已完成</translation>
    </message>
    <message>
        <source>Remove</source>
        <translation>移除</translation>
    </message>
    <message>
        <source>To run cases, press Connect and then start dsh: the judge is called through it.</source>
        <translation>要运行用例，请先点击“连接”，再启动 dsh：判定是通过 dsh 调用的。</translation>
    </message>
    <message>
        <source>Remove the selected cases…</source>
        <translation>移除所选用例…</translation>
    </message>
    <message>
        <source>{done} of {total} calls</source>
        <translation>已调用 {done} / {total} 次</translation>
    </message>
    <message>
        <source>scripted judge</source>
        <translation>脚本模拟的判定</translation>
    </message>
    <message>
        <source>The last run was cut short, as dsh or the engine went away.</source>
        <translation>上次运行因 dsh 或引擎退出而中断。</translation>
    </message>
    <message>
        <source>1 call</source>
        <translation>1 次调用</translation>
    </message>
    <message>
        <source>{count} calls</source>
        <translation>{count} 次调用</translation>
    </message>
    <message>
        <source>Run all ({calls})</source>
        <translation>全部运行（{calls}）</translation>
    </message>
    <message>
        <source>Run selected ({calls})</source>
        <translation>运行所选（{calls}）</translation>
    </message>
    <message>
        <source>Remove the selected cases ({count}), with their labels?</source>
        <translation>要移除所选的 {count} 个用例及其标注吗？</translation>
    </message>
    <message>
        <source>Judge lab</source>
        <translation>判定实验室</translation>
    </message>
    <message>
        <source>Label endings</source>
        <translation>标注结尾</translation>
    </message>
    <message>
        <source>Edit a draft, run it on labelled endings, and apply it if it does better.</source>
        <translation>编辑草稿，在已标注的结尾上运行，效果更好再应用。</translation>
    </message>
    <message>
        <source>no verdict</source>
        <translation>无结论</translation>
    </message>
    <message>
        <source>Ending</source>
        <translation>回合结尾</translation>
    </message>
    <message>
        <source>Label</source>
        <translation>标注</translation>
    </message>
    <message>
        <source>continue</source>
        <translation>应继续</translation>
    </message>
    <message>
        <source>Suggest a prompt…</source>
        <translation>推荐提示词…</translation>
    </message>
    <message>
        <source>Change model</source>
        <translation>更换模型</translation>
    </message>
    <message>
        <source>No labelled case has been run yet</source>
        <translation>还没有运行过已标注的用例</translation>
    </message>
    <message>
        <source>{seconds} s a call · 1,000 calls: {cost}</source>
        <translation>每次 {seconds} 秒 · 每 1,000 次：{cost}</translation>
    </message>
    <message>
        <source>wrong steers {count} of {cases}</source>
        <translation>误引导 {count} / {cases}</translation>
    </message>
    <message>
        <source>missed {count} of {cases}</source>
        <translation>漏判 {count} / {cases}</translation>
    </message>
    <message>
        <source>no verdict {count}</source>
        <translation>无结论 {count}</translation>
    </message>
    <message>
        <source>Built-in example, model-written</source>
        <translation>内置示例，由模型编写</translation>
    </message>
    <message>
        <source>From Live</source>
        <translation>来自“实时”</translation>
    </message>
    <message>
        <source>From History</source>
        <translation>来自“历史”</translation>
    </message>
    <message>
        <source>Pasted</source>
        <translation>手动粘贴</translation>
    </message>
    <message>
        <source>Imported</source>
        <translation>从文件导入</translation>
    </message>
    <message>
        <source>Built-in examples</source>
        <translation>内置示例</translation>
    </message>
    <message>
        <source>Unlabelled</source>
        <translation>未标注</translation>
    </message>
    <message>
        <source>Wrong steers</source>
        <translation>误引导</translation>
    </message>
    <message>
        <source>Missed actions</source>
        <translation>漏判</translation>
    </message>
    <message>
        <source>Prompts disagree</source>
        <translation>两版结论不同</translation>
    </message>
    <message>
        <source>Yours</source>
        <translation>你的用例</translation>
    </message>
    <message>
        <source>Examples</source>
        <translation>示例</translation>
    </message>
    <message>
        <source>model-labelled</source>
        <translation>由模型标注</translation>
    </message>
    <message>
        <source>your next message only said to continue</source>
        <translation>你的下一条消息只说了继续</translation>
    </message>
    <message>
        <source>it was steered</source>
        <translation>当时被引导过</translation>
    </message>
    <message>
        <source>{seconds} s</source>
        <translation>{seconds} 秒</translation>
    </message>
    <message>
        <source>tokens unknown</source>
        <translation>token 用量未知</translation>
    </message>
    <message>
        <source>{count} tokens</source>
        <translation>{count} 个 token</translation>
    </message>
    <message>
        <source>After the prompt, the judge receives exactly this:</source>
        <translation>在提示词之后，判定模型收到的完整内容如下：</translation>
    </message>
    <message>
        <source>finished</source>
        <translation>已完成</translation>
    </message>
    <message>
        <source>Paste an ending…</source>
        <translation>粘贴一个结尾…</translation>
    </message>
    <message>
        <source>Add the endings judged in Live</source>
        <translation>添加“实时”中判定过的结尾</translation>
    </message>
    <message>
        <source>Add the built-in examples</source>
        <translation>添加内置示例</translation>
    </message>
    <message>
        <source>Import JSON or CSV…</source>
        <translation>导入 JSON 或 CSV…</translation>
    </message>
    <message>
        <source>Export JSON Lines…</source>
        <translation>导出 JSON Lines…</translation>
    </message>
    <message>
        <source>Reading dsh&apos;s logs…</source>
        <translation>正在读取 dsh 的日志…</translation>
    </message>
    <message>
        <source>History has {count} more</source>
        <translation>“历史”中还有 {count} 个</translation>
    </message>
    <message>
        <source>already here: {count}</source>
        <translation>已存在：{count}</translation>
    </message>
    <message>
        <source>labels changed: {count}</source>
        <translation>标注有变：{count}</translation>
    </message>
    <message>
        <source>New cases: {count}</source>
        <translation>新增用例：{count}</translation>
    </message>
    <message>
        <source>Import cases</source>
        <translation>导入用例</translation>
    </message>
    <message>
        <source>not understood, and left out: {names}</source>
        <translation>无法识别，已略过：{names}</translation>
    </message>
    <message>
        <source>lines that contradict an earlier label: {lines}</source>
        <translation>与前面的标注冲突的行：{lines}</translation>
    </message>
    <message>
        <source>Export cases</source>
        <translation>导出用例</translation>
    </message>
    <message>
        <source>Exported to {file}</source>
        <translation>已导出到 {file}</translation>
    </message>
    <message>
        <source>Paste an ending</source>
        <translation>粘贴一个结尾</translation>
    </message>
    <message>
        <source>No label</source>
        <translation>不标注</translation>
    </message>
    <message>
        <source>{tools} (failed: {failed})</source>
        <translation>{tools}（失败：{failed}）</translation>
    </message>
    <message>
        <source>What was asked and done</source>
        <translation>请求与已做的事</translation>
    </message>
    <message>
        <source>The model&apos;s last message</source>
        <translation>模型的最后一条消息</translation>
    </message>
    <message>
        <source>No case matches the filter.</source>
        <translation>没有符合筛选条件的用例。</translation>
    </message>
    <message>
        <source>Add from History</source>
        <translation>从“历史”添加</translation>
    </message>
    <message>
        <source>{count} of your {total} endings are labelled</source>
        <translation>你的 {total} 个回合结尾中已标注 {count} 个</translation>
    </message>
    <message>
        <source>The lab has none of your own endings yet</source>
        <translation>还没有你自己的回合结尾</translation>
    </message>
    <message>
        <source>That was the last. Select an ending to change its label.</source>
        <translation>已到最后一条。选中某个结尾即可修改它的标注。</translation>
    </message>
    <message>
        <source>Request</source>
        <translation>请求</translation>
    </message>
    <message>
        <source>Last steps</source>
        <translation>最后几步</translation>
    </message>
    <message>
        <source>What the user asked (optional)</source>
        <translation>用户的请求（可选）</translation>
    </message>
    <message>
        <source>The tool of each earlier step, with commas between</source>
        <translation>之前每一步所用的工具，用逗号分隔</translation>
    </message>
    <message>
        <source>Add case</source>
        <translation>添加用例</translation>
    </message>
    <message>
        <source>Wording</source>
        <translation>措辞</translation>
    </message>
    <message>
        <source>Followed by a tool call</source>
        <translation>随后调用了工具</translation>
    </message>
    <message>
        <source>How each wording has fared</source>
        <translation>各措辞的效果</translation>
    </message>
    <message>
        <source>acts</source>
        <translation>行动</translation>
    </message>
    <message>
        <source>stays put</source>
        <translation>不动</translation>
    </message>
    <message>
        <source>Past steers…</source>
        <translation>以往的引导…</translation>
    </message>
    <message>
        <source>A steer is tried at an ending whose dsh log still exists. The lab has none.</source>
        <translation>只能在 dsh 日志仍在的回合结尾上试用引导语，目前还没有这样的用例。</translation>
    </message>
    <message>
        <source>Try a sample ({calls})…</source>
        <translation>抽样试用（{calls}）…</translation>
    </message>
    <message>
        <source>Try selected ({calls})…</source>
        <translation>试用所选（{calls}）…</translation>
    </message>
    <message>
        <source>No labelled ending has been tried yet</source>
        <translation>尚未试用任何已标注的回合结尾</translation>
    </message>
    <message>
        <source>{count} of {total}</source>
        <translation>{count} / {total}</translation>
    </message>
    <message>
        <source>Should continue: acts on {share}</source>
        <translation>应继续：{share} 采取了行动</translation>
    </message>
    <message>
        <source>Finished: stays put on {share}</source>
        <translation>已完成：{share} 保持不动</translation>
    </message>
    <message>
        <source>Questions: stays put on {share}</source>
        <translation>提问：{share} 保持不动</translation>
    </message>
    <message>
        <source>scripted model</source>
        <translation>脚本模拟的模型</translation>
    </message>
    <message>
        <source>estimate: {cost}</source>
        <translation>预计：{cost}</translation>
    </message>
    <message>
        <source>Then, as a message from the user</source>
        <translation>随后以用户消息发送</translation>
    </message>
    <message>
        <source>Each call sends a whole conversation to the model that held it. No tool runs, and no session changes.

Calls: {calls}
Tokens: {tokens}
Estimated cost: {cost}

Cache hits and short answers make it cheaper.</source>
        <translation>每次调用都会把整段对话发给当时所用的模型。不会运行任何工具，也不会改动任何会话。

调用：{calls} 次
token：{tokens}
预计费用：{cost}

命中缓存或回答较短时会更便宜。</translation>
    </message>
    <message>
        <source>Start</source>
        <translation>开始</translation>
    </message>
    <message>
        <source>Counted over the turns in History. A tool call shows that the model went on, not that it should have.</source>
        <translation>按“历史”中的回合统计。调用了工具只说明模型继续了，不代表它应该继续。</translation>
    </message>
    <message>
        <source>No turn in History has been steered yet.</source>
        <translation>“历史”中还没有被引导过的回合。</translation>
    </message>
    <message>
        <source>Lifts this session&apos;s limits until it closes in dsh.</source>
        <translation>解除此会话的上限，直到它在 dsh 中关闭。</translation>
    </message>
    <message>
        <source>Stop now</source>
        <translation>立即停止</translation>
    </message>
    <message>
        <source>Resume limits</source>
        <translation>恢复上限</translation>
    </message>
    <message>
        <source>Pause this session&apos;s limits</source>
        <translation>暂停此会话的上限</translation>
    </message>
    <message>
        <source>Pause limits</source>
        <translation>暂停上限</translation>
    </message>
    <message>
        <source>Continue</source>
        <translation>继续</translation>
    </message>
    <message>
        <source>A new turn in this session, with the usual limits.</source>
        <translation>在此会话中开启新回合，上限照常。</translation>
    </message>
    <message>
        <source>Allow and continue</source>
        <translation>追加并继续</translation>
    </message>
    <message>
        <source>Other amount…</source>
        <translation>其他额度…</translation>
    </message>
    <message>
        <source>Allow more: +{amount}</source>
        <translation>追加额度：+{amount}</translation>
    </message>
    <message>
        <source>It lasts as long as the limit counts: for this turn, its task, or today.</source>
        <translation>有效期与该上限的计数范围相同：本回合、本任务或今天。</translation>
    </message>
    <message>
        <source>Allow</source>
        <translation>追加</translation>
    </message>
    <message>
        <source>In the lab as:</source>
        <translation>已在实验室标注为：</translation>
    </message>
    <message>
        <source>For the lab:</source>
        <translation>标注：</translation>
    </message>
    <message>
        <source>Untitled</source>
        <translation>无标题</translation>
    </message>
    <message>
        <source>Subagent: {title}</source>
        <translation>子智能体：{title}</translation>
    </message>
    <message>
        <source>turn {turn}</source>
        <translation>第 {turn} 回合</translation>
    </message>
    <message>
        <source>Waits for you</source>
        <translation>等你决定</translation>
    </message>
    <message>
        <source>Asks in dsh</source>
        <translation>待你答复</translation>
    </message>
    <message>
        <source>Slow tool</source>
        <translation>工具缓慢</translation>
    </message>
    <message>
        <source>Running</source>
        <translation>运行中</translation>
    </message>
    <message>
        <source>Resuming</source>
        <translation>即将续接</translation>
    </message>
    <message>
        <source>Goal open</source>
        <translation>目标未结</translation>
    </message>
    <message>
        <source>Goal unmet</source>
        <translation>目标未达成</translation>
    </message>
    <message>
        <source>Interrupted</source>
        <translation>已中断</translation>
    </message>
    <message>
        <source>Turn {turn}, a goal round</source>
        <translation>第 {turn} 回合（目标的一轮）</translation>
    </message>
    <message>
        <source>Turn {turn}</source>
        <translation>第 {turn} 回合</translation>
    </message>
    <message>
        <source>Wraps up in {left}.</source>
        <translation>{left}后收尾。</translation>
    </message>
    <message>
        <source>Stops in {left}.</source>
        <translation>{left}后停止。</translation>
    </message>
    <message>
        <source>Resumes in {left}</source>
        <translation>{left}后续接</translation>
    </message>
    <message>
        <source>Starting the goal&apos;s next round</source>
        <translation>正在开始目标的下一轮</translation>
    </message>
    <message>
        <source>{what}, {time}</source>
        <translation>{what}，{time}</translation>
    </message>
    <message>
        <source>Waiting for your answer in dsh: {what}</source>
        <translation>正在 dsh 中等你答复：{what}</translation>
    </message>
    <message>
        <source>Still running: {what}</source>
        <translation>仍在运行：{what}</translation>
    </message>
    <message>
        <source>repeating {what}</source>
        <translation>正在重复{what}</translation>
    </message>
    <message>
        <source>asking the judge</source>
        <translation>正在判定</translation>
    </message>
    <message>
        <source>Held at {spent}.</source>
        <translation>已挂起：{spent}。</translation>
    </message>
    <message>
        <source>waiting for the model</source>
        <translation>等待模型响应</translation>
    </message>
    <message>
        <source>Step {step}</source>
        <translation>第 {step} 步</translation>
    </message>
    <message>
        <source>Open todos</source>
        <translation>未完成的待办</translation>
    </message>
    <message>
        <source>The model&apos;s last words</source>
        <translation>模型最后说的话</translation>
    </message>
    <message>
        <source>Your request</source>
        <translation>你的请求</translation>
    </message>
    <message>
        <source>limits not enforced</source>
        <translation>未执行上限</translation>
    </message>
    <message>
        <source>tokens {tokens}, {cached} cached</source>
        <translation>token {tokens}，其中缓存 {cached}</translation>
    </message>
    <message>
        <source>subagents {tokens} tokens</source>
        <translation>子智能体 {tokens} token</translation>
    </message>
    <message>
        <source>judge {tokens} tokens</source>
        <translation>判定 {tokens} token</translation>
    </message>
    <message>
        <source>compaction {tokens} tokens</source>
        <translation>压缩 {tokens} token</translation>
    </message>
    <message>
        <source>Evaluations</source>
        <translation>评估记录</translation>
    </message>
    <message>
        <source>Each time a turn ends or breaks off, what loop continue made of it appears here.</source>
        <translation>每当回合结束或中断，自动续跑的处理结果都会显示在这里。</translation>
    </message>
    <message>
        <source>turn {turn}, step {step}</source>
        <translation>第 {turn} 回合，第 {step} 步</translation>
    </message>
    <message>
        <source>Sent to {provider} / {model}:</source>
        <translation>发送给 {provider} / {model}：</translation>
    </message>
    <message>
        <source>Raw answer: {answer}</source>
        <translation>原始回答：{answer}</translation>
    </message>
    <message>
        <source>set for {folder}</source>
        <translation>{folder} 的项目上限</translation>
    </message>
    <message>
        <source>reminders after {step}</source>
        <translation>{step} 步后提醒</translation>
    </message>
    <message>
        <source>{count:,} denied</source>
        <translation>已拒绝 {count:,} 次</translation>
    </message>
    <message>
        <source>a model has no price</source>
        <translation>有模型没有价格</translation>
    </message>
    <message>
        <source>Tool calls</source>
        <translation>工具调用</translation>
    </message>
    <message>
        <source>Type /compact before you go on, or the loop will probably return</source>
        <translation>继续之前请先输入 /compact，否则很可能再次陷入循环</translation>
    </message>
    <message>
        <source>Session tokens</source>
        <translation>会话 token</translation>
    </message>
    <message>
        <source>unknown for {count} of the steps</source>
        <translation>有 {count} 步的用量未知</translation>
    </message>
    <message>
        <source>Enforce limits</source>
        <translation>执行上限</translation>
    </message>
    <message>
        <source>All limits are paused. They come back in {left}.</source>
        <translation>所有上限已暂停，将在 {left}后恢复。</translation>
    </message>
    <message>
        <source>Limits are paused until these sessions close: {titles}</source>
        <translation>以下会话的上限已暂停，直到会话关闭：{titles}</translation>
    </message>
    <message>
        <source>Pause limits for an hour</source>
        <translation>暂停上限一小时</translation>
    </message>
    <message>
        <source>Connect…</source>
        <translation>连接…</translation>
    </message>
    <message>
        <source>Try the demo</source>
        <translation>试用演示</translation>
    </message>
    <message>
        <source>Live</source>
        <translation>实时</translation>
    </message>
    <message>
        <source>Starting dsh</source>
        <translation>正在启动 dsh</translation>
    </message>
    <message>
        <source>The first scripted turn begins in a few seconds.</source>
        <translation>第一个脚本回合将在几秒后开始。</translation>
    </message>
    <message>
        <source>No task is running</source>
        <translation>没有运行中的任务</translation>
    </message>
    <message>
        <source>No turn yet</source>
        <translation>还没有回合</translation>
    </message>
    <message>
        <source>Send a message in dsh, and its task appears here. You can close this window: the guards stay on.</source>
        <translation>在 dsh 中发送一条消息，它的任务就会出现在这里。可以关闭此窗口，守护仍然有效。</translation>
    </message>
    <message>
        <source>Guard your dsh</source>
        <translation>守护你的 dsh</translation>
    </message>
    <message>
        <source>Stop turns that run away, and steer on those that stop halfway. Connect once, and every dsh profile is guarded.</source>
        <translation>停止失控的回合，引导半途停下的回合继续。只需连接一次，dsh 的所有 profile 都会受到守护。</translation>
    </message>
    <message>
        <source>Timeline</source>
        <translation>时间线</translation>
    </message>
    <message>
        <source>no tool call</source>
        <translation>没有工具调用</translation>
    </message>
    <message>
        <source>Tokens per step</source>
        <translation>每步的 token 用量</translation>
    </message>
    <message>
        <source>Reading the history failed: {cause}</source>
        <translation>读取历史失败：{cause}</translation>
    </message>
    <message>
        <source>The engine is not available.</source>
        <translation>引擎不可用。</translation>
    </message>
    <message>
        <source>“{task}”: {cause}</source>
        <translation>“{task}”：{cause}</translation>
    </message>
    <message>
        <source>Advanced</source>
        <translation>高级</translation>
    </message>
    <message>
        <source>Has an unsaved edit</source>
        <translation>有未保存的修改</translation>
    </message>
    <message>
        <source>Stop the turn</source>
        <translation>停止回合</translation>
    </message>
    <message>
        <source>Ask me</source>
        <translation>询问我</translation>
    </message>
    <message>
        <source>Only watch</source>
        <translation>仅观察</translation>
    </message>
    <message>
        <source>$ US dollar</source>
        <translation>$ 美元</translation>
    </message>
    <message>
        <source>¥ Yuan</source>
        <translation>¥ 人民币</translation>
    </message>
    <message>
        <source>on</source>
        <translation>开</translation>
    </message>
    <message>
        <source>off</source>
        <translation>关</translation>
    </message>
    <message>
        <source>none</source>
        <translation>无</translation>
    </message>
    <message>
        <source>Limit on: {name}</source>
        <translation>启用上限：{name}</translation>
    </message>
    <message>
        <source>Same as the conversation</source>
        <translation>与当前对话相同</translation>
    </message>
    <message>
        <source>Reset</source>
        <translation>重置</translation>
    </message>
    <message>
        <source>Reset {name}</source>
        <translation>重置{name}</translation>
    </message>
    <message>
        <source>Keep mine</source>
        <translation>保留我的</translation>
    </message>
    <message>
        <source>Use the file&apos;s</source>
        <translation>使用文件中的</translation>
    </message>
    <message>
        <source>Not saved. {cause}</source>
        <translation>未保存。{cause}</translation>
    </message>
    <message>
        <source>Saved as {value}, which applies once the file&apos;s error is corrected.</source>
        <translation>已保存为 {value}，修正文件中的错误后才会生效。</translation>
    </message>
    <message>
        <source>Not reset. {cause}</source>
        <translation>未重置。{cause}</translation>
    </message>
    <message>
        <source>While you were editing, the currency changed to: {name}</source>
        <translation>在你编辑期间，货币已改为：{name}</translation>
    </message>
    <message>
        <source>While you were editing, the file changed this to: {value}</source>
        <translation>在你编辑期间，文件中的这一项被改成了：{value}</translation>
    </message>
    <message>
        <source>Set in {file}.</source>
        <translation>在 {file} 中设置。</translation>
    </message>
    <message>
        <source>Profile {name} uses {value}, from its own patch.</source>
        <translation>Profile {name} 使用 {value}，来自它自己的补丁。</translation>
    </message>
    <message>
        <source>changed</source>
        <translation>已修改</translation>
    </message>
    <message>
        <source>Test judge</source>
        <translation>测试判定</translation>
    </message>
    <message>
        <source>Makes one real call through dsh, on an ending that promises a fix.</source>
        <translation>通过 dsh 发起一次真实调用，判定一个承诺要修复问题的结尾。</translation>
    </message>
    <message>
        <source>Asking…</source>
        <translation>正在询问…</translation>
    </message>
    <message>
        <source>{route} answered “{answer}” in {seconds} s.</source>
        <translation>{route} 用时 {seconds} 秒，回答“{answer}”。</translation>
    </message>
    <message>
        <source>This route refused a temperature, so it is asked without one.</source>
        <translation>此路由不接受温度参数，因此调用时不带它。</translation>
    </message>
    <message>
        <source>Projects</source>
        <translation>项目</translation>
    </message>
    <message>
        <source>Step reminders</source>
        <translation>步骤提醒</translation>
    </message>
    <message>
        <source>Loop continue</source>
        <translation>自动续跑</translation>
    </message>
    <message>
        <source>Changes are saved to {file}, and reach running turns at once.</source>
        <translation>修改会保存到 {file}，并立即作用于运行中的回合。</translation>
    </message>
    <message>
        <source>Settings</source>
        <translation>设置</translation>
    </message>
    <message>
        <source>Until this is corrected, the last good values stay in force.</source>
        <translation>在修正之前，沿用最后一次有效的值。</translation>
    </message>
    <message>
        <source>your prices for {models}</source>
        <translation>自定义价格：{models}</translation>
    </message>
    <message>
        <source>list prices</source>
        <translation>按公开价格</translation>
    </message>
    <message>
        <source>The same limits everywhere</source>
        <translation>所有项目使用相同的上限</translation>
    </message>
    <message>
        <source>no token limit</source>
        <translation>不限 token</translation>
    </message>
    <message>
        <source>At a limit: {action}</source>
        <translation>达到上限时：{action}</translation>
    </message>
    <message>
        <source>Main limits</source>
        <translation>主要上限</translation>
    </message>
    <message>
        <source>More limits</source>
        <translation>更多上限</translation>
    </message>
    <message>
        <source>Currency and prices</source>
        <translation>货币与价格</translation>
    </message>
    <message>
        <source>Search settings</source>
        <translation>搜索设置</translation>
    </message>
    <message>
        <source>No setting matches.</source>
        <translation>没有匹配的设置。</translation>
    </message>
    <message>
        <source>no money limit</source>
        <translation>未设费用上限</translation>
    </message>
    <message>
        <source>after step {step}, then every {every}</source>
        <translation>超过 {step} 步后提醒，之后每 {every} 步一次</translation>
    </message>
    <message>
        <source>On</source>
        <translation>已开启</translation>
    </message>
    <message>
        <source>Off</source>
        <translation>已关闭</translation>
    </message>
    <message>
        <source>up to {count} steers a turn</source>
        <translation>每回合最多引导 {count} 次</translation>
    </message>
    <message>
        <source>built-in prompts</source>
        <translation>内置提示词</translation>
    </message>
    <message>
        <source>your own prompts</source>
        <translation>自定义提示词</translation>
    </message>
    <message>
        <source>debug on</source>
        <translation>调试已开启</translation>
    </message>
    <message>
        <source>Held at {spent}. Allow more, or stop it.</source>
        <translation>已挂起：{spent}。请追加额度，或停止它。</translation>
    </message>
    <message>
        <source>Running for over five minutes: {tool}</source>
        <translation>已运行超过五分钟：{tool}</translation>
    </message>
    <message>
        <source>Near its limit. {name}: {figure}</source>
        <translation>即将达到上限。{name}：{figure}</translation>
    </message>
    <message>
        <source>Connect to dsh</source>
        <translation>连接到 dsh</translation>
    </message>
    <message>
        <source>This adds one row to {patch}, and keeps its own files in {folder}. A preset goes to settings.yaml. Disconnect takes the row out again.</source>
        <translation>这会在 {patch} 中添加一行，并把自己的文件存放在 {folder}。预设写入 settings.yaml。断开连接会移除这一行。</translation>
    </message>
    <message>
        <source>A judge checks whether a turn stopped halfway. That is one small paid call to your model for each turn that used a tool.</source>
        <translation>判定模型会检查回合是否半途而止：每个用过工具的回合，会向你的模型多发一次很小的付费调用。</translation>
    </message>
    <message>
        <source>Connect</source>
        <translation>连接</translation>
    </message>
    <message>
        <source>Recommended</source>
        <translation>推荐</translation>
    </message>
    <message>
        <source>Lets long work run, stops what is stuck, and asks you at a limit.</source>
        <translation>让长任务放手去跑，拦住卡住的任务，到达上限时询问你。</translation>
    </message>
    <message>
        <source>Baseline</source>
        <translation>基线</translation>
    </message>
    <message>
        <source>{steps} steps and {calls} tool calls a turn. Tight: long tasks will be stopped.</source>
        <translation>每回合 {steps} 步、{calls} 次工具调用。比较严格，长任务会被停止。</translation>
    </message>
    <message>
        <source>Meters and history. Nothing is stopped or steered.</source>
        <translation>只有仪表和历史，不停止也不引导。</translation>
    </message>
    <message>
        <source>My own settings</source>
        <translation>我自己的设置</translation>
    </message>
    <message>
        <source>Changes nothing.</source>
        <translation>不做任何更改。</translation>
    </message>
    <message>
        <source>Apply preset</source>
        <translation>应用预设</translation>
    </message>
    <message>
        <source>This will change</source>
        <translation>将更改以下设置</translation>
    </message>
    <message>
        <source>Preset</source>
        <translation>预设</translation>
    </message>
    <message>
        <source>Watch only</source>
        <translation>仅观察</translation>
    </message>
    <message>
        <source>The edit on this page could not be saved. Quit, and lose it?</source>
        <translation>此页面上的修改未能保存。要退出并丢弃它吗？</translation>
    </message>
    <message>
        <source>Quit</source>
        <translation>退出</translation>
    </message>
    <message>
        <source>Quitting cancels the lab&apos;s run. Its answers are kept.</source>
        <translation>退出会取消实验室正在进行的运行。已得到的回答会保留。</translation>
    </message>
    <message>
        <source>Changing the language cancels the lab&apos;s run. Its answers are kept.</source>
        <translation>切换语言会取消实验室正在进行的运行。已得到的回答会保留。</translation>
    </message>
    <message>
        <source>Change the language</source>
        <translation>切换语言</translation>
    </message>
    <message>
        <source>A turn is waiting for your answer here, and will be stopped.</source>
        <translation>有回合正在此处等待你的答复，它将被停止。</translation>
    </message>
    <message>
        <source>Switching homes cancels the lab&apos;s run. Its answers are kept.</source>
        <translation>切换主目录会取消实验室正在进行的运行。已得到的回答会保留。</translation>
    </message>
    <message>
        <source>Switch homes</source>
        <translation>切换主目录</translation>
    </message>
    <message>
        <source>Another dsh-guard window is open on that home.</source>
        <translation>该主目录已有另一个 dsh-guard 窗口打开。</translation>
    </message>
    <message>
        <source>Open</source>
        <translation>打开</translation>
    </message>
    <message>
        <source>Shrink to a mini meter</source>
        <translation>缩小为迷你仪表</translation>
    </message>
    <message>
        <source>Check set-up</source>
        <translation>检查环境</translation>
    </message>
    <message>
        <source>Checking…</source>
        <translation>正在检查…</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Findings</source>
        <translation>检查结果</translation>
    </message>
    <message>
        <source>Needs attention: {count}</source>
        <translation>有 {count} 项需要留意</translation>
    </message>
    <message>
        <source>All is well</source>
        <translation>一切正常</translation>
    </message>
    <message>
        <source>Close to the tray</source>
        <translation>关闭时收进托盘</translation>
    </message>
    <message>
        <source>Desktop notifications</source>
        <translation>桌面通知</translation>
    </message>
    <message>
        <source>Follow the system</source>
        <translation>跟随系统</translation>
    </message>
    <message>
        <source>Light</source>
        <translation>浅色</translation>
    </message>
    <message>
        <source>Dark</source>
        <translation>深色</translation>
    </message>
    <message>
        <source>Appearance</source>
        <translation>外观</translation>
    </message>
    <message>
        <source>Language</source>
        <translation>语言</translation>
    </message>
    <message>
        <source>Show in the Start menu</source>
        <translation>在“开始”菜单中显示</translation>
    </message>
    <message>
        <source>Show in Applications</source>
        <translation>在“应用程序”中显示</translation>
    </message>
    <message>
        <source>Show in the application menu</source>
        <translation>显示在应用程序菜单中</translation>
    </message>
    <message>
        <source>Disconnect…</source>
        <translation>断开连接…</translation>
    </message>
    <message>
        <source>Take dsh-guard&apos;s row out of {file}? Turns are then no longer guarded. Your settings and history stay.</source>
        <translation>要从 {file} 中删除 dsh-guard 所在的行吗？之后回合将不再受守护，你的设置和历史会保留。</translation>
    </message>
    <message>
        <source>Disconnect</source>
        <translation>断开连接</translation>
    </message>
    <message>
        <source>Options</source>
        <translation>选项</translation>
    </message>
    <message>
        <source>Switch home</source>
        <translation>切换主目录</translation>
    </message>
    <message>
        <source>The dsh home: {folder}</source>
        <translation>dsh 主目录：{folder}</translation>
    </message>
    <message>
        <source>Disconnected. An open dsh is guarded only until it or the engine exits.</source>
        <translation>已断开。已打开的 dsh 只在它或引擎退出之前仍受守护。</translation>
    </message>
    <message>
        <source>Starting the engine…</source>
        <translation>正在启动引擎…</translation>
    </message>
    <message>
        <source>Connected, but no dsh has checked in. Restart any that is open.</source>
        <translation>已连接，但还没有 dsh 接入。请重启已打开的 dsh。</translation>
    </message>
    <message>
        <source>Watching only, except in projects that say otherwise.</source>
        <translation>仅观察，另有设置的项目除外。</translation>
    </message>
    <message>
        <source>No limit is enforced in profile {names}: its patch sets onLimit to watch.</source>
        <translation>profile {names} 不执行任何上限：它的补丁把 onLimit 设为了 watch。</translation>
    </message>
    <message>
        <source>No limit is enforced in project {names}.</source>
        <translation>项目 {names} 中未执行任何上限。</translation>
    </message>
    <message>
        <source>Money limits may be counting too little. {cause}</source>
        <translation>费用上限的统计可能偏少。{cause}</translation>
    </message>
    <message>
        <source>Money limits cannot hold {model}: it has no price.</source>
        <translation>费用上限无法约束 {model}：它没有价格。</translation>
    </message>
    <message>
        <source>Money limits cannot hold {model}: it reports no usage.</source>
        <translation>费用上限无法约束 {model}：它不上报用量。</translation>
    </message>
    <message>
        <source>{state} · {failure}</source>
        <translation>{state}；{failure}</translation>
    </message>
    <message>
        <source>1 dsh process</source>
        <translation>1 个 dsh 进程</translation>
    </message>
    <message>
        <source>{count} dsh processes</source>
        <translation>{count} 个 dsh 进程</translation>
    </message>
    <message>
        <source>Watching {processes}. No limit is enforced.</source>
        <translation>正在观察 {processes}，不执行任何上限。</translation>
    </message>
    <message>
        <source>Watching {processes}. {why}</source>
        <translation>正在观察 {processes}。{why}</translation>
    </message>
    <message>
        <source>Guarding {processes}, but no limit is enforced in profile {names}.</source>
        <translation>正在守护 {processes}，但 profile {names} 不执行任何上限。</translation>
    </message>
    <message>
        <source>History is not being written. {cause}</source>
        <translation>历史记录目前无法写入。{cause}</translation>
    </message>
    <message>
        <source>Guarding {processes}. {advice}</source>
        <translation>正在守护 {processes}。{advice}</translation>
    </message>
    <message>
        <source>Guarding {processes}</source>
        <translation>正在守护 {processes}</translation>
    </message>
    <message>
        <source>End the older engine (pid {pid}) to add: {features}.</source>
        <translation>结束旧版引擎（pid {pid}）后可获得：{features}。</translation>
    </message>
    <message>
        <source>Restart dsh to add: {features}.</source>
        <translation>重启 dsh 后可获得：{features}。</translation>
    </message>
    <message>
        <source>{first}; {more}</source>
        <translation>{first}；{more}</translation>
    </message>
    <message>
        <source>{first} {more}</source>
        <translation>{first}{more}</translation>
    </message>
    <message>
        <source>Enter a price…</source>
        <translation>填写价格…</translation>
    </message>
    <message>
        <source>Settings have an error: last good values in force</source>
        <translation>设置有错误：沿用最后一次有效的值</translation>
    </message>
    <message>
        <source>Applying the saved settings…</source>
        <translation>正在应用已保存的设置…</translation>
    </message>
    <message>
        <source>Settings are in force, with a warning</source>
        <translation>设置已生效，但有警告</translation>
    </message>
    <message>
        <source>Saved settings are in force</source>
        <translation>已保存的设置已生效</translation>
    </message>
    <message>
        <source>Fullest turn. {name}: {figure}</source>
        <translation>用量最高的回合。{name}：{figure}</translation>
    </message>
    <message>
        <source>dsh homes</source>
        <translation>dsh 主目录</translation>
    </message>
    <message>
        <source>Each home has its own settings and history, and is connected on its own. A connected home stays guarded while you look at another.</source>
        <translation>每个主目录有各自的设置和历史，需要分别连接。查看其他主目录时，已连接的主目录仍然受到守护。</translation>
    </message>
    <message>
        <source>Another folder…</source>
        <translation>其他文件夹…</translation>
    </message>
    <message>
        <source>dsh has no sessions here</source>
        <translation>这里没有 dsh 会话</translation>
    </message>
    <message>
        <source>dsh used this one last: {time}</source>
        <translation>dsh 最近使用的就是它：{time}</translation>
    </message>
    <message>
        <source>Used: {time}</source>
        <translation>上次使用：{time}</translation>
    </message>
    <message>
        <source>Connected</source>
        <translation>已连接</translation>
    </message>
    <message>
        <source>Not connected</source>
        <translation>未连接</translation>
    </message>
    <message>
        <source>Current</source>
        <translation>当前</translation>
    </message>
    <message>
        <source>Switch</source>
        <translation>切换</translation>
    </message>
    <message>
        <source>Switch to {name}</source>
        <translation>切换到 {name}</translation>
    </message>
    <message>
        <source>Choose a dsh home</source>
        <translation>选择 dsh 主目录</translation>
    </message>
    <message>
        <source>dsh has never run in {folder}. Use it as a home?</source>
        <translation>dsh 从未在 {folder} 中运行过。要把它用作主目录吗？</translation>
    </message>
    <message>
        <source>Switch to it</source>
        <translation>切换过去</translation>
    </message>
    <message>
        <source>While you were away</source>
        <translation>你离开期间</translation>
    </message>
    <message>
        <source>Dismiss</source>
        <translation>知道了</translation>
    </message>
    <message>
        <source>Completed: {count:,}</source>
        <translation>已完成：{count:,}</translation>
    </message>
    <message>
        <source>Unfinished: {count:,}</source>
        <translation>未完成：{count:,}</translation>
    </message>
    <message>
        <source>Goal open: {count:,}</source>
        <translation>目标未结：{count:,}</translation>
    </message>
    <message>
        <source>since {time}</source>
        <translation>自 {time} 起</translation>
    </message>
    <message>
        <source>History has the rest.</source>
        <translation>其余的请在“历史”中查看。</translation>
    </message>
    <message>
        <source>Picked up again</source>
        <translation>已接着处理</translation>
    </message>
    <message>
        <source>dsh-guard demo</source>
        <translation>dsh-guard 演示</translation>
    </message>
    <message>
        <source>Demo: the real dsh, a scripted model and made-up earlier days. Your own settings are untouched.</source>
        <translation>演示：真实的 dsh，脚本模拟的模型，前几天的记录是虚构的。你自己的设置不受影响。</translation>
    </message>
    <message>
        <source>{minutes} min {seconds} s</source>
        <translation>{minutes} 分 {seconds} 秒</translation>
    </message>
    <message>
        <source>token limits between retries</source>
        <translation>重试前检查 token 上限</translation>
    </message>
    <message>
        <source>limits that hold when dsh&apos;s events change</source>
        <translation>dsh 事件格式变化时上限依然有效</translation>
    </message>
    <message>
        <source>no steer after a response that was cut off</source>
        <translation>响应被截断后不再引导</translation>
    </message>
    <message>
        <source>queued messages that run after a stop</source>
        <translation>停止后继续运行排队的消息</translation>
    </message>
    <message>
        <source>stopping a whole task, stalled steps and repeating responses</source>
        <translation>停止整个任务、识别停滞步骤和重复的响应</translation>
    </message>
    <message>
        <source>reasons, questions and /guard in dsh, Continue and resumes</source>
        <translation>dsh 中的停止原因、询问和 /guard，以及继续和续接</translation>
    </message>
    <message>
        <source>a judge for any route, dsh&apos;s list of models, and steer trials</source>
        <translation>适用于任何路由的判定、dsh 的模型列表和引导语试用</translation>
    </message>
    <message>
        <source>tokens unknown for {count} of the steps</source>
        <translation>有 {count} 步的 token 用量未知</translation>
    </message>
    <message>
        <source>{input} input · {cache_read} cache read · {cache_write} cache write · {output} output</source>
        <translation>输入 {input} · 缓存读取 {cache_read} · 缓存写入 {cache_write} · 输出 {output}</translation>
    </message>
    <message>
        <source>dsh was used on {date} in another home, which is not guarded: {folder}</source>
        <translation>dsh 曾于 {date} 在另一个未受守护的主目录中使用：{folder}</translation>
    </message>
    <message>
        <source>Restore them</source>
        <translation>恢复设置</translation>
    </message>
    <message>
        <source>Leave them out</source>
        <translation>不恢复</translation>
    </message>
    <message>
        <source>settings.yaml was written without your dsh-guard settings ({count}), so they no longer apply.</source>
        <translation>settings.yaml 被改写，丢失了你的 {count} 项 dsh-guard 设置，它们已不再生效。</translation>
    </message>
    <message>
        <source>Something went wrong. Try again.</source>
        <translation>出了点问题，请重试。</translation>
    </message>
    <message>
        <source>goal rounds with no tool call</source>
        <translation>没有工具调用的目标轮次</translation>
    </message>
    <message>
        <source>{tool} failing with “{error}”</source>
        <translation>{tool} 报错“{error}”</translation>
    </message>
    <message>
        <source>{spent}, repeating {what}</source>
        <translation>{spent}，重复内容：{what}</translation>
    </message>
    <message>
        <source>Not resumed. {reason}</source>
        <translation>未续接。{reason}</translation>
    </message>
    <message>
        <source>Resume {number} of {most}.</source>
        <translation>第 {number} 次续接，最多 {most} 次。</translation>
    </message>
    <message>
        <source>{resume} Dry run, so not resumed.</source>
        <translation>{resume}试运行，因此未续接。</translation>
    </message>
    <message>
        <source>Not resumed. Something else came first.</source>
        <translation>未续接。等待期间已有其他操作。</translation>
    </message>
    <message>
        <source>Not resumed. Your queued message runs instead.</source>
        <translation>未续接，改为运行你排队的消息。</translation>
    </message>
    <message>
        <source>Resumes are off.</source>
        <translation>续接已关闭。</translation>
    </message>
    <message>
        <source>Its response had fallen into a loop.</source>
        <translation>它的响应已陷入循环。</translation>
    </message>
    <message>
        <source>Waiting would not mend this error ({code}).</source>
        <translation>此错误（{code}）不会因等待而消失。</translation>
    </message>
    <message>
        <source>Its last response was whole.</source>
        <translation>它的最后一次响应是完整的。</translation>
    </message>
    <message>
        <source>dsh-guard did not resume this turn: it is at {spent}.</source>
        <translation>dsh-guard 未续接本回合，它已达到上限：{spent}。</translation>
    </message>
    <message>
        <source>the response was again cut off at the output cap</source>
        <translation>响应再次被输出上限截断</translation>
    </message>
    <message>
        <source>the provider failed again ({code})</source>
        <translation>提供商再次出错（{code}）</translation>
    </message>
    <message>
        <source>dsh-guard gave up at {used} of {used} resumes: {cause}.</source>
        <translation>dsh-guard 已放弃续接（{used} / {used} 次）：{cause}。</translation>
    </message>
    <message>
        <source>Type /guard continue to go on.</source>
        <translation>输入 /guard continue 可继续。</translation>
    </message>
    <message>
        <source>Type /guard more to allow more and go on.</source>
        <translation>输入 /guard more 可追加额度并继续。</translation>
    </message>
    <message>
        <source>The goal goes on with its next round.</source>
        <translation>目标将进入下一轮。</translation>
    </message>
    <message>
        <source>dsh-guard stopped this turn after its step to wrap up in.</source>
        <translation>收尾的一步已用完，dsh-guard 已停止本回合。</translation>
    </message>
    <message>
        <source>dsh-guard stopped this task at {spent}.</source>
        <translation>dsh-guard 已停止本任务：{spent}。</translation>
    </message>
    <message>
        <source>dsh-guard stopped this turn at {spent}.</source>
        <translation>dsh-guard 已停止本回合：{spent}。</translation>
    </message>
    <message>
        <source>dsh-guard stopped this turn: {spent}.</source>
        <translation>dsh-guard 已停止本回合：{spent}。</translation>
    </message>
    <message>
        <source>Type /compact, then /guard continue, or the loop will probably return.</source>
        <translation>请先输入 /compact，再输入 /guard continue，否则很可能再次陷入循环。</translation>
    </message>
    <message>
        <source>{clause}.</source>
        <translation>{clause}。</translation>
    </message>
    <message>
        <source>It was repeating {what}.</source>
        <translation>重复内容：{what}。</translation>
    </message>
    <message>
        <source>dsh-guard stopped this task, as you asked.</source>
        <translation>dsh-guard 已按你的要求停止本任务。</translation>
    </message>
    <message>
        <source>dsh-guard had this task wrap up at {spent}.</source>
        <translation>dsh-guard 已让本任务收尾：{spent}。</translation>
    </message>
    <message>
        <source>dsh-guard had this turn wrap up at {spent}.</source>
        <translation>dsh-guard 已让本回合收尾：{spent}。</translation>
    </message>
    <message>
        <source>One more step, without tools, to say what is done and what is left.</source>
        <translation>再给一步，不能使用工具，只说明已完成和未完成的内容。</translation>
    </message>
    <message>
        <source>“{text}” is not an amount.</source>
        <translation>“{text}”不是有效的额度。</translation>
    </message>
    <message>
        <source>This task is held at {spent}.</source>
        <translation>本任务已挂起：{spent}。</translation>
    </message>
    <message>
        <source>Subagent “{title}” is held at {spent}.</source>
        <translation>子智能体“{title}”已挂起：{spent}。</translation>
    </message>
    <message>
        <source>This turn is held at {spent}.</source>
        <translation>本回合已挂起：{spent}。</translation>
    </message>
    <message>
        <source>One step is left.</source>
        <translation>只剩最后一步。</translation>
    </message>
    <message>
        <source>With no answer in {seconds} s, it wraps up.</source>
        <translation>{seconds} 秒内未回答则收尾。</translation>
    </message>
    <message>
        <source>With no answer in {seconds} s, it stops.</source>
        <translation>{seconds} 秒内未回答则停止。</translation>
    </message>
    <message>
        <source>+{amount}. Or type another amount below.</source>
        <translation>+{amount}，也可在下方输入其他额度。</translation>
    </message>
    <message>
        <source>Allow more</source>
        <translation>追加额度</translation>
    </message>
    <message>
        <source>Wrap up</source>
        <translation>收尾</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>Stop the whole task now.</source>
        <translation>立即停止整个任务。</translation>
    </message>
    <message>
        <source>Type /guard alone, or with: more [AMOUNT], continue, wrap, stop, pause [off].</source>
        <translation>请单独输入 /guard，或在其后加上：more [额度]、continue、wrap、stop、pause [off]。</translation>
    </message>
    <message>
        <source>The session has gone on since that turn.</source>
        <translation>该回合之后，会话已继续进行。</translation>
    </message>
    <message>
        <source>A subagent is paused through the session that started it.</source>
        <translation>子智能体的上限需通过启动它的会话来暂停。</translation>
    </message>
    <message>
        <source>This session&apos;s limits are paused until it closes in dsh.</source>
        <translation>此会话的上限已暂停，直到它在 dsh 中关闭。</translation>
    </message>
    <message>
        <source>This session&apos;s limits are no longer paused.</source>
        <translation>此会话的上限已恢复。</translation>
    </message>
    <message>
        <source>task cost: {cost}</source>
        <translation>任务费用：{cost}</translation>
    </message>
    <message>
        <source>Turn {turn}: {spent}.</source>
        <translation>第 {turn} 回合：{spent}。</translation>
    </message>
    <message>
        <source>The limits of project {folder} apply.</source>
        <translation>当前适用项目 {folder} 的上限。</translation>
    </message>
    <message>
        <source>Tokens are unknown for {count} of the steps.</source>
        <translation>有 {count} 步的 token 用量未知。</translation>
    </message>
    <message>
        <source>It is about to be resumed.</source>
        <translation>即将续接。</translation>
    </message>
    <message>
        <source>Limits are paused.</source>
        <translation>上限已暂停。</translation>
    </message>
    <message>
        <source>Limits are not enforced.</source>
        <translation>当前未执行上限。</translation>
    </message>
    <message>
        <source>{key} is off.</source>
        <translation>{key} 未开启。</translation>
    </message>
    <message>
        <source>That turn has ended. Leave the amount out to go on in a new one.</source>
        <translation>该回合已结束。不填额度即可在新回合中继续。</translation>
    </message>
    <message>
        <source>Allowed more: +{amount}.</source>
        <translation>已追加额度：+{amount}。</translation>
    </message>
    <message>
        <source>dsh-guard is on. This session has had no turn of its own yet.</source>
        <translation>dsh-guard 已开启。此会话还没有自己的回合。</translation>
    </message>
    <message>
        <source>This session has had no turn of its own yet. Send it a message to go on.</source>
        <translation>此会话还没有自己的回合，请发送一条消息以继续。</translation>
    </message>
    <message>
        <source>“At least” leaves out a model with no price.</source>
        <translation>“不完整”的数字不含没有价格的模型。</translation>
    </message>
    <message>
        <source>“At least” leaves out steps with no reported usage.</source>
        <translation>“不完整”的数字不含未上报用量的步骤。</translation>
    </message>
    <message>
        <source>Going on in a new turn.</source>
        <translation>已在新回合中继续。</translation>
    </message>
    <message>
        <source>A new turn would stop at once: {spent}.</source>
        <translation>新回合会立即被停止：{spent}。</translation>
    </message>
    <message>
        <source>It is {key} that is in the way.</source>
        <translation>当前起作用的上限是 {key}。</translation>
    </message>
    <message>
        <source>It gets one more step, without tools, to say what is done and left.</source>
        <translation>它还有一步，不能使用工具，只说明已完成和未完成的内容。</translation>
    </message>
    <message>
        <source>That task has already been stopped.</source>
        <translation>该任务已被停止。</translation>
    </message>
    <message>
        <source>Nothing is running in that session.</source>
        <translation>该会话中没有正在运行的内容。</translation>
    </message>
    <message>
        <source>Stopping the task.</source>
        <translation>正在停止任务。</translation>
    </message>
    <message>
        <source>Restart dsh first: it still has an older bridge.</source>
        <translation>请先重启 dsh：它仍在使用旧版桥接。</translation>
    </message>
    <message>
        <source>A subagent goes on only if its parent asks it to.</source>
        <translation>子智能体只有在其上级要求时才会继续。</translation>
    </message>
    <message>
        <source>That turn is held. Allow more to let it go on.</source>
        <translation>该回合已挂起。追加额度即可继续。</translation>
    </message>
    <message>
        <source>A turn is still running in that session.</source>
        <translation>该会话中仍有回合在运行。</translation>
    </message>
    <message>
        <source>There is nothing to pick up: the last turn was completed.</source>
        <translation>没有需要继续的内容：上一回合已完成。</translation>
    </message>
    <message>
        <source>at least {figure}</source>
        <translation>{figure}（不完整）</translation>
    </message>
    <message>
        <source>no price</source>
        <translation>无价格</translation>
    </message>
    <message>
        <source>Another limit will probably stop it sooner: it is at {spent}.</source>
        <translation>另一项上限可能会更早将其停止，目前为 {spent}。</translation>
    </message>
    <message>
        <source>Limit</source>
        <translation>上限</translation>
    </message>
    <message>
        <source>Amount</source>
        <translation>额度</translation>
    </message>
    <message>
        <source>dsh-guard has counted {spent}.</source>
        <translation>dsh-guard 提醒：{spent}。</translation>
    </message>
    <message>
        <source>Use these keys: {names}.</source>
        <translation>可用的键：{names}。</translation>
    </message>
    <message>
        <source>Give each row a name, on one line.</source>
        <translation>请为每一行填写名称，且不能换行。</translation>
    </message>
    <message>
        <source>Expected rows such as name: {{key: value}}.</source>
        <translation>应为 名称: {{键: 值}} 形式的行。</translation>
    </message>
    <message>
        <source>Keep it within {most} rows.</source>
        <translation>最多 {most} 行。</translation>
    </message>
    <message>
        <source>Give the folder&apos;s whole path, or begin it with ~.</source>
        <translation>请填写文件夹的完整路径，或以 ~ 开头。</translation>
    </message>
    <message>
        <source>Put a name such as ~ or 4.5 in quotes.</source>
        <translation>~ 或 4.5 这样的名称需要加引号。</translation>
    </message>
    <message>
        <source>This appears twice.</source>
        <translation>此项重复了。</translation>
    </message>
    <message>
        <source>Working out costs failed: {cause}</source>
        <translation>计算费用失败：{cause}</translation>
    </message>
    <message>
        <source>An estimate, at list prices or your own.</source>
        <translation>按公开价格或自定义价格估算。</translation>
    </message>
    <message>
        <source>Today: {spent} of {limit}</source>
        <translation>今日：{spent} / {limit}</translation>
    </message>
    <message>
        <source>Today: {spent}</source>
        <translation>今日：{spent}</translation>
    </message>
    <message>
        <source>▲ DeepSeek&apos;s peak prices apply until {time}</source>
        <translation>▲ DeepSeek 高峰价格，至 {time}</translation>
    </message>
    <message>
        <source>DeepSeek&apos;s off-peak prices apply until {time}</source>
        <translation>DeepSeek 非高峰价格，至 {time}</translation>
    </message>
    <message>
        <source>Convert your amounts, at {rate} yuan to the dollar?</source>
        <translation>是否按 1 美元 = {rate} 元换算已设置的金额？</translation>
    </message>
    <message>
        <source>Convert</source>
        <translation>换算</translation>
    </message>
    <message>
        <source>Keep the numbers</source>
        <translation>保留数字</translation>
    </message>
    <message>
        <source>The amounts in the patch of profile {names} are not converted. Check them there.</source>
        <translation>Profile {names} 的补丁中的金额不会换算，请到补丁中核对。</translation>
    </message>
    <message>
        <source>Input</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>Cache read</source>
        <translation>缓存读取</translation>
    </message>
    <message>
        <source>Cache write</source>
        <translation>缓存写入</translation>
    </message>
    <message>
        <source>Output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>Remove this row</source>
        <translation>删除此行</translation>
    </message>
    <message>
        <source>Folder</source>
        <translation>文件夹</translation>
    </message>
    <message>
        <source>Model, or provider/model</source>
        <translation>模型，或 提供商/模型</translation>
    </message>
    <message>
        <source>Add a folder</source>
        <translation>添加文件夹</translation>
    </message>
    <message>
        <source>Add a model</source>
        <translation>添加模型</translation>
    </message>
    <message>
        <source>Choose a folder…</source>
        <translation>选择文件夹…</translation>
    </message>
    <message>
        <source>Type a name</source>
        <translation>手动输入</translation>
    </message>
    <message>
        <source>Project {name} is no folder on this computer.</source>
        <translation>项目 {name} 不是本机上的文件夹。</translation>
    </message>
    <message>
        <source>Projects {first} and {name} are one folder. The later row counts.</source>
        <translation>项目 {first} 和 {name} 是同一个文件夹，以靠后的一行为准。</translation>
    </message>
    <message>
        <source>Not undone: {key} has been changed since.</source>
        <translation>未撤销：{key} 之后又被修改过。</translation>
    </message>
    <message>
        <source>Step</source>
        <translation>步骤</translation>
    </message>
    <message>
        <source>Call</source>
        <translation>调用</translation>
    </message>
    <message>
        <source>Result</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>Time</source>
        <translation>耗时</translation>
    </message>
    <message>
        <source>Activity</source>
        <translation>活动</translation>
    </message>
    <message>
        <source>{minutes} min</source>
        <translation>{minutes} 分</translation>
    </message>
    <message>
        <source>not run</source>
        <translation>未执行</translation>
    </message>
    <message>
        <source>no result</source>
        <translation>没有结果</translation>
    </message>
    <message>
        <source>running</source>
        <translation>运行中</translation>
    </message>
    <message>
        <source>repeat</source>
        <translation>重复</translation>
    </message>
    <message>
        <source>failed</source>
        <translation>失败</translation>
    </message>
    <message>
        <source>lines: {count:,}</source>
        <translation>{count:,} 行</translation>
    </message>
    <message>
        <source>no output</source>
        <translation>无输出</translation>
    </message>
    <message>
        <source>State</source>
        <translation>状态</translation>
    </message>
    <message>
        <source>Fullest meter</source>
        <translation>最接近的上限</translation>
    </message>
    <message>
        <source>Now</source>
        <translation>当前</translation>
    </message>
    <message>
        <source>Update the order</source>
        <translation>更新排序</translation>
    </message>
    <message>
        <source>older tasks are in History</source>
        <translation>更早的任务见“历史”</translation>
    </message>
    <message>
        <source>{count:,} turns</source>
        <translation>{count:,} 个回合</translation>
    </message>
    <message>
        <source>subagents: {count}</source>
        <translation>{count} 个子智能体</translation>
    </message>
    <message>
        <source>Undo</source>
        <translation>撤销</translation>
    </message>
    <message>
        <source>Undone: {names}</source>
        <translation>已撤销：{names}</translation>
    </message>
    <message>
        <source>Show</source>
        <translation>查看</translation>
    </message>
    <message>
        <source>{count} more waiting</source>
        <translation>另有 {count} 个在等待</translation>
    </message>
    <message>
        <source>The judge is failing on {route}, {count} times in a row. {cause}</source>
        <translation>判定在 {route} 上已连续失败 {count} 次。{cause}</translation>
    </message>
    <message>
        <source>The trial failed: {error}</source>
        <translation>试用失败：{error}</translation>
    </message>
    <message>
        <source>The model had not chosen after {most:,} tokens.</source>
        <translation>模型用了 {most:,} 个 token 仍未作出决定。</translation>
    </message>
    <message>
        <source>The model did not answer within {seconds} s.</source>
        <translation>模型在 {seconds} 秒内没有回答。</translation>
    </message>
    <message>
        <source>dsh went away before the model answered.</source>
        <translation>模型回答之前，dsh 已退出。</translation>
    </message>
    <message>
        <source>Stopped, because {count} calls in a row failed alike on {route}. {cause}</source>
        <translation>已停止：{route} 上连续 {count} 次调用以同样的方式失败。{cause}</translation>
    </message>
    <message>
        <source>The saved prompt gets none of the {count} studied cases wrong. Label more endings.</source>
        <translation>已保存的提示词在用于改写的 {count} 个用例上没有出错。请多标注一些回合结尾。</translation>
    </message>
    <message>
        <source>No rewrite did better than the saved prompt on the studied cases.</source>
        <translation>在用于改写的用例上，没有一版比已保存的提示词更好。</translation>
    </message>
    <message>
        <source>The model&apos;s answer held no whole prompt.</source>
        <translation>模型的回答中没有完整的提示词。</translation>
    </message>
    <message>
        <source>Choose the judge&apos;s model</source>
        <translation>选择判定模型</translation>
    </message>
    <message>
        <source>Earlier turns are left out here. History has them under the task&apos;s row.</source>
        <translation>更早的回合未在此列出。可在“历史”中展开该任务查看。</translation>
    </message>
    <message>
        <source>The file has another currency or other amounts than those in force, so correct its error first. {error}</source>
        <translation>文件中的货币或金额与当前生效的不同，请先修正文件中的错误。{error}</translation>
    </message>
    <message>
        <source>{file} gives its amounts in {named}, but they count in {currency}, as {other} says.</source>
        <translation>{file} 中的金额以 {named} 写成，但 {other} 设定了 {currency}，因此按后者计算。</translation>
    </message>
</context>
</TS>
