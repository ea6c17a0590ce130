"""A project's design: its documents, and the elements that they are split into."""

from django.db import models
from django.utils import timezone

from plans.domain import design
from plans.models.choices import choices_of, one_of


class Document(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="documents")
    name = models.CharField(max_length=255)
    current = models.OneToOneField(
        "DocumentVersion",
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The version that the next run reads. Empty once the document is taken out of the design.",
    )

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_document_a_name")]

    def __str__(self) -> str:
        return self.name


class DocumentVersion(models.Model):
    document = models.ForeignKey(Document, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    content = models.BinaryField(help_text="The file as it was uploaded.")
    size = models.PositiveIntegerField()
    text = models.TextField(help_text="The file as it was read. Elements count their lines in this.")
    uploaded_by = models.ForeignKey("User", models.SET_NULL, null=True, related_name="+")
    uploaded_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "number"], name="one_version_a_number")]

    def __str__(self) -> str:
        return f"{self.document} v{self.number}"

    def as_value(self) -> design.Document:
        return design.Document(name=self.document.name, text=self.text)


class Element(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="elements")
    key = models.TextField("id")
    position = models.PositiveIntegerField()
    kind = models.CharField(max_length=12, choices=choices_of(design.Kind))
    needs_work = models.BooleanField()
    text = models.TextField(blank=True)
    document = models.TextField(blank=True)
    first_line = models.PositiveIntegerField(null=True, blank=True)
    last_line = models.PositiveIntegerField(null=True, blank=True)
    section = models.JSONField(default=list, blank=True)
    own_id = models.BooleanField(default=False)
    same_as = models.TextField(blank=True)
    applies_to = models.JSONField(default=list, blank=True, help_text='"all", or a list of group ids.')

    class Meta:
        ordering = ["position"]
        indexes = [models.Index(fields=["project", column]) for column in ["kind", "position", "same_as"]]
        constraints = [
            models.UniqueConstraint(fields=["project", "key"], name="one_element_an_id"),
            one_of("kind", design.Kind, name="known_element_kind"),
        ]

    def __str__(self) -> str:
        return self.key

    def as_value(self) -> design.Element:
        return design.Element(
            id=self.key,
            kind=design.Kind(self.kind),
            needs_work=self.needs_work,
            text=self.text,
            document=self.document,
            lines=None
            if self.first_line is None or self.last_line is None
            else (self.first_line, self.last_line),
            section=tuple(self.section),
            own_id=self.own_id,
            same_as=self.same_as or None,
            applies_to="all" if self.applies_to == "all" else tuple(self.applies_to),
        )
