from django.urls import path

from plans.views.engineering import blueprint, files, graph, patterns, schema

project_patterns = [
    path("graph/", graph.graph, name="graph"),
    path("files/", files.files, name="files"),
    path("files/snapshot/", files.upload, name="upload_snapshot"),
    path("files/snapshot/remove/", files.remove, name="remove_snapshot"),
    path("blueprint/", blueprint.blueprint, name="blueprint"),
    path("schema/", schema.reports, name="schema_reports"),
    path("schema/<int:report_id>/", schema.report, name="schema_report"),
    path("schema/<int:report_id>/approve/", schema.approve, name="approve_schema_change"),
    path("findings/<int:finding_id>/pattern/", patterns.from_finding, name="finding_as_pattern"),
]

site_patterns = [
    path("settings/patterns/", patterns.library, name="patterns"),
    path("settings/patterns/<slug:team_slug>/new/", patterns.edit, name="add_pattern"),
    path("settings/patterns/<slug:team_slug>/<int:pattern_id>/", patterns.edit, name="edit_pattern"),
    path(
        "settings/patterns/<slug:team_slug>/<int:pattern_id>/remove/", patterns.remove, name="remove_pattern"
    ),
]
