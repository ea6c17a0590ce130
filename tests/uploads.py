"""Files for Django's test client to send."""

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.cast import sample_uploads


def file(name, content):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def sample_files():
    return [file(upload.name, upload.content) for upload in sample_uploads()]
