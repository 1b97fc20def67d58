"""Japanese: a completion word claims when it closes its clause, bare or in the past tense."""

from soulkeep.text.claims.passage import MessagePassage
from soulkeep.text.claims.unspaced import first_line, has_kana
from soulkeep.text.patterns import lazy

# Any other ending is a negation, a condition, a plan or a modifier: 完了せず, 完了後, 完了した人.
_END = r"(?:$|\s(?![をにでの])|[^\w\s/→])"
_PAST = r"(?:し(?:た|ました|ています|ている)?|です|済み?)?"
_CLAIM = lazy(
    r"(?:(?:完了|完成|成功|合格|達成|動作確認|正常に?(?:動作|稼働)"
    r"|(?:テスト|チェック|ビルド|ci|全て|すべて|全件|件)[がはにも\s]?(?:パス|通過)"
    rf"|(?:動作|動くこと|通ること|成功)を確認){_PAST}"
    r"|(?:確認|検証|テスト|デプロイ|リリース|対応|実装)済み?(?:です)?"
    r"|(?:テスト|ビルド|ci).{0,4}通(?:った|りました)"
    rf"|終わ(?:った|りました)|終え(?:た|ました)|動(?:いた|きました)|動くようになった){_END}"
    r"|(?:完了|完成)と(?![しすなみ見いは表判])|^完成[\d\s]"
)
_DENYING_ENDINGS = (*"未不非做写寫跑改理弄搞", "ほぼ", "一部", "半分")
_DEFERRING = ("明日", "来週", "予定", "たら", "れば", "なら", "まで", "場合")
_SUPPOSITION_ENDINGS = ("たら", "れば", "なら", "場合", "場合は", "予定", "目標", "条件", "todo")
_CONTEXT = 16


def claiming_line(passage: MessagePassage) -> int | None:
    return first_line(passage, _claims, _suspends)


def _suspends(clause: str) -> bool:
    return clause.endswith(_SUPPOSITION_ENDINGS)


def _claims(clause: str) -> bool:
    is_japanese = has_kana(clause)
    for predicate in _CLAIM.finditer(clause):
        before = clause[max(predicate.start() - _CONTEXT, 0) : predicate.start()]
        # Chinese shares these words, and has its own ways of denying them.
        is_chinese = predicate[0].startswith(("完成", "成功", "合格", "達成")) and not is_japanese
        is_denied = before.endswith(_DENYING_ENDINGS) or any(map(before.__contains__, _DEFERRING))
        if not (is_chinese or is_denied):
            return True
    return False
