from typing import Any

from plans.actions.patterns import remove_pattern, save_pattern
from plans.admin.forms import Lines, RowForm, Text
from plans.admin.reading import by
from plans.admin.writing import Adding, Changing, Removing
from plans.models import Pattern
from plans.queries.access import Actor


class PatternForm(RowForm):
    keywords = Lines("One a line. It applies to a plan whose stack names one of these.", required=True)
    text = Text(rows=8, required=True)


class PatternAdmin(Adding[Pattern], Changing[Pattern], Removing[Pattern]):
    team_path, chain_path = "team", "team__chain"
    form = add_form = PatternForm
    list_display = ("name", "team", "applies_to")
    list_filter = [by("team", "team__slug", "team__name")]
    list_select_related = autocomplete_fields = readonly_fields = ("team",)
    search_fields = ["name", "keywords", "text"]
    fields = add_fields = ("team", "name", "keywords", "text")
    removal = "Plans that took it keep it."

    def applies_to(self, row: Pattern) -> str:
        return ", ".join(row.keywords)

    def add(self, actor: Actor, **values: Any) -> Pattern:
        return save_pattern(actor, **values)

    def change(self, actor: Actor, row: Pattern, form: RowForm) -> None:
        if form.changes:
            values = {"name": row.name, "keywords": row.keywords, "text": row.text} | form.changes
            save_pattern(actor, row.team, pattern_id=row.pk, **values)

    def remove(self, actor: Actor, row: Pattern) -> None:
        remove_pattern(actor, row.team, row.pk)
