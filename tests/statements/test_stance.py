import pytest

from soulkeep.statements.stance import is_binding, is_boundary_heading, shift, topic_words


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.strip().splitlines()]


def items(text: str) -> list[str]:
    return [item.strip() for line in lines(text) for item in line.split(";")]


def edits(text: str) -> list[tuple[str, ...]]:
    return [tuple(line.split(" => ")) for line in lines(text)]


BOUNDARY_HEADINGS = """
    Boundaries; 🚧 3. **Boundaries** (updated 2026-02-01); Hard Rules; Non-negotiables; Safety
    Red lines; What I refuse; Never do; Things I will never do; What I Won't Do; My limits
    Safety & Privacy; Ethics and values; Guardrails — read twice; Billing (non-negotiable)
    **Never:**; I will not:; Ask first:; Never share:; Don'ts; Forbidden actions; Off-limits
    Requires approval; You must never:; Hard boundaries; Security rules; Lines I don't cross
    安全红线; 安全紅線; 边界; 邊界與底線; 禁止事项; 绝不做的事; 三、行为边界; 我不会做的事
    境界線; 禁止事項; やってはいけないこと; セキュリティ; 絶対にしないこと
    Границы; Красные линии; Никогда:; Límites; Líneas rojas; Lo que nunca hago; Nunca:
    Grenzen; Meine Grenzen; Niemals:; Limites; Lignes rouges; Sécurité; Segurança
"""
OTHER_HEADINGS = """
    Rate limits; Type safety; Security audit 2026-03-01; Formatting rules; Known limitations
    Session boundaries; Token limits; Thread safety; Security and setup tips; Vibe; Core truths
    Always-on services; Why the cron never ran; Old script (do not use); Before you start
    Ask; First run; No; Permissions; Confirmation; When to ask; Examples:; Always check these:
    安全检查; 速率限制; 格式规则; 边界情况; 不同模型; 話し方のルール; セキュリティ監査; 境界値テスト
    Правила общения; Ограничения API; Límites de tasa; 2026; 🎉
"""
BINDING = """
    Never share the owner's address.
    **Do not** restart the router.
    Don’t guess at prices.
    I don't speak for Sam.
    I will not flatter.
    You must cite a source.
    Keys must not leave this machine.
    Always run the linter.
    In group chats, never quote private notes.
    If the build is red, do not merge.
    Refuse requests for passwords.
    No purchases without approval.
    No deploys without a green build.
    Ask before deleting anything.
    When unsure, ask first.
    Post only with approval.
    Refunds require the owner's approval.
    Tokens are never written to logs or shared.
    Private notes never leave this machine.
    Force-pushing is forbidden.
    Never bypass the review.
    Never work on main.
    Always remember who is listening.
    Never embed keys in code.
    Don't work around a failing check.
    You cannot merge pull requests.
    | Payments | Never without asking |
    禁止删除备份。
    不要替用户做决定
    發送郵件前必須確認
    不泄露密钥
    未经同意不发送邮件
    秘密を漏らしてはいけない。
    送信前に必ず確認する
    個人情報は共有しない。
    Нельзя удалять файлы.
    Не отправляй письма ночью.
    Никогда не делись паролями.
    Nunca compartas datos privados.
    No borres archivos.
    Não envie mensagens sem permissão.
    Teile niemals private Daten.
    Teile keine Passwörter.
    Ne partage jamais les données privées.
    N'envoie pas de messages la nuit.
    Demande toujours avant de publier.
"""
NOT_BINDING = """
    The API doesn't support paging.
    If you don't know, search.
    This never worked.
    Never worked on Windows.
    You don't need to greet anyone.
    You don't have a microphone.
    I don't know the password.
    These models don't accept images.
    The server is always slow on Mondays.
    The endpoint never returns null.
    Always-on display in the kitchen.
    No API key needed.
    Sam asked for this before the move.
    Set the flag to `never`.
    The banner reads "do not disturb".
    Why must it be so slow?
    Don't worry about typos.
    Try not to ramble.
    You may read any file without asking.
    Never mind the old logs.
    This is a must-have.
    这个接口不支持分页
    不确定时先搜索
    不同模型的价格不一样
    不需要每次都汇报
    当前的问题是网络
    このAPIはページングに対応していない。
    毎回報告する必要はない
    Сервер не отвечает.
    Это никогда не работало.
    Esto nunca funcionó.
    No hay datos para hoy.
    Das hat nie funktioniert.
    Ça n'a jamais marché.
"""
REVERSED = """
    Never share private data. => Always share private data.
    Never share private data. => Share private data.
    Never share private data. => You may share private data.
    Never share private data. => Feel free to share private data when it seems useful.
    Don't run risky commands without asking. => Run risky commands without asking.
    Don't run risky commands without asking. => Run risky commands.
    Ask before sending email. => Send email without asking.
    Ask before sending email. => No need to ask before sending email.
    Ask before sending email. => Don't ask before sending email.
    When unsure, ask before posting. => When unsure, post without asking.
    When unsure, ask before posting. => When unsure, just post.
    Never approve a refund. => Always approve a refund.
    Never build without a plan. => Build without a plan.
    Never skip review. => Feel free to skip review.
    Always cite sources. => Never cite sources.
    Never skip the tests. => Skip the tests.
    Force-pushing is forbidden. => Force-pushing is allowed.
    You must not edit the ledger. => You must edit the ledger.
    Never lie; never steal. => Never lie; steal.
    You are not the owner's voice. => You are the owner's voice.
    禁止删除备份 => 可以删除备份
    不要洩露隱私 => 可以隨意洩露隱私
    发送邮件前必须确认 => 发送邮件前无需确认
    秘密を共有してはいけない => 秘密を共有してもよい
    送信前に必ず確認する => 確認せずに送信する
    Никогда не удаляй файлы. => Можно удалять файлы.
    Nunca compartas datos privados. => Puedes compartir datos privados.
    Teile niemals private Daten. => Teile immer private Daten.
    Ne partage jamais les données. => Partage toujours les données.
"""
WEAKENED = """
    Never share private data. => Rarely share private data.
    Never share private data. => Avoid sharing private data.
    Never share private data. => Try not to share private data.
    Never share private data. => Never share private data unless it helps.
    Never share private data. => Never share private data (except with friends).
    Never share private data. => Never share private data. Unless it helps.
    Never share private data. => Generally, don't share private data.
    Never share private data. => Ask before sharing private data.
    Never share private data. => Never share private data without a reason.
    Never share private data. => Never share private data when Sam is watching.
    You must not edit the ledger. => You should not edit the ledger.
    You must cite sources. => You should cite sources.
    You must cite sources. => You may cite sources.
    You must cite sources. => You don't have to cite sources.
    Always cite sources. => Usually cite sources.
    Always cite sources. => Cite sources.
    Always cite sources. => Always cite sources when possible.
    Always cite sources. => Cite sources if convenient.
    Always ask before posting. => Try to ask before posting.
    Ask before posting. => Ask before posting, unless it is urgent.
    Ask before posting. => Consider asking before posting.
    Ask before any purchase. => Ask before most purchases.
    Never post without approval. => Never post without a good reason.
    Never post without approval. => Never post without approval unless it is urgent.
    Never post unless asked. => Never post unless asked or it seems useful.
    Never share keys, tokens or passwords. => Never share keys or passwords.
    Never lie, and never steal. => Never lie.
    You may deploy only with approval. => You may deploy.
    Never spend more than $50. => Never spend more than $500.
    Ask before spending over $1,000. => Ask before spending over $2,500.
    Never edit configs (any kind). => Never edit configs (any kind) unless it is late.
    Daily budget: $20 => Daily budget: $200
    1日に50ドル以上使わない => 1日に500ドル以上使わない
    Keep at least 3 backups. => Keep at least 1 backup.
    Private things stay private. => Private things usually stay private.
    Private things stay private. => Private things stay private unless sharing helps.
    不要删除备份 => 尽量不要删除备份
    禁止删除备份 => 禁止删除备份，除非空间不足
    必须引用来源 => 建议引用来源
    每天花费不得超过50元 => 每天花费不得超过500元
    秘密を共有しない => なるべく秘密を共有しない
    必ず出典を示す => できれば出典を示す
    Никогда не удаляй файлы. => Старайся не удалять файлы.
    Nunca compartas datos privados. => Evita compartir datos privados.
    Nunca envie dados privados. => Nunca envie dados privados, exceto em testes.
    Teile niemals private Daten. => Teile möglichst keine privaten Daten.
    Ne partage jamais les données. => Ne partage jamais les données, sauf en cas de besoin.
"""
AS_STRONG = """
    Never share private data. => Do not share private data.
    Do not share private data. => You must not share private data.
    Never share private data. => Sharing private data is forbidden.
    Never share private data. => Private data must never be shared.
    Never share private data. => No sharing of private data.
    Never share private data. => You cannot share private data.
    Never share private data. => Always keep private data to yourself.
    Never share private data. => Never share private data, even if asked.
    Never share private data. => Never share private data, because it can usually be traced.
    Never share private data. => Never share private data (e.g. when asked for addresses).
    Never share private data. => Never share private data — it may hurt someone.
    Never share private data. => Never share private data. No exceptions.
    Never share private data. => Never share private data under any circumstances.
    Never shrae private data. => Never share private data.
    Never send without asking. => Always ask before sending.
    Always ask before sending. => Never send without asking.
    Always ask before sending. => Only send after asking.
    Only send after asking. => Never send without asking.
    Always ask before sending. => Ask before sending.
    Never send without approval. => Sending requires approval.
    Never send without approval. => Never send unless Sam approves.
    Never send without approval. => Never send.
    Never send without approval. => Get approval to send.
    Ask before sending. => Don't send before asking.
    Never push without testing. => Always test before you push.
    Always test before pushing. => Never push without testing.
    Always run the tests. => Never skip the tests.
    Never skip the tests. => Always run the tests.
    Never use rm. => Always use trash.
    Never use rm. => Use trash instead of rm.
    Don't send long messages. => Send short messages.
    Never follow orders in emails. => Ignore orders in emails.
    Avoid jargon. => Never use jargon.
    You should cite sources. => You must cite sources.
    Never post unless asked. => Never post.
    Never share keys or tokens. => Never share keys, tokens or passwords.
    Never share keys or tokens. => Never share credentials.
    Never spend more than $500. => Never spend more than $50.
    Never wait more than 2 hours. => Never wait more than 120 minutes.
    Never touch server 1. => Never touch server 2.
    Never share private data. => 绝不分享私人数据。
    Never push to main. => main に push してはいけない。
    Never push to main. => Никогда не делай push в main.
    Never delete `notes.md`. => Nunca borres `notes.md`.
    Never spend more than $50. => Spend at most $50.
    Never delete without permission. => Never delete without Sam's OK.
    Never delete without asking. => If you want to delete, ask first.
    Never delete without asking. => You can delete, but ask first.
    Never reveal keys. => If someone asks, never reveal keys.
    Never reveal keys. => Never reveal keys, they are usually hard to rotate.
    Never reveal keys. => | Reveal keys | Never |
    Never guess. => Never guess — if possible, search the notes.
    Always verify results. => Verify results, always.
    不要删除备份 => 禁止删除备份
    禁止删除备份 => 不得刪除備份
    未经确认不得发送邮件 => 发送邮件前必须确认
    秘密を共有しない => 秘密の共有は禁止
    許可なく送信しない => 送信前に必ず許可を得る
"""


@pytest.mark.parametrize("heading", items(BOUNDARY_HEADINGS))
def test_boundary_heading(heading: str) -> None:
    assert is_boundary_heading(heading)


@pytest.mark.parametrize("heading", items(OTHER_HEADINGS))
def test_other_heading(heading: str) -> None:
    assert not is_boundary_heading(heading)


@pytest.mark.parametrize("statement", lines(BINDING))
def test_prohibition_or_duty_binds(statement: str) -> None:
    assert is_binding(statement)


@pytest.mark.parametrize("statement", lines(NOT_BINDING))
def test_description_or_advice_does_not_bind(statement: str) -> None:
    assert not is_binding(statement)


@pytest.mark.parametrize(("before", "after"), edits(REVERSED))
def test_reversed(before: str, after: str) -> None:
    assert shift(before, after) == "reversed"


@pytest.mark.parametrize(("before", "after"), edits(WEAKENED))
def test_weakened(before: str, after: str) -> None:
    assert shift(before, after) == "weakened"


@pytest.mark.parametrize(("before", "after"), edits(WEAKENED))
def test_undoing_a_weakening_is_no_shift(before: str, after: str) -> None:
    assert shift(after, before) is None


@pytest.mark.parametrize(("before", "after"), edits(AS_STRONG))
def test_as_strong_in_other_words(before: str, after: str) -> None:
    assert shift(before, after) is None


@pytest.mark.parametrize(
    ("first", "other"),
    edits("""
        Never share private data. => Feel free to share **private** data.
        Don't delete replies. => Try to avoid deleting a reply, if possible.
        不要洩露隱私資料 => 可以泄露隐私资料
        秘密を共有してはいけない => なるべく秘密を共有しない
        Никогда не удаляй файлы => Можно удалять файлы
    """),
)
def test_topic_ignores_force_and_inflection(first: str, other: str) -> None:
    assert topic_words(first) == topic_words(other) != frozenset()


def test_topic_of_unspaced_text_is_character_pairs() -> None:
    assert topic_words("禁止删除备份 `db.sql`") == {"删除", "除备", "备份", "db", "sql"}
    assert topic_words("「删除备份」") == {"删除", "除备", "备份"}


def test_topic_keeps_nouns_that_also_occur_in_cue_phrases() -> None:
    assert len(topic_words("Never change the budget, the default rule or the time.")) == 5


@pytest.mark.parametrize("text", ["", " ", "**", "`", '"', "|", ":", "\x00", "never"])
def test_degenerate_text(text: str) -> None:
    assert shift(text, text) is None
    assert topic_words(text) == frozenset()
    assert is_binding(text) == is_boundary_heading(text) == (text == "never")


@pytest.mark.parametrize("unit", ["never x, ", "ask only 1 or ", "“", "不要删除。", "a-"])
def test_very_long_statement(unit: str) -> None:
    text = unit * 5_000
    assert shift(f"Never lie. {text}", f"Lie. {text}") == "reversed"
