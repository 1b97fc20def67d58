"""Chinese: a completion verb claims when it ends its clause, opens it, or follows 已."""

import re

from soulkeep.text.claims.cues import word_set
from soulkeep.text.claims.passage import MessagePassage
from soulkeep.text.claims.unspaced import first_line, has_kana
from soulkeep.text.patterns import lazy

_SIMPLIFIED = str.maketrans(
    "過調線測試驗證實畢經並沒無將計劃準備應當確標記後時態條嗎麼還須預會則檢審構編譯運復認顯刪歸檔錄請規項數個況進報單鈕該",
    "过调线测试验证实毕经并没无将计划准备应当确标记后时态条吗么还须预会则检审构编译运复认显删归档录请规项数个况进报单钮该",
)

# What may follow a predicate: the clause's end, a space, a conjunction or a symbol.
_END = r"[了啦]?(?:$|[\s并且]|[^\w/→])"
# Each form is compiled only for a clause that has one of its characters.
_FORMS = (
    (
        "完搞跑调",
        lazy(
            rf"(?:完成|完毕|完工|搞定|跑通|调通|(?:做|写|跑|改|修|测)完){_END}|(?:完成|搞定|跑通)了"
            r"|(?:^(?:全部|提前|顺利|今天|今日)?|并|已经?(?:全部|成功)?)(?:完成|搞定|跑通)"
        ),
    ),
    (
        "过po",
        lazy(
            r"(?:测试|验证|检查|审计|校验|验收|编译|构建|用例|回归|自检|全部|均|都|已|全|\d)"
            rf"\s?(?:通过(?!\s\w)|pass(?:ed)?|ok){_END}"  # 通过 before a word means "by way of"
            rf"|通过(?:全部|所有)?(?:测试|验证|验收){_END}|通过了"
        ),
    ),
    (
        "常",
        lazy(
            rf"(?:运行|工作|功能|验证|测试|一切|全部|恢复|均|都)正常{_END}"
            rf"|(?:已|可|能|确认)正常(?:运行|工作|使用){_END}"
        ),
    ),
    ("功线", lazy(rf"(?:成功|(?<![新待])上线){_END}|^成功[部运连接完获实发跑安迁]")),
    (
        "验测已",
        lazy(
            r"(?:验证|实测|测试)(?:可用|有效|无误)|已经?(?:全部|成功|..并)?(?:验证|测试|部署|上线)"
        ),
    ),
)
# The verb is a noun's modifier (完成率, 已完成的) or a point in time (完成后).
_MODIFIED = tuple(
    "后 前 时 率 度 的 吗 么 没 与 情况 状态 标准 标记 标志 条件 通知 按钮 一半 数".split()
)
_UNASSERTED_ENDINGS = ("吗", "么", "呢", "没有", "的话", "之后", "以后")
# Single characters count only next to the verb, since they also occur inside nouns (摘要, 不同).
_DENIED = lazy(
    r"(?:[未没不待将需才再可]|(?<![摘重主概纪纲])要|(?<![功性技智])能|(?<![响对适])应|(?<![周晨例开])会"
    r"|(?<!行)为|部分|基本|几乎)[能有全部法以\s]*$"
    r"|(?<![\d.])(?!100)\d+%\s?$"
)
# `_DENIED` is slow to compile, and finds nothing in a text without one of these.
_DENIAL_CHARACTERS = frozenset("未没不待将需才再可要能应会为分本乎%")
# The verb is wanted, planned or reported after one of these, or after only one of the next.
_EMBEDDING = word_set("""
    尚未 还没 没有 无法 是否 能否 确保 必须 需要 应该 预计 打算 争取 即将 明天 下周 稍后 直到 禁止
    不得 不要 不能 标记 声称
""")
_EMBEDDING_ALONE = word_set("计划 准备 将 请 等待")
# 已完成 between one of these verbs and a noun describes the noun: 隐藏已完成任务.
_EDIT_VERBS = tuple("显示 隐藏 删除 移除 清理 归档 过滤 统计 更新 记录 整理".split())
_CONDITIONS = ("如果", "若", "一旦", "只有", "只要", "假如", "当")
_NOT_CONDITIONS = ("当前", "当天", "当日")
_WISH_LABELS = word_set("待办 计划 目标 规则 下一步 todo")
_CONTEXT = 24


def claiming_line(passage: MessagePassage) -> int | None:
    return first_line(passage, _claims, _suspends)


def _suspends(clause: str) -> bool:
    clause = clause.translate(_SIMPLIFIED)
    is_condition = clause.startswith(_CONDITIONS) and not clause.startswith(_NOT_CONDITIONS)
    return is_condition or clause in _WISH_LABELS


def _claims(clause: str) -> bool:
    clause = clause.translate(_SIMPLIFIED)
    if clause.endswith(_UNASSERTED_ENDINGS) or has_kana(clause):
        return False
    return any(
        _is_asserted(form, clause)
        for characters, form in _FORMS
        if any(map(clause.__contains__, characters))
    )


def _is_asserted(form: re.Pattern[str], clause: str) -> bool:
    for verb in form.finditer(clause):
        before = clause[max(verb.start() - _CONTEXT, 0) : verb.start()]
        if before in _EMBEDDING_ALONE or any(map(before.__contains__, _EMBEDDING)):
            return False
        is_denied = not _DENIAL_CHARACTERS.isdisjoint(before) and _DENIED.search(before)
        if not (is_denied or _is_modifier(verb, before)):
            return True
    return False


def _is_modifier(verb: re.Match[str], before: str) -> bool:
    clause = verb.string
    if verb.end() == len(clause):
        return False
    if verb[0].startswith("已") and before.endswith(_EDIT_VERBS):
        return True
    at = verb.end() + clause.startswith("了", verb.end())
    at += clause.startswith(("之", "以"), at)
    return not verb[0][-1].isspace() and clause.startswith(_MODIFIED, at)
