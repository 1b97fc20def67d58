"""`rules`."""

import click

from soulkeep.cli.common import chosen_format, format_option, json_option, print_json, text_page
from soulkeep.errors import SoulkeepError
from soulkeep.rules.catalogue import RULES
from soulkeep.rules.model import Rule


def known_rule(rule_id: str) -> Rule:
    if rule_id in RULES:
        return RULES[rule_id]
    import difflib

    near = difflib.get_close_matches(rule_id, RULES, n=1)
    hint = f"Did you mean {near[0]}?" if near else "`soulkeep rules` lists them."
    raise SoulkeepError(f"there is no rule {rule_id}", hint)


def rule_ids(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    return [name for name in RULES if name.startswith(start)]


@click.command("rules")
@click.argument("rule_id", required=False, metavar="[ID]", shell_complete=rule_ids)
@format_option
@json_option
def rules_command(rule_id: str | None, form: str | None, as_json: bool) -> None:
    """List the rules, or explain one with examples.

    \b
    Examples:
      soulkeep rules
      soulkeep rules boundary-weakened
    """
    from soulkeep.report.rules import reference_page, write_rule, write_rules

    rules = [known_rule(rule_id)] if rule_id else list(RULES.values())
    form = chosen_format(form, as_json)
    if form == "json":
        described = [
            {
                "id": rule.id,
                "severity": rule.default_severity,
                "remedy": rule.remedy,
                "summary": rule.summary,
                "reason": rule.reason,
                "start": rule.start,
                "bad": rule.bad._asdict(),
                "good": rule.good._asdict(),
            }
            for rule in rules
        ]
        print_json({"rules": described})
    elif form == "markdown":
        click.echo(reference_page(rules))
    else:
        page = text_page()
        if rule_id:
            write_rule(page, rules[0])
        else:
            write_rules(page)
        click.echo(page)
