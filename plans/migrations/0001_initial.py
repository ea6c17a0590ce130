import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import plans.models.projects


class Migration(migrations.Migration):
    initial = True

    dependencies = [("auth", "0012_alter_user_first_name_max_length")]

    operations = [
        migrations.CreateModel(
            name="Chain",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("length", models.PositiveIntegerField(default=0)),
                ("head", models.CharField(blank=True, max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
            ],
            options={"ordering": ["name"]},
        ),
        migrations.CreateModel(
            name="Phase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("title", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("exit_criteria", models.JSONField(blank=True, default=list)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("planned", "Planned"),
                            ("active", "Active"),
                            ("in_review", "In review"),
                            ("complete", "Complete"),
                        ],
                        default="planned",
                        max_length=10,
                    ),
                ),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("completed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "completions",
                    models.PositiveIntegerField(
                        default=0, help_text="A late fix can open the last phase again."
                    ),
                ),
            ],
            options={"ordering": ["number"]},
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                ("email", models.EmailField(max_length=254, unique=True)),
                ("name", models.CharField(blank=True, max_length=150)),
                ("is_active", models.BooleanField(default=True)),
                ("is_staff", models.BooleanField(default=False)),
                (
                    "timezone",
                    models.CharField(blank=True, help_text="Empty for the browser's own.", max_length=64),
                ),
                (
                    "phase_emails",
                    models.BooleanField(default=True, help_text="Be told when a phase is complete."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
                (
                    "chain",
                    models.OneToOneField(
                        editable=False, on_delete=django.db.models.deletion.PROTECT, to="plans.chain"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        django.db.models.functions.text.Lower("email"), name="one_account_an_address"
                    )
                ]
            },
        ),
        migrations.CreateModel(
            name="DocumentVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("content", models.BinaryField(help_text="The file as it was uploaded.")),
                ("size", models.PositiveIntegerField()),
                (
                    "text",
                    models.TextField(
                        help_text="The file as it was read. Elements count their lines in this."
                    ),
                ),
                ("uploaded_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="plans.document",
                    ),
                ),
                (
                    "uploaded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("document", "number"), name="one_version_a_number")
                ]
            },
        ),
        migrations.AddField(
            model_name="document",
            name="current",
            field=models.OneToOneField(
                help_text="The version that the next run reads. Empty once the document is taken out of the design.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="plans.documentversion",
            ),
        ),
        migrations.CreateModel(
            name="ModelConnection",
            fields=[
                ("id", models.PositiveSmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("model", models.CharField(max_length=200)),
                ("review_model", models.CharField(blank=True, max_length=200)),
                ("url", models.CharField(blank=True, max_length=500)),
                ("context", models.PositiveIntegerField(blank=True, null=True)),
                ("encrypted_key", models.TextField(blank=True)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="one_model_connection")
                ]
            },
        ),
        migrations.CreateModel(
            name="Group",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=16, verbose_name="id")),
                ("position", models.PositiveIntegerField()),
                ("title", models.TextField(blank=True)),
                (
                    "phase",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="groups", to="plans.phase"
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
                "constraints": [models.UniqueConstraint(fields=("phase", "key"), name="one_group_an_id")],
            },
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("slug", models.SlugField(max_length=80, unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("empty", "No plan yet"),
                            ("draft", "Draft"),
                            ("approved", "In progress"),
                            ("complete", "Complete"),
                        ],
                        default="empty",
                        max_length=10,
                    ),
                ),
                ("branch", models.CharField(blank=True, max_length=255)),
                (
                    "guidance",
                    models.TextField(
                        blank=True, help_text="Decisions already made, and context for the planner."
                    ),
                ),
                (
                    "require_review",
                    models.BooleanField(default=True, help_text="A finished phase waits for a report."),
                ),
                (
                    "blueprint",
                    models.BooleanField(
                        default=False, help_text="The plan must also pass the blueprint's checks."
                    ),
                ),
                (
                    "standard_tasks",
                    models.BooleanField(
                        default=True, help_text="Plan CI, deployment, a security scan and the like."
                    ),
                ),
                (
                    "exempt_files",
                    models.JSONField(
                        blank=True,
                        default=plans.models.projects.default_exempt_files,
                        help_text="Patterns of files that any task may write.",
                    ),
                ),
                (
                    "claim_seconds",
                    models.PositiveIntegerField(
                        default=1800, help_text="How long a silent agent keeps a task."
                    ),
                ),
                (
                    "retries",
                    models.PositiveIntegerField(
                        default=2, help_text="How often a failed task is handed out again."
                    ),
                ),
                ("archived", models.BooleanField(default=False)),
                (
                    "sample",
                    models.BooleanField(default=False, help_text="Planner made it, from recorded calls."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("title", models.TextField(blank=True)),
                ("goal", models.TextField(blank=True)),
                ("overview", models.JSONField(blank=True, default=dict)),
                (
                    "engine",
                    models.CharField(
                        blank=True,
                        choices=[("builtin", "Builtin"), ("model", "Model"), ("relay", "Relay")],
                        max_length=10,
                    ),
                ),
                ("model", models.TextField(blank=True)),
                ("fallbacks", models.JSONField(blank=True, default=list)),
                ("date", models.TextField(blank=True)),
                ("challenge", models.JSONField(blank=True, null=True)),
                (
                    "unapplied_answers",
                    models.JSONField(
                        blank=True, default=list, help_text="Questions whose answers wait for a run."
                    ),
                ),
                ("contracts", models.JSONField(blank=True, default=dict)),
                ("patterns", models.JSONField(blank=True, default=list)),
                ("repository", models.JSONField(blank=True, null=True)),
                ("document_names", models.JSONField(blank=True, default=list)),
                (
                    "chain",
                    models.OneToOneField(
                        editable=False, on_delete=django.db.models.deletion.PROTECT, to="plans.chain"
                    ),
                ),
                (
                    "sources",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The versions that its elements point into.",
                        related_name="+",
                        to="plans.documentversion",
                    ),
                ),
            ],
            options={"ordering": ["-id"]},
        ),
        migrations.CreateModel(
            name="Problem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=40)),
                (
                    "level",
                    models.CharField(choices=[("error", "Error"), ("warning", "Warning")], max_length=7),
                ),
                ("message", models.TextField()),
                ("subject", models.TextField(blank=True)),
                ("tasks", models.JSONField(default=list)),
                ("elements", models.JSONField(default=list)),
                ("waivable", models.BooleanField()),
                ("waived", models.BooleanField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="problems",
                        to="plans.project",
                    ),
                ),
            ],
            options={"ordering": ["id"]},
        ),
        migrations.AddField(
            model_name="phase",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="phases", to="plans.project"
            ),
        ),
        migrations.CreateModel(
            name="Objection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(verbose_name="id")),
                (
                    "raised_by",
                    models.CharField(
                        choices=[
                            ("architect", "Architect"),
                            ("product_manager", "Product manager"),
                            ("investigator", "Investigator"),
                            ("contrarian", "Contrarian"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "audit",
                    models.CharField(
                        choices=[
                            ("traceability", "Traceability"),
                            ("coverage", "Coverage"),
                            ("size", "Size"),
                            ("dependencies", "Dependencies"),
                            ("scope", "Scope"),
                            ("structure", "Structure"),
                        ],
                        max_length=20,
                    ),
                ),
                ("text", models.TextField()),
                ("round", models.IntegerField()),
                ("tasks", models.JSONField(blank=True, default=list)),
                ("elements", models.JSONField(blank=True, default=list)),
                (
                    "verdict",
                    models.CharField(
                        choices=[("open", "Open"), ("accepted", "Accepted"), ("dismissed", "Dismissed")],
                        max_length=10,
                    ),
                ),
                ("decided_by", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("patch", models.JSONField(blank=True, default=list)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="objections",
                        to="plans.project",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "key"), name="one_objection_an_id")
                ],
            },
        ),
        migrations.CreateModel(
            name="Element",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(verbose_name="id")),
                ("position", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("requirement", "Requirement"),
                            ("constraint", "Constraint"),
                            ("component", "Component"),
                            ("endpoint", "Endpoint"),
                            ("table", "Table"),
                            ("config", "Config"),
                            ("test", "Test"),
                            ("decision", "Decision"),
                            ("risk", "Risk"),
                            ("non_goal", "Non goal"),
                            ("question", "Question"),
                            ("context", "Context"),
                        ],
                        max_length=12,
                    ),
                ),
                ("needs_work", models.BooleanField()),
                ("text", models.TextField(blank=True)),
                ("document", models.TextField(blank=True)),
                ("first_line", models.PositiveIntegerField(blank=True, null=True)),
                ("last_line", models.PositiveIntegerField(blank=True, null=True)),
                ("section", models.JSONField(blank=True, default=list)),
                ("own_id", models.BooleanField(default=False)),
                ("same_as", models.TextField(blank=True)),
                (
                    "applies_to",
                    models.JSONField(blank=True, default=list, help_text='"all", or a list of group ids.'),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="elements",
                        to="plans.project",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
                "indexes": [
                    models.Index(fields=["project", "kind"], name="plans_eleme_project_701d00_idx"),
                    models.Index(fields=["project", "position"], name="plans_eleme_project_43edf8_idx"),
                    models.Index(fields=["project", "same_as"], name="plans_eleme_project_04680c_idx"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "key"), name="one_element_an_id"),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "kind__in",
                                [
                                    "requirement",
                                    "constraint",
                                    "component",
                                    "endpoint",
                                    "table",
                                    "config",
                                    "test",
                                    "decision",
                                    "risk",
                                    "non_goal",
                                    "question",
                                    "context",
                                ],
                            )
                        ),
                        name="known_element_kind",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("base", models.JSONField(help_text="The live plan as it stood when this was proposed.")),
                (
                    "plan",
                    models.JSONField(help_text="New tasks get their final ids only when it is accepted."),
                ),
                ("author", models.TextField()),
                ("reason", models.TextField(help_text="Where it came from, in a few words.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("sources", models.ManyToManyField(blank=True, related_name="+", to="plans.documentversion")),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="draft", to="plans.project"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="document",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="documents", to="plans.project"
            ),
        ),
        migrations.CreateModel(
            name="Assessment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("ok", models.BooleanField()),
                ("score", models.PositiveSmallIntegerField()),
                ("covered", models.PositiveIntegerField()),
                ("total", models.PositiveIntegerField(help_text="The elements that need work.")),
                ("headline", models.TextField()),
                ("caveats", models.JSONField(help_text="What was not checked. Shown before the score.")),
                ("waves", models.PositiveIntegerField()),
                ("longest_chain", models.JSONField(help_text="Task ids, first to last.")),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assessment",
                        to="plans.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(verbose_name="id")),
                ("text", models.TextField()),
                (
                    "category",
                    models.CharField(
                        choices=[
                            ("scope", "Scope"),
                            ("technology", "Technology"),
                            ("interfaces", "Interfaces"),
                            ("quality", "Quality"),
                            ("order", "Order"),
                        ],
                        max_length=12,
                    ),
                ),
                ("assumption", models.TextField(blank=True)),
                ("blocking", models.BooleanField(default=False)),
                ("answer", models.TextField(blank=True)),
                ("elements", models.JSONField(blank=True, default=list)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="plans.project",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "key"), name="one_question_an_id")
                ],
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("content", models.BinaryField()),
                ("digest", models.CharField(max_length=64)),
                ("format", models.TextField()),
                ("source", models.CharField(blank=True, max_length=200)),
                ("branch", models.CharField(blank=True, max_length=255)),
                ("commit", models.CharField(blank=True, max_length=200)),
                ("size", models.PositiveIntegerField(help_text="The findings that it holds, new or not.")),
                ("warnings", models.JSONField(blank=True, default=list)),
                (
                    "set_aside",
                    models.TextField(
                        blank=True, help_text="Why it makes no task and closes no phase, if it does not."
                    ),
                ),
                ("sent_by", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reports",
                        to="plans.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
                "indexes": [
                    models.Index(fields=["project", "digest"], name="plans_repor_project_66b99e_idx")
                ],
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("run", "Run"),
                            ("import", "Import"),
                            ("approval", "Approval"),
                            ("restore", "Restore"),
                            ("edits", "Edits"),
                        ],
                        max_length=10,
                    ),
                ),
                ("plan", models.JSONField()),
                ("author", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="plans.project",
                    ),
                ),
                ("sources", models.ManyToManyField(blank=True, related_name="+", to="plans.documentversion")),
            ],
            options={
                "ordering": ["-number"],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "number"), name="one_revision_a_number")
                ],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("plan", "Plan"),
                            ("challenge", "Challenge"),
                            ("answers", "Work in the answers"),
                            ("revise", "Revise"),
                            ("split", "Split"),
                        ],
                        default="plan",
                        max_length=10,
                    ),
                ),
                (
                    "engine",
                    models.CharField(
                        choices=[("builtin", "Builtin"), ("model", "Model"), ("relay", "Relay")],
                        max_length=10,
                    ),
                ),
                ("model", models.TextField(blank=True)),
                (
                    "afresh",
                    models.BooleanField(
                        default=False, help_text="Ignore the answers that earlier runs stored."
                    ),
                ),
                (
                    "recorded",
                    models.BooleanField(default=False, help_text="It replays the sample's recorded answers."),
                ),
                ("guidance", models.TextField(blank=True)),
                (
                    "setup",
                    models.CharField(
                        blank=True,
                        help_text="A hash of all that steers it besides the design.",
                        max_length=64,
                    ),
                ),
                (
                    "instruction",
                    models.TextField(blank=True, help_text="How to revise the plan, or split the task."),
                ),
                (
                    "subjects",
                    models.JSONField(
                        blank=True, default=list, help_text="The ids of its questions, or its task."
                    ),
                ),
                (
                    "base",
                    models.JSONField(
                        blank=True, help_text="The live plan, which its result is merged against.", null=True
                    ),
                ),
                (
                    "start",
                    models.JSONField(
                        blank=True, help_text="The plan that it works on, unless it starts afresh.", null=True
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                (
                    "activity",
                    models.TextField(blank=True, help_text="What it is waiting for, while a model is slow."),
                ),
                ("notices", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "lease",
                    models.UUIDField(
                        editable=False, help_text="Held by the worker that is running it.", null=True
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now,
                        help_text="When its lease ends or, if it is queued, its message is sent again.",
                    ),
                ),
                ("messages_sent", models.PositiveIntegerField(default=0)),
                ("workers_lost", models.PositiveIntegerField(default=0)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="plans.project"
                    ),
                ),
                ("sources", models.ManyToManyField(related_name="+", to="plans.documentversion")),
                (
                    "started_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
                "indexes": [models.Index(fields=["status", "due_at"], name="plans_run_status_13a462_idx")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status__in", ["queued", "running", "waiting"])),
                        fields=("project",),
                        name="one_unfinished_run",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        db_index=True, help_text="A hash of the request, model and attempt.", max_length=64
                    ),
                ),
                ("name", models.TextField()),
                ("step", models.CharField(max_length=20)),
                ("model", models.TextField()),
                ("attempt", models.PositiveIntegerField()),
                ("system", models.TextField()),
                ("prompt", models.TextField()),
                ("schema", models.JSONField()),
                ("asked_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("answered_at", models.DateTimeField(null=True)),
                ("answer", models.TextField(blank=True)),
                ("cut_off", models.BooleanField(default=False)),
                ("rejection", models.TextField(blank=True, help_text="Why the answer could not be used.")),
                (
                    "replayed",
                    models.BooleanField(default=False, help_text="An earlier run paid for the answer."),
                ),
                ("input_tokens", models.PositiveIntegerField(default=0)),
                ("output_tokens", models.PositiveIntegerField(default=0)),
                (
                    "cost",
                    models.DecimalField(
                        decimal_places=6, help_text="In US dollars.", max_digits=12, null=True
                    ),
                ),
                ("seconds", models.FloatField(default=0)),
                (
                    "report",
                    models.ForeignKey(
                        help_text="Set instead of the run, where the call read a report.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="plans.report",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="plans.run",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [models.UniqueConstraint(fields=("run", "key"), name="one_call_a_request")],
            },
        ),
        migrations.CreateModel(
            name="RunStep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=20)),
                ("summary", models.TextField(blank=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="steps", to="plans.run"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [models.UniqueConstraint(fields=("run", "name"), name="one_step_a_name")],
            },
        ),
        migrations.CreateModel(
            name="SchemaReport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("noted", "Noted"),
                            ("pending", "Waits for a lead"),
                            ("approved", "Approved"),
                            ("replaced", "Replaced by a later version"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "risk",
                    models.CharField(
                        choices=[("LOW", "Low"), ("MEDIUM", "Medium"), ("HIGH", "High")], max_length=6
                    ),
                ),
                ("report", models.JSONField()),
                ("tables_before", models.JSONField()),
                ("documents", models.TextField(help_text="The versions that brought the change.")),
                ("approved_by", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="schema_reports",
                        to="plans.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state", "pending")),
                        fields=("project",),
                        name="one_pending_schema_report",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("content", models.BinaryField()),
                ("notices", models.JSONField(blank=True, default=list)),
                ("uploaded_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="snapshot",
                        to="plans.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=80, verbose_name="id")),
                (
                    "position",
                    models.CharField(
                        editable=False, help_text="Its id, spelled so that it sorts.", max_length=80
                    ),
                ),
                ("title", models.TextField()),
                ("objective", models.TextField(blank=True)),
                ("acceptance", models.JSONField(blank=True, default=list)),
                ("edge_cases", models.JSONField(blank=True, default=list)),
                ("tests", models.JSONField(blank=True, default=list)),
                ("gates", models.JSONField(blank=True, default=list)),
                ("owner_type", models.TextField(blank=True)),
                (
                    "complexity",
                    models.CharField(
                        choices=[("low", "Low"), ("medium", "Medium"), ("high", "High")],
                        default="medium",
                        max_length=6,
                    ),
                ),
                ("manual", models.BooleanField(default=False)),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("design", "Design"),
                            ("standard", "Standard"),
                            ("finding", "Finding"),
                            ("person", "Person"),
                            ("import", "Import"),
                        ],
                        default="design",
                        max_length=8,
                    ),
                ),
                ("source_id", models.TextField(blank=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("todo", "Todo"),
                            ("in_progress", "In progress"),
                            ("blocked", "Blocked"),
                            ("failed", "Failed"),
                            ("done", "Done"),
                            ("skipped", "Skipped"),
                        ],
                        default="todo",
                        max_length=11,
                    ),
                ),
                ("claim", models.CharField(blank=True, max_length=32)),
                (
                    "agent",
                    models.CharField(blank=True, help_text="Empty where a person holds it.", max_length=100),
                ),
                ("claim_expires_at", models.DateTimeField(blank=True, db_index=True, null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                (
                    "note",
                    models.TextField(blank=True, help_text="Why it is done, failed, blocked or skipped."),
                ),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("commit", models.CharField(blank=True, max_length=200)),
                ("wave", models.PositiveIntegerField(editable=False, null=True)),
                ("chain_length", models.PositiveIntegerField(default=1, editable=False)),
                (
                    "priority",
                    models.PositiveIntegerField(
                        default=1, editable=False, help_text="Fixes, then the longest chain."
                    ),
                ),
                (
                    "validates",
                    models.BooleanField(default=False, editable=False, help_text="It is in a V group."),
                ),
                (
                    "assignee",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="assigned_tasks",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "claimed_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="claimed_tasks",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="plans.group"
                    ),
                ),
                (
                    "held_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="held_tasks",
                        to="plans.schemareport",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        help_text="The top-level task that it goes with, however deep it lies.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subtasks",
                        to="plans.task",
                    ),
                ),
                (
                    "phase",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="plans.phase"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="plans.project"
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
                "indexes": [
                    models.Index(fields=["project", "position"], name="plans_task_project_e02b3c_idx"),
                    models.Index(
                        fields=["project", "parent", "position"], name="plans_task_project_4c72fd_idx"
                    ),
                    models.Index(fields=["project", "status"], name="plans_task_project_af7a81_idx"),
                    models.Index(
                        fields=["phase", "status", "parent", "-priority", "position"],
                        name="plans_task_phase_i_9154c3_idx",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "key"), name="one_task_an_id"),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("status__in", ["todo", "in_progress", "blocked", "failed", "done", "skipped"])
                        ),
                        name="known_task_status",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("covers", "Covers"), ("references", "References")], max_length=10
                    ),
                ),
                (
                    "unknown",
                    models.TextField(
                        blank=True, help_text="The id as it was written, where no element has it."
                    ),
                ),
                (
                    "element",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links",
                        to="plans.element",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="links", to="plans.task"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("task", "kind", "element"), name="one_link_a_pair"),
                    models.CheckConstraint(
                        condition=models.Q(("element", None), ("unknown", ""), _connector="OR"),
                        name="link_known_or_not",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="FormerId",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=80, verbose_name="id")),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="former_ids",
                        to="plans.project",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        help_text="Where it leads, if anywhere.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="former_ids",
                        to="plans.task",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [models.UniqueConstraint(fields=("project", "key"), name="one_former_id")],
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("defect", "Defect"),
                            ("test_failure", "Test failure"),
                            ("coverage_gap", "Coverage gap"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "severity",
                    models.CharField(
                        choices=[
                            ("high", "High"),
                            ("medium", "Medium"),
                            ("low", "Low"),
                            ("unrated", "Unrated"),
                        ],
                        max_length=7,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("fixed", "Fixed"),
                            ("suppressed", "Suppressed"),
                            ("dismissed", "Dismissed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("title", models.TextField()),
                ("detail", models.TextField(blank=True)),
                ("file", models.TextField(blank=True)),
                ("line", models.BigIntegerField(blank=True, null=True)),
                ("end_line", models.BigIntegerField(blank=True, null=True)),
                ("test", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True, help_text="Why it was closed or dismissed.")),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "repeats",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="repeat",
                        to="plans.finding",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="plans.project",
                    ),
                ),
                (
                    "report",
                    models.ForeignKey(
                        help_text="The first to tell of it.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="plans.report",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        help_text="Writes its file.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="file_findings",
                        to="plans.task",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="findings",
                        to="plans.task",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "indexes": [models.Index(fields=["project", "state"], name="plans_findi_project_b653f5_idx")],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("at", models.DateTimeField()),
                (
                    "actor",
                    models.TextField(
                        help_text="Who acted, in words: an address, a model, or Planner itself."
                    ),
                ),
                (
                    "via",
                    models.CharField(
                        choices=[
                            ("portal", "Portal"),
                            ("api", "API"),
                            ("admin", "Admin"),
                            ("command", "Command"),
                            ("job", "Job"),
                        ],
                        max_length=10,
                    ),
                ),
                ("action", models.CharField(max_length=40)),
                ("target", models.TextField(blank=True)),
                ("before", models.JSONField(blank=True, null=True)),
                ("after", models.JSONField(blank=True, null=True)),
                ("reason", models.TextField(blank=True)),
                ("previous_hash", models.CharField(blank=True, max_length=64)),
                ("hash", models.CharField(max_length=64)),
                (
                    "chain",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="plans.chain",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="events",
                        to="plans.task",
                    ),
                ),
            ],
            options={
                "ordering": ["-number"],
                "indexes": [
                    models.Index(fields=["chain", "actor", "-number"], name="plans_event_chain_i_98a398_idx"),
                    models.Index(
                        fields=["chain", "action", "-number"], name="plans_event_chain_i_c4c77c_idx"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("chain", "number"), name="one_event_a_number")
                ],
            },
        ),
        migrations.CreateModel(
            name="Dependency",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "unknown",
                    models.TextField(blank=True, help_text="The id as it was written, where no task has it."),
                ),
                (
                    "on",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="dependents",
                        to="plans.task",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="dependencies",
                        to="plans.task",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "dependencies",
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("task", "on"), name="one_dependency_a_pair"),
                    models.CheckConstraint(
                        condition=models.Q(("on", None), ("unknown", ""), _connector="OR"),
                        name="dependency_known_or_not",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="TaskFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                (
                    "key",
                    models.TextField(db_index=True, help_text="The same for every spelling of one file."),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        help_text="The top-level task that it goes with.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="owned_files",
                        to="plans.task",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="files", to="plans.task"
                    ),
                ),
            ],
            options={"ordering": ["id"]},
        ),
        migrations.CreateModel(
            name="Team",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("slug", models.SlugField(max_length=80, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "chain",
                    models.OneToOneField(
                        editable=False, on_delete=django.db.models.deletion.PROTECT, to="plans.chain"
                    ),
                ),
            ],
            options={"ordering": ["name"]},
        ),
        migrations.AddField(
            model_name="project",
            name="team",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="projects", to="plans.team"
            ),
        ),
        migrations.CreateModel(
            name="Pattern",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=120)),
                (
                    "keywords",
                    models.JSONField(
                        default=list, help_text="It applies to a plan whose stack names one of these."
                    ),
                ),
                ("text", models.TextField()),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="patterns", to="plans.team"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [models.UniqueConstraint(fields=("team", "name"), name="one_pattern_a_name")],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("member", "Member"), ("lead", "Lead")], max_length=10
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="plans.team",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("team", "user"), name="one_role_in_a_team"),
                    models.CheckConstraint(
                        condition=models.Q(("role__in", ["viewer", "member", "lead"])), name="known_role"
                    ),
                ]
            },
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("email", models.EmailField(max_length=254)),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("member", "Member"), ("lead", "Lead")], max_length=10
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="plans.team",
                    ),
                ),
            ],
            options={
                "ordering": ["email"],
                "constraints": [
                    models.UniqueConstraint(fields=("team", "email"), name="one_invitation_an_address")
                ],
            },
        ),
        migrations.CreateModel(
            name="Email",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("phase", "Phase complete"),
                            ("invitation", "Invitation"),
                            ("password_reset", "Password reset"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "occasion",
                    models.CharField(
                        help_text="What it tells of. Nobody is told of one twice.", max_length=100
                    ),
                ),
                ("recipient", models.EmailField(max_length=254)),
                ("subject", models.TextField()),
                ("facts", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                            ("kept", "Kept here, and not sent"),
                        ],
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When it is next tried."
                    ),
                ),
                ("error", models.TextField(blank=True)),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="emails",
                        to="plans.project",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="emails",
                        to="plans.team",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
                "indexes": [models.Index(fields=["status", "due_at"], name="plans_email_status_eb5b88_idx")],
                "constraints": [
                    models.UniqueConstraint(fields=("occasion", "recipient"), name="one_email_an_occasion")
                ],
            },
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "hint",
                    models.CharField(
                        help_text="Its first characters, to tell it from others.", max_length=12
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "project",
                    models.ForeignKey(
                        blank=True,
                        help_text="The one project that it opens, if set.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="plans.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={"ordering": ["-id"]},
        ),
        migrations.CreateModel(
            name="Wait",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "on",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="awaited_by",
                        to="plans.task",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="waits", to="plans.task"
                    ),
                ),
            ],
            options={"ordering": ["id"]},
        ),
        migrations.CreateModel(
            name="Waiver",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=40)),
                ("subject", models.TextField(blank=True)),
                ("reason", models.TextField()),
                ("by", models.TextField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="waivers",
                        to="plans.project",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("project", "code", "subject"), name="one_waiver_a_problem"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="phase",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="one_phase_a_number"),
        ),
        migrations.AddConstraint(
            model_name="phase",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ["active", "in_review"])),
                fields=("project",),
                name="one_active_phase",
            ),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_document_a_name"),
        ),
    ]
