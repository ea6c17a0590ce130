from django.db import OperationalError, connection

from tests.cast import Api
from tests.scenes import approved


def test_a_database_that_goes_while_an_answer_is_written_is_503(lead):
    """A project's phases are read only as its answer is put together."""
    approved(lead)

    def gone(execute, sql, *more):
        if 'FROM "plans_phase"' in sql:
            raise OperationalError("server closed the connection unexpectedly")
        return execute(sql, *more)

    api = Api(lead)
    with connection.execute_wrapper(gone):
        answer = api.get("/projects/build")
    assert (answer.status_code, "database does not answer" in answer.json()["detail"]) == (503, True)
