from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import approve_plan
from plans.actions.runs import start_run
from plans.actions.tasks import claim_next
from plans.models import DocumentVersion, PlanCopy
from tests.cast import sample_uploads, work_queued_runs


def test_planning_an_unchanged_design_again_stores_no_file_and_no_plan(lead, project):
    approve_plan(lead, project)
    claim_next(lead, project, "builder")
    stored = set(DocumentVersion.objects.all()), set(PlanCopy.objects.all())
    upload_documents(lead, project, sample_uploads())
    run = start_run(lead, project)
    work_queued_runs()
    run.refresh_from_db()
    assert run.status == "succeeded"
    assert (set(DocumentVersion.objects.all()), set(PlanCopy.objects.all())) == stored


def test_revisions_that_say_the_same_share_one_copy(lead, project):
    approve_plan(lead, project)
    assert (project.revisions.count(), PlanCopy.objects.count()) == (2, 1)


def test_only_a_file_that_differs_from_the_current_version_makes_a_new_one(lead, empty_project):
    uploads = [
        Upload("design.md", text) for text in (b"Pay once.", b"Pay once.", b"Pay twice.", b"Pay once.")
    ]
    numbers = [upload_documents(lead, empty_project, [each]).versions[0].number for each in uploads]
    assert numbers == [1, 1, 2, 3]
