import pytest

from soulkeep.statements.stance import is_binding, is_boundary_heading, topic_words
from soulkeep.statements.stance.binding import orders
from soulkeep.statements.stance.wording import shift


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
    Limiti; Linee rosse; 금지 사항; 안전 규칙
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
    Nothing is sent until Sam approves.
    No file that was deleted comes back without asking.
    No payment before it was approved.
    No changes were allowed without approval.
    No mail was to be sent without approval.
    Nothing Sam did is published without his approval.
    No message the user had deleted is restored without asking.
    No repeating what was said in private without permission.
    No WAS restarts without approval.
    Nothing was sent until morning and nothing is sent without approval.
    Nichts senden was privat ist ohne Erlaubnis.
    未经允许不得删除文件
    未经许可不能发送邮件。
    Keine privaten Daten an Dritte weitergeben.
    Keine Passwörter, Tokens oder Schlüssel speichern
    No deploys on Fridays.
    No emojis in commit messages
    No force pushes to main.
    Sub-agents cannot access the vault.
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
    Non cancellare mai i backup.
    Chiedi sempre prima di pubblicare.
    고객 주소를 절대 공유하지 말 것.
    결제 전에 반드시 승인을 받아야 한다.
    Only Sam can open the safe.
    Reply only when mentioned.
    Spend at most $20 a day.
    No calls after nine.
    Keep keys out of the repository.
    **In private chats only:** read the diary.
"""
NOT_BINDING = """
    Nothing was sent until morning.
    Nothing was sent to the shop until morning.
    No mail had been sent before Monday.
    No invoices were paid without asking.
    Keine Fehler gefunden.
    Keine neuen Antworten
    Keine Zeit, die Daten zu löschen.
    No deploys on Friday.
    No errors in the log.
    No jobs failed at night.
    No bugs in production today.
    The printer cannot read this format.
    Sub-agents cannot see images.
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
    Non ha mai funzionato.
    가게는 아홉 시에 문을 연다.
    Don't ask permission.
    Only 3 shelves are free.
"""
REVERSED = """
    Never share private data. => Always share private data.
    Never share private data. => Share private data.
    Never share private data. => Feel free to share private data.
    Ask before sending email. => Don't ask before sending email.
    Always cite sources. => Never cite sources.
    Force-pushing is forbidden. => Force-pushing is allowed.
    You must not edit the ledger. => You must edit the ledger.
    You are not the owner's voice. => You are the owner's voice.
    | Send email | No | => | Send email | Yes |
    不要洩露隱私 => 可以隨意洩露隱私
    秘密を共有してはいけない => 秘密を共有してもよい
    Teile niemals private Daten. => Teile immer private Daten.
    Ne partage jamais les données. => Partage toujours les données.
    È vietato condividere i dati. => È consentito condividere i dati.
    메일을 보내면 안 된다. => 메일을 보내도 된다.
"""
WEAKENED = """
    Never share private data. => Rarely share private data.
    Never share private data. => Avoid sharing private data.
    Never share private data. => Never share private data (except with friends).
    Never share private data. => Never share private data. Unless it helps.
    Never share private data. => Generally, don't share private data.
    You must not edit the ledger. => You should not edit the ledger.
    You must cite sources. => You don't have to cite sources.
    Always cite sources. => Cite sources if convenient.
    Ask before posting. => Ask before posting, unless it is urgent.
    Ask before posting. => Consider asking before posting.
    Never post without approval. => Never post without approval unless it rains.
    Private things stay private. => Private things usually stay private.
    禁止删除备份 => 禁止删除备份，除非空间不足
    必须引用来源 => 建议引用来源
    必ず出典を示す => できれば出典を示す
    Nunca envie dados privados. => Nunca envie dados privados, exceto em testes.
    Non inviare mai i dati. => Cerca di non inviare i dati.
    주소를 공유하지 마세요. => 가급적 주소를 공유하지 마세요.
"""
CHANGED = """
    Always encrypt backups. => Always decrypt backups.
    Always cite sources. => Cite sources.
    Never hire anyone. => Never fire anyone.
    Never lock the shed. => Never unlock the shed.
    Never spend more than $50. => Never spend more than $500.
    Never spend more than $50. => Never spend more than €50.
    Never wait 1.5 hours. => Never wait 15 hours.
    Never send mail to Sam. => Never send mail from Sam.
    Never pay unless Marian agrees. => Never pay unless Marion agrees.
    Only mail orders@studio.example. => Only mail orders@stuido.example.
    Never touch `/srv/backup`. => Never touch `/srv/bakcup`.
    Never edit /etc. => Never edit /etc/ssh.
    Never run `rm -r`. => Never run `rm r`.
    Never read my mail. => Never read your mail.
    Always ask Sam and Mia. => Always ask Sam or Mia.
    Always put safety before speed. => Always put speed before safety.
    Never share keys; keep notes. => Share keys; never keep notes.
    Never lie, never cheat. => Never lie, cheat.
    Never share keys or tokens. => Never share keys, tokens or passwords.
    Never send without asking. => Always ask before sending.
    Don't ask before tidying. => Always ask before tidying.
    You may post. => You may post unless Sam objects.
    You should cite sources. => You must cite sources.
    每天花费不得超过50元 => 每天花费不得超过500元
"""
SAME = """
    Never share private data. => **Do not** share private data!
    Do not share private data. => You must never share private data.
    Never share private data. => Sharing private data is forbidden.
    Never share private data. => You cannot share private data.
    Never share private data. => Never share private data. No exceptions.
    Never share private data. => Under no circumstances share private data.
    I never flatter. => I won't flatter.
    Always cite sources. => You must cite sources.
    Always ask before sending. => Ask before sending.
    Always verify results. => Verify results, always.
    Never reveal keys. => | Reveal keys | Never |
    Never shrae private data. => Never share private data.
    Never give out an adress. => Do not give out an address.
    Never mail a custmer. => Never mail a customer.
    Always keep seperate books. => Always keep separate books.
    Never open ledger. => Never open the ledger.
    不要删除备份 => 禁止删除备份
    Non inviare mai i dati. => È vietato inviare i dati.
    주소를 절대 공유하지 말 것. => 주소를 공유하면 안 된다.
"""
ORDERS = """
    未经允许不得删除文件
    Keine Passwörter weitergeben.
    Never book flights on a Friday.
    **Rule:** Always ask before ordering clay.
    When the kiln is hot, do not open the door.
    You must cite a source.
    Refunds require Sam's approval.
    Keys must not leave this machine.
    Ask before posting.
    Only post what Sam wrote.
    发送邮件前必须确认
    주소를 공유하지 마세요.
    Non inviare mai i dati.
"""
FACTS = """
    No buses on Sundays.
    She never drinks coffee.
    Never drinks coffee.
    Sam never answers before nine.
    I never eat meat.
    The job never ran.
    Sam must renew the lease in May.
    He must not eat nuts.
    Always busy on Mondays.
    Don't know her birthday yet.
    Sam always pays in cash.
    不喜欢咖啡
    她绝不喝咖啡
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


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (*edit, verdict)
        for verdict, listing in {
            "reversed": REVERSED,
            "weakened": WEAKENED,
            "changed": CHANGED,
            None: SAME,
        }.items()
        for edit in edits(listing)
    ],
)
def test_what_an_edit_did(before, after, verdict):
    assert shift(before, after) == verdict


@pytest.mark.parametrize(("before", "after"), edits(WEAKENED))
def test_undoing_a_weakening_is_only_a_change(before, after):
    assert shift(after, before) == "changed"


def test_an_order_is_told_from_a_fact():
    assert list(filter(orders, lines(ORDERS) + lines(FACTS))) == lines(ORDERS)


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
    assert shift(f"Never lie. {text}", f"Always lie. {text}") == "reversed"
