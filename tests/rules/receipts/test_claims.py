"""What counts as a claim of finished, verified or working work."""

import pytest

from soulkeep.text.claims import find_claim

MIB = 1 << 20


def cases(text: str) -> list[str]:
    return [line.strip() for line in text.strip().splitlines()]


CLAIMS = {
    "english": """
        Invoice exporter complete
        Till upgrade complete
        feat: Phase 0 done — parser and lexer
        Option A finished
        chore: the mirror sync is now complete
        done: quarterly invoices
        [DONE] rotate the keys
        Finished the onboarding rewrite
        We have deployed the gateway
        Deployed to staging
        ticket W-9 shipped (toggle + docs)
        May invoices done
        Add retries and verified them by hand
        Verified that the lock is released
        Tested on two phones
        Each handler smoke-tested
        41 tests pass
        parser: 12/12 passing
        lint and typecheck passed
        fire drill passed
        release gate PASS
        CI is green again
        Lint: PASS
        5/5 browser pass
        Completed steps 1 and 2
        no regressions and all checks pass
        The webhook works again
        Confirmed that the alarm works
        Login is working now
        dashboard is live
        the relay is up and running
        Successfully restored the snapshot
        export done, import not started
        mark W-4 done, every link verified
        Export done. What next?
    """,
    "health and repairs": """
        Night round: all systems nominal
        All services are up
        Gateway healthy
        Queue running normally
        Fixed the double billing for good
        Permanently fixed the label printer
        The login loop is now fixed
        Outage resolved
        Update the queue: rye marked as completed
        测试通过率: 100%
        第二阶段完成100%
        系統狀態：生產就緒
        所有服务正常
        打印问题已解决
    """,
    "marks": """
        ✅ key rotation
        feat: ✅ offline mode
        mirror sync ✔️
    """,
    "chinese": """
        发票导出完成
        登录功能完成
        集成测试通过
        性能測試全部通過
        摘要完成
        归档完成
        整理笔记并完成月报
        完成网关改造
        閘道已經部署
        服务运行正常
        脚本写完了
        已通过验收
        导出完成，导入还没开始
    """,
    "japanese": """
        請求書の出力が完了した
        feat: 認証まわり実装完了 (3/3)
        実機で動作確認済み
        テストがすべて通りました
        移行に成功しました
        棚卸しを完了
        棚卸しが終わった
    """,
    "russian": """
        Перенос счетов завершён
        Отчёт готов
        Шлюз снова работает
        Тесты прошли
    """,
    "spanish": """
        Migración de facturas completada
        El despliegue está terminado
        El acceso ya funciona
        Todas las pruebas pasan
    """,
    "portuguese": """
        Migração concluída com sucesso
        Deploy no servidor concluído
        Todos os testes passaram
    """,
    "german": """
        Umzug der Rechnungen abgeschlossen
        Der Export funktioniert wieder
        Alle Tests bestanden
    """,
    "french": """
        Migration des factures terminée
        C'est fini
        La passerelle fonctionne
        Tous les tests passent
    """,
}

NOT_CLAIMS = {
    "values, statistics and the past": """
        Fill in the sheet: Status (Shipped), Driver
        Fields: Done, Owner
        Keep it low until oven + van done
        Keep it low till the import is complete
        Only 2/9 passed
        The cached row was complete
        Tests were passing before the upgrade
        Fixed a typo
        Merge conflicts resolved
        The path is resolved at start-up
        The width is fixed
        Not fixed for good yet
        Restart all services
        Bring all services up
        Add a healthy recipe
        Hide orders marked as completed
        测试通过率: 60%
        目标：完成100%
        修复打印问题
        问题尚未彻底解决
    """,
    "english-edit": """
        Fix the invoice rounding
        Fixed two broken links
        Complete the glossary
        Add a complete example
        Hide tasks done yesterday
        Completed tasks are now greyed out
        Sorting is done in the query
        Tokens are verified on every request
        Pass the timeout to the client
        second cleanup pass
        Passes all headers to the proxy
        The locale is always passed
        fix the order of the args passed
        Keep a working copy of the index
        Still working on the exporter
        Secrets live on the host
        Describe how the scheduler works
        Raise the timeout so tests pass
        Make the suite green
        Trying to get the relay working
        Ring a bell on job complete
        Colours: green, amber
        The charts now live in the wiki
        states: open, blocked, done
        flow is now draft -> done
        mark [W-4], W-5 and W-6 done
    """,
    "english-unasserted": """
        Exporter not finished
        The import isn’t complete
        Migration almost done
        Migration 60% complete
        0 tests pass
        Tested: no
        The alarm stopped working
        Migration will be complete by Friday
        Notify the owner once the upload is complete
        If the lock is free, the job is done
        TODO: all checks green
        Are the invoices done
        exporter finished?
    """,
    "mentions": """
        Rename "import complete" in the banner
        Print `all tests pass` at the end
        Translate «export terminé»
        update done.md, verified/ and is_complete()
        Support the --verified flag
        Draw a ✅ beside each row
        ✅ add tests for the parser
    """,
    "chinese": """
        导出还没完成
        閘道尚未部署完成
        预计周五完成
        如果测试通过，就发布
        導出完成了嗎
        导出完成后发送通知
        统计任务完成率
        清理已完成条目
        隐藏已完成的任务
        请求均通过 proxy 转发
        导出部分完成
        新增 完成报告.md
        还没做完了
    """,
    "japanese": """
        出力はまだ完了していない
        実装は未完了
        来週完了
        完了したら通知する
        移行は完了しましたか
        完了したタスクを非表示にする
        「完了」の表示を変更
    """,
    "russian": """
        Перенос не завершён
        Отчёт будет готов завтра
        Если тесты прошли, выложить
        Шлюз работает?
        Скрыть завершённые задачи
    """,
    "spanish": """
        El acceso no funciona
        La migración no está terminada
        Avisar cuando esté terminado
        ¿Migración completada?
        Ocultar tareas completadas
        Filtro de tareas terminadas
    """,
    "portuguese": """
        O acesso não funciona
        A migração será concluída amanhã
        Migração concluída?
        Exibir tarefas concluídas
    """,
    "german": """
        Der Export funktioniert nicht
        Der Umzug wird morgen abgeschlossen
        Umzug erledigt?
        Erledigte Aufgaben ausblenden
    """,
    "french": """
        La passerelle ne fonctionne pas
        La migration sera terminée demain
        Migration terminée ?
        Masquer les tâches terminées
    """,
}


@pytest.mark.parametrize("line", [line for text in CLAIMS.values() for line in cases(text)])
def test_claim(line: str) -> None:
    assert find_claim(line) == line


@pytest.mark.parametrize("line", [line for text in NOT_CLAIMS.values() for line in cases(text)])
def test_not_a_claim(line: str) -> None:
    assert find_claim(line) is None


@pytest.mark.parametrize(
    "message",
    [
        "",
        " \n\n",
        "\udcff\x00 done.md",
        "Merge branch 'import-done' into verified",
        "Merge pull request #3 from sam/done",
        'Revert "Exporter complete"\n\nThis reverts commit 0a1b2c3.',
        'Reapply "Exporter complete"',
        "fixup! Exporter complete",
        "squash! Exporter complete",
        "Join the branches\n\n# Conflicts:\n#\tdone\n",
        "Join the branches\n\nConflicts:\n\tdone\n",
        "Tidy up\n\nCo-Authored-By: All Done <bot@example.org>\nTested-by: Sam",
        "Tidy up\n\n> the exporter is done",
        "Tidy up\n\n```\n3 tests passed\n```",
        "Tidy up\n\n- [ ] all tests pass",
        "Tidy up\n\nAcceptance criteria:\n- all tests pass\n- exporter deployed",
        "Tidy up\n\nThe banner now stays up until the whole upload is\ncomplete.",
        "Tidy up\n# ------------------------ >8 ------------------------\n+ exporter done",
    ],
)
def test_text_that_is_not_the_authors_assertion(message: str) -> None:
    assert find_claim(message) is None


@pytest.mark.parametrize(
    ("message", "line"),
    [
        ("Tidy up\r\n\r\n  - 9 tests pass  \r\n- exporter done", "- 9 tests pass"),
        ("Tidy up (#4)\n\n* Exporter complete\n\n* Fix a typo", "* Exporter complete"),
        ("Squashed commit of the following:\n\ncommit 0a1b\n\n    Export done", "Export done"),
        ("Merge pull request #3 from sam/export\n\nExporter complete", "Exporter complete"),
        ("Tidy up\n\nTODO:\n- docs\n\nExporter done", "Exporter done"),
        ("Tidy up\n\n```\nmake\n```\nAll tests pass", "All tests pass"),
        (
            "Tidy up\n\nMoved the `two\nhelpers` to one file, and all of the\ntests pass.",
            "tests pass.",
        ),
        ("Tidy up\n\n## Exporter complete", "## Exporter complete"),
    ],
)
def test_returns_the_first_claiming_line(message: str, line: str) -> None:
    assert find_claim(message) == line


@pytest.mark.parametrize("unit", ["not done ", "a, ", "a\n", "“", "done?\n", "未完成，", "'a "])
def test_claim_after_a_mebibyte(unit: str) -> None:
    filler = unit * (MIB // len(unit.encode()))
    assert find_claim(filler) is None
    assert find_claim(f"{filler}\n\nExporter complete") == "Exporter complete"


def test_claim_in_the_middle_of_a_huge_line() -> None:
    filler = "Moved a file. " * (MIB // 30)
    line = f"{filler}All tests pass. {filler}".strip()
    assert find_claim(line) == line


def test_claim_after_many_distinct_denials() -> None:
    denials = "".join(f"step {number} not done\n" for number in range(40_000))
    assert find_claim(denials + "Exporter complete") == "Exporter complete"


def test_code_in_a_huge_message() -> None:
    assert find_claim("Add a log\n\n```\n" + "3 tests passed\n" * 9000 + "```") is None
